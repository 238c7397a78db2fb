"""A stretch of frames as repair sees it: every sighting in one table, in coordinates that stand still."""

from typing import NamedTuple

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.compiled import inner
from passerby.tracking.records import Records
from passerby.tracking.sightings import Box, covered


class Window(NamedTuple):
    """F frames on which the detector ran, and their N sightings in the order of the frames."""

    times: Floats  # (F,)
    spans: Floats  # (F,) the seconds that each frame stands for
    offsets: Floats  # (F, 2) what the camera's motion adds to a place in the picture
    borders: Floats  # (F, 4) the picture's box
    starts: Ints  # (F + 1,) each frame's first sighting
    sightings: Records  # (N,)
    frames: Ints  # (N,)
    boxes: Floats  # (N, 4)
    noise: Floats  # (axis, level) variances, as learned online


def runs(sightings: Ints, breaks: Bools) -> list[Ints]:
    """Cut N sightings apart wherever one of the N - 1 `breaks` is set."""
    return np.split(sightings, np.flatnonzero(breaks) + 1) if len(sightings) else []


@inner
def cover_at(window: Window, frame: int, box: Box) -> float:
    """The share of a box that the people in a frame hide."""
    first, last = window.starts[frame], window.starts[frame + 1]
    return covered(box, window.boxes[first:last], window.sightings[first:last], 0.1)


@inner
def inset(window: Window, j: int) -> float:
    """How far a sighting is from touching the picture's border, in body heights."""
    box, border = window.boxes[j], window.borders[window.frames[j]]
    pixels = min(box[0] - border[0], border[2] - box[2], box[3] - border[1], border[3] - box[1])
    return max(pixels, 0.0) / window.sightings[j].size
