"""Occlusion patterns: how two people stand and walk relative to a camera. Section 4.1 designs some by hand.

Places are metres on the ground from the front person: x to the right in the picture, y away from the
camera. Headings are radians from x. The person behind is on the right, since a model mirrors itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from passerby.arrays import Floats

PICTURES = 200  # of a pair pattern, as in the paper
_SECTOR = np.pi / 6
_CLOSEST = 0.5  # metres between two people
_ASIDE = 0.6  # metres across the line of sight, past which one hardly hides the other
_WANDER = 0.3  # radians around a walking direction


class Viewpoint(NamedTuple):
    """A camera that looks `pitch` radians down at people `distance` metres away."""

    pitch: float
    distance: float


OVERLOOKING = Viewpoint(np.radians(15), 25.0)
EYE_LEVEL = Viewpoint(np.radians(3), 10.0)


@dataclass(frozen=True, eq=False)
class Pattern:
    """N arrangements of K people, the front one first: (N, K, 2) places and (N, K) headings."""

    name: str
    viewpoint: Viewpoint
    places: Floats
    headings: Floats


def single(viewpoint: Viewpoint = OVERLOOKING, count: int = 3 * PICTURES) -> Pattern:
    """One person, facing anywhere from towards the camera, by the right, to away from it."""
    headings = np.linspace(-np.pi / 2, np.pi / 2, count)[:, None]
    return Pattern("single", viewpoint, np.zeros((count, 1, 2)), headings)


def pair(name: str, viewpoint: Viewpoint, offsets: Floats, headings: Floats) -> Pattern:
    """Pairs with the second person at (N, 2) `offsets`, walking roughly along (N, 2) `headings`."""
    apart = np.linalg.norm(offsets, axis=1, keepdims=True)
    offsets = offsets * np.maximum(_CLOSEST / apart, 1)
    headings = headings + np.random.default_rng(0).normal(0, _WANDER, headings.shape)
    return Pattern(name, viewpoint, np.stack([np.zeros_like(offsets), offsets], axis=1), headings)


def designed(viewpoint: Viewpoint = OVERLOOKING, count: int = PICTURES) -> list[Pattern]:
    """Two people who walk the same way along a diagonal, with the second in a sector behind the first.

    Of the half circle's six sectors, the outer two hide little and two mirror the rest. The sector straight
    behind shows a head and shoulders at very different heights, so it is split by distance.
    """
    random, patterns = np.random.default_rng(0), []
    for name, sector, reach in (
        ("behind", 0, (0.5, 1.4)),
        ("far behind", 0, (1.4, 2.8)),
        ("beside", 1, (0.5, 1.2)),
    ):
        distance = random.uniform(*reach, count)
        widest = np.minimum((sector + 1) * _SECTOR, np.arcsin(np.minimum(_ASIDE / distance, 1)))
        angle = random.uniform(sector * _SECTOR, widest)
        offsets = distance[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
        diagonals = np.pi / 4 + np.pi / 2 * (np.arange(count) % 4)
        patterns.append(pair(name, viewpoint, offsets, np.column_stack([diagonals, diagonals])))
    return patterns


def side_view(count: int = PICTURES) -> list[Pattern]:
    """Two people who cross the view at eye level, with the second hidden mostly, or only partly."""
    random, patterns = np.random.default_rng(0), []
    for name, (least, most) in (("mostly hidden", (0.1, 0.3)), ("partly hidden", (0.3, _ASIDE))):
        offsets = random.uniform((least, _CLOSEST), (most, 1.5), (count, 2))
        ways = np.pi * (np.arange(count) % 2)
        patterns.append(pair(name, EYE_LEVEL, offsets, np.column_stack([ways, ways])))
    return patterns
