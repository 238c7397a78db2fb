"""The truth and result rows of a sequence that resemble each other.

Few rows resemble more than one other, so a sequence is held as one sparse list of pairs.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import iou
from passerby.errors import PasserbyError

EPSILON = float(np.finfo(np.float64).eps)
MATCH = 0.5  # the least similarity at which two rows are the same person
MAX_ROWS_PER_FRAME = 5000
_BLOCK = 300_000  # comparisons at once


@dataclass(frozen=True, eq=False)
class Side:
    """The rows of the truth or of the result: (R,) frames in order, and (R,) ids numbered from 0."""

    frame: Ints
    ids: Ints

    @staticmethod
    def of(frame: Ints, ids: Ints) -> Side:
        return Side(frame, renumber(ids)[1])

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

    @cached_property
    def frame(self) -> Ints:
        return self.truth.frame[self.truth_row]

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
        distinct, link = renumber(codes)
        return distinct // count, distinct % count, link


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
    """The rows of the boxes that touch. Many frames are compared at once, side by side on the last axis."""
    frames = shared_frames(truth, result)
    (first_truth, heights), (first_result, widths) = (_extents(frames, side) for side in (truth, result))
    for frame in frames[np.maximum(heights, widths) > MAX_ROWS_PER_FRAME][:1]:
        raise PasserbyError(f"frame {frame + 1} has over {MAX_ROWS_PER_FRAME} people, too many to score")
    # Each box must begin before the other ends; with two signs turned, that is one comparison.
    begins, ends = _turned(truth_boxes), _turned(result_boxes[:, [2, 3, 0, 1]])
    step = max(_BLOCK // (heights.max(initial=1) * widths.max(initial=1)), 1)
    found = [np.empty((2, 0), np.int64)]
    for start in range(0, len(frames), step):
        block = slice(start, start + step)
        rows, columns = (
            _padded(first_truth[block], heights[block]),
            _padded(first_result[block], widths[block]),
        )
        touch = np.all(begins.take(rows, axis=1)[:, :, None] <= ends.take(columns, axis=1)[:, None], axis=0)
        cells, column = np.divmod(np.flatnonzero(np.transpose(touch, (2, 0, 1))), len(columns))
        frame, row = np.divmod(cells, len(rows))
        found.append(np.stack([first_truth[block][frame] + row, first_result[block][frame] + column]))
    truth_row, result_row = np.concatenate(found, axis=1)
    return truth_row, result_row


def _extents(frames: Ints, side: Side) -> tuple[Ints, Ints]:
    """Each frame's first row, and its number of rows."""
    first = np.searchsorted(side.frame, frames)
    return first, np.searchsorted(side.frame, frames, "right") - first


def _turned(boxes: Floats) -> Floats:
    """(4, R + 1) with the last two signs turned; box -1 touches nothing. Rounding parts no two that touch."""
    turned = np.full((4, len(boxes) + 1), np.nan, np.float32)
    turned[:, :-1] = boxes.T
    turned[2:] *= -1
    return turned


def _padded(first: Ints, counts: Ints) -> Ints:
    """(most, F) the rows of F frames, and -1 after a frame's last."""
    places = np.arange(counts.max())[:, None]
    return np.where(places < counts, first + places, -1)


def shared_frames(truth: Side, result: Side) -> Ints:
    """The frames in which both sides have someone."""
    return np.intersect1d(_distinct(truth.frame), _distinct(result.frame), assume_unique=True)


def renumber(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes in order, and each code's place among them. Small codes need no sorting."""
    if not len(codes) or codes.min() < 0 or codes.max() > 8 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]


def _distinct(frames: Ints) -> Ints:
    """Of frames that are in order."""
    return frames[np.diff(frames, prepend=frames[:1] - 1) > 0]
