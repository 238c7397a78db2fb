"""Each frame's best matching among the pairs of a sequence.

Whole-array rules settle nearly every pair. A solver gets what they leave open, frame by frame.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.metrics.assignment import HANDICAP, Cell, only_best_cells
from passerby.metrics.pairs import Pairs, rivals

# Given some of a frame's pairs, and whether each pair of the earlier frames was chosen: those that stay so.
Keep = Callable[[Sequence[int], Sequence[int]], list[int]]

_MOST_OPEN = 200  # pairs in a frame, past which SciPy is the quicker
_KEEP_BONUS = 1000  # times the greatest weight, as in TrackEval


def best_matching(pairs: Pairs, weight: Floats) -> Bools:
    """(P,) the pairs that give each frame its greatest total of positive `weight`, no row used twice."""
    chosen, open_ = _obvious(pairs, weight)
    for side in (pairs.result_row, pairs.truth_row):
        matches, open_ = _first_choices(pairs, weight, open_, side)
        chosen[matches] = True
    return _settle(pairs, weight, chosen, open_, keep=lambda candidates, chosen: [])


def lasting_matching(pairs: Pairs, weight: Floats, keep: Keep) -> Bools:
    """`best_matching`, in which the pairs that `keep` picks come before all others."""
    contested = _contested(pairs.truth_row, pairs.result_row)
    return _settle(pairs, weight, ~contested, np.flatnonzero(contested), keep)


def _obvious(pairs: Pairs, weight: Floats) -> tuple[Bools, Ints]:
    """Which pairs are in every best matching, and the indices of those still open.

    A pair that outweighs the best rivals for its two rows must win; without the losers, more pairs do.
    """
    chosen, open_ = np.zeros(len(weight), bool), np.arange(len(weight))
    truth_free, result_free = np.ones(len(pairs.truth), bool), np.ones(len(pairs.result), bool)
    rows, columns = pairs.truth_row, pairs.result_row
    for against in (rivals, _best_rivals, _best_rivals, _best_rivals):  # the first is cheap, and settles most
        wins = np.flatnonzero(weight * HANDICAP > against(rows, columns, weight))
        chosen[open_[wins]] = True
        truth_free[rows[wins]] = result_free[columns[wins]] = False
        left = np.flatnonzero(truth_free[rows] & result_free[columns])
        open_, rows, columns, weight = open_[left], rows[left], columns[left], weight[left]
    return chosen, open_


def _first_choices(pairs: Pairs, weight: Floats, open_: Ints, side: Ints) -> tuple[Ints, Ints]:
    """The matches among the open pairs, and those still open.

    Where each of one side's rows in a frame likes a different partner best, each gets that one.
    """
    first = open_[weight[open_] > _greatest(side[open_], weight[open_]) * HANDICAP]
    unsettled = pairs.frame[first[_contested(pairs.truth_row[first], pairs.result_row[first])]]
    return first[~np.isin(pairs.frame[first], unsettled)], open_[np.isin(pairs.frame[open_], unsettled)]


def _settle(pairs: Pairs, weight: Floats, chosen: Bools, open_: Ints, keep: Keep) -> Bools:
    """Add the best of the open pairs to `chosen`."""
    # One item at a time, a view is read several times as fast as its array.
    rows, columns, choices = pairs.truth_row.data, pairs.result_row.data, chosen.data
    weights, frames = weight.data, pairs.frame[open_]

    def solved(candidates: list[int]) -> bool:
        """False for a tie."""
        kept = keep(candidates, choices)
        taken_rows, taken_columns = {rows[p] for p in kept}, {columns[p] for p in kept}
        cells: dict[Cell, int] = {
            (rows[p], columns[p], weights[p]): p
            for p in candidates
            if rows[p] not in taken_rows and columns[p] not in taken_columns
        }
        best = only_best_cells(list(cells)) if cells else set()
        if best is None:
            return False
        for p in kept + [cells[cell] for cell in best]:
            choices[p] = True
        return True

    starts = np.flatnonzero(np.diff(frames, prepend=frames[:1] - 1)).tolist()
    for start, stop in pairwise([*starts, len(frames)]):
        if stop - start > _MOST_OPEN or not solved(open_[start:stop].tolist()):
            _solve_whole(pairs, int(frames[start]), weight, chosen, keep)
    return chosen


def _solve_whole(pairs: Pairs, frame: int, weight: Floats, chosen: Bools, keep: Keep) -> None:
    """Give SciPy the frame's whole matrix, so that ties fall as they do in TrackEval."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    span, truth, result = (
        slice(*side.frame.searchsorted([frame, frame + 1])) for side in (pairs, pairs.truth, pairs.result)
    )
    rows, columns = pairs.truth_row[span] - truth.start, pairs.result_row[span] - result.start
    costs = np.zeros((truth.stop - truth.start, result.stop - result.start))
    costs[rows, columns] = -weight[span]
    kept = np.array(keep(range(span.start, span.stop), chosen.data), np.int64) - span.start
    costs[rows[kept], columns[kept]] -= _KEEP_BONUS * max(round(weight[span].max()), 1)
    costs[linear_sum_assignment(costs)] = 1
    chosen[span] = costs[rows, columns] > 0


def _contested(rows: Ints, columns: Ints) -> Bools:
    return rivals(rows, columns, np.ones(len(rows))) > 0


def _greatest(rows: Ints, weight: Floats) -> Floats:
    """For each pair, the greatest weight in its row."""
    most = np.zeros(rows.max(initial=0) + 1)
    np.maximum.at(most, rows, weight)
    return most[rows]


def _best_rivals(rows: Ints, columns: Ints, weight: Floats) -> Floats:
    """For each pair, the greatest weight of the others in its row plus that in its column."""
    total = np.zeros(len(weight))
    for side in (rows, columns):
        most = _greatest(side, weight)
        top = weight == most
        alone = top & (np.bincount(side, top)[side] == 1)
        total += np.where(alone, _greatest(side, weight * ~top), most)
    return total
