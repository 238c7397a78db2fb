"""Placing and moving the camera, and finding the ground that it sees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.world.bodies import STANDARD_HEIGHT
from passerby.world.rotations import X, Y, Z, about

Movement = Literal["fixed", "shaking", "panning", "carried"]
_FARTHEST = 100.0  # metres to the smallest people
_LEVEL = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])  # a camera that looks along x


def aimed(
    size: tuple[int, int], focal: float, eye: Floats, yaw: float, pitch: float, roll: float = 0
) -> Camera:
    """A camera at `eye` that looks `pitch` radians below the horizon."""
    rotation = _LEVEL @ (about(Z, yaw) @ about(Y, pitch) @ about(X, roll)).T
    intrinsics = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    return Camera(intrinsics=intrinsics, pose=np.c_[rotation, -rotation @ eye], size=size)


def eye_of(camera: Camera) -> Floats:
    return -camera.pose[:, 3] @ camera.pose[:, :3]


def heading_of(camera: Camera) -> float:
    right = camera.pose[0]
    return float(np.arctan2(right[0], -right[1]))


def choose_camera(
    rng: np.random.Generator,
    size: tuple[int, int],
    heights: tuple[float, float],
    *,
    low: bool,
    looking_up: bool,
) -> Camera:
    """A view of the origin in which people are within `heights` pixels tall; at eye level if `low`.

    Photos of places mostly have their ground in the lower part, which `looking_up` imitates at eye level.
    """
    spread = np.log(heights[1] / heights[0])
    tall = heights[0] * np.exp(spread * rng.uniform(0.15, 0.7))
    focal = max(size) / 2 / np.tan(np.radians(rng.uniform(22, 80)) / 2)
    focal = min(focal, _FARTHEST * heights[0] / STANDARD_HEIGHT)
    if low:
        eye_height = rng.uniform(0.9, 2.1)
        distance = max(focal * STANDARD_HEIGHT / tall, 2.0)
        pitch = (
            np.arctan((eye_height - 1) / distance)
            + (rng.uniform(-0.12, 0.16) - 0.15 * looking_up) * size[1] / focal
        )
    else:
        pitch = np.radians(rng.uniform(35, 70) if rng.random() < 0.17 else rng.uniform(7, 35))
        reach = max(focal * (STANDARD_HEIGHT * np.cos(pitch) + 0.3 * np.sin(pitch)) / tall, 3.0)
        eye_height, distance = max(0.9 + reach * np.sin(pitch), 2.4), reach * np.cos(pitch)
    yaw = rng.uniform(-np.pi, np.pi)
    eye = np.array([-distance * np.cos(yaw), -distance * np.sin(yaw), eye_height])
    return aimed(size, focal, eye, yaw, pitch, rng.normal(0, 0.02))


def spots(rng: np.random.Generator, camera: Camera, heights: tuple[float, float], count: int = 400) -> Floats:
    """(count, 2) places on the ground where a person shows in the picture, within `heights` if possible."""
    assert camera.size is not None
    (width, height), focal, eye = camera.size, camera.intrinsics[0, 0], eye_of(camera)
    farthest = 1.3 * focal * STANDARD_HEIGHT / heights[0]
    distance = np.exp(rng.uniform(np.log(1.0), np.log(max(farthest, 4)), 12 * count))
    # Seen from above, even the ground under the camera can be in the picture.
    half_view = np.arctan(width / 2 / focal) * np.hypot(1, eye[2] / distance)
    angle = heading_of(camera) + np.minimum(half_view, np.pi) * rng.uniform(-1.1, 1.1, len(distance))
    places = eye[:2] + distance[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    feet, waist, head = (camera.project(np.c_[places, 0 * angle + z]) for z in (0, 1.0, STANDARD_HEIGHT))
    depth = places @ camera.pose[2, :2] + camera.pose[2, 3]
    tall = np.hypot(np.linalg.norm(feet - head, axis=1), 0.3 * focal / depth)
    shown = (np.abs(waist[:, 0] - width / 2) < width / 2) & (feet[:, 1] > 0.5 * tall)
    shown &= head[:, 1] < height - 0.25 * np.minimum(tall, height)
    misfit = np.maximum(np.log(heights[0] / tall), np.log(tall / heights[1])).clip(0)
    # There is more room further away, so more people are there.
    weights = np.nan_to_num(shown * np.exp(-12 * misfit)) * distance**0.8 + 1e-200
    return places[rng.choice(len(places), count, p=weights / weights.sum())]


@dataclass(frozen=True, eq=False)
class Shot:
    """A camera over time. At time 0 it is `start`."""

    start: Camera
    movement: Movement = "fixed"
    seed: int = 0

    def at(self, time: float) -> Camera:
        if self.movement == "fixed":
            return self.start
        assert self.start.size is not None
        rng = np.random.default_rng(self.seed)
        view = self.start.size[0] / self.start.intrinsics[0, 0]
        rates, phases = rng.uniform(1.5, 14, (3, 4)), rng.uniform(0, 7, (3, 4))
        tremble = ((np.sin(rates * time + phases) - np.sin(phases)) / rates).sum(axis=1) * view
        tremble *= rng.uniform(0.004, 0.016) * (0.2 if self.movement == "panning" else 1)
        pan, rate = rng.choice([-1, 1]) * rng.uniform(0.2, 0.5) * view, rng.uniform(0.15, 0.5)
        pan *= {"shaking": 0, "panning": 1, "carried": 0.4}[self.movement] * np.sin(rate * time)
        rotation = about(X, tremble[0]) @ about(Y, tremble[1]) @ about(Z, tremble[2]) @ self.start.pose[:, :3]
        rotation = rotation @ about(Z, pan)
        pose = np.c_[rotation, -rotation @ self.eye(time)]
        return Camera(intrinsics=self.start.intrinsics, pose=pose, size=self.start.size)

    def eye(self, time: float) -> Floats:
        """A carried camera is walked towards the crowd and back, bobbing with each step."""
        if self.movement != "carried":
            return eye_of(self.start)
        way, heading = 3 * np.sin(time / 3), heading_of(self.start)
        return eye_of(self.start) + np.array(
            [way * np.cos(heading), way * np.sin(heading), 0.015 * np.sin(11 * time)]
        )

    def keep_clear(self) -> Floats:
        """(M, 3) circles on the ground that the camera needs for itself."""
        times = np.linspace(-4.7, 4.7, 15) if self.movement == "carried" else [0.0]
        return np.array([(*self.eye(time)[:2], 0.6) for time in times])
