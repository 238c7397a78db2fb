"""Taking the camera's motion out of the detections: as a picture shows it, or else as the boxes do."""

import math

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.compiled import inner
from passerby.tracking.assignment import CANDIDATES, offer
from passerby.tracking.kalman import HEIGHT, WIDTH, X, Y, spread
from passerby.tracking.noise import VARIANTS
from passerby.tracking.records import Records, fields
from passerby.tracking.state import State

_FEWEST, _MOST = 3, 24  # people to go by; with fewer, their own motion would pass for the camera's
_VOTERS = 6  # whose wishes are each tried as the shift, when the expected one fits badly
_HIT = 6.0  # log-odds of a perfect match
_CALM_TIME = 2.0  # seconds over which unrest is averaged

# The shift that would lay a track on a sighting, its precision, and their squared surprise in size.
_WISH = fields("x y per_x per_y resized")


@inner
def steady(
    state: State, sightings: Records, shift: tuple[float, float], seconds: float, columns: Ints, gains: Floats
) -> None:
    """Move the sightings into coordinates that stand still.

    `shift` is the picture's own, or NaN. `columns` and `gains` are empty candidates, and are left so.
    """
    scene, settings = state.scene[0], state.settings[0]
    x, y = shift
    if seconds == 0:
        x, y = 0.0, 0.0
    elif not math.isnan(x):
        scene.pan[X], scene.pan[Y] = x / seconds, y / seconds
        scene.moving = x != 0 or y != 0
    else:
        x, y = scene.pan[X] * seconds, scene.pan[Y] * seconds
        wishes = np.empty((_MOST, CANDIDATES), _WISH)
        count, size = _gather(
            state, sightings, scene.offset[X] + x, scene.offset[Y] + y, columns, gains, wishes
        )
        dx = dy = evidence = 0.0
        if count >= _FEWEST:
            dx, dy, evidence = _common_shift(
                wishes[:count], 1 / (settings.pan_spread * seconds * size) ** 2.0
            )
            evidence = max(evidence - settings.herding * count, 0.0)
        calm = 1 - math.exp(-seconds / _CALM_TIME)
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
            for i in range(len(state.tracks)):
                for variant in range(VARIANTS):
                    state.filters[i, variant, axis].v += handed
    scene.offset[X] += x
    scene.offset[Y] += y
    for j in range(len(sightings)):
        for axis in (X, Y):
            sightings[j].place[axis] -= scene.offset[axis]
            sightings[j].speed[axis] -= scene.pan[axis]


@inner
def _gather(
    state: State, sightings: Records, left: float, top: float, columns: Ints, gains: Floats, wishes: Records
) -> tuple[int, float]:
    """Fill in the wishes of people just seen, at an expected offset. Returns their number and mean size."""
    count, size, noise = 0, 0.0, state.noise[0]
    for i in range(len(state.tracks)):
        track = state.tracks[i]
        if count == _MOST or not (track.serial and track.id) or track.missed or track.quality < 0.5:
            continue
        f = state.filters[i, 0]
        x, y = f[X].p + f[X].u + left, f[Y].p + f[Y].u + top
        width, height = f[WIDTH].p + f[WIDTH].u, f[HEIGHT].p + f[HEIGHT].u
        per_width = 1 / spread(f[WIDTH], noise[WIDTH], 0.5)
        per_height = 1 / spread(f[HEIGHT], noise[HEIGHT], 0.5)
        for j in range(len(sightings)):
            place = sightings[j].place
            resized = (place[WIDTH] - width) ** 2.0 * per_width + (place[HEIGHT] - height) ** 2.0 * per_height
            if resized < 20 and sightings[j].quality > 0.4:
                far = ((place[X] - x) ** 2.0 + (place[Y] - y) ** 2.0) / track.size**2.0
                offer(columns, gains, count, j, 1 / (1 + far + resized / 10))
        per_x = 1 / (spread(f[X], noise[X], 0.2) * track.size**2.0)
        per_y = 1 / (spread(f[Y], noise[Y], 0.2) * track.size**2.0)
        for k in range(CANDIDATES):
            wish = wishes[count, k]
            wish.resized = np.inf
            if gains[count, k] > 0:
                place, gains[count, k] = sightings[columns[count, k]].place, 0.0
                wish.x, wish.y, wish.per_x, wish.per_y = place[X] - x, place[Y] - y, per_x, per_y
                wish.resized = (place[WIDTH] - width) ** 2.0 * per_width + (
                    place[HEIGHT] - height
                ) ** 2.0 * per_height
        count, size = count + 1, size + track.size
    return count, size / max(count, 1)


@inner
def _common_shift(wishes: Records, prior: float) -> tuple[float, float, float]:
    """The shift that meets the most wishes, and the log-odds that it gains. `prior` is its precision."""
    unmoved, x, y = _support(wishes, 0.0, 0.0, prior)
    best, best_x, best_y = unmoved, 0.0, 0.0
    for attempt in range(1 + min(len(wishes), _VOTERS) * CANDIDATES):
        if attempt == 1 and best > 0.45 * _HIT * len(wishes):
            break
        if attempt:
            wish = wishes[(attempt - 1) // CANDIDATES, (attempt - 1) % CANDIDATES]
            if wish.resized > 8:
                continue
            x, y = wish.x, wish.y
        for _ in range(3):
            support, next_x, next_y = _support(wishes, x, y, prior)
            if support > best:
                best, best_x, best_y = support, x, y
            elif support < best - _HIT:
                break
            x, y = next_x, next_y
    return best_x, best_y, best - unmoved


@inner
def _support(wishes: Records, x: float, y: float, prior: float) -> tuple[float, float, float]:
    """The log-odds of a shift, and the better one that reweighted least squares gives from there."""
    strain = 1 + prior * (x * x + y * y) / 2
    support, sum_x, sum_y = -2 * math.log(strain), 0.0, 0.0
    weight_x = weight_y = 2 * prior / strain
    for i in range(len(wishes)):
        nearest, least = 0, np.inf
        for k in range(CANDIDATES):
            wish = wishes[i, k]
            if wish.resized < least:
                surprise = wish.resized + (wish.x - x) ** 2.0 * wish.per_x + (wish.y - y) ** 2.0 * wish.per_y
                if surprise < least:
                    nearest, least = k, surprise
        if least < np.inf:
            wish, fit = wishes[i, nearest], 1 / (1 + least / (2 * _HIT))
            support += _HIT * fit
            weight_x += fit * fit * wish.per_x
            weight_y += fit * fit * wish.per_y
            sum_x += fit * fit * wish.per_x * wish.x
            sum_y += fit * fit * wish.per_y * wish.y
    return support, sum_x / weight_x, sum_y / weight_y
