"""Fields back to people: the person branch finds them, and `grouping` gives them joints."""

import math

import numba
import numpy as np

from passerby.arrays import Floats
from passerby.detection.fields import (
    JOINT_COUNT,
    MOTION_UNIT,
    OFFSETS,
    STRIDE,
    TYPICAL_SIDE,
    VISIBLE_BOX,
    WHOLE_BOX,
    Fields,
)
from passerby.detection.grouping import Earlier, group_joints
from passerby.people import People

LOWEST_SCORE = 0.06
SAME_AS_NEIGHBOUR = 0.45  # IoU above which two touching cells speak of one person
SAME_AS_PERSON = 0.65  # IoU above which two people are one


def decode(fields: Fields, interval: float | None = None, earlier: Earlier | None = None) -> People:
    """The people in one picture's fields, surest first, in the pixels of the network's input.

    They have `motion` if `interval` gives the seconds since the clip's previous frame, and what was found
    in that frame, `earlier`, helps to join their limbs.
    """
    scores, visible, whole, guesses = _find_people(fields.centre[0], fields.body)
    joints, joint_scores, hidden = group_joints(fields, visible, whole, guesses, earlier)
    motion = -_ways_back(fields.motion, joints) / interval if interval else None
    return People(
        boxes=whole, scores=scores, joints=joints, joint_scores=joint_scores, hidden=hidden, motion=motion
    )


def _ways_back(motion: Floats, joints: Floats) -> Floats:
    """(N, 14, 2) each joint's temporal affinity field where it is, in pixels; NaN outside the picture."""
    columns, rows = np.floor(joints / STRIDE).astype(int).transpose(2, 0, 1)
    inside = (rows >= 0) & (rows < motion.shape[1]) & (columns >= 0) & (columns < motion.shape[2])
    pairs = motion.reshape(JOINT_COUNT, 2, *motion.shape[1:])
    ways = pairs[np.arange(JOINT_COUNT), :, rows * inside, columns * inside]
    return np.where(inside[..., None], MOTION_UNIT * ways, np.nan)


@numba.njit(cache=True, nogil=True)
def _box(body: Floats, first: int, row: int, column: int) -> tuple[float, float, float, float]:
    width = TYPICAL_SIDE * math.exp(body[first + 2, row, column])
    height = TYPICAL_SIDE * math.exp(body[first + 3, row, column])
    x = (column + 0.5) * STRIDE + width * body[first, row, column]
    y = (row + 0.5) * STRIDE + height * body[first + 1, row, column]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@numba.njit(cache=True, nogil=True)
def _overlap(a: tuple[float, float, float, float], b: tuple[float, float, float, float]) -> float:
    shared = max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


@numba.njit(cache=True, nogil=True)
def _find_people(centre: Floats, body: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each person's score, visible box, whole box and guessed joints, averaged over the cells that agree."""
    rows, columns = centre.shape
    cells = np.flatnonzero(centre >= LOWEST_SCORE)
    cells = cells[np.argsort(-centre.ravel()[cells])]
    scores = np.zeros(len(cells))
    sums = np.zeros((len(cells), len(body)))
    seeds: list[tuple[float, float, float, float]] = [(0.0, 0.0, 0.0, 0.0) for _ in range(0)]
    for cell in cells:
        row, column = divmod(cell, columns)
        box = _box(body, VISIBLE_BOX, row, column)
        total, votes, is_peak = sums[len(seeds)], 0.0, True
        total[:] = 0
        for r in range(max(0, row - 1), min(rows, row + 2)):
            for c in range(max(0, column - 1), min(columns, column + 2)):
                other = _box(body, VISIBLE_BOX, r, c)
                overlap = _overlap(box, other)
                # A stronger neighbour that speaks of someone else does not hide this person.
                is_peak &= centre[r, c] <= centre[row, column] or overlap < SAME_AS_NEIGHBOUR
                if is_peak and overlap > SAME_AS_PERSON:
                    vote = float(centre[r, c]) ** 2
                    votes += vote
                    whole = _box(body, WHOLE_BOX, r, c)
                    for k in range(4):
                        total[VISIBLE_BOX + k] += vote * other[k]
                        total[WHOLE_BOX + k] += vote * whole[k]
                    unit = math.sqrt((other[2] - other[0]) * (other[3] - other[1]))
                    for k in range(OFFSETS, len(body), 2):
                        total[k] += vote * ((c + 0.5) * STRIDE + unit * body[k, r, c])
                        total[k + 1] += vote * ((r + 0.5) * STRIDE + unit * body[k + 1, r, c])
        for seed in seeds:
            is_peak = is_peak and _overlap(box, seed) < SAME_AS_PERSON
        if is_peak:
            for k in range(len(total)):
                total[k] /= votes
            scores[len(seeds)] = centre[row, column]
            seeds.append(box)
    found = sums[: len(seeds)]
    return scores[: len(seeds)], found[:, :WHOLE_BOX], found[:, WHOLE_BOX:OFFSETS], found[:, OFFSETS:]
