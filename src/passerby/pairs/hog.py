"""Histograms of oriented gradients, normalised as in deformable part models.

A cell has 9 channels for a gradient's axis and 6 for its rough direction. That is half of the usual 31
channels, and so half of the cost of every filter.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit

from passerby.arrays import Floats, Image, Ints
from passerby.compiled import FAST_MATH
from passerby.pairs.perspective import STEP
from passerby.pairs.pyramid import Band, Layout, Level
from passerby.video.pictures import resize

_CELL = 4  # pixels along a fine cell
_DIRECTIONS, _AXES = 18, 9  # of a gradient, with and without its sign
_ROUGH = _DIRECTIONS // 3
_CHANNELS = 16  # the last is always zero, and rounds a cell up to whole vector registers
_MARGIN = 1  # empty coarse cells around a level, so that people at the picture's edge fit in a filter
_CEILING, _GAIN = 0.2, np.float32(0.7)  # the gain gives a cell a length of about 1
_FAINT = 400.0  # the energy of a block of sensor noise, which normalising should not bring up
# Head, shoulders, and the right and then the left hip and foot.
_BODY = (0.5, 0.06), (0.2, 0.24), (0.8, 0.24), (0.8, 0.55), (0.7, 0.92), (0.2, 0.55), (0.3, 0.92)
_LEVELS = np.array([-2, -1, 0, 1, 2])  # steps from a person's height: the wrong sizes that they are told from


class Hog:
    """The features of the paper."""

    name = "hog-1"
    channels = _CHANNELS, _CHANNELS
    layout = Layout(person=10.0, surroundings=0.8, front=_BODY, behind=_BODY[:5])
    # Exact but for gradients that point straight up or down, which lie between two directions.
    mirror: Ints | None = np.concatenate(
        [-np.arange(_AXES) % _AXES, _AXES + (_ROUGH // 2 - np.arange(_ROUGH)) % _ROUGH, [_CHANNELS - 1]]
    )

    def pyramid(self, image: Image, bands: Sequence[Band]) -> list[Level]:
        levels = []
        for height, top, bottom in bands:
            first, last = np.clip([top, bottom], 0, len(image)).astype(int)
            size = np.array([image.shape[1], last - first])
            cells = np.rint(size * self.layout.person / height).astype(int)
            if cells.min() > 0:
                counts = _histograms(resize(image[first:last], *(2 * _CELL * cells)), _directions())
                coarse, fine = _normalised(_halved(counts), _MARGIN), _normalised(counts, 2 * _MARGIN)
                cell = size / cells
                levels.append(Level(coarse, fine, cell, np.array([0, first]) - _MARGIN * cell))
        return levels

    def example(self, image: Image, person: Floats, random: np.random.Generator) -> list[Level]:
        # Real people fall anywhere between two levels.
        heights = (person[3] - person[1]) * STEP ** (_LEVELS + random.uniform(-0.5, 0.5))
        return self.pyramid(image, [Band(height) for height in heights])


@cache
def _directions() -> Ints:
    """The nearest direction to each gradient of bytes, by its y and x plus 255."""
    down, across = np.mgrid[-255:256, -255:256]
    return (np.rint(np.arctan2(down, across) * _AXES / np.pi) % _DIRECTIONS).astype(np.uint8)


@njit(cache=True, fastmath=FAST_MATH, error_model="numpy")
def _histograms(image: Image, directions: Ints) -> Floats:
    """(H + 2, W + 2, 18) gradient strengths, shared between the four nearest cells, with a rim of cells."""
    height, width, _ = image.shape
    counts = np.zeros((height // _CELL + 2, (width // _CELL + 2) * _DIRECTIONS), np.float32)
    line = np.empty(counts.shape[1], np.float32)
    shares = ((np.arange(_CELL) + 0.5) / _CELL).astype(np.float32)
    rows = image.reshape(height, 3 * width)
    across, down = np.empty(3 * width - 6, np.int32), np.empty(3 * width - 6, np.int32)
    squares = np.empty(3 * width - 6, np.int32)
    for y in range(1, height - 1):
        left, right, above, below = rows[y], rows[y, 6:], rows[y - 1, 3:], rows[y + 1, 3:]
        for k in range(len(squares)):
            across[k] = np.int32(right[k]) - np.int32(left[k])
            down[k] = np.int32(below[k]) - np.int32(above[k])
            squares[k] = 4 * (across[k] * across[k] + down[k] * down[k])
        line[:] = 0
        for x in range(width - 2):
            # The colour rides in the low bits, so that the strongest is found without a branch.
            best = max(squares[3 * x], squares[3 * x + 1] + 1, squares[3 * x + 2] + 2)
            k = 3 * x + (best & 3)
            strength = np.sqrt(np.float32(best >> 2))
            cell, within = divmod(x + 1 + _CELL // 2, _CELL)
            at = cell * _DIRECTIONS + directions[down[k] + 255, across[k] + 255]
            line[at] += strength - strength * shares[within]
            line[at + _DIRECTIONS] += strength * shares[within]
        cell, within = divmod(y + _CELL // 2, _CELL)
        upper, lower, share = counts[cell], counts[cell + 1], shares[within]
        for k in range(len(line)):
            upper[k] += line[k] - line[k] * share
            lower[k] += line[k] * share
    return counts.reshape(len(counts), -1, _DIRECTIONS)


@njit(cache=True, fastmath=FAST_MATH)
def _halved(counts: Floats) -> Floats:
    """The same for cells twice as large: means of 4x4 small cells, weighted 1, 3, 3, 1 each way."""
    halved = np.zeros((counts.shape[0] // 2 + 1, counts.shape[1] // 2 + 1, _DIRECTIONS), np.float32)
    for y in range(counts.shape[0]):
        for x in range(counts.shape[1]):
            for corner in range(4):
                down, across = corner // 2, corner % 2
                share = np.float32((3 if y % 2 == down else 1) * (3 if x % 2 == across else 1) / 64)
                for k in range(_DIRECTIONS):
                    halved[y // 2 + down, x // 2 + across, k] += share * counts[y, x, k]
    return halved


@njit(cache=True, fastmath=FAST_MATH, error_model="numpy")
def _normalised(counts: Floats, margin: int) -> Floats:
    """Each cell but the rim's, divided by the energy of each of its four 2x2 blocks, capped and summed."""
    height, width = counts.shape[0] - 2, counts.shape[1] - 2
    energy = np.zeros((height + 2, width + 2), np.float32)
    for y in range(height + 2):
        for x in range(width + 2):
            for k in range(_AXES):
                energy[y, x] += (counts[y, x, k] + counts[y, x, k + _AXES]) ** 2
    blocks = energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1]
    gains = np.float32(1) / np.sqrt(blocks + np.float32(_FAINT))
    cells = np.zeros((height + 2 * margin, width + 2 * margin, _CHANNELS), np.float32)
    raw, ceiling = np.zeros(_CHANNELS, np.float32), np.float32(_CEILING)
    for y in range(height):
        for x in range(width):
            count = counts[y + 1, x + 1]
            for k in range(_AXES):
                raw[k] = count[k] + count[k + _AXES]
            for k in range(_ROUGH):
                raw[_AXES + k] = np.float32(0.6) * (count[3 * k - 1] + count[3 * k] + count[3 * k + 1])
            a, b, c, d = gains[y, x], gains[y, x + 1], gains[y + 1, x], gains[y + 1, x + 1]
            for k in range(len(raw)):
                total = min(raw[k] * a, ceiling) + min(raw[k] * b, ceiling)
                total += min(raw[k] * c, ceiling) + min(raw[k] * d, ceiling)
                cells[y + margin, x + margin, k] = _GAIN * total
    return cells
