"""Labelled pictures, and the pools that training draws them from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.detection.labels import Labels

EMPTY_WORTH = 0.3  # of a picture without people, in fully labelled people


@dataclass(eq=False)
class Picture:
    """A photo, or a clip's frames from the newest back, with the labels of the newest.

    `crowds` are boxes of unlabelled people. Unless `everyone_labelled`, there may be more anywhere.
    """

    frames: list[Image]
    labels: Labels
    crowds: Floats = field(default_factory=lambda: np.empty((0, 4)))
    everyone_labelled: bool = True
    rendered: bool = False
    _halvings: dict[tuple[int, int], Image] = field(default_factory=dict)

    def frame(self, back: int, halvings: int) -> Image:
        """A frame at 1 / 2**halvings of its size, for shrinking without aliasing. A photo stands still."""
        back = min(back, len(self.frames) - 1)
        if not halvings:
            return self.frames[back]
        if (back, halvings) not in self._halvings:
            half = cv2.resize(self.frame(back, halvings - 1), None, None, 0.5, 0.5, cv2.INTER_AREA)
            self._halvings[back, halvings] = np.asarray(half)
        return self._halvings[back, halvings]


class Source(Protocol):
    name: str
    share: float  # of all tiles, relative to the other sources
    uses: int  # tiles cut per fully labelled person before a picture is replaced
    pool_size: int  # frames
    moves: bool  # whether it has clips

    def pictures(self, random: np.random.Generator, frames: int) -> Iterator[Picture]:
        """Endless pictures; clips of `frames` frames, if the source has any."""


class Pool:
    """Keeps pictures for several tiles each, because making one costs more than training on it."""

    def __init__(self, source: Source, frames: int, random: np.random.Generator) -> None:
        self.source, self.random = source, random
        self.size = max(1, source.pool_size // frames)
        self.supply = source.pictures(random, frames)
        self.pictures: list[Picture] = []
        self.uses_left: list[int] = []

    def draw(self) -> Picture:
        # The pool grows as it is used, so that training starts at once.
        slot = min(int(self.random.integers(self.size)), len(self.pictures))
        if slot == len(self.pictures) or not self.uses_left[slot]:
            picture = next(self.supply)
            worth = picture.labels.worth().sum() or EMPTY_WORTH
            self.pictures[slot : slot + 1] = [picture]
            self.uses_left[slot : slot + 1] = [math.ceil(self.source.uses * worth)]
        self.uses_left[slot] -= 1
        return self.pictures[slot]
