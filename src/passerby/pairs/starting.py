"""What training starts from: a root the size of a pattern, with parts on its people's outlines."""

import numpy as np

from passerby.arrays import Floats
from passerby.pairs.model import PART, Component, around

_SURROUNDINGS = 0.8  # coarse cells that a root sees on each side of its people
# The parts' centres as shares of a box: head, shoulders, and the right and then the left hip and foot.
_BODY = np.array([(0.5, 0.06), (0.2, 0.24), (0.8, 0.24), (0.8, 0.55), (0.7, 0.92), (0.2, 0.55), (0.3, 0.92)])
_SHOWN_BEHIND = 5  # the first of them, which show of a person who stands behind and to the right
_STIFFNESS = 0.05


def blank(name: str, people: Floats, channels: tuple[int, int]) -> Component:
    """A component with zero weights for (K, 4) people, given in coarse cells."""
    outline = around(people)
    size = np.rint(outline[2:] - outline[:2] + 2 * _SURROUNDINGS).astype(int)
    people = people + np.tile((size - outline[:2] - outline[2:]) / 2, 2)
    centres = people[:, None, :2] + _BODY * (people[:, None, 2:] - people[:, None, :2])
    centres = centres.reshape(-1, 2)[: len(_BODY) + _SHOWN_BEHIND]
    anchors = np.unique(np.rint(centres - PART / 4).astype(np.int64).clip(0, size - PART // 2), axis=0)
    return Component(
        name=name,
        root=np.zeros((size[1], size[0], channels[0]), np.float32),
        parts=np.zeros((len(anchors), PART, PART, channels[1]), np.float32),
        anchors=anchors,
        springs=np.tile([0, _STIFFNESS], (len(anchors), 2, 1)),
        bias=0.0,
        people=people,
        regression=np.zeros((len(anchors), 2, *people.shape)),
    )
