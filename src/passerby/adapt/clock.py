"""Sharing out a limited time. Work ends where it calls `stopping.check`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from passerby import stopping


class Clock:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._start = seconds, time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        return max(self._seconds - self.spent, 0.0)

    @property
    def used(self) -> float:
        """From 0 to 1."""
        return self.spent / self._seconds if self.left else 1.0

    @contextmanager
    def share(self, part: float) -> Iterator[Clock]:
        """Leave the block quietly once it has used that part of the time left. Yields the block's clock."""
        inner = Clock(part * self.left)
        try:
            with stopping.when(lambda: not inner.left):
                yield inner
        except stopping.Stopped:
            stopping.check()  # Ctrl-C, or the end of an outer share, goes on up
