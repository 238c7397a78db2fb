"""What training starts from: a root the size of a pattern, with parts on its people's outlines."""

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.pairs.model import PART, Component, around
from passerby.pairs.pyramid import Features

_STIFFNESS = 0.05


def blank(name: str, people: Floats, features: Features, room: Ints) -> Component:
    """A component with zero weights for (K, 4) people, given in coarse cells, in at most (2,) `room`."""
    layout, channels, outline = features.layout, features.channels, around(people)
    size = np.rint(outline[2:] - outline[:2] + 2 * layout.surroundings).astype(int).clip(PART // 2, room)
    people = people + np.tile((size - outline[:2] - outline[2:]) / 2, 2)
    shares = zip(people, (layout.front, layout.behind), strict=False)
    centres = np.concatenate([box[:2] + np.multiply(own, box[2:] - box[:2]) for box, own in shares])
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
