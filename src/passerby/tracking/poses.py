"""Joints over time: carried along with a hidden person, mended where left and right flip, and smoothed."""

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.people import People
from passerby.skeleton import JOINTS, MIRROR

_TRUNK = np.array([not name.endswith(("elbow", "wrist", "knee", "ankle")) for name in JOINTS])
_SMOOTHING = 0.05  # seconds: short beside a stride
_GROUPS = ([2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 12, 13])  # arms and legs flip separately
# How fast each joint can move against the body, in body heights a second.
_SPEEDS = np.array([0.3, 0.3, *[0.3, 0.8, 1.5] * 2, *[0.3, 1.0, 2.0] * 2])
_FLIP_COST = 0.3  # body heights of unexplained movement that a second of overruling the detector costs


def body_speed(people: People) -> Floats:
    """(N, 2) pixels a second, from the motion of the trunk's joints, as limbs swing; NaN where unknown."""
    assert people.motion is not None
    weights = _TRUNK * np.isfinite(people.motion).all(axis=2) * _trust(people.columns())
    with np.errstate(invalid="ignore"):
        return (weights[..., None] * np.nan_to_num(people.motion)).sum(axis=1) / weights.sum(axis=1)[:, None]


def carry(columns: dict[str, np.ndarray], boxes: Floats, moved: Bools, unseen: Bools) -> None:
    """Take the `moved` rows' joints from their old boxes to `boxes`, and flag the `unseen` as hidden."""
    if "joints" in columns and moved.any():
        old, new = columns["boxes"][moved], boxes[moved]
        columns["joints"][moved] = from_body(to_body(columns["joints"][moved], old), new)
    if "joints" in columns:
        columns.setdefault("hidden", np.zeros(columns["joints"].shape[:2], bool))[unseen] = True


def to_body(joints: Floats, boxes: Floats) -> Floats:
    """Joints from the middle of their boxes, in body heights."""
    middle, size = _frame_of(boxes)
    return (joints - middle) / size


def from_body(joints: Floats, boxes: Floats) -> Floats:
    middle, size = _frame_of(boxes)
    return joints * size + middle


def _frame_of(boxes: Floats) -> tuple[Floats, Floats]:
    return (boxes[:, None, :2] + boxes[:, None, 2:]) / 2, (boxes[:, 3] - boxes[:, 1])[:, None, None]


def _trust(columns: dict[str, np.ndarray]) -> Floats:
    """(N, 14) positive weights: how well each joint was seen."""
    weights = np.ones((len(columns["boxes"]), len(JOINTS)))
    if "joint_scores" in columns:
        weights *= np.fmax(columns["joint_scores"], 0.01)
    if "hidden" in columns:
        weights[columns["hidden"]] *= 0.3
    return weights


def mend(times: Floats, boxes: Floats, columns: dict[str, np.ndarray]) -> Floats:
    """Undo left-right flips in one person's joint columns, and return smooth joints, as `to_body` gives."""
    body = to_body(columns["joints"], boxes)
    for group in _GROUPS:
        mirrored = [MIRROR[joint] for joint in group]
        flipped = np.flatnonzero(_flips(times, body, _trust(columns), group, mirrored))[:, None]
        for column in (body, *(columns[name] for name in ("joint_scores", "hidden") if name in columns)):
            column[flipped, group] = column[flipped, mirrored]

    weights = _trust(columns)[..., None] * np.isfinite(body)
    total, mass = blur(times, np.nan_to_num(body), weights, _SMOOTHING)
    return total / np.where(mass > 0, mass, np.nan)


def blur(times: Floats, values: Floats, weights: Floats, seconds: float) -> tuple[Floats, Floats]:
    """Gaussian sums over each row's neighbours in time: of the weighted values, and of the weights."""
    weighted = values * weights
    total, mass = weighted.copy(), weights.copy()
    for step in range(1, 4):
        closeness = np.exp(-0.5 * ((times[step:] - times[:-step]) / seconds) ** 2.0)
        closeness = closeness.reshape(-1, *[1] * (values.ndim - 1))
        for summed, terms in ((total, weighted), (mass, weights)):
            summed[step:] += closeness * terms[:-step]
            summed[:-step] += closeness * terms[step:]
    return total, mass


def _flips(times: Floats, body: Floats, trust: Floats, group: list[int], mirrored: list[int]) -> Bools:
    """The frames in which a group of joints is better mirrored, by Viterbi's algorithm over two states."""
    steps = np.diff(times)
    # Only a faster move than the joint can make is suspect; legs really do change places in each stride.
    allowed = steps[:, None] * _SPEEDS[group]
    weights = np.minimum(trust[1:, group], trust[:-1, group])
    kept, changed = (
        (weights * np.fmax(np.linalg.norm(body[1:, joints] - body[:-1, group], axis=2) - allowed, 0)).sum(
            axis=1
        )
        for joints in (group, mirrored)
    )
    switches = (changed - kept).tolist()
    penalties = (_FLIP_COST * np.concatenate([steps[:1], steps])).tolist() or [0.0]
    extra = [penalties[0]]  # how much more the best way to a mirrored frame costs than to a plain one
    for switch, penalty in zip(switches, penalties[1:], strict=True):
        extra.append(min(extra[-1], switch) - min(0, extra[-1] + switch) + penalty)
    flipped = [extra[-1] < 0]
    for before, switch in zip(extra[-2::-1], switches[::-1], strict=True):
        flipped.append(before < switch if flipped[-1] else before + switch < 0)
    return np.array(flipped[::-1])
