"""The network's own features: its trunk, resampled around people and projected onto a few channels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from passerby.arrays import Floats, Image, Ints
from passerby.boxes import feet, iou
from passerby.compiled import kernel
from passerby.detection.decode import decode
from passerby.detection.fields import STRIDE
from passerby.detection.runtime import Output, Runner
from passerby.metrics.pairs import MATCH
from passerby.pairs.attachment import trunk_name
from passerby.pairs.pyramid import Band, Layout, Level
from passerby.video.pictures import resize

CHANNELS = 16, 8
BASIS = 64 + 1, CHANNELS[0]  # the shape of the projection: the trunk's channels and a constant
# The trunk sees far around each cell, so a root needs no surroundings, and a person few cells and parts.
LAYOUT = Layout(
    person=5.0, surroundings=0.0, front=((0.5, 0.15), (0.5, 0.8)), behind=((0.5, 0.1), (0.5, 0.55))
)
WINDOW = np.array([4, 7])  # coarse cells across and down
_FEET = np.array([2.0, 6.9])  # where in its window a person stands
_ENLARGED = 1.25  # brings a studio's people to the heights at which the detector shows people to the network


class Trunk:
    """The features of one network, for training. In use, `windows` reads the pass that was made anyway.

    Args:
        network: a model file.
        pictures: of people, from which the projection is learned.
        threads: for the network.
    """

    channels, layout = CHANNELS, LAYOUT
    mirror: Ints | None = None

    def __init__(self, network: Path, pictures: Iterable[Image], threads: int | None = None) -> None:
        self.network, self.threads, self.name = network, threads, trunk_name(network)
        self._run = Runner(network, threads, False, trunk=True)
        trunks = [self._pass(image)[1] for image in pictures]
        self.basis = _principal(np.concatenate([trunk.reshape(-1, trunk.shape[2]) for trunk in trunks]))

    def pyramid(self, image: Image, bands: Sequence[Band]) -> list[Level]:
        _, trunk, scale = self._pass(image)
        levels = []
        for height, top, bottom in bands:
            first, last = np.clip([top, bottom], 0, len(image))
            cell, origin = np.full(2, height / LAYOUT.person), np.array([0.0, first])
            size = np.rint([image.shape[1], last - first] / cell).astype(int)
            if size.min() > 0:
                maps = _maps(trunk, self.basis, cell[None] * scale, origin[None] * scale, size)
                levels.append(Level(*maps, cell, origin))
        return levels

    def example(self, image: Image, person: Floats, random: np.random.Generator) -> list[Level]:
        """The one window that would be searched: around the person as the network finds them, if it does."""
        output, trunk, scale = self._pass(image)
        found, box = decode(output.fields).boxes, person[None] * np.tile(scale, 2)
        if (overlaps := iou(box, found)).max(initial=0) >= MATCH:
            box = found[[overlaps.argmax()]]
        level, cells, origins = windows(trunk, self.basis, box)
        return [Level(level.coarse, level.fine, cells[0] / scale, origins[0] / scale)]

    def _pass(self, image: Image) -> tuple[Output, Floats, Floats]:
        """The network's output for a training picture, its trunk, and the (2,) scale that it saw it at."""
        size = np.array(image.shape[1::-1])
        enlarged = np.rint(size * _ENLARGED).astype(int)
        output = self._run(resize(np.ascontiguousarray(image), *enlarged.tolist()))
        assert output.trunk is not None
        return output, output.trunk, enlarged / size


def windows(trunk: Floats, basis: Floats, boxes: Floats) -> tuple[Level, Floats, Floats]:
    """A level in units of cells, with a pane around each of (N, 4) people; and their cells and origins."""
    cells = np.repeat((boxes[:, 3:] - boxes[:, 1:2]).astype(float) / LAYOUT.person, 2, axis=1)
    origins = feet(boxes) - _FEET * cells
    maps = _maps(trunk, basis, cells, origins, WINDOW)
    return Level(*maps, np.ones(2), np.zeros(2), panes=len(boxes)), cells, origins


def _principal(samples: Floats) -> Floats:
    """(C + 1, channels) an affine map onto the main axes of (N, C) cells, giving them a length near 1."""
    mean = samples.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(samples - mean, rowvar=False))
    kept = np.argsort(-variances)[: CHANNELS[0]]
    axes = axes[:, kept] / np.sqrt(CHANNELS[0] * np.maximum(variances[kept], 1e-6))
    return np.vstack([axes, -mean @ axes]).astype(np.float32, order="C")


def _maps(trunk: Floats, basis: Floats, cells: Floats, origins: Floats, size: Ints) -> tuple[Floats, Floats]:
    """The coarse and the fine map of N panes of `size` cells, given (N, 2) cells and origins in pixels."""
    columns, rows = size.tolist()
    return _resampled(trunk, basis, cells / (2 * STRIDE), origins / STRIDE, columns, rows)


@kernel
def _resampled(
    trunk: Floats, basis: Floats, steps: Floats, origins: Floats, columns: int, rows: int
) -> tuple[Floats, Floats]:
    """Fine cells are bilinear samples, with the trunk's edge repeated. A coarse one is the mean of four."""
    height, width, depth = trunk.shape
    coarse = np.zeros((len(steps) * rows, columns, CHANNELS[0]), np.float32)
    fine = np.empty((len(steps) * 2 * rows, 2 * columns, CHANNELS[1]), np.float32)
    samples = np.ones((4 * rows * columns, depth + 1), np.float32)
    projected = np.empty((len(samples), CHANNELS[0]), np.float32)
    for n in range(len(steps)):
        for row in range(2 * rows):
            y = min(max(origins[n, 1] + (row + 0.5) * steps[n, 1] - 0.5, 0.0), height - 1.0)
            upper, lower, down = int(y), min(int(y) + 1, height - 1), np.float32(y - int(y))
            for column in range(2 * columns):
                x = min(max(origins[n, 0] + (column + 0.5) * steps[n, 0] - 0.5, 0.0), width - 1.0)
                left, right, across = int(x), min(int(x) + 1, width - 1), np.float32(x - int(x))
                for k in range(depth):
                    above = trunk[upper, left, k] + across * (trunk[upper, right, k] - trunk[upper, left, k])
                    below = trunk[lower, left, k] + across * (trunk[lower, right, k] - trunk[lower, left, k])
                    samples[2 * columns * row + column, k] = above + down * (below - above)
        np.dot(samples, basis, projected)
        for row, column in np.ndindex(2 * rows, 2 * columns):
            at = 2 * columns * row + column
            for k in range(CHANNELS[0]):
                coarse[n * rows + row // 2, column // 2, k] += np.float32(0.25) * projected[at, k]
            for k in range(CHANNELS[1]):
                fine[2 * n * rows + row, column, k] = projected[at, k]
    return coarse, fine
