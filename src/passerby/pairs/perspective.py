"""How tall people are in each row of a picture, and so which parts of a pyramid are worth making."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.pairs.pyramid import Band

STEP = 2 ** (1 / 5)  # between levels
_SHORTEST = 48.0  # pixels, or a sixteenth of a tall picture
_FEWEST = 20  # people, to draw conclusions from
_STATURES = 1.2  # how much taller or shorter someone may be than others on the same spot
_UNEVEN = 0.15  # body heights by which feet may be off for other reasons
_AGREEING = 0.8  # share of the people that must stand where the line says
_ABOVE, _BELOW = 1.25, 0.1  # body heights that a filter reads above and below a person's feet


@dataclass(frozen=True)
class Perspective:
    """Where people can be in a picture with that many `rows`; by default, anywhere at any height.

    Attributes:
        shortest: pixels.
        horizon: its row.
        drop: the least and the most body heights from the horizon down to someone's feet.
    """

    rows: int
    shortest: float = 0.0
    horizon: float = 0.0
    drop: tuple[float, float] = (-np.inf, np.inf)

    @staticmethod
    def of(boxes: Floats, rows: int) -> Perspective:
        """As much as (N, 4) people bear out. On flat ground, the row of the feet is linear in the height."""
        if len(boxes) < _FEWEST:
            return Perspective(rows)
        heights, feet = boxes[:, 3] - boxes[:, 1], boxes[:, 3]
        loose = Perspective(rows, float(np.quantile(heights, 0.05)) / _STATURES / STEP)
        # A line through the medians of the shortest and the tallest third ignores false alarms.
        short, _, tall = np.array_split(np.argsort(heights), 3)
        rise, run = (float(np.median(column[tall]) - np.median(column[short])) for column in (feet, heights))
        if rise < 0 or run < (STEP - 1) * np.median(heights):
            return loose
        slope = rise / run
        drop = slope / _STATURES - _UNEVEN, slope * _STATURES + _UNEVEN
        tight = replace(loose, horizon=float(np.median(feet - slope * heights)), drop=drop)
        return tight if tight.allows(boxes).mean() >= _AGREEING else loose

    def allows(self, boxes: Floats) -> Bools:
        drop = (boxes[:, 3] - self.horizon) / (boxes[:, 3] - boxes[:, 1])
        return (self.drop[0] < drop) & (drop < self.drop[1])

    def bands(self) -> list[Band]:
        heights = np.exp(np.arange(np.log(max(_SHORTEST, self.rows / 16)), np.log(self.rows), np.log(STEP)))
        return [
            Band(h, self.horizon + (self.drop[0] - _ABOVE) * h, self.horizon + (self.drop[1] + _BELOW) * h)
            for h in heights[heights > self.shortest].tolist()
        ]
