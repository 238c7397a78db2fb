"""What the online tracker remembers from frame to frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from passerby.arrays import Floats
from passerby.compiled import inner
from passerby.tracking.kalman import FILTER, HEIGHT, WIDTH, X, Y
from passerby.tracking.likeness import CONTRAST
from passerby.tracking.noise import VARIANTS, first_guess
from passerby.tracking.records import Record, Records
from passerby.tracking.scores import SCALE
from passerby.tracking.settings import Settings
from passerby.tracking.sightings import Box, corners

TRACK = np.dtype(
    [
        ("serial", "i8"),  # 0 in a free slot
        ("id", "i8"),  # 0 until it is believed to be a person
        ("row", "i8"),  # in the last frame's input, or -1
        ("size", "f8"),  # the box's longer side
        ("score", "f8"),  # of its last detection
        ("ground", "f8", 2),  # likewise
        ("quality", "f8"),  # of its recent detections
        ("proof", "f8"),  # summed evidence that it is a person
        ("watched", "f8"),  # seconds in which it was detected
        ("missed", "f8"),  # seconds since its last detection
        ("exposed", "f8"),  # how many of those it spent where it should have been seen
        ("cover", "f8"),  # its share behind others, while it is not detected
        ("looked", "f8"),  # the weight of the views in its remembered appearance
    ]
)

SCENE = np.dtype(
    [
        ("offset", "f8", 2),  # how far the camera's motion has moved the picture
        ("pan", "f8", 2),  # and how fast it is moving it, in pixels a second
        ("unrest", "f8"),  # recent evidence that the camera moves
        ("moving", "i8"),  # whether it did in the last frame
        ("extent", "f8", 4),  # the picture's box if it is `bounded`, else that around all people so far
        ("bounded", "i8"),
        ("frames", "i8"),  # so far
        ("serials", "i8"),
        ("ids", "i8"),
    ]
)


class State(NamedTuple):
    """Single records are held as arrays of one, which pass into compiled code twenty times as fast."""

    tracks: Records  # (slots,)
    filters: Records  # (slots, variant, axis)
    remembered: Floats  # (slots, D) appearances
    wobble: Floats  # (D,) their variance along a track
    noise: Floats
    tallies: Floats
    scene: Records
    scale: Records
    contrast: Records
    settings: Records


def first_state(settings: Settings) -> State:
    noise, tallies = first_guess()
    scene, scale, contrast = (np.zeros(1, kind) for kind in (SCENE, SCALE, CONTRAST))
    return State(
        np.zeros(0, TRACK),
        np.zeros((0, VARIANTS, 4), FILTER),
        np.zeros((0, 0), np.float32),
        np.zeros(0),
        noise,
        tallies,
        scene,
        scale,
        contrast,
        settings.records(),
    )


@inner
def picture_box(filters: Records, scene: Record, sway: float) -> Box:
    """Where a track is in the picture, with a share of its sway."""
    return corners(
        filters[X].p + sway * filters[X].u + scene.offset[X],
        filters[Y].p + sway * filters[Y].u + scene.offset[Y],
        filters[WIDTH].p + sway * filters[WIDTH].u,
        filters[HEIGHT].p + sway * filters[HEIGHT].u,
    )
