"""Tallies that add up over sequences. Scores are worked out from the sums, never averaged."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Counts:
    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in vars(self).items()})


def percent(part: float, whole: float) -> float:
    """Out of nothing, the part counts as out of one."""
    return 100 * float(part) / max(float(whole), 1)
