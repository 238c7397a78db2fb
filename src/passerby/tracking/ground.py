"""Estimating a fixed camera from the people who walk past it.

How people's heights change across the picture gives the horizon, the roll and the camera's height. It says
little of the focal length, which sets distances in depth; that comes from people walking as fast away from
the camera as across it.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from passerby.arrays import Floats
from passerby.boxes import feet
from passerby.camera import Camera
from passerby.tracking.follow import Stretch

STATURE = 1.75  # metres from the bottom of a typical box to its top: 1.70, with shoes and hair

_STRIDE = 1.0  # seconds between the two boxes of a step
_KEPT = 2000  # steps
_FEWEST_PEOPLE = 5
_MOST_MOVING = 0.1  # share of the frames
_HEIGHT_SPREAD, _SPEED_SPREAD = 0.06, 0.2  # between people, as logarithms
_FOCAL, _FOCAL_SPREAD, _ROLL_SPREAD = 1.1, 0.5, 0.05  # picture widths, its logarithm, radians
_WORST_HEIGHTS = 0.1  # median error in log height, past which the ground is not flat or the camera not level
_WORST_SPEEDS = 0.15  # standard error of a typical log speed
_SETTLED = 1e-4  # a step of the fit after which the rest are lost in the noise


class Survey:
    """Keeps an even sample of people's steps from a recording of any length."""

    def __init__(self) -> None:
        self._drawn = 0  # lots so far
        self._steps = np.empty((0, 11))  # lot, id, seconds, first box, second box
        self._size: tuple[int, int] | None = None
        self._frames = self._moving = 0
        self._waiting = np.empty((0, 6))  # id, time and box of recent rows that have not begun a step

    def add(self, stretch: Stretch) -> None:
        tracks, footage = stretch.tracks, stretch.tracks.footage
        self._frames, self._moving = stretch.stop, self._moving + len(stretch.moving)
        if not (len(tracks) and footage.width and footage.height):
            return
        self._size = footage.width, footage.height
        boxes = tracks.people.boxes
        whole = (boxes[:, :2] > 2).all(axis=1) & (boxes[:, 2:] < np.subtract(self._size, 3)).all(axis=1)
        if tracks.people.seen is not None:
            whole &= tracks.people.seen
        rows = np.column_stack([tracks.ids, tracks.time, tracks.steady_boxes()])
        rows = rows[whole & np.isfinite(rows).all(axis=1)]
        rows = np.concatenate([self._waiting, rows])
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        # One sorted axis, on which each person has their own period.
        clock = rows[:, 1] + np.unique(rows[:, 0], return_inverse=True)[1] * (
            np.ptp(rows[:, 1]) + 9 if len(rows) else 0
        )
        later = np.minimum(np.searchsorted(clock, clock + _STRIDE), len(rows) - 1)
        seconds = clock[later] - clock
        good = (seconds >= _STRIDE) & (seconds < 2 * _STRIDE)
        self._waiting = rows[~good & (rows[:, 1] > tracks.time[-1] - _STRIDE)]
        lots = np.random.Generator(np.random.PCG64(0).advance(self._drawn)).random(len(rows))
        self._drawn += len(rows)
        steps = np.column_stack([lots, rows[:, 0], seconds, rows[:, 2:], rows[later, 2:]])
        steps = np.concatenate([self._steps, steps[good]])
        self._steps = steps[np.argsort(steps[:, 0])[:_KEPT]]

    def camera(self) -> Camera | None:
        """The estimate, or None if the camera moves, or the people are too few or do not fit one."""
        _, person, counts = np.unique(self._steps[:, 1], return_inverse=True, return_counts=True)
        if self._size is None or len(counts) < _FEWEST_PEOPLE or self._moving > _MOST_MOVING * self._frames:
            return None
        # The steps of one person are far from independent: together they count for about three.
        weights = np.sqrt(np.minimum(3 / counts[person], 1))
        return _fit(self._steps[:, 3:7], self._steps[:, 7:], self._steps[:, 2], weights, self._size)


def _camera(guess: Floats, size: tuple[int, int], reach: float | None = None) -> Camera:
    """From log focal length, horizon, roll and log height. The origin is below it, and y points away."""
    focal, height = size[0] * math.exp(guess[0]), math.exp(guess[3])
    tilt, roll = math.atan2(guess[1] * size[0], focal), guess[2]
    down = np.array([[1, 0, 0], [0, -math.sin(tilt), -math.cos(tilt)], [0, math.cos(tilt), -math.sin(tilt)]])
    turn = np.array([[math.cos(roll), -math.sin(roll), 0], [math.sin(roll), math.cos(roll), 0], [0, 0, 1]])
    rotation = turn @ down
    return Camera(
        intrinsics=np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]),
        pose=np.column_stack([rotation, -height * rotation[:, 2]]),
        size=size,
        estimated=True,
        reach=reach,
    )


def _fit(
    first: Floats, second: Floats, seconds: Floats, weights: Floats, size: tuple[int, int]
) -> Camera | None:
    heights, rows = first[:, 3] - first[:, 1], first[:, 3]
    walking = np.linalg.norm(feet(second) - feet(first), axis=1) / heights / seconds > 0.1

    @lru_cache(maxsize=5)  # a Jacobian asks again for the view that it starts from
    def measures(*view: float) -> tuple[Floats, Floats]:
        """Each step's error in log height, and log speed; NaN beyond the horizon."""
        camera = _camera(np.array(view), size)
        ground = camera.locate(first)
        heads = camera.project(np.column_stack([ground, np.full(len(ground), STATURE)]))
        speeds = np.linalg.norm(camera.locate(second) - ground, axis=1) / seconds
        return (rows - heads[:, 1]) / heights - 1, np.log(speeds + 1e-3)

    def residuals(guess: Floats) -> Floats:
        taller, speeds = measures(*guess[:4])
        paces = (speeds - guess[4]) * walking / _SPEED_SPREAD
        priors = [
            (guess[0] - math.log(_FOCAL)) / _FOCAL_SPREAD,
            guess[2] / _ROLL_SPREAD,
            (guess[4] - 0.2) / 2,
        ]
        return np.nan_to_num(np.concatenate([taller / _HEIGHT_SPREAD, paces, priors]), nan=10)

    # Height grows in a line from the horizon, at a slope of stature over the camera's height.
    slope = np.cov(rows, heights)[0, 1] / (rows.var() + 1e-9)
    if not slope > 0.02:
        return None
    horizon = rows.mean() - heights.mean() / slope
    guess = np.array([math.log(_FOCAL), (size[1] / 2 - horizon) / size[0], 0, math.log(STATURE / slope), 0.2])
    weights = np.concatenate([weights, weights, np.ones(3)])
    for _ in range(12):
        errors = residuals(guess)
        trust = weights / np.sqrt(1 + (errors / 2) ** 2.0)  # Cauchy's
        slopes = _jacobian(residuals, guess) * trust[:, None]
        covariance = np.linalg.inv(slopes.T @ slopes + 1e-6 * np.eye(len(guess)))
        step = np.clip(covariance @ slopes.T @ (errors * trust), -0.3, 0.3)
        guess -= step
        if np.abs(step).max() < _SETTLED:
            break

    effects = _jacobian(lambda guess: measures(*guess[:4])[1], guess)
    unsure = np.nan_to_num(np.sqrt(((effects @ covariance) * effects).sum(axis=1)), nan=1)
    misfit = np.median(np.nan_to_num(np.abs(measures(*guess[:4])[0]), nan=1))
    if misfit > _WORST_HEIGHTS or np.median(unsure) > _WORST_SPEEDS:
        return None
    camera = _camera(guess, size)
    depths = camera.locate(first[unsure < 2 * _WORST_SPEEDS]) @ camera.pose[2, :2] + camera.pose[2, 3]
    return _camera(guess, size, reach=1.3 * float(np.quantile(depths, 0.99)))


def _jacobian(function: Callable[[Floats], Floats], at: Floats) -> Floats:
    here, step = function(at), 1e-6
    return np.column_stack([(function(at + step * along) - here) / step for along in np.eye(len(at))])
