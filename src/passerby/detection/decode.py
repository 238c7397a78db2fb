"""Fields back to people (Fabbri et al., section 4.4), seeded by the person branch."""

import math

import numba
import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.detection.fields import (
    HEAT_STRIDE,
    JOINT_COUNT,
    MOTION_UNIT,
    OFFSETS,
    STRIDE,
    TYPICAL_SIDE,
    VISIBLE_BOX,
    WHOLE_BOX,
    Fields,
)
from passerby.people import People
from passerby.skeleton import LIMBS

LOWEST_SCORE = 0.06
SAME_AS_NEIGHBOUR = 0.45  # IoU above which two touching cells speak of one person
SAME_AS_PERSON = 0.65  # IoU above which two people are one
PEAKS = 4  # candidates for each joint of each person
# How far the person branch's guess at each joint is off, in units of the person's size.
GUESS_ERRORS = (0.07, 0.055, 0.06, 0.085, 0.12, 0.06, 0.085, 0.12, 0.06, 0.075, 0.1, 0.06, 0.075, 0.1)
BACKGROUND_HEAT = 0.005  # where the heatmaps show less than this, the guess decides
TAKEN = 0.4  # discount on a peak that a surer person has taken: the constraint of Eq. 6, softened
LIMB_WEIGHT = 1.5  # of Eq. 4 against the log of a peak's strength


def decode(fields: Fields, interval: float | None = None) -> People:
    """The people in one picture's fields, surest first, in the pixels of the network's input.

    They have `motion` if `interval` gives the seconds since the clip's previous frame.
    """
    scores, visible, whole, guesses = _find_people(fields.centre[0], fields.body)
    joints, joint_scores, hidden = _group_joints(fields.heat, fields.limbs, visible, whole, guesses)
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


@numba.njit(cache=True, nogil=True)
def _summit(before: float, at: float, after: float) -> float:
    """Where a Gaussian through three samples peaks, in cells from the middle one."""
    curve = math.log(at * at / (before * after))
    return 0.5 * math.log(after / before) / curve if curve > 1e-9 else 0.0


@numba.njit(cache=True, nogil=True)
def _find_peaks(heat: Floats, joint: int, x: float, y: float, error: float, peaks: Floats) -> int:
    """Fill `peaks` with x, y and strength, best first, of the heat weighted by closeness to the guess x, y.

    There is always one: without any heat, it is the guess itself.
    """
    x, y, error = x / HEAT_STRIDE, y / HEAT_STRIDE, max(1.0, error / HEAT_STRIDE)
    reach = min(math.ceil(2.8 * error), 48)
    side, top, left = 2 * reach + 1, math.floor(y) - reach, math.floor(x) - reach
    near_x = np.empty(side)
    for c in range(side):
        near_x[c] = math.exp(-0.5 * ((left + c + 0.5 - x) / error) ** 2)
    window = np.empty((side, side))
    for r in range(side):
        near_y = math.exp(-0.5 * ((top + r + 0.5 - y) / error) ** 2)
        for c in range(side):
            value = BACKGROUND_HEAT
            if 0 <= top + r < heat.shape[1] and 0 <= left + c < heat.shape[2]:
                value += heat[joint, top + r, left + c] + heat[JOINT_COUNT + joint, top + r, left + c]
            window[r, c] = value * near_x[c] * near_y
    peaks[0, 0], peaks[0, 1], peaks[0, 2] = x * HEAT_STRIDE, y * HEAT_STRIDE, BACKGROUND_HEAT
    count = 0
    for r in range(1, side - 1):
        for c in range(1, side - 1):
            at = window[r, c]
            if at <= max(window[r, c - 1], window[r - 1, c]) or at < max(window[r, c + 1], window[r + 1, c]):
                continue
            slot = count
            while slot and peaks[slot - 1, 2] < at:
                slot -= 1
            if slot == PEAKS:
                continue
            count = min(count + 1, PEAKS)
            for later in range(count - 1, slot, -1):
                for k in range(3):
                    peaks[later, k] = peaks[later - 1, k]
            peaks[slot, 0] = (left + c + 0.5 + _summit(window[r, c - 1], at, window[r, c + 1])) * HEAT_STRIDE
            peaks[slot, 1] = (top + r + 0.5 + _summit(window[r - 1, c], at, window[r + 1, c])) * HEAT_STRIDE
            peaks[slot, 2] = at
    return max(count, 1)


@numba.njit(cache=True, nogil=True)
def line_integral(limbs: Floats, limb: int, x: float, y: float, dx: float, dy: float) -> float:
    """Eq. 4: how well a limb's field agrees, on average, with the segment from x, y to x + dx, y + dy."""
    samples, total = 8, 0.0
    for k in range(samples):
        along = (k + 0.5) / samples
        row, column = math.floor((y + along * dy) / STRIDE), math.floor((x + along * dx) / STRIDE)
        if 0 <= row < limbs.shape[1] and 0 <= column < limbs.shape[2]:
            total += limbs[2 * limb, row, column] * dx + limbs[2 * limb + 1, row, column] * dy
    return total / samples / max(math.hypot(dx, dy), 1e-6)


@numba.njit(cache=True, nogil=True)
def _best_skeleton(limbs: Floats, peaks: Floats, counts: Ints, worth: Floats) -> Ints:
    """The peak of each joint that maximises Eq. 6's sum plus `worth`: exactly, as the limbs form a tree."""
    best_child = np.zeros((JOINT_COUNT, PEAKS), np.int64)
    for limb in range(len(LIMBS) - 1, -1, -1):
        parent, child = LIMBS[limb]
        for m in range(counts[parent]):
            x, y, best = peaks[parent, m, 0], peaks[parent, m, 1], -np.inf
            for n in range(counts[child]):
                agreement = line_integral(limbs, limb, x, y, peaks[child, n, 0] - x, peaks[child, n, 1] - y)
                if worth[child, n] + LIMB_WEIGHT * agreement > best:
                    best, best_child[child, m] = worth[child, n] + LIMB_WEIGHT * agreement, n
            worth[parent, m] += best
    chosen = np.zeros(JOINT_COUNT, np.int64)
    root = LIMBS[0][0]
    for m in range(counts[root]):
        if worth[root, m] > worth[root, chosen[root]]:
            chosen[root] = m
    for parent, child in LIMBS:
        chosen[child] = best_child[child, chosen[parent]]
    return chosen


@numba.njit(cache=True, nogil=True)
def _group_joints(
    heat: Floats, limbs: Floats, visible: Floats, whole: Floats, guesses: Floats
) -> tuple[Floats, Floats, Bools]:
    joints = np.zeros((len(whole), JOINT_COUNT, 2))
    scores = np.zeros((len(whole), JOINT_COUNT))
    hidden = np.ones((len(whole), JOINT_COUNT), np.bool_)
    peaks, worth = np.zeros((JOINT_COUNT, PEAKS, 3)), np.zeros((JOINT_COUNT, PEAKS))
    counts = np.zeros(JOINT_COUNT, np.int64)
    for n in range(len(whole)):
        width, height = whole[n, 2] - whole[n, 0], whole[n, 3] - whole[n, 1]
        size = max(height, width, 1.7 * math.sqrt(width * height))
        for j in range(JOINT_COUNT):
            x, y = guesses[n, 2 * j], guesses[n, 2 * j + 1]
            counts[j] = _find_peaks(heat, j, x, y, GUESS_ERRORS[j] * size, peaks[j])
            for m in range(counts[j]):
                worth[j, m] = math.log(peaks[j, m, 2])
                for surer in range(n):
                    dx, dy = peaks[j, m, 0] - joints[surer, j, 0], peaks[j, m, 1] - joints[surer, j, 1]
                    if dx * dx + dy * dy < HEAT_STRIDE**2:
                        worth[j, m] += math.log(TAKEN)
                        break
        chosen = _best_skeleton(limbs, peaks, counts, worth)
        for j in range(JOINT_COUNT):
            x, y = peaks[j, chosen[j], 0], peaks[j, chosen[j], 1]
            joints[n, j, 0], joints[n, j, 1] = x, y
            row, column = math.floor(y / HEAT_STRIDE), math.floor(x / HEAT_STRIDE)
            if 0 <= row < heat.shape[1] and 0 <= column < heat.shape[2]:
                shown, covered = heat[j, row, column], heat[JOINT_COUNT + j, row, column]
                scores[n, j] = min(1.0, shown + covered)
                beyond = max(visible[n, 0] - x, x - visible[n, 2], visible[n, 1] - y, y - visible[n, 3])
                hidden[n, j] = covered > shown or beyond > 0.05 * size
    return joints, scores, hidden
