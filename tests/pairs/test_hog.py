import numpy as np
import pytest

from passerby.pairs.hog import Hog
from passerby.pairs.pyramid import Band

NATIVE = Band(80)  # the height at which a picture is not scaled


def shares(side, coarse):
    """What each cell, from one before the picture to one after it, takes of each pixel but the outermost."""
    small = np.arange(-0.5, side // 4 + 1)
    fine = np.clip(1 - abs((np.arange(1, side - 1) + 0.5) / 4 - small[:, None]), 0, 1)
    halving = np.clip(1 - abs(small / 2 - np.arange(-0.5, side // 8 + 1)[:, None]), 0, 1) / 2
    return halving @ fine if coarse else fine


def brute_hog(image, coarse):
    pixels = image.astype(float)
    dx, dy = pixels[1:-1, 2:] - pixels[1:-1, :-2], pixels[2:, 1:-1] - pixels[:-2, 1:-1]
    strongest = 2 - (dx**2 + dy**2)[..., ::-1].argmax(axis=2)[..., None]
    dx, dy = (np.take_along_axis(d, strongest, 2) for d in (dx, dy))
    votes = np.hypot(dx, dy) * (np.rint(np.arctan2(dy, dx) * 9 / np.pi) % 18 == np.arange(18))
    rows, columns = (shares(side, coarse) for side in image.shape[:2])
    counts = np.einsum("iy,jx,yxk->ijk", rows, columns, votes, optimize=True)
    axes = counts[..., :9] + counts[..., 9:]
    rough = 0.6 * np.roll(counts, 1, axis=2).reshape(*counts.shape[:2], 6, 3).sum(axis=3)
    cells = np.zeros((len(counts) - 2, counts.shape[1] - 2, 15))
    for y, x, j, i in np.ndindex(*cells.shape[:2], 2, 2):
        length = np.sqrt((axes[y + j : y + j + 2, x + i : x + i + 2] ** 2).sum() + 400)
        cells[y, x] += 0.7 * np.minimum(np.append(axes[y + 1, x + 1], rough[y + 1, x + 1]) / length, 0.2)
    return cells


def test_both_maps_are_those_of_the_definition(random):
    image = random.integers(100, 140, (40, 32, 3), np.uint8)
    (level,) = Hog().pyramid(image, [NATIVE])
    assert level.coarse[1:-1, 1:-1, :15] == pytest.approx(brute_hog(image, coarse=True), abs=1e-4)
    assert level.fine[2:-2, 2:-2, :15] == pytest.approx(brute_hog(image, coarse=False), abs=1e-4)


def test_mirroring_a_picture_permutes_the_channels(random):
    image = 2 * random.integers(0, 128, (64, 48, 3), np.uint8)
    image[:, np.arange(48) % 4 < 2] += 1  # so that no gradient is exactly vertical
    (level,), (other,) = (Hog().pyramid(np.ascontiguousarray(i), [NATIVE]) for i in (image, image[:, ::-1]))
    assert other.fine == pytest.approx(level.fine[:, ::-1, Hog.mirror], abs=1e-4)


def test_a_band_knows_where_its_cells_lie_in_the_picture():
    image = np.zeros((300, 200, 3), np.uint8)
    image[147:153, 57:63] = 255
    level, *rest = Hog().pyramid(image, [Band(60, 100.0, 220.0), Band(60, 400.0, 500.0)])
    weights = level.fine.sum(axis=2)
    middle = (np.indices(weights.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum()
    assert not rest and level.origin + (middle + 0.5) / 2 * level.cell == pytest.approx([60, 150], abs=1)
