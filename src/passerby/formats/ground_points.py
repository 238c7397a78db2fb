"""A calibration from points on the ground, each with its pixel and its place in metres."""

import re
from pathlib import Path

import numpy as np

from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.table import read_table

_POINT_LAYOUT = "pixel x, pixel y, ground x and ground y in metres"
_WORST_POINT = 0.05  # of the points' extent in the picture


def read_points(path: Path) -> tuple[Floats, Floats]:
    """(N, 2) pixels and (N, 2) metres from a table with a row for each point."""
    table = read_table(path, max_columns=5)
    values = table.values
    table.refuse(np.full(len(values), values.shape[1] != 4), f"a row should be just {_POINT_LAYOUT}")
    names = [name.lower() for name in table.names]
    if len(names) == 4:
        if any(re.search(r"(?<![a-z])(cm|mm|ft|feet)(?![a-z])", name) for name in names):
            raise PasserbyError(f"{path}: the header names another unit; give the ground in metres")
        ground = [bool(re.search(r"ground|world|met(re|er)|(?<![a-z])m(?![a-z])", name)) for name in names]
        if sum(ground) == 2:
            second = [bool(re.search(r"(?<![a-z])[yv](?![a-z])", name)) for name in names]
            values = values[:, np.lexsort((second, ground))]
    return values[:, :2], values[:, 2:4]


def camera_from_points(pixels: Floats, metres: Floats, size: tuple[int, int] | None = None) -> Camera:
    """The homography that best maps four or more points on the ground to their pixels."""
    if len(pixels) < 4:
        raise PasserbyError(
            f"there are {len(pixels)} points, but at least 4 rows of {_POINT_LAYOUT} are needed"
        )
    if size is not None and ((pixels < -1) | (pixels > np.add(size, 1))).any():
        raise PasserbyError(f"a point lies outside the {size[0]}x{size[1]} picture; pick them at this size")
    (image, from_pixels), (ground, from_metres) = _normalised(pixels), _normalised(metres)
    for points in (image, ground):
        # Mapping points to themselves has one solution just when four of them are in general position.
        if np.linalg.svd(_equations(points, points), compute_uv=False)[7] < 0.01:
            raise PasserbyError("the points lie on a line, or all but one do; pick four that span an area")
    solution = np.linalg.eigh((equations := _equations(ground, image)).T @ equations)[1][:, 0].reshape(3, 3)
    homography = np.linalg.inv(from_pixels) @ solution @ from_metres
    depths = metres @ homography[2, :2] + homography[2, 2]
    if depths.min() * depths.max() <= 0:
        raise PasserbyError("no camera sees the points like this; are two rows' positions swapped?")
    camera = Camera(intrinsics=np.eye(3), pose=np.insert(homography / depths.mean(), 2, 0, axis=1), size=size)
    errors = np.linalg.norm(camera.project(metres) - pixels, axis=1)
    if errors.max() > _WORST_POINT * np.ptp(pixels, axis=0).max():
        raise PasserbyError(
            f"the points do not fit flat ground: point {errors.argmax() + 1} is {errors.max():.0f} pixels off"
        )
    return camera


def _normalised(points: Floats) -> tuple[Floats, Floats]:
    """Hartley's conditioning: (N, 3) homogeneous points about the origin, and the matrix that gives them."""
    middle = points.mean(axis=0)
    spread = np.linalg.norm(points - middle, axis=1).mean() or 1.0
    matrix = np.array([[1, 0, -middle[0]], [0, 1, -middle[1]], [0, 0, spread]]) / spread
    return np.column_stack([points, np.ones(len(points))]) @ matrix.T, matrix


def _equations(source: Floats, target: Floats) -> Floats:
    """The direct linear transform's (2N, 9) system."""
    zero = np.zeros_like(source)
    return np.block([[source, zero, -target[:, :1] * source], [zero, source, -target[:, 1:2] * source]])
