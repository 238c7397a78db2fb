"""Joining joints into skeletons over space and time (Fabbri et al., section 4.4, Eq. 4 to 7)."""

import math
from typing import NamedTuple

import numba
import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.detection.fields import HEAT_STRIDE, JOINT_COUNT, MOTION_UNIT, STRIDE, Fields
from passerby.detection.peaks import PEAKS, find_peaks, settled
from passerby.people import People
from passerby.skeleton import LIMBS

# How far the person branch's guess at each joint may be off, in units of the person's size.
GUESS_ERRORS = (0.085, 0.065, 0.07, 0.1, 0.145, 0.07, 0.1, 0.145, 0.07, 0.09, 0.12, 0.07, 0.09, 0.12)
TAKEN = 0.4  # discount on a peak that a surer person has taken: the constraint of Eq. 6, softened
LIMB_WEIGHT = 1.0  # of Eq. 4 against the log of a peak's strength
ALPHA = 0.5  # in Eq. 6: the weight of a limb in the previous frame
FOLLOWED_SCORE = 0.2  # of the people in the previous frame whom a joint may come from
BLUR = 4.0  # pixels by which a joint may seem to move when it does not
HIDDEN_SHARE = 0.38  # of a joint's heat; under a half, as the occluded heatmaps are the flatter
SAMPLES = 8  # along a line integral


class Earlier(NamedTuple):
    """The (N, 14, 2) joints and the part affinity fields of the clip's previous frame."""

    joints: Floats
    limbs: Floats

    @staticmethod
    def of(people: People, fields: Fields) -> "Earlier":
        assert people.joints is not None
        return Earlier(people.joints[people.scores >= FOLLOWED_SCORE], fields.limbs)


def group_joints(
    fields: Fields, visible: Floats, whole: Floats, guesses: Floats, earlier: Earlier | None
) -> tuple[Floats, Floats, Bools]:
    """The joints, their scores and their hidden flags, for people who are listed surest first."""
    earlier = earlier or Earlier(np.empty((0, JOINT_COUNT, 2), np.float32), fields.limbs)
    return _group(fields.heat, fields.limbs, fields.motion, visible, whole, guesses, *earlier)


@numba.njit(cache=True, nogil=True)
def line_integral(limbs: Floats, limb: int, x: float, y: float, dx: float, dy: float) -> float:
    """Eq. 4: how well a limb's field agrees, on average, with the segment from x, y to x + dx, y + dy."""
    total = 0.0
    for k in range(SAMPLES):
        along = (k + 0.5) / SAMPLES
        row, column = math.floor((y + along * dy) / STRIDE), math.floor((x + along * dx) / STRIDE)
        if 0 <= row < limbs.shape[1] and 0 <= column < limbs.shape[2]:
            total += limbs[2 * limb, row, column] * dx + limbs[2 * limb + 1, row, column] * dy
    return total / SAMPLES / max(math.hypot(dx, dy), 1e-6)


@numba.njit(cache=True, nogil=True)
def path_integral(motion: Floats, joint: int, x: float, y: float, dx: float, dy: float) -> float:
    """Eq. 5: how well a joint's temporal field agrees with the way back from x, y to x + dx, y + dy.

    Our field has the way's length too, so both are divided by the longer: 1 is a perfect match, even at rest.
    """
    total = 0.0
    for k in range(SAMPLES):
        along = (k + 0.5) / SAMPLES
        row, column = math.floor((y + along * dy) / STRIDE), math.floor((x + along * dx) / STRIDE)
        if 0 <= row < motion.shape[1] and 0 <= column < motion.shape[2]:
            u, v = (
                MOTION_UNIT * motion[2 * joint, row, column],
                MOTION_UNIT * motion[2 * joint + 1, row, column],
            )
            total += (u * dx + v * dy + BLUR**2) / (max(u * u + v * v, dx * dx + dy * dy) + BLUR**2)
    return total / SAMPLES


@numba.njit(cache=True, nogil=True)
def _origin(motion: Floats, before: Floats, joint: int, x: float, y: float, reach: float) -> int:
    """Eq. 7: whose joint in the previous frame the peak at x, y most likely was; -1 if nobody's."""
    origin, best = -1, 0.5
    for n in range(len(before)):
        dx, dy = before[n, joint, 0] - x, before[n, joint, 1] - y
        if dx * dx + dy * dy < reach**2:
            agreement = path_integral(motion, joint, x, y, dx, dy)
            if agreement > best:
                origin, best = n, agreement
    return origin


@numba.njit(cache=True, nogil=True)
def _best_skeleton(
    limbs: Floats,
    peaks: Floats,
    counts: Ints,
    worth: Floats,
    origins: Ints,
    before: Floats,
    limbs_before: Floats,
) -> Ints:
    """The peak of each joint that maximises Eq. 6's sum plus `worth`: exactly, as the limbs form a tree."""
    best_child = np.zeros((JOINT_COUNT, PEAKS), np.int64)
    for limb in range(len(LIMBS) - 1, -1, -1):
        parent, child = LIMBS[limb]
        for m in range(counts[parent]):
            best = -np.inf
            for n in range(counts[child]):
                x, y = peaks[parent, m, 0], peaks[parent, m, 1]
                agreement = line_integral(limbs, limb, x, y, peaks[child, n, 0] - x, peaks[child, n, 1] - y)
                one, other = origins[parent, m], origins[child, n]
                if one >= 0 and other >= 0:
                    x, y = np.float64(before[one, parent, 0]), np.float64(before[one, parent, 1])
                    dx, dy = before[other, child, 0] - x, before[other, child, 1] - y
                    agreement += ALPHA * line_integral(limbs_before, limb, x, y, dx, dy)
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
def _group(
    heat: Floats,
    limbs: Floats,
    motion: Floats,
    visible: Floats,
    whole: Floats,
    guesses: Floats,
    before: Floats,
    limbs_before: Floats,
) -> tuple[Floats, Floats, Bools]:
    joints = np.zeros((len(whole), JOINT_COUNT, 2))
    scores = np.zeros((len(whole), JOINT_COUNT))
    hidden = np.zeros((len(whole), JOINT_COUNT), np.bool_)
    peaks, worth = np.zeros((JOINT_COUNT, PEAKS, 3)), np.zeros((JOINT_COUNT, PEAKS))
    counts, origins = np.zeros(JOINT_COUNT, np.int64), np.zeros((JOINT_COUNT, PEAKS), np.int64)
    for n in range(len(whole)):
        width, height = whole[n, 2] - whole[n, 0], whole[n, 3] - whole[n, 1]
        size = max(height, width, 1.7 * math.sqrt(width * height))
        for j in range(JOINT_COUNT):
            counts[j] = find_peaks(
                heat, j, guesses[n, 2 * j], guesses[n, 2 * j + 1], GUESS_ERRORS[j] * size, peaks[j]
            )
            for m in range(counts[j]):
                x, y = peaks[j, m, 0], peaks[j, m, 1]
                origins[j, m] = _origin(motion, before, j, x, y, size)
                worth[j, m] = math.log(peaks[j, m, 2])
                for surer in range(n):
                    if (x - joints[surer, j, 0]) ** 2 + (y - joints[surer, j, 1]) ** 2 < HEAT_STRIDE**2:
                        worth[j, m] += math.log(TAKEN)
                        break
        chosen = _best_skeleton(limbs, peaks, counts, worth, origins, before, limbs_before)
        for j in range(JOINT_COUNT):
            x, y, scores[n, j], covered = settled(
                heat, j, peaks[j, chosen[j], 0], peaks[j, chosen[j], 1], size
            )
            joints[n, j, 0], joints[n, j, 1] = x, y
            beyond = max(visible[n, 0] - x, x - visible[n, 2], visible[n, 1] - y, y - visible[n, 3])
            hidden[n, j] = covered > HIDDEN_SHARE or beyond > 0.05 * size
    return joints, scores, hidden
