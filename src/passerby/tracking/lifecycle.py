"""What happens to tracks in one frame: they move on, take in detections, begin, end and are reported."""

import math

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.tracking import kalman, likeness
from passerby.tracking.compiled import Record, Records, inner, kernel
from passerby.tracking.kalman import HEIGHT, WIDTH, X, Y
from passerby.tracking.noise import VARIANTS, compare, learn
from passerby.tracking.scores import note_low
from passerby.tracking.sightings import Box, corners, covered

_GLANCE = 0.1  # seconds; detections closer in time than this are not independent evidence
_SURE = 0.9  # the confidence of matches to learn from


@kernel
def advance(tracks: Records, filters: Records, noise: Floats, seconds: float, settings: Record) -> None:
    """Move every track on by `seconds`."""
    for variant in range(VARIANTS):
        for axis in range(4):
            step = kalman.transition(noise[variant, axis], seconds, settings.sway_time)
            for i in range(len(tracks)):
                if tracks[i].serial:
                    kalman.predict(filters[i, variant, axis], step)


@kernel
def correct(
    tracks: Records,
    filters: Records,
    noise: Floats,
    tallies: Floats,
    sightings: Records,
    owners: Ints,
    seconds: float,
    scene: Record,
    settings: Record,
) -> None:
    """Take in the matched sightings, and give a free slot, in `owners`, to each that may be someone new."""
    free = 0
    for j in range(len(sightings)):
        s = sightings[j]
        new = owners[j] < 0
        if new:
            if s.worth < settings.birth_quality:
                continue
            while tracks[free].serial:
                free += 1
            owners[j], track = free, tracks[free]
            scene.serials += 1
            track.serial, track.id, track.row, track.size = scene.serials, 0, -1, s.size
            track.proof = track.watched = track.looked = 0.0
        i = owners[j]
        for axis in range(4):
            unit = tracks[i].size if axis < WIDTH else 1.0
            own = (0.0, 0.0)
            for variant in range(VARIANTS):
                f = filters[i, variant, axis]
                if new:
                    kalman.start(f, s.place[axis], noise[variant, axis], s.blur)
                if axis < WIDTH and not math.isnan(s.speed[axis]):
                    kalman.observe_speed(f, s.speed[axis], settings.motion_error**2)
                if new:
                    continue
                variance = kalman.spread(f, noise[variant, axis], s.blur)
                result = variance, kalman.observe(f, s.place[axis], unit, variance, settings.outlier)
                if variant == 0:
                    own = result
                elif s.quality > settings.even_quality and tracks[i].id:
                    compare(tallies, axis, variant - 1, own, result)
        tracks[i].size = math.exp(max(filters[i, 0, WIDTH].p, filters[i, 0, HEIGHT].p))
    learn(noise, tallies, seconds)


@kernel
def remember(
    tracks: Records,
    remembered: Floats,
    sightings: Records,
    looks: Floats,
    owners: Ints,
    wobble: Floats,
    contrast: Record,
    seconds: float,
    settings: Record,
) -> None:
    """Add each clear view to its track's appearance."""
    other = -1
    for j in range(len(sightings)):
        s, i = sightings[j], owners[j]
        if i < 0:
            continue
        track = tracks[i]
        if track.id and s.confidence > _SURE and s.cover < 0.5:
            if other >= 0:
                likeness.learn(remembered[i], remembered[other], looks[j], wobble, contrast)
            other = i
        weight = likeness.clarity(s)
        if not track.looked:
            for k in range(len(wobble)):
                remembered[i, k] = np.nan
        track.looked = track.looked * math.exp(-weight * seconds / settings.appearance_time) + weight
        likeness.blend(remembered[i], looks[j], weight / track.looked)


@kernel
def judge(
    tracks: Records,
    filters: Records,
    boxes: Floats,
    scores: Floats,
    sightings: Records,
    owners: Ints,
    seconds: float,
    scale: Record,
    scene: Record,
    settings: Record,
) -> None:
    """Give ids to the tracks that have proved themselves, and end those that are gone."""
    for i in range(len(tracks)):
        tracks[i].row = -1
    for j in range(len(sightings)):
        s = sightings[j]
        if s.low:
            note_low(scale, owners[j] >= 0 and tracks[owners[j]].id > 0 and tracks[owners[j]].missed == 0)
        if owners[j] < 0:
            continue
        track = tracks[owners[j]]
        weight = min(seconds / _GLANCE, 1.0) if track.watched else 1.0
        track.quality += weight * (s.quality - track.quality)
        track.proof = max(track.proof + math.sqrt(weight) * (s.worth - settings.even_quality), 0.0)
        track.watched += max(min(seconds, 0.5), 1e-6)
        track.row, track.score, track.missed, track.exposed = j, scores[j], 0.0, 0.0
        track.ground_x, track.ground_y, s.serial = s.ground[0], s.ground[1], track.serial
        # Those who are there from the start have had no time to prove themselves.
        if not track.id and track.proof > (settings.proof if scene.frames else 0.0):
            scene.ids += 1
            track.id = scene.ids
        for axis in (X, Y):
            scene.extent[axis] = min(scene.extent[axis], boxes[j, axis])
            scene.extent[axis + 2] = max(scene.extent[axis + 2], boxes[j, axis + 2])

    scene.alive, scene.frames = 0, scene.frames + 1
    for i in range(len(tracks)):
        track = tracks[i]
        if track.serial and track.row < 0:
            track.cover = covered(_box(filters[i, 0], scene, 0.0), boxes, sightings, 0.1)
            track.missed += seconds
            track.exposed += seconds * max(1 - track.cover / 0.7, 0.0)
            if track.missed > (settings.patience if track.id else _GLANCE):
                track.serial = 0
        scene.alive += track.serial > 0


@kernel
def report(
    tracks: Records, filters: Records, scene: Record, settings: Record, numbers: Ints, values: Floats
) -> int:
    """List the people to show, and count them. `numbers` gets slot, id and row; `values` box and score."""
    count = 0
    for i in range(len(tracks)):
        track = tracks[i]
        if not (track.serial and track.id) or track.quality < settings.shown_quality:
            continue
        x1, y1, x2, y2 = _box(filters[i, 0], scene, settings.shown_sway)
        if track.row < 0 and _odds_unseen(track, filters[i, 0, X], x1, x2, scene) < settings.shown_odds:
            continue
        numbers[0, count], numbers[1, count], numbers[2, count] = i, track.id, track.row
        values[count, 0], values[count, 1], values[count, 2], values[count, 3] = x1, y1, x2, y2
        values[count, 4] = track.score
        count += 1
    return count


@inner
def _odds_unseen(track: Record, across: Record, left: float, right: float, scene: Record) -> float:
    """The log-odds that the box predicted for an unseen person is right: a logistic fit to the tuning data."""
    width = right - left
    outside = max(scene.extent[0] - left, right - scene.extent[2]) / width
    return (
        -3.8
        - 0.8 * math.log(track.size * math.sqrt(across.pp) / width)
        - 0.3 * math.log(track.exposed + 0.05)
        + 0.35 * math.log(min(track.watched, 3.0) + 0.1)
        + 0.4 * track.cover
        + 1.2 * track.quality
        - 3.0 * max(outside + 0.1, 0.0)
        - 0.35 * abs(across.v) * track.missed / width
    )


@inner
def _box(filters: Records, scene: Record, sway: float) -> Box:
    """Where a track is in the picture, with a share of its sway."""
    return corners(
        filters[X].p + sway * filters[X].u + scene.offset[X],
        filters[Y].p + sway * filters[Y].u + scene.offset[Y],
        filters[WIDTH].p + sway * filters[WIDTH].u,
        filters[HEIGHT].p + sway * filters[HEIGHT].u,
    )
