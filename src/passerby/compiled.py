"""How loops are compiled. Importing this turns on the notice that a first run gives of compiling.

Compiling is what makes that run slow. Sort and fill arrays in Python, and always pass a function the same
types: another precision, layout or a read-only array compiles it again.
"""

import logging
import multiprocessing
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit
from numba.core import event

# numba's fastmath, less "no NaN or infinity". It compiles `x ** 2` once in a process, with the first caller's
# flags, so those two would reach other compiled code, and be cached with it. The tracker checks for NaN, and
# writes `x ** 2.0` to be safe from other libraries' flags too.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_INNER_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk. It lets other threads run."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return njit(**_OPTIONS)(function)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls. Without wrappers that takes half the time."""
    return njit(**_INNER_OPTIONS)(function)


class _Announcer(event.Listener):
    """Hears of all that numba compiles, and not of what it loads from its cache."""

    def on_start(self, compiling: Any) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("passerby."):
            _announce()

    def on_end(self, compiling: Any) -> None:
        pass


@cache
def _announce() -> None:
    """Once in a process. Of several workers, only the first speaks."""
    if multiprocessing.current_process().name.endswith(("MainProcess", "-1")):
        logging.getLogger("passerby").warning("Compiling for this machine; only the first run waits for it")


event.register("numba:compile", _Announcer())
