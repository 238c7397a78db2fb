"""Taking the camera's motion out of the detections: from pictures if there are any, else from the boxes."""

import math

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.tracking.assignment import CANDIDATES, offer
from passerby.tracking.compiled import Record, Records, inner, kernel
from passerby.tracking.kalman import HEIGHT, WIDTH, X, Y, spread
from passerby.tracking.noise import VARIANTS

_FEWEST = 3  # people, or their own motion would pass for the camera's
_MOST = 24
_VOTERS = 6  # whose candidates are each tried as the shift, when the expected one fits badly
_HIT = 6.0  # log-odds of a perfect match
_CALM_TIME = 2.0  # seconds over which unrest is averaged


@kernel
def steady(
    tracks: Records,
    filters: Records,
    noise: Floats,
    sightings: Records,
    shift: tuple[float, float],
    seconds: float,
    scene: Record,
    settings: Record,
    columns: Ints,
    gains: Floats,
) -> None:
    """Move the sightings into coordinates that stand still. `shift` is the picture's own, or NaN."""
    x, y = shift
    calm = 1 - math.exp(-seconds / _CALM_TIME)
    if seconds == 0:
        x, y = 0.0, 0.0
    elif not math.isnan(x):
        scene.pan[X], scene.pan[Y] = x / seconds, y / seconds
        scene.moving = x != 0 or y != 0
    else:
        x, y = scene.pan[X] * seconds, scene.pan[Y] * seconds
        origin = (scene.offset[X] + x, scene.offset[Y] + y)
        dx, dy, evidence = _common_shift(
            tracks, filters, noise, sightings, origin, seconds, settings, columns, gains
        )
        scene.unrest += calm * (min(evidence, 3 * settings.jolt) - scene.unrest)
        scene.moving = evidence > settings.jolt or scene.unrest > settings.unrest
        if scene.moving:
            x, y = x + dx, y + dy
            scene.pan[X] += dx / (seconds + settings.pan_time)
            scene.pan[Y] += dy / (seconds + settings.pan_time)
        # Boxes cannot tell a steady pan from a steady crowd, so the pan slowly becomes the people's own.
        for axis in (X, Y):
            handed = scene.pan[axis] * (calm / 4 if scene.moving else calm)
            scene.pan[axis] -= handed
            for i in range(len(tracks)):
                for variant in range(VARIANTS):
                    filters[i, variant, axis].v += handed
    scene.offset[X] += x
    scene.offset[Y] += y
    for j in range(len(sightings)):
        for axis in (X, Y):
            sightings[j].place[axis] -= scene.offset[axis]
            sightings[j].speed[axis] -= scene.pan[axis]


@inner
def _common_shift(
    tracks: Records,
    filters: Records,
    noise: Floats,
    sightings: Records,
    origin: tuple[float, float],
    seconds: float,
    settings: Record,
    columns: Ints,
    gains: Floats,
) -> tuple[float, float, float]:
    """The shift from `origin` that best lays the tracks on the sightings, and the log-odds that it gains."""
    # For each candidate of each person: the shift that it asks for, its precisions, and its misfit in size.
    wishes = np.empty((_MOST, CANDIDATES, 5))
    count, size = 0, 0.0
    for i in range(len(tracks)):
        track, f = tracks[i], filters[i, 0]
        if count == _MOST or not (track.serial and track.id) or track.missed or track.quality < 0.5:
            continue
        x, y = f[X].p + f[X].u + origin[X], f[Y].p + f[Y].u + origin[Y]
        width, height = f[WIDTH].p + f[WIDTH].u, f[HEIGHT].p + f[HEIGHT].u
        per_width, per_height = (
            1 / spread(f[WIDTH], noise[0, WIDTH], 0.5),
            1 / spread(f[HEIGHT], noise[0, HEIGHT], 0.5),
        )
        for j in range(len(sightings)):
            place = sightings[j].place
            resized = (place[WIDTH] - width) ** 2 * per_width + (place[HEIGHT] - height) ** 2 * per_height
            if resized < 20 and sightings[j].quality > 0.4:
                far = ((place[X] - x) ** 2 + (place[Y] - y) ** 2) / track.size**2
                offer(columns, gains, count, j, 1 / (1 + far + resized / 10))
        for k in range(CANDIDATES):
            wishes[count, k, 4] = np.inf
            if gains[count, k] > 0:
                place = sightings[columns[count, k]].place
                wishes[count, k, 0], wishes[count, k, 1] = place[X] - x, place[Y] - y
                wishes[count, k, 2] = 1 / (spread(f[X], noise[0, X], 0.2) * track.size**2)
                wishes[count, k, 3] = 1 / (spread(f[Y], noise[0, Y], 0.2) * track.size**2)
                wishes[count, k, 4] = (place[WIDTH] - width) ** 2 * per_width + (
                    place[HEIGHT] - height
                ) ** 2 * per_height
            gains[count, k] = 0.0
        count, size = count + 1, size + track.size
    if count < _FEWEST:
        return 0.0, 0.0, 0.0

    prior = 1 / (settings.pan_spread * seconds * size / count) ** 2
    unmoved, x, y = _support(wishes, count, 0.0, 0.0, prior)
    best, best_x, best_y = unmoved, 0.0, 0.0
    for attempt in range(1 + min(count, _VOTERS) * CANDIDATES):
        if attempt:
            if attempt == 1 and best > 0.45 * _HIT * count:
                break
            i, k = divmod(attempt - 1, CANDIDATES)
            if wishes[i, k, 4] > 8:
                continue
            x, y = wishes[i, k, 0], wishes[i, k, 1]
        for _ in range(3):
            support, next_x, next_y = _support(wishes, count, x, y, prior)
            if support > best:
                best, best_x, best_y = support, x, y
            elif attempt and support < best - _HIT:
                break
            x, y = next_x, next_y
    return best_x, best_y, best - unmoved


@inner
def _support(wishes: Floats, count: int, x: float, y: float, prior: float) -> tuple[float, float, float]:
    """The log-odds of a shift, and the better one that reweighted least squares gives from there."""
    strain = 1 + prior * (x * x + y * y) / 2
    support, sum_x, sum_y, weight_x, weight_y = (
        -2 * math.log(strain),
        0.0,
        0.0,
        2 * prior / strain,
        2 * prior / strain,
    )
    for i in range(count):
        nearest, least = 0, np.inf
        for k in range(CANDIDATES):
            if wishes[i, k, 4] < least:
                surprise = (wishes[i, k, 0] - x) ** 2 * wishes[i, k, 2] + (wishes[i, k, 1] - y) ** 2 * wishes[
                    i, k, 3
                ]
                if surprise + wishes[i, k, 4] < least:
                    nearest, least = k, surprise + wishes[i, k, 4]
        if least < np.inf:
            fit = 1 / (1 + least / (2 * _HIT))
            support += _HIT * fit
            weight_x += fit * fit * wishes[i, nearest, 2]
            weight_y += fit * fit * wishes[i, nearest, 3]
            sum_x += fit * fit * wishes[i, nearest, 2] * wishes[i, nearest, 0]
            sum_y += fit * fit * wishes[i, nearest, 3] * wishes[i, nearest, 1]
    return support, sum_x / weight_x, sum_y / weight_y
