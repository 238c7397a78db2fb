"""HOTA, CLEAR and IDF1 of tracks, by MOTChallenge's rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from passerby.arrays import Floats
from passerby.boxes import BoxRows, feet
from passerby.errors import PasserbyError
from passerby.metrics.clear import Clear, clear
from passerby.metrics.counts import Counts
from passerby.metrics.hota import Hota, hota
from passerby.metrics.identity import Identity, identity
from passerby.metrics.pairs import Pairs, Side, pair_boxes, pair_points
from passerby.tracks import Tracks

# The classes on which a result is neither right nor wrong: a person on a vehicle (2), a non-motorised
# vehicle (6), a static person (7), a distractor (8) and a reflection (12). MOT15 has no classes.
DISTRACTORS = {"MOT15": (), "MOT16": (2, 7, 8, 12), "MOT17": (2, 7, 8, 12), "MOT20": (2, 6, 7, 8, 12)}
GROUND_REACH = 1.0  # metres
_PEDESTRIAN = 1


@dataclass(frozen=True, eq=False)
class TrackScores(Counts):
    """The tallies of one sequence, or of several added together."""

    hota: Hota
    clear: Clear
    identity: Identity

    def figures(self) -> dict[str, float]:
        """Scores in percent, and counts, under TrackEval's names."""
        return self.hota.figures() | self.clear.figures() | self.identity.figures()


def pool(scores: Iterable[TrackScores]) -> TrackScores:
    """The scores of one or more sequences taken together."""
    return reduce(add, scores)


def score_tracks(
    truth: BoxRows | Tracks,
    result: BoxRows | Tracks,
    *,
    rules: str = "MOT17",
    to_ground: Callable[[Floats], Floats] | None = None,
) -> TrackScores:
    """Score one sequence.

    Args:
        rules: a key of `DISTRACTORS`. They make no difference to truth without classes.
        to_ground: maps (N, 2) pixels to (N, 2) metres. With it, people match when their feet are within
            1 m on the ground, and not by their boxes.
    """
    if rules not in DISTRACTORS:
        raise PasserbyError(f"the rules should be one of {', '.join(DISTRACTORS)}, not {rules!r}")
    truth, result = _in_frame_order(truth), _in_frame_order(result)
    sides = Side.of(truth.frame, truth.ids), Side.of(result.frame, result.ids)
    pairs = pair_boxes(*sides, truth.boxes, result.boxes)

    truth_kept = np.ones(len(truth), bool) if truth.counted is None else truth.counted
    result_kept = np.ones(len(result), bool)
    if truth.classes is not None and DISTRACTORS[rules]:
        close = pairs.matchable()
        matches = close.where(close.best_matching(close.similarity))
        result_kept[matches.result_row[np.isin(truth.classes[matches.truth_row], DISTRACTORS[rules])]] = False
        truth_kept = truth_kept & (truth.classes == _PEDESTRIAN)

    if to_ground is not None:
        positions = to_ground(feet(truth.boxes)), to_ground(feet(result.boxes))
        pairs = pair_points(*sides, *positions, np.full(len(truth), GROUND_REACH))
    scores = _score_pairs(pairs.among(truth_kept, result_kept))
    if to_ground is None:
        return scores
    # On the ground, MOTP is by custom 1 - distance / reach, which falls twice as fast as the similarity.
    return replace(
        scores, clear=replace(scores.clear, similarity=2 * scores.clear.similarity - scores.clear.hits)
    )


def _score_pairs(pairs: Pairs) -> TrackScores:
    return TrackScores(hota(pairs), clear(pairs), identity(pairs))


def _in_frame_order(rows: BoxRows | Tracks) -> BoxRows:
    if isinstance(rows, Tracks):
        return BoxRows(frame=rows.frame, ids=rows.ids, boxes=rows.people.boxes.astype(np.float64))
    return rows[np.argsort(rows.frame, kind="stable")]
