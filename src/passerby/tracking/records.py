"""The tables that the tracker's compiled loops share."""

from typing import Any

import numpy as np

# A row of a structured array, and such an array. Compiled code reads and writes fields as attributes.
Record = Any
Records = Any


def fields(floats: str, integers: str = "") -> np.dtype:
    """A record type from two lists of names."""
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()])
