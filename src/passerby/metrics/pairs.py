"""The truth and result rows of a sequence that resemble each other, and matchings among them.

Few rows resemble more than one other, so a sequence is held as one sparse list of pairs. Whole-array
operations then do nearly all the work, and only contested frames need an assignment solver.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import iou
from passerby.errors import PasserbyError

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
        return Side(frame, np.unique(ids, return_inverse=True)[1])

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def lengths(self) -> Ints:
        """How many rows each id has."""
        return np.bincount(self.ids)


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
        return Pairs(
            self.truth, self.result, self.truth_row[keep], self.result_row[keep], self.similarity[keep]
        )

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
        distinct, link = np.unique(codes, return_inverse=True)
        return distinct // count, distinct % count, link

    def best_matching(self, weight: Floats, bonus: Callable[[slice, Bools], Floats] | None = None) -> Bools:
        """(P,) the pairs that give each frame its greatest total of positive `weight`, no row used twice.

        `bonus` adds to the weights of one frame's pairs, given the choices made in earlier frames.
        """
        truth_uses, result_uses = np.bincount(self.truth_row), np.bincount(self.result_row)
        contested = (truth_uses[self.truth_row] > 1) | (result_uses[self.result_row] > 1)
        frame = self.truth.frame[self.truth_row]
        frames = np.unique(frame[contested])
        row = self.truth_row - np.searchsorted(self.truth.frame, frame)
        column = self.result_row - np.searchsorted(self.result.frame, frame)
        chosen = np.ones(len(frame), bool)
        for span, truth, result in _spans(frames, frame, self.truth.frame, self.result.frame):
            # The solver gets the frame's whole matrix, so that ties fall as they do in TrackEval.
            gains = np.zeros((truth.stop - truth.start, result.stop - result.start))
            gains[row[span], column[span]] = weight[span] + bonus(span, chosen) if bonus else weight[span]
            rows, columns = linear_sum_assignment(gains, maximize=True)
            partner = np.full(len(gains), -1)
            partner[rows] = columns
            chosen[span] = partner[row[span]] == column[span]
        return chosen


def pair_boxes(truth: Side, result: Side, truth_boxes: Floats, result_boxes: Floats) -> Pairs:
    """The boxes that overlap; similarity is intersection over union."""
    truth_row, result_row = _overlapping(truth, result, truth_boxes, result_boxes)
    similarity = iou(truth_boxes.take(truth_row, axis=0), result_boxes.take(result_row, axis=0))
    return Pairs(truth, result, truth_row, result_row, similarity).where(similarity > 0)


def pair_points(truth: Side, result: Side, truth_xy: Floats, result_xy: Floats, reach: Floats) -> Pairs:
    """Points near each other. Similarity falls from 1 to `MATCH` at the truth row's `reach`, and on to 0."""
    far = 2 * reach[:, None]
    squares = np.hstack([truth_xy - far, truth_xy + far])
    truth_row, result_row = _overlapping(truth, result, squares, np.hstack([result_xy, result_xy]))
    similarity = 1 - np.linalg.norm(truth_xy[truth_row] - result_xy[result_row], axis=1) / far[truth_row, 0]
    return Pairs(truth, result, truth_row, result_row, similarity).where(similarity > 0)


def _overlapping(truth: Side, result: Side, truth_boxes: Floats, result_boxes: Floats) -> tuple[Ints, Ints]:
    left, top, right, bottom = np.ascontiguousarray(truth_boxes.T)[:, :, None]
    x1, y1, x2, y2 = np.ascontiguousarray(result_boxes.T)
    truth_rows, result_rows = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for t, r in _spans(np.intersect1d(truth.frame, result.frame), truth.frame, result.frame):
        if max(t.stop - t.start, r.stop - r.start) > MAX_ROWS_PER_FRAME:
            raise PasserbyError(
                f"frame {truth.frame[t.start] + 1} has over {MAX_ROWS_PER_FRAME} people, too many to score"
            )
        touch = (left[t] < x2[r]) & (x1[r] < right[t]) & (top[t] < y2[r]) & (y1[r] < bottom[t])
        rows, columns = np.divmod(np.flatnonzero(touch), touch.shape[1])
        truth_rows.append(rows + t.start)
        result_rows.append(columns + r.start)
    return np.concatenate(truth_rows), np.concatenate(result_rows)


def _spans(frames: Ints, *columns: Ints) -> Iterator[tuple[slice, ...]]:
    """For each of `frames`, where it lies in each of the sorted `columns`."""
    edges = [[np.searchsorted(c, frames, side).tolist() for side in ("left", "right")] for c in columns]
    return zip(*(map(slice, starts, stops) for starts, stops in edges), strict=True)
