"""What a part model looks at: feature maps at several scales, from any kind of features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from passerby.arrays import Floats, Image, Ints


class Band(NamedTuple):
    """A request for one level: people `height` pixels tall, in the picture's rows from `top` to `bottom`."""

    height: float
    top: float = 0.0
    bottom: float = np.inf


@dataclass(frozen=True, eq=False)
class Level:
    """One scale of a picture.

    Attributes:
        coarse: (H, W, C) float32, which the root filters read.
        fine: (2H, 2W, D) float32 of the same area, which the part filters read.
        cell: (2,) width and height of a coarse cell, in the picture's pixels.
        origin: (2,) the pixel at which the first cell's top left corner lies.
        panes: how many maps of equal height lie one below the other in it. Each is searched as if alone.
    """

    coarse: Floats
    fine: Floats
    cell: Floats
    origin: Floats
    panes: int = 1


class Layout(NamedTuple):
    """The shape that a component starts with.

    Attributes:
        person: how many coarse cells tall a person is at the level that was made for their height.
        surroundings: coarse cells that a root sees on each side of its people.
        front: the centres of the parts on the front person, as shares of their box.
        behind: and on a person who stands behind and to the right.
    """

    person: float
    surroundings: float
    front: tuple[tuple[float, float], ...]
    behind: tuple[tuple[float, float], ...]


class Features(Protocol):
    """A kind of features.

    Attributes:
        name: tells it from every other kind and version, since filters suit only their own features.
        channels: of the coarse map and of the fine one.
        mirror: the order of channels that mirrors a cell, in both maps; None if no order does.
    """

    name: str
    channels: tuple[int, int]
    layout: Layout
    mirror: Ints | None

    def pyramid(self, image: Image, bands: Sequence[Band]) -> list[Level]:
        """Levels that between them serve the bands."""

    def example(self, image: Image, person: Floats, random: np.random.Generator) -> list[Level]:
        """The levels to train on, for a picture whose front person has the (4,) box."""
