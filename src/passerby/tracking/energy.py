"""The continuous energy of Andriyenko and Schindler (CVPR 2011), with which Tang et al. track.

    E = E_det + E_dyn + E_exc + E_per + E_reg

Every sum over frames is an integral over seconds here, so the weights hold at any frame rate. A path runs
along the filter's four axes, in body heights, so that it gives boxes and needs no ground plane. A detection
attracts only the path that owns it: in a picture, neighbours overlap too much to share them.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.compiled import inner, kernel
from passerby.tracking.kalman import AGILITY, HEIGHT, JITTER, PACE, SWAY, WIDTH, X, Y
from passerby.tracking.records import Record, Records
from passerby.tracking.sightings import BODY, corners
from passerby.tracking.window import Window, cover_at, inset

PERSON = 0.35  # metres: s, the room that a person takes
_NEAR = 9.0  # squared distance, in units of s, at which exclusion ends
_DEPTH = 4.0  # metres that one unit of log height counts for, which tells near from far at eye level
_STEPS = 3

# What holds a path in one frame.
ANCHOR = np.dtype(
    [
        ("time", "f8"),
        ("span", "f8"),
        ("size", "f8"),
        ("charge", "f8"),  # lambda times the visible share
        ("worth", "f8"),  # of its detection; 0 without one
        ("target", "f8", 4),  # that detection's place
        ("grip", "f8", 4),  # one over the squared distance at which it loses half its hold
        ("metres", "f8", 2),
    ]
)


class Crowd(NamedTuple):
    """Where all the paths are, by frame. A path that is not `present` is ignored."""

    starts: Ints  # (F + 1,)
    paths: Ints  # (R,)
    stands: Floats  # (R, 3) x and y of the feet, and log height
    present: Bools  # (paths,)


@kernel
def energy(
    places: Floats,
    anchors: Records,
    near: Floats,
    weights: Floats,
    exclusion: float,
    gradient: Floats,
    bands: Floats,
) -> float:
    """E_det + E_dyn + E_exc of one path, with the others held still.

    Args:
        places: (n, 4) the path.
        near: (m, 4) a row of the path, and where someone else stands then.
        weights: (4, 2) for each axis, of squared acceleration and of squared speed.
        gradient: (n, 4) gets the derivative by each place.
        bands: (n, 4, 3) gets the diagonal and two above it of a positive Gauss-Newton Hessian.
    """
    total = 0.0
    for t in range(len(places)):
        a, far = anchors[t], 0.0
        for axis in range(4):
            far += (places[t, axis] - a.target[axis]) ** 2.0 * a.grip[axis]
        total += a.span * (a.charge - a.worth / (1 + far))  # E_det
        for axis in range(4):
            pull = 2 * a.span * a.worth * a.grip[axis] / (1 + far) ** 2.0
            gradient[t, axis] = pull * (places[t, axis] - a.target[axis])
            bands[t, axis, 0], bands[t, axis, 1], bands[t, axis, 2] = pull, 0.0, 0.0

    for t in range(1, len(places)):  # E_dyn
        back = max(anchors[t].time - anchors[t - 1].time, 1e-3)
        for axis in range(4):
            scale = 1 / anchors[t].size ** 2.0 if axis < WIDTH else 1.0
            step, weight = places[t, axis] - places[t - 1, axis], weights[axis, 1] * scale / back
            total += weight * step * step
            gradient[t, axis] += 2 * weight * step
            gradient[t - 1, axis] -= 2 * weight * step
            bands[t - 1, axis, 0] += 2 * weight
            bands[t - 1, axis, 1] -= 2 * weight
            bands[t, axis, 0] += 2 * weight
            if t + 1 < len(places):
                ahead = max(anchors[t + 1].time - anchors[t].time, 1e-3)
                turn = (places[t + 1, axis] - places[t, axis]) / ahead - step / back
                weight = weights[axis, 0] * scale * 2 / (back + ahead)
                total += weight * turn * turn
                taps = (1 / back, -1 / back - 1 / ahead, 1 / ahead)
                for i in range(3):
                    gradient[t - 1 + i, axis] += 2 * weight * turn * taps[i]
                    for k in range(i, 3):
                        bands[t - 1 + i, axis, k - i] += 2 * weight * taps[i] * taps[k]

    for m in range(len(near)):  # E_exc, finite where two meet and nothing beyond _NEAR
        t = int(near[m, 0])
        a, half = anchors[t], math.exp(places[t, HEIGHT]) / 2
        across = (places[t, X] - near[m, 1]) * a.metres[X] / PERSON
        down = (places[t, Y] + half - near[m, 2]) * a.metres[Y] / PERSON
        deep = (places[t, HEIGHT] - near[m, 3]) * _DEPTH / PERSON
        far = across * across + down * down + deep * deep
        if far < _NEAR:
            total += exclusion * a.span * (1 / (1 + far) - 1 / (1 + _NEAR))
            push = -2 * exclusion * a.span / (1 + far) ** 2.0 / PERSON
            gradient[t, X] += push * across * a.metres[X]
            gradient[t, Y] += push * down * a.metres[Y]
            gradient[t, HEIGHT] += push * (down * a.metres[Y] * half + deep * _DEPTH)
    return total


@kernel
def upkeep(window: Window, first: int, last: int, settings: Record) -> float:
    """E_per + E_reg of a path from one sighting to another."""
    duration = (
        window.times[window.frames[last]]
        - window.times[window.frames[first]]
        + window.spans[window.frames[last]]
    )
    total = settings.track_cost * (1 + settings.brevity / duration)
    for j, edge in ((first, 0), (last, len(window.times) - 1)):
        if window.frames[j] != edge:
            total += settings.persistence / (1 + math.exp(1 - inset(window, j) * BODY / PERSON))
    return total


def dynamics(window: Window, settings: Record) -> Floats:
    """The weights of E_dyn under which the energy smooths as the learned motion model would."""
    noise = window.noise
    stiffness = np.repeat([settings["stiffness"], settings["size_stiffness"]], 2)
    turning = stiffness * 2 * settings["sway_time"] / (settings["reach"] ** 2.0 * noise[:, AGILITY])
    return np.column_stack([turning, turning * (noise[:, AGILITY] / (2 * noise[:, PACE])) ** 2.0])


def relax(
    window: Window, members: Ints, crowd: Crowd, weights: Floats, settings: Record
) -> tuple[Floats, float]:
    """The path of least energy from the first of some sightings to the last, and that energy."""
    count = window.frames[members[-1]] - window.frames[members[0]] + 1
    places, anchors = np.empty((count, 4)), np.empty(count, ANCHOR)
    near = _lay_out(window, members, crowd, settings, places, anchors)
    return places, _minimise(places, anchors, near, weights, settings["exclusion"])


@kernel
def _lay_out(
    window: Window, members: Ints, crowd: Crowd, settings: Record, places: Floats, anchors: Records
) -> Floats:
    """Join the sightings by straight lines, fill in the anchors, and return who is near."""
    first, k, count = window.frames[members[0]], 0, 0
    near = np.empty((3 * len(places), 4))
    for t in range(len(places)):
        frame, a = first + t, anchors[t]
        k += window.frames[members[k]] < frame
        i, j = members[max(k - 1, 0)], members[k]
        before, after = window.sightings[i], window.sightings[j]
        seen = window.frames[j] == frame
        share = 1.0 if seen else (frame - window.frames[i]) / (window.frames[j] - window.frames[i])
        a.time, a.span, a.size = (
            window.times[frame],
            window.spans[frame],
            before.size + share * (after.size - before.size),
        )
        for axis in range(4):
            a.target[axis] = places[t, axis] = before.place[axis] + share * (
                after.place[axis] - before.place[axis]
            )
            spread = window.noise[axis, SWAY] * (1 + after.blur) + window.noise[axis, JITTER]
            a.grip[axis] = 1 / (settings.reach**2.0 * spread * (a.size**2.0 if axis < WIDTH else 1.0))
        a.metres[X], a.metres[Y] = after.metres[X], after.metres[Y]
        x, y, log_height = places[t, X], places[t, Y], places[t, HEIGHT]
        box = corners(x, y, places[t, WIDTH], log_height)
        if seen:
            a.worth, a.charge = (
                max(after.worth, 0.01),
                settings.existence * (1 - settings.shelter * after.cover),
            )
        else:
            a.worth, a.charge = 0.0, settings.absence * (1 - cover_at(window, frame, box))
        for r in range(crowd.starts[frame], crowd.starts[frame + 1]):
            across, down = (x - crowd.stands[r, 0]) * a.metres[X], (box[3] - crowd.stands[r, 1]) * a.metres[Y]
            if (
                across**2.0 + down**2.0 < _NEAR * PERSON**2.0
                and crowd.present[crowd.paths[r]]
                and count < 3 * (t + 1)
            ):
                near[count, 0] = t
                near[count, 1], near[count, 2], near[count, 3] = (
                    crowd.stands[r, 0],
                    crowd.stands[r, 1],
                    crowd.stands[r, 2],
                )
                count += 1
    return near[:count]


@kernel
def _minimise(places: Floats, anchors: Records, near: Floats, weights: Floats, exclusion: float) -> float:
    """Descend by Gauss-Newton steps. Plain gradients would need hundreds, as E_dyn is stiff."""
    count = len(places)
    gradient, step, bands = np.empty((count, 4)), np.empty((count, 4)), np.empty((count, 4, 3))
    lowest = energy(places, anchors, near, weights, exclusion, gradient, bands)
    for _ in range(_STEPS):
        _solve(bands, gradient, step)
        _move(places, step, -1.0)
        value = energy(places, anchors, near, weights, exclusion, gradient, bands)
        if not value < lowest:
            _move(places, step, 1.0)
            break
        lowest = value
    return lowest


@inner
def _move(places: Floats, step: Floats, length: float) -> None:
    for t in range(len(places)):
        for axis in range(4):
            places[t, axis] += length * step[t, axis]


@inner
def _solve(bands: Floats, right: Floats, solution: Floats) -> None:
    """Gaussian elimination on each axis's symmetric five-band system, using up `bands` and `right`."""
    count = len(right)
    for t in range(count):
        for axis in range(4):
            for k in range(1, min(3, count - t)):
                factor = bands[t, axis, k] / bands[t, axis, 0]
                right[t + k, axis] -= factor * right[t, axis]
                for i in range(k, 3):
                    bands[t + k, axis, i - k] -= factor * bands[t, axis, i]
    for t in range(count - 1, -1, -1):
        for axis in range(4):
            for k in range(1, min(3, count - t)):
                right[t, axis] -= bands[t, axis, k] * solution[t + k, axis]
            solution[t, axis] = right[t, axis] / bands[t, axis, 0]
