import ast
from pathlib import Path

from passerby import tracking


def test_no_power_has_a_whole_exponent():
    """`passerby.compiled` says why."""
    for path in Path(tracking.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
                assert type(getattr(node.right, "value", None)) is not int, f"{path.name}:{node.lineno}"
