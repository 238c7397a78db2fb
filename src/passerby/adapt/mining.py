"""Steps 4 and 5 of Algorithm 1: from the people that a tracker missed to their commonest occlusion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from passerby.analysis.walks import velocities
from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import BoxRows, centres, coverage_matrix, longest_sides
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.metrics.matching import best_matching
from passerby.metrics.pairs import Side, pair_boxes
from passerby.pairs.patterns import PICTURES, Pattern, Viewpoint, pair
from passerby.tracks import Tracks
from passerby.world.bodies import STANDARD_HEIGHT
from passerby.world.filming import eye_of

CONFIDENT = 0.7  # the score of a detection that is taken at its word
_HIDDEN = 0.2  # share of a box that must be covered to count as an occlusion
_WINDOW = np.array([0.2, 0.7])  # metres across and along the line of sight: a cluster's radius
_FEWEST = 10  # occlusions that make a pattern
_STILL = 0.3  # metres a second
_FOCUS = 4.0  # von Mises concentration of the headings that count as one orientation
_MOST = 3000  # occlusions that are clustered


@dataclass(frozen=True, eq=False)
class Occlusions:
    """N missed people, each with the person whom they hide or who hides them, in the terms of `Pattern`.

    Attributes:
        offsets: (N, 2) from the front person to the other.
        headings: (N, 2) of the front person and of the other; NaN for someone who stands still.
        viewpoints: (N, 2) pitch and distance.
    """

    offsets: Floats
    headings: Floats
    viewpoints: Floats

    @staticmethod
    def concatenate(groups: Sequence[Occlusions]) -> Occlusions:
        return Occlusions(*(np.concatenate([getattr(g, c.name) for g in groups]) for c in fields(Occlusions)))


def rows_of(tracks: Tracks) -> BoxRows:
    """Detections get an id each."""
    ids = np.arange(len(tracks)) if tracks.people.ids is None else tracks.ids
    return BoxRows(frame=tracks.frame, ids=ids, boxes=tracks.people.boxes)


def matched(rows: BoxRows, others: BoxRows) -> Bools:
    """Which rows have one of the `others` to themselves, frame by frame. Those are in the order of frames."""
    order = np.argsort(rows.frame, kind="stable")
    sides = Side.of(rows.frame[order], rows.ids[order]), Side.of(others.frame, others.ids)
    pairs = pair_boxes(*sides, rows.boxes[order], others.boxes).matchable()
    return np.isin(np.arange(len(rows)), order[pairs.truth_row[best_matching(pairs, pairs.similarity)]])


def misses(tracks: Tracks, truth: BoxRows) -> tuple[BoxRows, Bools]:
    """The truth, and which of its rows no tracked box matches."""
    missed = ~matched(truth, rows_of(tracks))
    return truth, missed if truth.counted is None else missed & truth.counted


def filled_gaps(tracks: Tracks) -> tuple[BoxRows, Bools]:
    """What stands in for `misses` without labels: repaired tracks, and which of their rows were filled in."""
    seen = np.ones(len(tracks), bool) if tracks.people.seen is None else tracks.people.seen
    return rows_of(tracks), ~seen


def trusted(tracks: Tracks) -> Bools:
    """Which rows are surely people. A faint one who stays put may be a bollard, and must not be taught."""
    boxes = tracks.people.boxes
    speeds = np.hypot(*_ways(rows_of(tracks), centres(boxes), tracks.footage.fps).T) / longest_sides(boxes)
    return (speeds > _STILL / STANDARD_HEIGHT) | (tracks.people.scores >= CONFIDENT)


def check_camera(camera: Camera) -> None:
    if not camera.pose[:, 2].any():
        raise PasserbyError("mining needs a camera that knows heights; points on the ground are not enough")


def occlusions(rows: BoxRows, missed: Bools, camera: Camera, fps: float) -> Occlusions:
    """The occlusions that the `missed` rows are in, from `misses` or `filled_gaps`."""
    check_camera(camera)
    ground, eye = camera.locate(rows.boxes), eye_of(camera)
    distance = np.linalg.norm(ground - eye[:2], axis=1)
    couples = _couples(rows, missed, distance)
    front, back = couples.T
    axes = sight_axes(ground[front], eye)
    # Turn the first axis towards the person behind, which mirrors the pairs that have them on the left.
    axes[np.einsum("nj,nj->n", axes[:, 0], ground[back] - ground[front]) < 0, 0] *= -1
    ways = np.einsum("nij,nkj->nki", axes, _ways(rows, ground, fps)[couples])
    walking = np.linalg.norm(ways, axis=2) > _STILL
    return Occlusions(
        offsets=np.einsum("nij,nj->ni", axes, ground[back] - ground[front]),
        headings=np.where(walking, np.arctan2(ways[..., 1], ways[..., 0]), np.nan),
        viewpoints=_viewpoints(ground[front], eye),
    )


def sight_axes(places: Floats, eye: Floats) -> Floats:
    """(N, 2, 2) unit vectors on the ground at each place: across the line of sight, and along it."""
    away = (places - eye[:2]) / np.linalg.norm(places - eye[:2], axis=1, keepdims=True)
    return np.stack([away[:, ::-1] * [1, -1], away], axis=1)


def usual_viewpoint(boxes: Floats, camera: Camera) -> Viewpoint:
    """From which the camera sees the people in these boxes."""
    places = camera.locate(boxes)
    if not len(places := places[np.isfinite(places).all(axis=1)]):
        raise PasserbyError("the camera puts nobody on the ground; is it this video's camera?")
    return Viewpoint(*np.median(_viewpoints(places, eye_of(camera)), axis=0).tolist())


def dominant(found: Occlusions, known: Sequence[Pattern], name: str, count: int = PICTURES) -> Pattern | None:
    """The densest cluster of offsets that no `known` pattern has, as a pattern; None if too few are left."""
    rows = np.arange(len(found.offsets))
    for pattern in known:
        if pattern.places.shape[1] == 2:
            rows = rows[_apart(found.offsets[rows], pattern.places[:, 1].mean(axis=0)) > 1]
    rows = rows[:: len(rows) // _MOST + 1]
    near = _apart(found.offsets[rows, None], found.offsets[rows]) <= 1
    if near.sum(axis=1).max(initial=0) < _FEWEST:
        return None
    cluster = rows[near[near.sum(axis=1).argmax()]]
    random, offsets = np.random.default_rng(0), found.offsets[cluster]
    return pair(
        name,
        Viewpoint(*np.median(found.viewpoints[cluster], axis=0).tolist()),
        random.multivariate_normal(offsets.mean(axis=0), np.cov(offsets.T), count),
        np.column_stack([_orientation(column, count, random) for column in found.headings[cluster].T]),
    )


def _viewpoints(places: Floats, eye: Floats) -> Floats:
    drop, distance = abs(eye[2]) - 1, np.linalg.norm(places - eye[:2], axis=1)  # to the waist
    return np.column_stack([np.arctan2(drop, distance), np.hypot(drop, distance)])


def _apart(a: Floats, b: Floats) -> Floats:
    return np.linalg.norm((a - b) / _WINDOW, axis=-1)


def _couples(rows: BoxRows, missed: Bools, distance: Floats) -> Ints:
    """(N, 2) front and back rows: each missed person with whoever overlaps them most."""
    couples = [np.empty((0, 2), np.int64)]
    located = np.isfinite(distance)
    for frame in np.unique(rows.frame[missed & located]):
        here = np.flatnonzero((rows.frame == frame) & located)
        hidden = coverage_matrix(rows.boxes[here], rows.boxes[here]) * (distance[here, None] > distance[here])
        overlap = hidden + hidden.T
        both = np.column_stack([here, here[overlap.argmax(axis=1)]])
        couples.append(both[missed[here] & (overlap.max(axis=1) >= _HIDDEN)])
    both = np.concatenate(couples)
    return np.take_along_axis(both, distance[both].argsort(axis=1), axis=1)


def _ways(rows: BoxRows, places: Floats, fps: float) -> Floats:
    """(R, 2) how far each row's place moves in a second; NaN for someone who is hardly there."""
    ways = np.zeros_like(places)
    for person in np.unique(rows.ids):
        own = np.flatnonzero(rows.ids == person)
        own = own[np.argsort(rows.frame[own])]
        ways[own] = velocities(rows.frame[own] / fps, places[own])
    return ways


def _orientation(headings: Floats, count: int, random: np.random.Generator) -> Floats:
    """The commonest heading `count` times, or any headings if nobody walks."""
    headings = headings[np.isfinite(headings)]
    if not len(headings):
        return random.uniform(-np.pi, np.pi, count)
    density = np.exp(_FOCUS * np.cos(headings[:, None] - headings)).sum(axis=1)
    return np.full(count, headings[density.argmax()])
