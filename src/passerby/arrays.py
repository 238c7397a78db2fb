"""Names for the array types in signatures; shapes and units are stated where they are used."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Image = NDArray[np.uint8]  # (height, width, 3), RGB

# numba's fastmath, less "no NaN or infinity". It compiles `x ** 2` once in a process, with the first caller's
# flags, so those two would reach other compiled code, and be cached with it.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
