"""The gain, in log-odds, of giving a detection to a track: from boxes, motion, the ground and appearance."""

import math

from passerby.arrays import Floats, Ints
from passerby.tracking import likeness
from passerby.tracking.assignment import offer
from passerby.tracking.compiled import Record, Records, inner, kernel
from passerby.tracking.kalman import HEIGHT, PACE, WIDTH, X, Y, misfit, spread
from passerby.tracking.sightings import corners, overlap

_GATE = 60.0  # squared surprise past which nothing else can make a match
_FOOT_ERROR = 1.5  # metres


@kernel
def propose(
    tracks: Records,
    filters: Records,
    noise: Floats,
    remembered: Floats,
    sightings: Records,
    looks: Floats,
    wobble: Floats,
    contrast: Record,
    seconds: float,
    settings: Record,
    columns: Ints,
    gains: Floats,
) -> None:
    """Offer each track the sightings that it might be."""
    for i in range(len(tracks)):
        track = tracks[i]
        if not track.serial:
            continue
        x, y = filters[i, 0, X].p + filters[i, 0, X].u, filters[i, 0, Y].p + filters[i, 0, Y].u
        reach_x = track.size * math.sqrt(_GATE * settings.slack * spread(filters[i, 0, X], noise[0, X], 1.0))
        reach_y = track.size * math.sqrt(_GATE * settings.slack * spread(filters[i, 0, Y], noise[0, Y], 1.0))
        reach_x, reach_y = max(reach_x, track.size / 2), max(reach_y, track.size / 2)
        prior = settings.match_gain - settings.exposed_cost * math.log(1 + track.exposed / 0.2)
        if not track.id:
            prior -= settings.newcomer_cost
        weak_cost = settings.weak_cost + settings.weak_return_cost * min(track.missed / 0.3, 1.0)
        for j in range(len(sightings)):
            s = sightings[j]
            if abs(s.place[X] - x) > reach_x or abs(s.place[Y] - y) > reach_y:
                continue
            if s.quality < settings.least_quality:
                continue
            gain = prior - weak_cost * (1 - s.quality) - settings.change_cost * abs(s.quality - track.quality)
            gain += max(
                _fit(filters[i, 0], track.size, noise[0], s, settings),
                _jump(filters[i, 0], track, s, settings),
            )
            away = math.hypot(s.ground[0] - track.ground_x, s.ground[1] - track.ground_y)
            gain -= too_far(away, track.missed + seconds, settings)
            if gain > -settings.appearance_cap and len(wobble):
                apart = likeness.distance(remembered[i], looks[j], wobble)
                odds = likeness.evidence(apart, contrast, settings.appearance_cap)
                gain += settings.appearance * (1 - s.cover) * odds
            offer(columns, gains, i, j, gain)


@inner
def too_far(metres: float, seconds: float, settings: Record) -> float:
    """The cost of covering a distance on the ground faster than people walk; nothing if it is unknown."""
    if math.isnan(metres):
        return 0.0
    return misfit((metres / (_FOOT_ERROR + settings.top_speed * seconds)) ** 4, 2, settings.tails)


@inner
def _jump(filters: Records, track: Record, s: Record, settings: Record) -> float:
    """The like for a box that changes abruptly, as when someone crouches or steps out from behind a car."""
    x, y, width, height = filters[X], filters[Y], filters[WIDTH], filters[HEIGHT]
    a = corners(x.p + x.u, y.p + y.u, width.p + width.u, height.p + height.u)
    b = corners(s.place[X], s.place[Y], s.place[WIDTH], s.place[HEIGHT])
    return (
        settings.jump_gain
        - settings.jump_slope * (1 - overlap(a, b))
        - settings.jump_fade * math.log(1 + track.missed / 0.1)
    )


@inner
def _fit(filters: Records, size: float, noise: Floats, s: Record, settings: Record) -> float:
    """The log density of a sighting under a track's prediction, in body heights."""
    moved = resized = hurried = 0.0
    volume = 1.0
    for axis in (X, Y):
        f = filters[axis]
        error, variance = (s.place[axis] - f.p - f.u) / size, spread(f, noise[axis], s.blur)
        if not math.isnan(s.speed[axis]):
            # The measured speed is evidence itself, and also says where the person has got to by now.
            faster, unsure = (s.speed[axis] - f.v) / size, f.vv + settings.motion_error**2
            error -= (f.pv + f.vu) / unsure * faster
            variance -= (f.pv + f.vu) ** 2 / unsure
            hurried += faster * faster / unsure
            volume *= unsure / (noise[axis, PACE] + settings.motion_error**2)
        moved += error * error / variance
        volume *= variance
    for axis in (WIDTH, HEIGHT):
        f = filters[axis]
        variance = spread(f, noise[axis], s.blur)
        resized += (s.place[axis] - f.p - f.u) ** 2 / variance
        volume *= variance
    cost = misfit(moved / settings.slack, 2, settings.tails)
    cost += misfit(resized / settings.slack, 2, settings.size_tails)
    if hurried:
        cost += misfit(hurried / settings.slack, 2, settings.tails) - 1
    return -cost - math.log(volume) / 2
