"""HOTA, CLEAR and IDF1 of tracks, by MOTChallenge's rules."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.boxes import PEDESTRIAN, BoxRows
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.metrics.clear import Clear, clear
from passerby.metrics.counts import Counts
from passerby.metrics.hota import Hota, hota
from passerby.metrics.identity import Identity, identity
from passerby.metrics.matching import best_matching
from passerby.metrics.pairs import Pairs, Side, pair_boxes, pair_points
from passerby.tracks import Tracks

# The classes on which a result is neither right nor wrong: a person on a vehicle (2), a non-motorised
# vehicle (6), a static person (7), a distractor (8) and a reflection (12). MOT15 has no classes.
DISTRACTORS = {"MOT15": (), "MOT16": (2, 7, 8, 12), "MOT17": (2, 7, 8, 12), "MOT20": (2, 6, 7, 8, 12)}
GROUND_REACH = 1.0  # metres

Tallies = TypeVar("Tallies", bound=Counts)


@dataclass(frozen=True, eq=False)
class TrackScores(Counts):
    """The tallies of one sequence, or of several added together."""

    hota: Hota
    clear: Clear
    identity: Identity

    def figures(self) -> dict[str, float]:
        """Scores in percent, and counts, under TrackEval's names."""
        return self.hota.figures() | self.clear.figures() | self.identity.figures()


def pool(scores: Iterable[Tallies]) -> Tallies:
    """The scores of one or more sequences taken together."""
    return reduce(add, scores)


def score_tracks(truth: BoxRows | Tracks, result: BoxRows | Tracks, *, rules: str = "MOT17") -> TrackScores:
    """Score one sequence's boxes. `rules` is a key of `DISTRACTORS`; truth without classes needs none."""
    truth, result = _in_frame_order(truth), _in_frame_order(result)
    pairs = _pair(truth, result)
    return _score_pairs(pairs.among(*_scored_rows(truth, pairs, rules)))


def score_on_ground(
    truth: BoxRows | Tracks,
    result: BoxRows | Tracks,
    camera: Camera,
    *,
    rules: str = "MOT17",
    area: tuple[float, float, float, float] | None = None,
) -> TrackScores:
    """Score one sequence by where people stand: two match when their feet are within 1 m.

    Args:
        area: x1, y1, x2, y2 in metres. As in work on PETS, whoever is outside it is left out on both
            sides, and a track becomes a new one after every gap.
    """
    truth, result = _in_frame_order(truth), _in_frame_order(result)
    truth_kept, result_kept = _scored_rows(truth, _pair(truth, result), rules)
    truth_side, truth_xy = _on_ground(truth[truth_kept], camera, area)
    result_side, result_xy = _on_ground(result[result_kept], camera, area)
    if lost := np.count_nonzero(np.isnan(truth_xy[:, 0])):
        raise PasserbyError(f"the camera puts {lost} true boxes off the ground; is it this video's camera?")
    reach = np.full(len(truth_side), GROUND_REACH)
    scores = _score_pairs(pair_points(truth_side, result_side, truth_xy, result_xy, reach))
    # On the ground, MOTP is by custom 1 - distance / reach, which falls twice as fast as the similarity.
    closeness = 2 * scores.clear.similarity - scores.clear.hits
    return replace(scores, clear=replace(scores.clear, similarity=closeness))


def off_distractors(truth: BoxRows, result: Tracks) -> Bools:
    """(R,) which rows of the result are scored under MOT17's rules."""
    truth = _in_frame_order(truth)
    return _scored_rows(truth, _pair(truth, _in_frame_order(result)), "MOT17")[1]


def _pair(truth: BoxRows, result: BoxRows) -> Pairs:
    sides = Side.of(truth.frame, truth.ids), Side.of(result.frame, result.ids)
    return pair_boxes(*sides, truth.boxes, result.boxes)


def _scored_rows(truth: BoxRows, pairs: Pairs, rules: str) -> tuple[Bools, Bools]:
    """Which rows of the truth are pedestrians that count, and which of the result are on no distractor."""
    if rules not in DISTRACTORS:
        raise PasserbyError(f"the rules should be one of {', '.join(DISTRACTORS)}, not {rules!r}")
    truth_kept = np.ones(len(truth), bool) if truth.counted is None else truth.counted
    result_kept = np.ones(len(pairs.result), bool)
    if truth.classes is not None and DISTRACTORS[rules]:
        close = pairs.matchable()
        distracts = np.isin(truth.classes, DISTRACTORS[rules])
        close = close.where(np.isin(close.frame, close.frame[distracts[close.truth_row]]))
        matches = close.where(best_matching(close, close.similarity))
        result_kept[matches.result_row[distracts[matches.truth_row]]] = False
        truth_kept = truth_kept & (truth.classes == PEDESTRIAN)
    return truth_kept, result_kept


def _on_ground(rows: BoxRows, camera: Camera, area: tuple[float, ...] | None) -> tuple[Side, Floats]:
    xy = camera.locate(rows.boxes)
    if area is None:
        return Side.of(rows.frame, rows.ids), xy
    inside = np.flatnonzero(((xy >= area[:2]) & (xy <= area[2:])).all(axis=1))
    rows = rows[inside]
    order = np.argsort(rows.ids, kind="stable")
    pieces = np.zeros(len(rows), np.int64)
    pieces[order[1:]] = np.cumsum((np.diff(rows.ids[order]) != 0) | (np.diff(rows.frame[order]) != 1))
    return Side(rows.frame, pieces), xy[inside]


def _score_pairs(pairs: Pairs) -> TrackScores:
    return TrackScores(hota(pairs), clear(pairs), identity(pairs))


def _in_frame_order(rows: BoxRows | Tracks) -> BoxRows:
    if isinstance(rows, Tracks):
        return BoxRows(frame=rows.frame, ids=rows.ids, boxes=rows.people.boxes.astype(np.float64))
    return rows[np.argsort(rows.frame, kind="stable")]
