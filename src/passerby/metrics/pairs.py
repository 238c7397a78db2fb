"""The truth and result rows of a sequence that resemble each other, and matchings among them.

Few rows resemble more than one other, so a sequence is held as one sparse list of pairs. Whole-array
operations then do nearly all the work, and only contested frames need an assignment solver.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import iou
from passerby.errors import PasserbyError
from passerby.metrics.assignment import linear_sum_assignment

EPSILON = float(np.finfo(np.float64).eps)
MATCH = 0.5  # the least similarity at which two rows are the same person
MAX_ROWS_PER_FRAME = 5000


@dataclass(frozen=True, eq=False)
class Side:
    """The rows of the truth or of the result: (R,) frames in order, and (R,) ids numbered from 0."""

    frame: Ints
    ids: Ints

    @staticmethod
    def of(frame: Ints, ids: Ints) -> Side:
        return Side(frame, _renumber(ids)[1])

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def lengths(self) -> Ints:
        """How many rows each id has."""
        return np.bincount(self.ids)

    @cached_property
    def place(self) -> Ints:
        """Each row's place within its frame."""
        return np.arange(len(self)) - np.searchsorted(self.frame, self.frame)


@dataclass(frozen=True, eq=False)
class Pairs:
    """P pairs of a truth row and a result row of the same frame, in the order of the truth rows."""

    truth: Side
    result: Side
    truth_row: Ints
    result_row: Ints
    similarity: Floats

    def where(self, keep: Bools) -> Pairs:
        """Fewer pairs among the same rows."""
        if keep.all():
            return self
        at = np.flatnonzero(keep)
        return Pairs(self.truth, self.result, self.truth_row[at], self.result_row[at], self.similarity[at])

    def among(self, truth_kept: Bools, result_kept: Bools) -> Pairs:
        """The pairs that remain when only the marked rows do."""
        kept = self.where(truth_kept[self.truth_row] & result_kept[self.result_row])
        return Pairs(
            Side.of(self.truth.frame[truth_kept], self.truth.ids[truth_kept]),
            Side.of(self.result.frame[result_kept], self.result.ids[result_kept]),
            np.cumsum(truth_kept)[kept.truth_row] - 1,
            np.cumsum(result_kept)[kept.result_row] - 1,
            kept.similarity,
        )

    def matchable(self) -> Pairs:
        return self.where(self.similarity >= MATCH - EPSILON)

    def links(self) -> tuple[Ints, Ints, Ints]:
        """The L distinct (truth id, result id) links as two (L,) arrays, and (P,) each pair's link."""
        count = max(len(self.result.lengths), 1)
        codes = self.truth.ids[self.truth_row] * count + self.result.ids[self.result_row]
        distinct, link = _renumber(codes)
        return distinct // count, distinct % count, link

    def best_matching(self, weight: Floats, bonus: Callable[[slice, Bools], Floats] | None = None) -> Bools:
        """(P,) the pairs that give each frame its greatest total of positive `weight`, no row used twice.

        `bonus` adds to the weights of one frame's pairs, given the choices made in earlier frames.
        """
        chosen, open_ = self._obvious(weight) if bonus is None else self._uncontested()
        frame = self.truth.frame[self.truth_row]
        row = self.truth.place[self.truth_row]
        column = self.result.place[self.result_row]
        cost = -weight
        for span, truth, result in _spans(
            _distinct(frame[open_]), frame, self.truth.frame, self.result.frame
        ):
            # The solver gets the frame's whole matrix, so that ties fall as they do in TrackEval.
            costs = np.zeros((truth.stop - truth.start, result.stop - result.start))
            cells = row[span], column[span]
            costs[cells] = cost[span] - bonus(span, chosen) if bonus else cost[span]
            costs[linear_sum_assignment(costs)] = 1
            chosen[span] = costs[cells] > 0
        return chosen

    def _uncontested(self) -> tuple[Bools, Ints]:
        """Which pairs share neither row with another, and the indices of the rest."""
        alone = rivals(self.truth_row, self.result_row, np.ones(len(self.truth_row))) == 0
        return alone, np.flatnonzero(~alone)

    def _obvious(self, weight: Floats) -> tuple[Bools, Ints]:
        """Which pairs are in every best matching, and the indices of those still open.

        A pair that outweighs all its rivals together must win; without the losers, more pairs do.
        """
        chosen, open_ = np.zeros(len(weight), bool), np.arange(len(weight))
        truth_free, result_free = np.ones(len(self.truth), bool), np.ones(len(self.result), bool)
        rows, columns = self.truth_row, self.result_row
        for _ in range(3):
            wins = np.flatnonzero(weight > rivals(rows, columns, weight) + 1e-9)
            chosen[open_[wins]] = True
            truth_free[rows[wins]] = result_free[columns[wins]] = False
            left = np.flatnonzero(truth_free[rows] & result_free[columns])
            open_, rows, columns, weight = open_[left], rows[left], columns[left], weight[left]
        return chosen, open_


def rivals(rows: Ints, columns: Ints, weight: Floats) -> Floats:
    """For each pair, the total weight of the others that share one of its rows."""
    return np.bincount(rows, weight)[rows] + np.bincount(columns, weight)[columns] - 2 * weight


def pair_boxes(truth: Side, result: Side, truth_boxes: Floats, result_boxes: Floats) -> Pairs:
    """The boxes that overlap; similarity is intersection over union."""
    truth_row, result_row = _overlapping(truth, result, truth_boxes, result_boxes)
    similarity = iou(truth_boxes.take(truth_row, axis=0), result_boxes.take(result_row, axis=0))
    return Pairs(truth, result, truth_row, result_row, similarity).where(similarity > 0)


def pair_points(truth: Side, result: Side, truth_xy: Floats, result_xy: Floats, reach: Floats) -> Pairs:
    """Points near each other. Similarity falls from 1 to `MATCH` at the truth row's `reach`, and on to 0."""
    far = 2 * np.maximum(reach[:, None], 1e-9)
    squares = np.hstack([truth_xy - far, truth_xy + far])
    truth_row, result_row = _overlapping(truth, result, squares, np.hstack([result_xy, result_xy]))
    similarity = 1 - np.linalg.norm(truth_xy[truth_row] - result_xy[result_row], axis=1) / far[truth_row, 0]
    return Pairs(truth, result, truth_row, result_row, similarity).where(similarity > 0)


def _overlapping(truth: Side, result: Side, truth_boxes: Floats, result_boxes: Floats) -> tuple[Ints, Ints]:
    left, top, right, bottom = np.ascontiguousarray(truth_boxes.T)[:, :, None]
    x1, y1, x2, y2 = np.ascontiguousarray(result_boxes.T)
    found = [np.empty(0, np.int64)]
    spans = list(_spans(shared_frames(truth, result), truth.frame, result.frame))
    for t, r in spans:
        if max(t.stop - t.start, r.stop - r.start) > MAX_ROWS_PER_FRAME:
            raise PasserbyError(
                f"frame {truth.frame[t.start] + 1} has over {MAX_ROWS_PER_FRAME} people, too many to score"
            )
        touch = (left[t] < x2[r]) & (x1[r] < right[t]) & (top[t] < y2[r]) & (y1[r] < bottom[t])
        found.append(touch.ravel().nonzero()[0])
    layout = np.array([(t.start, r.start, r.stop - r.start) for t, r in spans], np.int64).reshape(-1, 3)
    first_truth, first_result, width = np.repeat(layout.T, [len(cells) for cells in found[1:]], axis=1)
    rows, columns = np.divmod(np.concatenate(found), width)
    return first_truth + rows, first_result + columns


def shared_frames(truth: Side, result: Side) -> Ints:
    """The frames in which both sides have someone."""
    return np.intersect1d(_distinct(truth.frame), _distinct(result.frame), assume_unique=True)


def _renumber(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes in order, and each code's place among them. Small codes need no sorting."""
    if not len(codes) or codes.min() < 0 or codes.max() > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]


def _distinct(frames: Ints) -> Ints:
    """Of frames that are in order."""
    return frames[np.diff(frames, prepend=frames[:1] - 1) > 0]


def _spans(frames: Ints, *columns: Ints) -> Iterator[tuple[slice, ...]]:
    """For each of `frames`, where it lies in each of the sorted `columns`."""
    edges = [[np.searchsorted(c, frames, side).tolist() for side in ("left", "right")] for c in columns]
    return zip(*(map(slice, starts, stops) for starts, stops in edges), strict=True)
