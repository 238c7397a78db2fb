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
    """

    coarse: Floats
    fine: Floats
    cell: Floats
    origin: Floats


class Features(Protocol):
    """A kind of features.

    Attributes:
        name: tells it from every other kind and version, since filters suit only their own features.
        channels: of the coarse map and of the fine one.
        person: how many coarse cells tall a person is at the level that was made for their height.
        mirror: the order of channels that mirrors a cell, in both maps; None if no order does.
    """

    name: str
    channels: tuple[int, int]
    person: float
    mirror: Ints | None

    def pyramid(self, image: Image, bands: Sequence[Band]) -> list[Level]:
        """Levels that between them serve the bands."""
