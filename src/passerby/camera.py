"""A pinhole camera with lens distortion above the ground plane Z = 0."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from passerby.arrays import Floats
from passerby.errors import PasserbyError

_COEFFICIENTS = 8  # k1, k2, p1, p2, k3, k4, k5, k6, in OpenCV's order


@dataclass(frozen=True, eq=False, kw_only=True)
class Camera:
    """Maps between pixels and the world, which is in metres with the ground at Z = 0.

    Attributes:
        intrinsics: (3, 3) from the camera's coordinates (x right, y down, z forward) to pixels.
        pose: (3, 4) rotation and translation from the world to the camera's coordinates. A camera
            made from points on the ground knows nothing of heights: its third column is zero.
        distortion: up to eight coefficients of OpenCV's lens model.
        size: width and height of the pictures that it is valid for, if known.
        estimated: whether it was estimated from people's heights, rather than measured.
        reach: the depth, in metres, beyond which positions are too unsure to give.
    """

    intrinsics: Floats
    pose: Floats
    distortion: Floats = field(default_factory=lambda: np.zeros(_COEFFICIENTS))
    size: tuple[int, int] | None = None
    estimated: bool = False
    reach: float | None = None

    def __post_init__(self) -> None:
        lens = np.ravel(self.distortion)
        if lens[_COEFFICIENTS:].any():
            raise PasserbyError("camera: thin-prism and tilt distortion are not supported; calibrate without")
        lens = np.concatenate([lens, np.zeros(_COEFFICIENTS)])[:_COEFFICIENTS]
        for name, given, shape in (
            ("intrinsics", self.intrinsics, (3, 3)),
            ("pose", self.pose, (3, 4)),
            ("distortion", lens, (_COEFFICIENTS,)),
        ):
            matrix = np.array(given, dtype=np.float64)
            if matrix.shape != shape or not np.isfinite(matrix).all():
                raise PasserbyError(f"camera: {name} must be finite numbers of shape {shape}")
            matrix.setflags(write=False)
            object.__setattr__(self, name, matrix)
        if np.linalg.matrix_rank(self.intrinsics) < 3:
            raise PasserbyError("camera: the focal length is zero")
        if np.linalg.matrix_rank(self.pose[:, [0, 1, 3]]) < 3:
            raise PasserbyError("camera: it lies in the ground plane; the ground must be Z = 0, below it")

    def check_size(self, size: tuple[int, int]) -> None:
        """Refuse pictures of another width and height than the calibration was made for."""
        if self.size is not None and tuple(size) != self.size:
            raise PasserbyError(
                f"the calibration is for {self.size[0]}x{self.size[1]} pictures, but these are "
                f"{size[0]}x{size[1]}; calibrate at this size"
            )

    def project(self, points: Floats) -> Floats:
        """(N, 2) pixels of (N, 3) world points, or of (N, 2) points on the ground; NaN behind the camera."""
        points = np.asarray(points, dtype=np.float64)
        rays = points @ self.pose[:, : points.shape[1]].T + self.pose[:, 3]
        flat = rays[:, :2] / np.where(rays[:, 2:] > 0, rays[:, 2:], np.nan)
        return self._distort(flat) @ self.intrinsics[:2, :2].T + self.intrinsics[:2, 2]

    def to_ground(self, pixels: Floats) -> Floats:
        """(N, 2) metres on the ground under (N, 2) pixels; NaN above the horizon and beyond `reach`."""
        flat = (pixels - self.intrinsics[:2, 2]) @ np.linalg.inv(self.intrinsics[:2, :2]).T
        back = np.linalg.inv(self.pose[:, [0, 1, 3]])
        ground = self._undistort(flat) @ back[:, :2].T + back[:, 2]
        nearness = ground[:, 2:]  # one over the depth
        return ground[:, :2] / np.where(nearness > 1 / (self.reach or np.inf), nearness, np.nan)

    def locate(self, boxes: Floats) -> Floats:
        """(N, 2) metres on the ground at which the people in (N, 4) boxes stand."""
        return self.to_ground(np.column_stack([(boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]]))

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @staticmethod
    def from_dict(values: dict[str, Any]) -> Camera:
        """The reverse of `to_dict`."""
        return Camera(**{**values, "size": values["size"] and tuple(values["size"])})

    def _distort(self, flat: Floats) -> Floats:
        if not self.distortion.any():
            return flat
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        x, y = flat.T
        r2 = x * x + y * y
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        shared = radial + 2 * (p1 * y + p2 * x)
        return np.column_stack([x * shared + p2 * r2, y * shared + p1 * r2])

    def _undistort(self, seen: Floats) -> Floats:
        """Invert the lens by Newton's method along the radius; NaN where the model has no inverse."""
        if not self.distortion.any():
            return seen
        flat, step = seen, 1e-6
        with np.errstate(all="ignore"):
            for _ in range(40):
                there = self._distort(flat)
                missed = np.abs(there - seen).max(axis=1, keepdims=True) > 1e-8
                if not missed.any():
                    break
                outward = ((self._distort(flat * (1 + step)) - there) * flat).sum(axis=1, keepdims=True)
                slope = outward / (step * (flat * flat).sum(axis=1, keepdims=True))
                flat = np.where(missed, flat - (there - seen) / np.where(slope > 0, slope, 1), flat)
            found = np.isfinite(there).all(axis=1) & ~missed[:, 0] & ((flat * seen).sum(axis=1) >= 0)
        return np.where(found[:, None], flat, np.nan)
