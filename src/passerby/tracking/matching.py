"""The gain, in log-odds, of giving a detection to a track: from boxes, motion, the ground and appearance."""

import math

from passerby.arrays import Floats, Ints
from passerby.compiled import inner
from passerby.tracking import likeness
from passerby.tracking.assignment import offer
from passerby.tracking.kalman import HEIGHT, PACE, WIDTH, X, Y, misfit, spread
from passerby.tracking.records import Record, Records
from passerby.tracking.sightings import box_of, overlap
from passerby.tracking.state import State, picture_box

_GATE = 60.0  # squared surprise past which nothing else can make a match
_MOST_EXPOSED = 0.6  # seconds; whoever is unseen for longer is behind something that is not a person
_FOOT_ERROR = 0.15  # body heights; near the horizon that is many metres


@inner
def propose(
    state: State,
    boxes: Floats,
    sightings: Records,
    looks: Floats,
    seconds: float,
    columns: Ints,
    gains: Floats,
) -> None:
    """Offer each track the sightings that it might be."""
    settings, noise = state.settings[0], state.noise[0]
    for i in range(len(state.tracks)):
        track = state.tracks[i]
        if not track.serial:
            continue
        f = state.filters[i, 0]
        box = picture_box(f, state.scene[0], 1.0)
        x, y = f[X].p + f[X].u, f[Y].p + f[Y].u
        reach_x = track.size * max(math.sqrt(_GATE * settings.slack * spread(f[X], noise[X], 1.0)), 0.5)
        reach_y = track.size * max(math.sqrt(_GATE * settings.slack * spread(f[Y], noise[Y], 1.0)), 0.5)
        prior = settings.match_gain - settings.exposed_cost * math.log(
            1 + min(track.exposed, _MOST_EXPOSED) / 0.2
        )
        if not track.id:
            prior -= settings.newcomer_cost
        weak_cost = settings.weak_cost + settings.weak_return_cost * min(track.missed / 0.3, 1.0)
        for j in range(len(sightings)):
            s = sightings[j]
            if (
                abs(s.place[X] - x) > reach_x
                or abs(s.place[Y] - y) > reach_y
                or s.quality < settings.least_quality
            ):
                continue
            jump = jump_gain(overlap(box, box_of(boxes, j)), track.missed, settings)
            gain = prior + max(_fit(f, track.size, noise, s, settings), jump)
            gain -= weak_cost * (1 - s.quality) + settings.change_cost * abs(s.quality - track.quality)
            gain -= too_far(s, track, track.missed + seconds, settings)
            if gain > -settings.appearance * likeness.CAP and len(state.wobble):
                odds = likeness.evidence(state.remembered[i], looks[j], state.wobble, state.contrast[0])
                gain += settings.appearance * (1 - s.cover) * odds
            offer(columns, gains, i, j, gain)


@inner
def jump_gain(shared: float, missed: float, settings: Record) -> float:
    """The gain by overlap alone. Boxes do jump, as when someone crouches or steps out from behind a car."""
    return (
        settings.jump_gain
        - settings.jump_slope * (1 - shared)
        - settings.jump_fade * math.log(1 + max(missed, 0.0) / 0.1)
    )


@inner
def too_far(s: Record, other: Record, seconds: float, settings: Record) -> float:
    """The cost of getting from a sighting to another `ground` faster than people can; 0 without a camera."""
    square = (s.ground[X] - other.ground[X]) ** 2.0 + (s.ground[Y] - other.ground[Y]) ** 2.0
    if math.isnan(square):
        return 0.0
    allowed = _FOOT_ERROR * s.size * s.metres[Y] + settings.top_speed * seconds
    return misfit((square / allowed**2.0) ** 2.0, 2.0, settings.tails)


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
            faster, unsure = (s.speed[axis] - f.v) / size, f.vv + settings.motion_error**2.0
            error -= (f.pv + f.vu) / unsure * faster
            variance -= (f.pv + f.vu) ** 2.0 / unsure
            hurried += faster * faster / unsure
            volume *= unsure / (noise[axis, PACE] + settings.motion_error**2.0)
        moved += error * error / variance
        volume *= variance
    for axis in (WIDTH, HEIGHT):
        f = filters[axis]
        variance = spread(f, noise[axis], s.blur)
        resized += (s.place[axis] - f.p - f.u) ** 2.0 / variance
        volume *= variance
    cost = misfit(moved / settings.slack, 2.0, settings.tails)
    cost += misfit(resized / settings.slack, 2.0, settings.size_tails)
    if not math.isnan(s.speed[X]):
        cost += misfit(hurried / settings.slack, 2.0, settings.tails) - 1  # about nothing for a true match
    return -cost - math.log(volume) / 2
