"""The assignment of greatest total weight, by SciPy's solver."""

from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path

import numpy as np

from passerby.arrays import Floats, Ints

_LARGEST_DENSE = 4_000_000  # cells


def _load_solver() -> Callable[..., tuple[Ints, Ints]]:
    """Importing `scipy.optimize` takes longer than scoring a benchmark, so load its one module we need."""
    scipy = find_spec("scipy")
    folders = [str(Path(scipy.origin).parent / "optimize")] if scipy and scipy.origin else []
    spec = PathFinder.find_spec("scipy.optimize._lsap", folders)
    if spec and spec.loader:
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.linear_sum_assignment
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment


linear_sum_assignment = _load_solver()


def greatest_total(rows: Ints, columns: Ints, weights: Floats) -> float:
    """The most weight that can be taken from a sparse matrix of positive cells, no row or column twice."""
    height, width = int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1
    if height * width <= _LARGEST_DENSE:
        matrix = np.zeros((height, width))
        matrix[rows, columns] = weights
        return float(matrix[linear_sum_assignment(matrix, maximize=True)].sum())

    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # This solver must match every row, so each gets a spare column of its own. It takes a weight of 0
    # for no cell, so all weights are raised by 1.
    spare = np.arange(height)
    cells = np.concatenate([rows, spare]), np.concatenate([columns, width + spare])
    graph = csr_matrix((np.concatenate([weights + 1, np.ones(height)]), cells))
    return float(graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum()) - height
