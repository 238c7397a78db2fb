"""Tallies that add up over sequences. Scores are worked out from the sums, never averaged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from passerby.arrays import Bools, Floats


@dataclass(frozen=True)
class Counts:
    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in vars(self).items()})


def percent(part: float, whole: float) -> float:
    """Out of nothing, the part counts as out of one."""
    return 100 * float(part) / max(float(whole), 1)


def precision_envelope(right: Bools) -> Floats:
    """For each right result in a ranked list, the best precision reached there or at any greater recall."""
    ranks = np.flatnonzero(right) + 1
    return np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1])[::-1]
