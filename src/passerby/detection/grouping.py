"""Joining joints into skeletons over space and time (Fabbri et al., section 4.4, Eq. 4 to 7)."""

import math
from typing import NamedTuple

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.compiled import inner, kernel
from passerby.detection.fields import HEAT_STRIDE, JOINT_COUNT, MOTION_UNIT, STRIDE, Fields, by_cell
from passerby.detection.peaks import CANDIDATE, PEAKS, find_peaks, settled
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
    count = len(whole), JOINT_COUNT
    joints, scores, hidden = np.zeros((*count, 2)), np.zeros(count), np.zeros(count, bool)
    maps = map(by_cell, (fields.heat, fields.limbs, fields.motion, earlier.limbs))
    lists = (np.ascontiguousarray(rows, np.float64) for rows in (earlier.joints, visible, whole, guesses))
    _group(*maps, *lists, np.zeros((JOINT_COUNT, PEAKS), CANDIDATE), joints, scores, hidden)
    return joints, scores, hidden


@kernel
def line_integral(limbs: Floats, limb: int, x: float, y: float, dx: float, dy: float) -> float:
    """Eq. 4: how well a limb's field agrees, on average, with the segment from x, y to x + dx, y + dy."""
    total = 0.0
    for k in range(SAMPLES):
        along = (k + 0.5) / SAMPLES
        row, column = math.floor((y + along * dy) / STRIDE), math.floor((x + along * dx) / STRIDE)
        if 0 <= row < limbs.shape[0] and 0 <= column < limbs.shape[1]:
            total += limbs[row, column, 2 * limb] * dx + limbs[row, column, 2 * limb + 1] * dy
    return total / SAMPLES / max(math.hypot(dx, dy), 1e-6)


@kernel
def path_integral(motion: Floats, joint: int, x: float, y: float, dx: float, dy: float) -> float:
    """Eq. 5: how well a joint's temporal field agrees with the way back from x, y to x + dx, y + dy.

    Our field has the way's length too, so both are divided by the longer: 1 is a perfect match, even at rest.
    """
    total = 0.0
    for k in range(SAMPLES):
        along = (k + 0.5) / SAMPLES
        row, column = math.floor((y + along * dy) / STRIDE), math.floor((x + along * dx) / STRIDE)
        if 0 <= row < motion.shape[0] and 0 <= column < motion.shape[1]:
            u, v = (
                MOTION_UNIT * motion[row, column, 2 * joint],
                MOTION_UNIT * motion[row, column, 2 * joint + 1],
            )
            total += (u * dx + v * dy + BLUR**2) / (max(u * u + v * v, dx * dx + dy * dy) + BLUR**2)
    return total / SAMPLES


@inner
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


@inner
def _best_skeleton(limbs: Floats, limbs_before: Floats, before: Floats, peaks: np.ndarray) -> None:
    """Choose the peaks that maximise Eq. 6's sum plus their `worth`: exactly, as the limbs form a tree.

    A joint's slot m has the best `reply` to its parent's peak m. In the end, slot 0 has the choice.
    """
    for limb in range(len(LIMBS) - 1, -1, -1):
        parent, child = LIMBS[limb]
        for m in range(PEAKS):
            one, best = peaks[parent, m], -np.inf
            for n in range(PEAKS):
                other = peaks[child, n]
                if not (one.strength and other.strength):
                    break
                agreement = line_integral(limbs, limb, one.x, one.y, other.x - one.x, other.y - one.y)
                if one.origin >= 0 and other.origin >= 0:
                    x, y = before[one.origin, parent, 0], before[one.origin, parent, 1]
                    dx, dy = before[other.origin, child, 0] - x, before[other.origin, child, 1] - y
                    agreement += ALPHA * line_integral(limbs_before, limb, x, y, dx, dy)
                if other.worth + LIMB_WEIGHT * agreement > best:
                    best, peaks[child, m].reply = other.worth + LIMB_WEIGHT * agreement, n
            one.worth += best
    root, chosen = LIMBS[0][0], 0
    for m in range(PEAKS):
        if peaks[root, m].worth > peaks[root, chosen].worth:
            chosen = m
    peaks[root, 0].reply = chosen
    for parent, child in LIMBS:
        peaks[child, 0].reply = peaks[child, peaks[parent, 0].reply].reply


@kernel
def _group(
    heat: Floats,
    limbs: Floats,
    motion: Floats,
    limbs_before: Floats,
    before: Floats,
    visible: Floats,
    whole: Floats,
    guesses: Floats,
    peaks: np.ndarray,
    joints: Floats,
    scores: Floats,
    hidden: Bools,
) -> None:
    for n in range(len(whole)):
        width, height = whole[n, 2] - whole[n, 0], whole[n, 3] - whole[n, 1]
        size = max(height, width, 1.7 * math.sqrt(width * height))
        for j in range(JOINT_COUNT):
            find_peaks(heat, j, guesses[n, 2 * j], guesses[n, 2 * j + 1], GUESS_ERRORS[j] * size, peaks[j])
            for m in range(PEAKS):
                peak = peaks[j, m]
                if not peak.strength:
                    break
                peak.origin, peak.worth = (
                    _origin(motion, before, j, peak.x, peak.y, size),
                    math.log(peak.strength),
                )
                for surer in range(n):
                    if (peak.x - joints[surer, j, 0]) ** 2 + (
                        peak.y - joints[surer, j, 1]
                    ) ** 2 < HEAT_STRIDE**2:
                        peak.worth += math.log(TAKEN)
                        break
        _best_skeleton(limbs, limbs_before, before, peaks)
        for j in range(JOINT_COUNT):
            peak = peaks[j, peaks[j, 0].reply]
            x, y, scores[n, j], covered = settled(heat, j, peak.x, peak.y, size)
            joints[n, j, 0], joints[n, j, 1] = x, y
            beyond = max(visible[n, 0] - x, x - visible[n, 2], visible[n, 1] - y, y - visible[n, 3])
            hidden[n, j] = covered > HIDDEN_SHARE or beyond > 0.05 * size
