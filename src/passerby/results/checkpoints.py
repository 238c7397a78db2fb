"""A run's state as bytes, for the same version of passerby to go on from.

A folder may come from anyone, so reading it back calls no constructor: it makes arrays, containers, and
blank instances of passerby's own classes, whose attributes it then fills in.
"""

import copyreg
import io
import pickle
import re
from importlib import import_module
from typing import Any

from passerby.errors import PasserbyError

_ALLOWED = {
    __name__: "_blank",
    "collections": "deque",
    "numpy": "dtype ndarray",
    "numpy.core.multiarray": "_reconstruct scalar",
    "numpy.core.numeric": "_frombuffer",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
}
_OURS = re.compile(r"passerby(\.[a-z]\w*)+")


def _blank(module: str, name: str, *values: object) -> object:
    """`values` are those of a named tuple or a number."""
    kind = getattr(import_module(module), name) if _OURS.fullmatch(module) else None
    # An instance that can be called would let the rest of the file call it.
    if not isinstance(kind, type) or kind.__module__ != module or "__call__" in dir(kind):
        raise pickle.UnpicklingError(f"{module}.{name}")
    return kind.__new__(kind, *values)


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not _OURS.fullmatch(type(value).__module__):
            return NotImplemented
        maker, arguments, *state = value.__reduce_ex__(5)
        if maker is not copyreg.__newobj__:  # type: ignore[attr-defined]
            return NotImplemented
        kind, *values = arguments
        return _blank, (kind.__module__, kind.__name__, *values), *state


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _ALLOWED.get(module, "").split():
            raise pickle.UnpicklingError(f"{module}.{name}")
        return super().find_class(module, name)


def frozen(state: object) -> bytes:
    _Writer(file := io.BytesIO(), protocol=5).dump(state)
    return file.getvalue()


def thawed(stored: bytes) -> Any:
    try:
        return _Reader(io.BytesIO(stored)).load()
    except (pickle.UnpicklingError, AttributeError, EOFError, ImportError, TypeError, ValueError) as error:
        raise PasserbyError(
            f"the state to go on from cannot be read ({error}); "
            "`passerby report` writes what was saved, and --overwrite tracks again"
        ) from None
