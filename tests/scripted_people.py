"""Scripted people, and ways to run the tracker on them."""

from dataclasses import dataclass

import numpy as np

from passerby.boxes import iou_matrix
from passerby.camera import Camera
from passerby.people import People
from passerby.tracking.follow import follow
from passerby.tracks import Footage, Tracks

FOOTAGE = Footage(width=1280, height=720)
# A person who faces the camera, from the middle of the box, in body heights.
POSE = np.array(
    [
        *[(0, -0.5), (0, -0.35)],
        *[(-0.12, -0.3), (-0.15, -0.13), (-0.15, 0.02), (0.12, -0.3), (0.15, -0.13), (0.15, 0.02)],
        *[(-0.07, 0.02), (-0.08, 0.25), (-0.08, 0.47), (0.07, 0.02), (0.08, 0.25), (0.08, 0.47)],
    ]
)


@dataclass(frozen=True)
class Walker:
    """Starts with the feet at x, y, and moves at `speed` pixels a second. `unseen` is a span of seconds."""

    x: float
    y: float = 400
    speed: tuple[float, float] = (80, 0)
    height: float = 100
    unseen: tuple[float, float] = (0, 0)
    score: float = 0.9

    def box(self, time):
        x, y = self.x + self.speed[0] * time, self.y + self.speed[1] * time
        return np.array([x - 0.2 * self.height, y - self.height, x + 0.2 * self.height, y])

    def is_seen(self, time):
        return not self.unseen[0] <= time < self.unseen[1]


def ticks(seconds, fps=25):
    return np.arange(round(seconds * fps)) / fps


def pose_in(boxes):
    return (boxes[:, None, :2] + boxes[:, None, 2:]) / 2 + POSE * (boxes[:, 3] - boxes[:, 1])[:, None, None]


def detect(walkers, times, *, noise=0.5, joints=False, motion=False, seed=0):
    """(index, time, people) for each of `times`, with the rows in a random order."""
    random = np.random.default_rng(seed)
    for index, time in enumerate(times):
        there = [walkers[k] for k in random.permutation(len(walkers)) if walkers[k].is_seen(time)]
        boxes = np.reshape([w.box(time) for w in there], (-1, 4)) + random.normal(0, noise, (len(there), 4))
        columns = {"boxes": boxes, "scores": [w.score for w in there]}
        if joints:
            columns |= {"joints": pose_in(boxes), "joint_scores": np.full((len(there), 14), 0.8)}
        if motion:
            columns["motion"] = np.reshape([w.speed for w in there], (-1, 1, 2)) + random.normal(
                0, 5, (len(there), 14, 2)
            )
        yield index, float(time), People(**columns)


def run(frames, online=False, footage=FOOTAGE, **options):
    return Tracks.concatenate(
        [stretch.tracks for stretch in follow(frames, footage, online=online, **options)]
    )


def rows_of(tracks, walker):
    """In each frame, the row that lies best on a walker, if any does."""
    fit = np.array(
        [
            iou_matrix(box[None], walker.box(t)[None])[0, 0]
            for box, t in zip(tracks.people.boxes, tracks.time, strict=True)
        ]
    )
    order = np.lexsort((-fit, tracks.frame))
    best = order[np.diff(tracks.frame[order], prepend=-1) > 0]
    return tracks[best[fit[best] > 0.6]]


def ids_of(tracks, walker):
    """The ids that a walker had while the detector saw them."""
    rows = rows_of(tracks, walker)
    return {int(i) for i, time in zip(rows.ids, rows.time, strict=True) if walker.is_seen(time)}


def looking_down(tilt=0.3, height=6.0, focal=1100.0, distortion=()):
    """A camera above the origin that faces along y."""
    sin, cos = np.sin(tilt), np.cos(tilt)
    rotation = np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]])
    return Camera(
        intrinsics=np.array([[focal, 0, 640], [0, focal, 360], [0, 0, 1]]),
        pose=np.column_stack([rotation, -height * rotation[:, 2]]),
        distortion=np.array(distortion),
        size=(1280, 720),
    )
