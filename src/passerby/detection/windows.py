"""Running the network only where a video has people, or has changed since the network last saw it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.boxes import longest_sides
from passerby.detection.fields import SIZE_STEP, STRIDE, Fields
from passerby.detection.runtime import Output, Runner
from passerby.people import People

WHOLE_EVERY = 2.0  # seconds between passes over the whole picture
WATCHED_SCORE = 0.2  # of someone who is looked at again even if they stand still
AROUND_PEOPLE = 0.2  # of their size: the surroundings that the network sees with them
AROUND_CHANGES = 3  # cells
FAINTEST, PLAINEST = 4, 14  # levels by which a cell must change, in a clean picture and in a noisy one
ALIGNED = 2  # cells; the network answers the same to a picture that is shifted by this much
WORTH_IT = 0.85  # of the picture: windows that cover more save nothing
_MEMORY = len(Fields._fields)  # its place among the maps

Window = Sequence[int]  # x1, y1, x2, y2 in cells


class Windows:
    """Follows one video at one scale. Outside its windows the fields are 0, and the memory stays."""

    def __init__(self, run: Runner) -> None:
        self._run = run
        self._seen = np.empty(0, np.uint8)  # each cell's colour when the network last ran on it
        self._watched: Floats = np.empty((0, 4))
        self._last: list[np.ndarray] = []
        self._period = math.nan

    def __call__(self, image: Image, past: Sequence[np.ndarray], time: float) -> Output:
        colours = _cell_colours(image)
        before, self._period = self._period, time // WHOLE_EVERY
        windows = self._choose(colours) if self._period == before else None
        if windows is None:
            output = self._run(image, past)
            self._seen, self._last = colours, output.maps()
            return output
        maps = [np.zeros(last.shape, last.dtype) for last in self._last]
        maps[_MEMORY] = self._last[_MEMORY].copy()
        tasks = [(_cut(image, window, STRIDE), [_cut(one, window) for one in past]) for window in windows]
        for window, output in zip(windows, self._run.each(tasks), strict=True):
            _cut(self._seen, window)[:] = _cut(colours, window)
            for whole, part in zip(maps, output.maps(), strict=True):
                _cut(whole, window, len(whole) // len(colours))[:] = part
        self._last = maps
        return Output.of(maps)

    def watch(self, people: People) -> None:
        """Say who was found in the last output."""
        boxes = people.boxes[people.scores >= WATCHED_SCORE]
        self._watched = boxes + AROUND_PEOPLE * longest_sides(boxes)[:, None] * (-1, -1, 1, 1)

    def _choose(self, colours: Image) -> list[Window] | None:
        """None stands for the whole picture."""
        changes = np.maximum.reduce(cv2.split(cv2.absdiff(colours, self._seen)))
        noise = np.partition(changes.ravel(), changes.size // 2)[changes.size // 2]
        changed = (changes > min(FAINTEST + 4 * int(noise), PLAINEST)).view(np.uint8)
        wanted = cv2.dilate(changed, np.ones((2 * AROUND_CHANGES + 1,) * 2, np.uint8))
        for window in np.rint(self._watched / STRIDE).clip(0).astype(int).tolist():
            _cut(wanted, window)[:] = 1
        return covering(np.asarray(wanted))


def covering(wanted: np.ndarray) -> list[Window] | None:
    """Windows that cover a mask's cells, have sizes that the network takes, and do not overlap."""
    step, extent = SIZE_STEP // STRIDE, np.array(wanted.shape[::-1])
    while np.count_nonzero(wanted) < WORTH_IT * wanted.size:
        found = cv2.connectedComponentsWithStats(wanted, connectivity=4)[2][1:, :4].astype(int)
        corners = found[:, :2] // ALIGNED * ALIGNED
        sides = -((corners - found[:, :2] - found[:, 2:]) // step) * step
        corners = np.minimum(corners, extent - sides)
        windows = np.hstack([corners, corners + sides]).tolist()
        wanted = np.zeros_like(wanted)
        for window in windows:
            _cut(wanted, window)[:] = 1
        if np.count_nonzero(wanted) == np.prod(sides, axis=1).sum() < WORTH_IT * wanted.size:
            return list(windows)
    return None


def _cut(array: np.ndarray, window: Window, per_cell: int = 1) -> np.ndarray:
    x1, y1, x2, y2 = window
    return array[per_cell * y1 : per_cell * y2, per_cell * x1 : per_cell * x2]


def _cell_colours(image: Image) -> Image:
    """The picture with one pixel to a cell, padded as the network's input is."""
    small: cv2.typing.MatLike = image
    for _ in range(round(math.log2(STRIDE))):  # halving has a quick path that other ratios lack
        small = cv2.resize(
            small, (-(-small.shape[1] // 2), -(-len(small) // 2)), interpolation=cv2.INTER_LINEAR
        )
    below, beside = (-side % (SIZE_STEP // STRIDE) for side in small.shape[:2])
    return np.asarray(cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_CONSTANT), np.uint8)
