"""What happens to tracks in one frame: they move on, take in detections, begin, end and are reported."""

import math

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.compiled import inner, kernel
from passerby.tracking import kalman, likeness
from passerby.tracking.assignment import CANDIDATES, assign
from passerby.tracking.camera_motion import steady
from passerby.tracking.kalman import HEIGHT, WIDTH, X, Y
from passerby.tracking.matching import propose
from passerby.tracking.noise import VARIANTS, compare, learn
from passerby.tracking.records import Record, Records
from passerby.tracking.scores import note_low
from passerby.tracking.sightings import covered, exposure
from passerby.tracking.state import State, picture_box

_GLANCE = 0.1  # seconds; detections closer in time than this are not independent evidence
_SURE = 0.9  # the confidence of matches to learn appearance from


@kernel
def advance(state: State, seconds: float) -> int:
    """Move every track on, end those that have been gone for too long, and count the rest."""
    tracks, settings, alive = state.tracks, state.settings[0], 0
    for i in range(len(tracks)):
        track = tracks[i]
        if track.missed + seconds > settings.patience or (track.missed > _GLANCE and not track.id):
            track.serial = 0
        alive += track.serial > 0
    for variant in range(VARIANTS):
        for axis in range(4):
            step = kalman.transition(state.noise[variant, axis], seconds, settings.sway_time)
            for i in range(len(tracks)):
                if tracks[i].serial:
                    kalman.predict(state.filters[i, variant, axis], step)
    return alive


@kernel
def match(
    state: State,
    boxes: Floats,
    scores: Floats,
    sightings: Records,
    looks: Floats,
    shift: tuple[float, float],
    seconds: float,
) -> Ints:
    """Take in a frame, `seconds` after the last. Returns the slot of each sighting's track, or -1."""
    columns, gains = (
        np.zeros((len(state.tracks), CANDIDATES), np.int64),
        np.zeros((len(state.tracks), CANDIDATES)),
    )
    steady(state, sightings, shift, seconds, columns, gains)
    propose(state, boxes, sightings, looks, seconds, columns, gains)
    owners, confidence = assign(columns, gains, len(sightings))
    for j in range(len(sightings)):
        sightings[j].confidence = confidence[j]
    _correct(state, sightings, owners, seconds)
    if len(state.wobble):
        _remember(state, sightings, looks, owners, seconds)
    _judge(state, boxes, scores, sightings, owners, seconds)
    return owners


@inner
def _correct(state: State, sightings: Records, owners: Ints, seconds: float) -> None:
    """Take in the matched sightings, and give a free slot, in `owners`, to each that may be someone new."""
    tracks, noise, scene, settings = state.tracks, state.noise, state.scene[0], state.settings[0]
    free = 0
    for j in range(len(sightings)):
        s, new = sightings[j], owners[j] < 0
        if new:
            if s.worth < settings.birth_quality:
                continue
            while tracks[free].serial:
                free += 1
            owners[j], track = free, tracks[free]
            scene.serials += 1
            track.serial, track.id, track.size = scene.serials, 0, s.size
            track.proof = track.watched = track.looked = track.quality = 0.0
        i = owners[j]
        for axis in range(4):
            unit = tracks[i].size if axis < WIDTH else 1.0
            own = (0.0, 0.0)
            for variant in range(VARIANTS):
                f = state.filters[i, variant, axis]
                if new:
                    kalman.start(f, s.place[axis], noise[variant, axis], s.blur)
                if axis < WIDTH and not math.isnan(s.speed[axis]):
                    repeats = 1.0 if new else settings.motion_repeats
                    kalman.observe_speed(f, s.speed[axis], repeats * settings.motion_error**2.0)
                if new:
                    continue
                variance = kalman.spread(f, noise[variant, axis], s.blur)
                result = variance, kalman.observe(f, s.place[axis], unit, variance, settings.outlier)
                if variant == 0:
                    own = result
                elif s.quality > settings.even_quality and tracks[i].id:
                    compare(state.tallies, axis, variant - 1, own, result)
        tracks[i].size = math.exp(max(state.filters[i, 0, WIDTH].p, state.filters[i, 0, HEIGHT].p))
    learn(noise, state.tallies, seconds)


@inner
def _remember(state: State, sightings: Records, looks: Floats, owners: Ints, seconds: float) -> None:
    """Add each view to its track's appearance, and learn from the clear ones how appearances differ."""
    remembered, other = state.remembered, -1
    for j in range(len(sightings)):
        s, i = sightings[j], owners[j]
        if i < 0:
            continue
        track = state.tracks[i]
        if track.id and s.confidence > _SURE and s.cover < 0.5:
            if other >= 0:
                likeness.learn(remembered[i], remembered[other], looks[j], state.wobble, state.contrast[0])
            other = i
        if not track.looked:
            for k in range(len(state.wobble)):
                remembered[i, k] = np.nan
        weight = likeness.clarity(s)
        track.looked = track.looked * math.exp(-weight * seconds / state.settings[0].appearance_time) + weight
        likeness.blend(remembered[i], looks[j], weight / track.looked)


@inner
def _judge(
    state: State, boxes: Floats, scores: Floats, sightings: Records, owners: Ints, seconds: float
) -> None:
    """Give ids to the tracks that have proved themselves, and note where the unseen ones are."""
    tracks, scene, settings = state.tracks, state.scene[0], state.settings[0]
    for i in range(len(tracks)):
        tracks[i].row = -1
    for j in range(len(sightings)):
        s, i = sightings[j], owners[j]
        if s.low:
            note_low(state.scale[0], i >= 0 and tracks[i].watched > 0 and tracks[i].missed == 0)
        if i < 0:
            continue
        track = tracks[i]
        weight = min(seconds / _GLANCE, 1.0) if track.watched else 1.0
        track.proof = max(track.proof + math.sqrt(weight) * (s.worth - settings.even_quality), 0.0)
        track.quality += weight * (s.quality - track.quality)
        track.watched += max(min(seconds, 0.5), 1e-6)
        track.row, track.score, track.missed, track.exposed = j, scores[j], 0.0, 0.0
        s.serial = track.serial
        # Those who are there from the start have had no time to prove themselves.
        if not track.id and track.proof > (settings.proof if scene.frames else 0.0):
            scene.ids += 1
            track.id = scene.ids
        for axis in (X, Y):
            track.ground[axis] = s.ground[axis]
            if not scene.bounded:
                scene.extent[axis] = min(scene.extent[axis], boxes[j, axis])
                scene.extent[axis + 2] = max(scene.extent[axis + 2], boxes[j, axis + 2])

    scene.frames += 1
    for i in range(len(tracks)):
        track = tracks[i]
        if track.serial and track.row < 0:
            track.cover = covered(picture_box(state.filters[i, 0], scene, 0.0), boxes, sightings, 0.1)
            track.missed += seconds
            track.exposed += seconds * exposure(track.cover)


@kernel
def report(state: State) -> tuple[Ints, Ints, Ints, Bools, Floats, Floats]:
    """The slots of the people to show, and their ids, rows, `seen` flags, boxes and scores."""
    tracks, scene, settings = state.tracks, state.scene[0], state.settings[0]
    slots, ids, rows = (
        np.empty(len(tracks), np.int64),
        np.empty(len(tracks), np.int64),
        np.empty(len(tracks), np.int64),
    )
    seen, scores = np.empty(len(tracks), np.bool_), np.empty(len(tracks), np.float32)
    boxes, n = np.empty((len(tracks), 4), np.float32), 0
    for i in range(len(tracks)):
        track = tracks[i]
        if not (track.serial and track.id) or track.quality < settings.shown_quality:
            continue
        x1, y1, x2, y2 = picture_box(state.filters[i, 0], scene, settings.shown_sway)
        if track.row < 0 and _odds_unseen(track, state.filters[i, 0, X], x1, x2, scene) < settings.shown_odds:
            continue
        slots[n], ids[n], rows[n], seen[n], scores[n] = i, track.id, track.row, track.row >= 0, track.score
        boxes[n, 0], boxes[n, 1], boxes[n, 2], boxes[n, 3] = x1, y1, x2, y2
        n += 1
    return slots[:n], ids[:n], rows[:n], seen[:n], boxes[:n], scores[:n]


@inner
def _odds_unseen(track: Record, across: Record, left: float, right: float, scene: Record) -> float:
    """The log-odds that an unseen person's predicted box is right: a logistic fit to the tuning data."""
    width = right - left
    outside = max(scene.extent[0] - left, right - scene.extent[2]) / width
    return (
        -3.9
        - 0.8 * math.log(track.size * math.sqrt(across.pp) / width)
        - 0.3 * math.log(track.exposed + 0.05)
        + 0.35 * math.log(min(track.watched, 3.0) + 0.1)
        + 0.7 * track.cover
        + 1.2 * track.quality
        - 3.0 * max(outside + 0.1, 0.0)
        - 0.35 * abs(across.v) * track.missed / width
    )
