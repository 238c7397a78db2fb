"""Joints in video by PoseTrack's rules (Andriluka et al. 2018): PCKh average precision and joint MOTA.

A joint is a hit within half a head of its true place. One at NaN is unlabelled, or withheld.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.errors import PasserbyError
from passerby.metrics.clear import Clear, count_matches
from passerby.metrics.counts import Counts, percent, precision_envelope
from passerby.metrics.matching import lasting_matching
from passerby.metrics.pairs import Pairs, Side, pair_points
from passerby.skeleton import JOINTS
from passerby.tracks import Tracks

_HEAD = JOINTS.index("head_top"), JOINTS.index("neck")
_MATCH_WORTH = 1e4  # so that one more match outweighs any distances


@dataclass(frozen=True, eq=False)
class JointScores(Counts):
    """The tallies of one sequence, or of several added together.

    Attributes:
        ranked: for each sequence, its results' (R, 14) scores, NaN where withheld, and (R, 14) hits.
        tracking: (14,) objects, each joint's `Clear`.
        labelled: (14, 2) how many true joints are visible, and how many hidden.
        placed: (2,) how many of the visible and of the hidden were hit.
        flags: (2, 2) the joints of matched people, by whether they are truly hidden, then flagged so.
    """

    ranked: list[tuple[Floats, Bools]]
    tracking: np.ndarray
    labelled: Ints
    placed: Ints
    flags: Ints

    def figures(self) -> dict[str, float]:
        """Scores in percent. Joints that are never labelled are left out, of the means too."""
        scores, hits = (np.concatenate(columns) for columns in zip(*self.ranked, strict=True))
        precision, accuracy = {}, {}
        for joint, name in enumerate(JOINTS):
            if total := self.labelled[joint].sum():
                given = np.flatnonzero(~np.isnan(scores[:, joint]))
                order = given[np.argsort(-scores[given, joint], kind="stable")]
                precision[f"AP_{name}"] = percent(precision_envelope(hits[order, joint]).sum(), total)
                accuracy[f"MOTA_{name}"] = self.tracking[joint].figures()["MOTA"]
        if not precision:
            return {}
        visible, hidden = self.labelled.sum(axis=0)
        figures = {
            "joint_mAP": float(np.mean(list(precision.values()))),
            "joint_MOTA": float(np.mean(list(accuracy.values()))),
            "visible_PCKh": percent(self.placed[0], visible),
        }
        if hidden:
            figures["hidden_PCKh"] = percent(self.placed[1], hidden)
        if self.flags.any():
            (_, false_alarms), (misses, agreed) = self.flags
            figures |= {
                "hidden_precision": percent(agreed, agreed + false_alarms),
                "hidden_recall": percent(agreed, agreed + misses),
                "hidden_F1": percent(agreed, agreed + (false_alarms + misses) / 2),
            }
        return figures | precision | accuracy


def score_joints(truth: Tracks, result: Tracks, head_sizes: Floats | None = None) -> JointScores:
    """Score one sequence. Frames with nobody in the truth count as unlabelled.

    Args:
        head_sizes: (R,) in pixels, for the rows of the truth. By default, `head_lengths`.
    """
    result = result[np.isin(result.frame, truth.frame)]
    true_xy, found_xy = _joints(truth, "the truth"), _joints(result, "the result")
    head_sizes = head_lengths(truth) if head_sizes is None else head_sizes
    labelled, given = np.isfinite(true_xy.sum(axis=2)), np.isfinite(found_xy.sum(axis=2))
    sides = Side.of(truth.frame, truth.ids), Side.of(result.frame, result.ids)
    near = [
        pair_points(*sides, true_xy[:, joint], found_xy[:, joint], head_sizes / 2).matchable()
        for joint in range(len(JOINTS))
    ]
    true_row, found_row, hit = _match_people(near, labelled.sum(axis=1))

    hits = np.zeros(given.shape, bool)
    hits[found_row] = hit
    scores = result.people.joint_scores
    scores = result.people.scores[:, None] if scores is None else scores
    hidden = np.zeros(labelled.shape, bool) if truth.people.hidden is None else truth.people.hidden
    flags = np.zeros(4, np.int64)
    if truth.people.hidden is not None and result.people.hidden is not None:
        both = labelled[true_row] & given[found_row]
        flags = np.bincount((2 * hidden[true_row] + result.people.hidden[found_row])[both], minlength=4)
    return JointScores(
        ranked=[(np.where(given, np.nan_to_num(scores), np.nan), hits)],
        tracking=np.array([_track(p.among(labelled[:, n], given[:, n])) for n, p in enumerate(near)]),
        labelled=np.column_stack([(labelled & ~hidden).sum(axis=0), (labelled & hidden).sum(axis=0)]),
        placed=np.bincount(hidden[true_row][hit], minlength=2),
        flags=flags.reshape(2, 2),
    )


def head_lengths(truth: Tracks) -> Floats:
    """(R,) pixels from head top to neck."""
    joints = _joints(truth, "the truth")
    lengths = np.linalg.norm(joints[:, _HEAD[0]] - joints[:, _HEAD[1]], axis=1)
    if not np.isfinite(lengths).all():
        raise PasserbyError("the truth lacks a head top or a neck, so the size of a head is unknown")
    return lengths


def _joints(tracks: Tracks, role: str) -> Floats:
    if tracks.people.joints is not None:
        return tracks.people.joints.astype(np.float64)
    if len(tracks):
        raise PasserbyError(f"{role} has no joints")
    return np.empty((0, len(JOINTS), 2))


def _match_people(near: list[Pairs], labelled: Ints) -> tuple[Ints, Ints, Bools]:
    """Each result keeps the person of whom it hits the greatest share; each person, the best of those.

    Returns (P,) truth rows, (P,) result rows, and (P, 14) which joints are hits.
    """
    results = max(len(near[0].result), 1)
    codes = np.concatenate([pairs.truth_row * results + pairs.result_row for pairs in near])
    distinct, pair = np.unique(codes, return_inverse=True)
    hit = np.zeros((len(distinct), len(near)), bool)
    hit[pair, np.repeat(np.arange(len(near)), [len(pairs.truth_row) for pairs in near])] = True
    true_row, found_row = np.divmod(distinct, results)
    kept = np.argsort(-hit.sum(axis=1) / labelled[true_row], kind="stable")
    for row in (found_row, true_row):
        kept = kept[np.sort(np.unique(row[kept], return_index=True)[1])]
    return true_row[kept], found_row[kept], hit[kept]


def _track(pairs: Pairs) -> Clear:
    """Match as py-motmetrics does: a person keeps their last partner, however long ago, while in reach."""
    person, partner = pairs.truth.ids[pairs.truth_row].tolist(), pairs.result.ids[pairs.result_row].tolist()
    starts = np.searchsorted(pairs.frame, pairs.frame)
    last_partner: dict[int, int] = {}
    noted = 0

    def keep(candidates: Sequence[int], chosen: Sequence[int]) -> list[int]:
        nonlocal noted
        start = starts[candidates[0]]
        last_partner.update((person[p], partner[p]) for p in range(noted, start) if chosen[p])
        noted = start
        # Of two with a claim on one partner, the first has it.
        claims = {partner[p]: p for p in reversed(candidates) if last_partner.get(person[p]) == partner[p]}
        return list(claims.values())

    return count_matches(pairs, lasting_matching(pairs, _MATCH_WORTH + pairs.similarity, keep))
