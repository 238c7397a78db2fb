"""Simple solids. Texture coordinates run once around and once from top to bottom unless stated."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Floats, Ints
from passerby.world.rotations import frame

Shape = tuple[Floats, Ints, Floats]  # points, faces and uvs, as in `mesh.Part`


@cache
def _grid(rows: int, columns: int, closed: bool) -> tuple[Ints, Floats]:
    cells = columns if closed else columns - 1
    row, column = np.divmod(np.arange((rows - 1) * cells), cells)
    row = (row[:, None] + (0, 1, 1, 0, 1, 0)).reshape(-1, 3)
    column = (column[:, None] + (0, 0, 1, 0, 1, 1)).reshape(-1, 3)
    faces = (row * columns + column % columns).astype(np.int32)
    return faces, np.stack([column / cells, row / (rows - 1)], axis=-1)


def loft(rings: Floats, *, closed: bool = True) -> Shape:
    """The surface through (rows, columns, 3) points."""
    return rings.reshape(-1, 3), *_grid(rings.shape[0], rings.shape[1], closed)


@cache
def _circle(sides: int) -> Floats:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.stack([np.cos(angles), np.sin(angles), np.zeros(sides)], axis=1)


def lathe(profile: ArrayLike, sides: int = 10) -> Shape:
    """A solid of revolution about z, from (radius, z) pairs listed top down."""
    radius, z = np.asarray(profile).T
    return loft(radius[:, None, None] * _circle(sides) + z[:, None, None] * (0, 0, 1))


def rod(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 6) -> Shape:
    ends = np.array([start, end], dtype=float)
    ring = radius * _circle(sides) @ frame(ends[0] - ends[1], np.array([0.31, 0.95, 0.02])).T
    return loft(ends[:, None] + ring)


def blob(centre: ArrayLike, radii: ArrayLike, squareness: float = 0.0, sides: int = 10) -> Shape:
    """An ellipsoid, which becomes a rounded box as `squareness` nears 1."""
    slope = np.linspace(0, np.pi, sides // 2 + 3)
    points, faces, uvs = lathe(np.stack([np.sin(slope), np.cos(slope)], axis=1), sides)
    points = np.sign(points) * np.abs(points.round(6)) ** (1 - squareness)
    return points * np.asarray(radii) + np.asarray(centre), faces, uvs


def sheet(corner: ArrayLike, across: ArrayLike, up: ArrayLike, repeats: ArrayLike = (1, 1)) -> Shape:
    """A parallelogram from its bottom left corner."""
    steps = np.array([[[0, 1], [1, 1]], [[0, 0], [1, 0]]]) @ np.array([across, up], dtype=float)
    points, faces, uvs = loft(steps + np.asarray(corner), closed=False)
    return points, faces, uvs * np.asarray(repeats)


def _unit_box() -> Shape:
    x, y, z = np.eye(3)
    low = -(x + y) / 2
    sides = [
        (low, x, z),
        (low + x, y, z),
        (low + x + y, -x, z),
        (low + y, -y, z),
        (low + z, x, y),
        (low, y, x),
    ]
    points, faces, uvs = zip(*(sheet(*side) for side in sides), strict=True)
    return (
        np.concatenate(points),
        np.concatenate([f + 4 * n for n, f in enumerate(faces)]),
        np.concatenate(uvs),
    )


_BOX = _unit_box()


def box(base: ArrayLike, size: ArrayLike) -> Shape:
    """Standing on the centre of its base, with the whole texture on each side."""
    return _BOX[0] * np.asarray(size) + np.asarray(base), _BOX[1], _BOX[2]
