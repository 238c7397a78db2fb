"""The solver and the rules that spare it work, against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from passerby.metrics.assignment import greatest_total, only_best_cells
from passerby.metrics.matching import best_matching
from passerby.metrics.pairs import Pairs, Side


def sparse(seed, shape, share, levels):
    """Few levels of weight make many ties."""
    rng = np.random.default_rng(seed)
    return rng.integers(1, levels + 1, shape) / levels * (rng.random(shape) < share)


def best_of(matrix):
    taken = np.zeros(matrix.shape, bool)
    taken[linear_sum_assignment(-matrix)] = True
    return taken & (matrix > 0)


SHAPES = st.tuples(st.integers(1, 25), st.integers(1, 25))
CASES = given(st.integers(0, 10**6), SHAPES, st.sampled_from([0.1, 0.3, 1]), st.sampled_from([1, 4, 10**9]))


@CASES
def test_the_greatest_total_is_scipys(seed, shape, share, levels):
    matrix = sparse(seed, shape, share, levels)
    assert greatest_total(*matrix.nonzero(), matrix[matrix > 0]) == pytest.approx(
        matrix[best_of(matrix)].sum()
    )


def test_the_greatest_total_of_a_large_matrix_is_scipys():
    matrix = sparse(0, (300, 200), 0.5, 1000)
    assert greatest_total(*matrix.nonzero(), matrix[matrix > 0]) == pytest.approx(
        matrix[best_of(matrix)].sum()
    )


@CASES
def test_each_frame_is_matched_as_scipy_would_ties_included(seed, shape, share, levels):
    frames = sparse(seed, (6, *shape), share, levels)
    frame, row, column = frames.nonzero()
    sides = (Side.of(*np.divmod(np.arange(6 * count), count)) for count in shape)
    pairs = Pairs(*sides, frame * shape[0] + row, frame * shape[1] + column, frames[frames > 0])
    expected = np.array([best_of(matrix) for matrix in frames])[frames > 0]
    assert best_matching(pairs, pairs.similarity).tolist() == expected.tolist()


def test_a_tie_is_told_from_a_close_win_at_any_scale():
    for unit in (1e-12, 1, 1e4):
        straight = [(0, 0, 3 * unit), (1, 1, 3 * unit)]
        assert only_best_cells([*straight, (0, 1, 4 * unit), (1, 0, 2 * unit)]) is None
        assert only_best_cells([*straight, (0, 1, 4 * unit), (1, 0, 1.999999 * unit)]) == set(straight)
