"""Which levels of a pyramid are worth making, and for which rows of the picture."""

import numpy as np

from passerby.arrays import Floats
from passerby.pairs.pyramid import Band

STEP = 2 ** (1 / 5)  # between levels
_SHORTEST = 48.0  # pixels, or a sixteenth of a tall picture
_FEWEST = 20  # people, to draw conclusions from
_STATURES = 1.2  # how much taller or shorter someone may be than others on the same spot
_UNEVEN = 0.15  # body heights by which feet may be off for other reasons
_AGREEING = 0.85  # share of the people that must stand where the line says
_ABOVE, _BELOW = 1.4, 0.15  # body heights that a pair's filter reaches from the front person's feet


def everywhere(rows: int) -> list[Band]:
    """People of any height, anywhere in a picture with that many rows."""
    shortest = max(_SHORTEST, rows / 16)
    return [Band(float(height)) for height in np.exp(np.arange(np.log(shortest), np.log(rows), np.log(STEP)))]


def like(boxes: Floats, rows: int) -> list[Band]:
    """Where people such as these (N, 4) can be.

    On flat ground, the row of a person's feet is a linear function of their height. Where the people do not
    bear that out, all rows are kept.
    """
    if len(boxes) < _FEWEST:
        return everywhere(rows)
    heights, feet = boxes[:, 3] - boxes[:, 1], boxes[:, 3]
    bands = [band for band in everywhere(rows) if band.height > np.quantile(heights, 0.05) / _STATURES / STEP]
    # Tukey's line through the medians of the shortest and tallest thirds ignores false alarms.
    short, _, tall = np.array_split(np.argsort(heights), 3)
    rise, run = (np.median(column[tall]) - np.median(column[short]) for column in (feet, heights))
    if rise < 0 or run < (STEP - 1) * np.median(heights):
        return bands
    slope = rise / run
    horizon = np.median(feet - slope * heights)
    highest, lowest = slope / _STATURES - _UNEVEN, slope * _STATURES + _UNEVEN
    below = (feet - horizon) / heights
    if np.mean((below > highest) & (below < lowest)) < _AGREEING:
        return bands
    return [Band(h, horizon + (highest - _ABOVE) * h, horizon + (lowest + _BELOW) * h) for h, _, _ in bands]
