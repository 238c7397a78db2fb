"""The virtual world as a source of training pictures, rendered as they are needed."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from passerby.detection.fields import CLIP_STEP, LONGEST_CLIP_STEP
from passerby.detection.labels import Labels
from passerby.training.pictures import Picture
from passerby.world import World

SIZE = (640, 480)
HEIGHTS = ((45, 130), (60, 200), (60, 200), (90, 320), (160, 600))  # of a scene's people, in pixels
MOMENTS = (-0.8, 3.2, 1.2)  # seconds; a later frame of a scene costs far less than its first
FAINTEST = 0.12  # someone of whom less shows is neither a person to find nor background


class Rendered:
    name = "virtual world"
    uses = 4
    pool_size = 80
    moves = True

    def __init__(self, share: float, assets: Path | None, backdrops: Sequence[Path]) -> None:
        self.share = share
        self.world = World(assets=assets, photos=backdrops, split="train")

    def pictures(self, random: np.random.Generator, frames: int) -> Iterator[Picture]:
        while True:
            heights = HEIGHTS[random.integers(len(HEIGHTS))]
            # Photos have few crowds, so these are dense.
            people = math.ceil(random.uniform(0.3, 1) * 2200 / heights[0])
            scene = self.world.scene(int(random.integers(2**31)), size=SIZE, heights=heights, people=people)
            for moment in MOMENTS[-1 if frames > 1 else 0 :]:
                step = (
                    CLIP_STEP if random.random() < 0.6 else random.uniform(0.2 * CLIP_STEP, LONGEST_CLIP_STEP)
                )
                images, truths = zip(*(scene.render(moment - k * step) for k in range(frames)), strict=True)
                now = truths[0]
                shown, clear = now.visible > 0, now.visible >= FAINTEST
                before = truths[1].people() if frames > 1 else None
                labels = Labels.of_people(now.people(), before, now.visible_boxes, SIZE)
                yield Picture(list(images), labels[clear], now.visible_boxes[shown & ~clear], rendered=True)
