import os
import shutil
import subprocess
import sys

from conftest import ROOT

DESCRIBE = """
import numpy as np
from passerby.appearance import describe
print(describe(np.full((9, 9, 3), 255, np.uint8), [(0, 0, 9, 9)])[0, 0])
"""
SOMEONE_ELSES = "import numba; numba.njit(lambda x: x)(1)"


def notices(program, **environment):
    environment = {name: str(value) for name, value in (os.environ | environment).items()}
    done = subprocess.run([sys.executable, "-c", program], env=environment, text=True, capture_output=True)
    assert done.stdout == "1.0\n", done.stderr
    return [line.split()[0] for line in done.stderr.splitlines()]


def test_only_the_run_that_compiles_our_code_says_so(tmp_path):
    assert notices(DESCRIBE, NUMBA_CACHE_DIR=tmp_path) == ["Compiling"]
    assert notices(DESCRIBE + SOMEONE_ELSES, NUMBA_CACHE_DIR=tmp_path) == []


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.onnx", "*.npz")
    package = shutil.copytree(ROOT / "src" / "passerby", tmp_path / "passerby", ignore=ignored)
    blocked = package / "__pycache__"
    blocked.touch()  # a file in a folder's place stops even the superuser
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], blocked)
    assert notices(DESCRIBE, PYTHONPATH=tmp_path, **folders) == ["Compiling"]
