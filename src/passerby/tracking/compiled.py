"""How the tracker's loops are compiled, and the tables that they share.

Powers are written `x ** 2.0`. numba compiles whole powers once in a process, with the first caller's flags,
and anyone's fastmath would then remove the tracker's checks for NaN.
"""

from typing import Any

import numpy as np
from numba import njit

# A row of a structured array, and such an array. Compiled code reads and writes fields as attributes.
Record = Any
Records = Any

_KERNEL: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {**_KERNEL, "no_cpython_wrapper": True}
# Called from Python, and cached on disk.
kernel = njit(cache=True, **_KERNEL)
# Called from compiled code only: without wrappers it compiles in half the time.
inner = njit(**_INNER)


def fields(floats: str, integers: str = "") -> np.dtype:
    """A record type from two lists of names."""
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()])
