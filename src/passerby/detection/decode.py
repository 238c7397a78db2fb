"""Fields back to people: the person branch finds them, and `grouping` gives them joints."""

import math

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.compiled import inner, kernel
from passerby.detection.fields import (
    JOINT_COUNT,
    MOTION_UNIT,
    OFFSETS,
    STRIDE,
    TYPICAL_SIDE,
    VISIBLE_BOX,
    WHOLE_BOX,
    Fields,
    by_cell,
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
    scores, visible, whole, guesses = find_people(fields.centre[0], fields.body)
    joints, joint_scores, hidden = group_joints(fields, visible, whole, guesses, earlier)
    motion = -_ways_back(fields.motion, joints) / interval if interval else None
    return People(
        boxes=whole, scores=scores, joints=joints, joint_scores=joint_scores, hidden=hidden, motion=motion
    )


def _ways_back(motion: Floats, joints: Floats) -> Floats:
    """(N, 14, 2) each joint's temporal affinity field where it is, in pixels; NaN outside the picture."""
    columns, rows = np.floor(joints / STRIDE).astype(int).transpose(2, 0, 1)
    inside = (rows >= 0) & (rows < motion.shape[1]) & (columns >= 0) & (columns < motion.shape[2])
    pairs = by_cell(motion).reshape(*motion.shape[1:], JOINT_COUNT, 2)
    ways = pairs[rows * inside, columns * inside, np.arange(JOINT_COUNT)]
    return np.where(inside[..., None], MOTION_UNIT * ways, np.nan)


@inner
def _box(body: Floats, first: int, row: int, column: int) -> tuple[float, float, float, float]:
    width = TYPICAL_SIDE * math.exp(body[row, column, first + 2])
    height = TYPICAL_SIDE * math.exp(body[row, column, first + 3])
    x = (column + 0.5) * STRIDE + width * body[row, column, first]
    y = (row + 0.5) * STRIDE + height * body[row, column, first + 1]
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@inner
def _overlap(a: tuple[float, float, float, float], b: tuple[float, float, float, float]) -> float:
    shared = max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def find_people(centre: Floats, body: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each person's score, visible box, whole box and guessed joints, averaged over the cells that agree."""
    centre = np.ascontiguousarray(centre, np.float32)
    cells = np.flatnonzero(centre >= LOWEST_SCORE)
    cells = cells[np.argsort(-centre.ravel()[cells], kind="stable")]
    found = np.empty((len(cells), len(body)))
    count = _gather(centre, by_cell(body), cells, np.empty((len(cells), 4)), found)
    visible, whole, guesses = np.split(found[:count], [WHOLE_BOX, OFFSETS], axis=1)
    return centre.ravel()[cells[:count]], visible, whole, guesses


@kernel
def _gather(centre: Floats, body: Floats, cells: Ints, seeds: Floats, found: Floats) -> int:
    """Keep the `cells` that are people, with their own boxes in `seeds` and their neighbours' in `found`."""
    rows, columns = centre.shape
    count = 0
    for cell in cells:
        row, column = cell // columns, cell % columns
        box = _box(body, VISIBLE_BOX, row, column)
        total, votes, is_peak = found[count], 0.0, True
        for k in range(len(total)):
            total[k] = 0
        for r in range(max(0, row - 1), min(rows, row + 2)):
            for c in range(max(0, column - 1), min(columns, column + 2)):
                other = _box(body, VISIBLE_BOX, r, c)
                overlap = _overlap(box, other)
                # A stronger neighbour that speaks of someone else does not hide this person.
                is_peak &= centre[r, c] <= centre[row, column] or overlap < SAME_AS_NEIGHBOUR
                if is_peak and overlap > SAME_AS_PERSON:
                    vote = float(centre[r, c] * centre[r, c])
                    votes += vote
                    whole = _box(body, WHOLE_BOX, r, c)
                    for k in range(4):
                        total[VISIBLE_BOX + k] += vote * other[k]
                        total[WHOLE_BOX + k] += vote * whole[k]
                    unit = math.sqrt((other[2] - other[0]) * (other[3] - other[1]))
                    for k in range(OFFSETS, len(total), 2):
                        total[k] += vote * ((c + 0.5) * STRIDE + unit * body[r, c, k])
                        total[k + 1] += vote * ((r + 0.5) * STRIDE + unit * body[r, c, k + 1])
        for n in range(count if is_peak else 0):
            is_peak &= _overlap(box, (seeds[n, 0], seeds[n, 1], seeds[n, 2], seeds[n, 3])) < SAME_AS_PERSON
        if is_peak:
            for k in range(len(total)):
                total[k] /= votes
            seeds[count, 0], seeds[count, 1], seeds[count, 2], seeds[count, 3] = box
            cells[count] = cell
            count += 1
    return count
