"""Generated things that are slow to make, kept for reuse. The two splits make different ones."""

import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from passerby.world.assets import Split

T = TypeVar("T")


class Stock:
    def __init__(self, split: Split) -> None:
        self._split = split
        self._made: dict[str, Any] = {}

    def draw(
        self, rng: np.random.Generator, kinds: int, make: Callable[..., T], *args: Any, **named: Any
    ) -> T:
        """One of so many results of `make(random generator, *args, **named)`, whatever was drawn before."""
        key = f"{self._split} {make.__name__} {rng.integers(kinds)} {args} {named}"
        if key not in self._made:
            self._made[key] = make(np.random.default_rng(zlib.crc32(key.encode())), *args, **named)
        return self._made[key]
