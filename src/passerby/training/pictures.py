"""Labelled pictures, and the pools that training draws them from."""

import math
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.detection.labels import Labels

EMPTY_WORTH = 0.3  # of a picture without people, in fully labelled people


@dataclass(eq=False)
class Picture:
    """`crowds` are boxes of unlabelled people. Unless `everyone_labelled`, there may be more anywhere."""

    image: Image
    labels: Labels
    crowds: Floats = field(default_factory=lambda: np.empty((0, 4)))
    everyone_labelled: bool = True
    rendered: bool = False
    _halvings: list[Image] = field(default_factory=list)

    def halved(self, times: int) -> Image:
        """The image at 1 / 2**times of its size, for shrinking without aliasing."""
        while len(self._halvings) < times:
            larger = self.halved(len(self._halvings))
            self._halvings.append(np.asarray(cv2.resize(larger, None, None, 0.5, 0.5, cv2.INTER_AREA)))
        return self._halvings[times - 1] if times else self.image


class Source(Protocol):
    name: str
    share: float  # of all tiles, relative to the other sources
    uses: int  # tiles cut per fully labelled person before a picture is replaced
    pool_size: int

    def picture(self, random: np.random.Generator) -> Picture: ...


class Pool:
    """Keeps pictures for several tiles each, because making one costs more than training on it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.pictures: list[Picture] = []
        self.uses_left: list[int] = []

    def draw(self, random: np.random.Generator) -> Picture:
        # The pool grows as it is used, so that training starts at once.
        slot = min(int(random.integers(self.source.pool_size)), len(self.pictures))
        if slot == len(self.pictures) or not self.uses_left[slot]:
            picture = self.source.picture(random)
            worth = picture.labels.worth().sum() or EMPTY_WORTH
            self.pictures[slot : slot + 1] = [picture]
            self.uses_left[slot : slot + 1] = [math.ceil(self.source.uses * worth)]
        self.uses_left[slot] -= 1
        return self.pictures[slot]
