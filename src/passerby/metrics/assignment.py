"""The matching of greatest total weight among the cells of a sparse matrix, no row or column twice.

Importing SciPy's solvers takes longer than scoring a benchmark, so small problems are solved here.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from passerby.arrays import Floats, Ints

Cell = tuple[int, int, float]  # row, column, positive weight

HANDICAP = 1 - 1e-11  # a win that does not survive this factor is a tie
_MOST_CELLS = 20_000  # past which SciPy is worth its import


def best_cells(cells: Sequence[Cell]) -> set[Cell]:
    """The Hungarian method: each row in turn enters by the cheapest chain of displacements (Dijkstra)."""
    options: dict[int, list[Cell]] = {}
    for cell in cells:
        # A row that stays unmatched takes a worthless column of its own.
        options.setdefault(cell[0], [(cell[0], ~cell[0], 0.0)]).append(cell)
    prices: dict[int, float] = {}
    holders: dict[int, Cell] = {}  # by column
    held: dict[int, Cell] = {}  # by row
    for row, choices in options.items():
        queue = [(prices.get(cell[1], 0.0) - cell[2], cell) for cell in choices]
        heapq.heapify(queue)
        reached: dict[int, tuple[float, Cell]] = {}  # by column: at what loss, and through which cell
        while True:
            loss, cell = heapq.heappop(queue)
            column = cell[1]
            if column in reached:
                continue
            reached[column] = loss, cell
            if column not in holders:
                break
            rival, _, weight = holders[column]
            ousted = loss + weight - prices[column]
            for other in options[rival]:
                if other[1] not in reached:
                    heapq.heappush(queue, (ousted + prices.get(other[1], 0.0) - other[2], other))
        for column, (smaller, _) in reached.items():
            prices[column] = prices.get(column, 0.0) + loss - smaller
        while cell[0] != row:
            left = held[cell[0]][1]
            held[cell[0]] = holders[cell[1]] = cell
            cell = reached[left][1]
        held[row] = holders[cell[1]] = cell
    return {cell for cell in held.values() if cell[1] >= 0}


def only_best_cells(cells: Sequence[Cell]) -> set[Cell] | None:
    """`best_cells`, or None if another matching is as good."""
    best = best_cells(cells)
    handicapped = {(*cell[:2], cell[2] * HANDICAP) if cell in best else cell: cell for cell in cells}
    return best if {handicapped[cell] for cell in best_cells(list(handicapped))} == best else None


def greatest_total(rows: Ints, columns: Ints, weights: Floats) -> float:
    """The weight of the best matching."""
    if len(rows) <= _MOST_CELLS:
        cells = list(zip(rows.tolist(), columns.tolist(), weights.tolist(), strict=True))
        return sum(weight for _, _, weight in best_cells(cells))

    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # This solver must match every row, so each gets a spare column of its own. It takes a weight of 0
    # for no cell, so all weights are raised by 1.
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    spare = np.arange(height)
    places = np.concatenate([rows, spare]), np.concatenate([columns, width + spare])
    graph = csr_matrix((np.concatenate([weights + 1, np.ones(height)]), places))
    return float(graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum()) - height
