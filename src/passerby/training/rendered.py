"""The virtual world as a source of training pictures, rendered as they are needed."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from passerby.detection.labels import HIDDEN, VISIBLE, Labels
from passerby.training.pictures import Picture
from passerby.world import Truth, World

SIZE = (640, 480)
HEIGHTS = ((45, 130), (60, 200), (60, 200), (90, 320), (160, 600))  # of a scene's people, in pixels
MOMENTS = (-0.8, 1.2, 3.2)  # seconds; a later frame of a scene costs far less than its first
FAINTEST = 0.12  # someone of whom less shows is neither a person to find nor background


class Rendered:
    name = "virtual world"
    uses = 2
    pool_size = 60

    def __init__(self, share: float, assets: Path | None, backdrops: Sequence[Path]) -> None:
        self.share = share
        self.world = World(assets=assets, photos=backdrops, split="train")
        self._frames: Iterator[Picture] | None = None

    def picture(self, random: np.random.Generator) -> Picture:
        self._frames = self._frames or self._film(random)
        return next(self._frames)

    def _film(self, random: np.random.Generator) -> Iterator[Picture]:
        while True:
            heights = HEIGHTS[random.integers(len(HEIGHTS))]
            # Photos have few crowds, so these are dense.
            people = math.ceil(random.uniform(0.3, 1) * 2200 / heights[0])
            scene = self.world.scene(int(random.integers(2**31)), size=SIZE, heights=heights, people=people)
            for moment in MOMENTS:
                image, truth = scene.render(moment)
                shown, clear = truth.visible > 0, truth.visible >= FAINTEST
                yield Picture(
                    image, labels_of(truth)[clear], truth.visible_boxes[shown & ~clear], rendered=True
                )


def labels_of(truth: Truth) -> Labels:
    people = truth.people()
    assert people.joints is not None and people.hidden is not None
    outside = ((people.joints < 0) | (people.joints > SIZE)).any(axis=2)
    return Labels(
        visible=truth.visible_boxes,
        whole=people.boxes,
        joints=people.joints,
        states=np.where(people.hidden | outside, HIDDEN, VISIBLE),
        sizes=(people.boxes[:, 2:] - people.boxes[:, :2]).max(axis=1),
        boxed=np.ones(len(people), bool),
    )
