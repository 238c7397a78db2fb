import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from passerby.pairs.svm import Cache

EXAMPLES, MASS, SIDE = 12, 0.3, 3  # two components of SIDE weights


def spread(start, features):
    return np.roll(np.append(features, np.zeros(SIDE)), start)


@pytest.mark.parametrize("seed", range(4))
def test_the_cache_reaches_the_optimum_that_a_general_solver_finds(seed):
    random = np.random.default_rng(seed)
    least = np.array([-np.inf, -np.inf, 0.4] * 2)
    cache, rows, margins = Cache(np.full(EXAMPLES, MASS), least, SIDE), [], []

    def output():
        return SIDE * int(random.integers(2)), random.normal(size=SIDE).astype(np.float32)

    for n, slack in enumerate(np.eye(EXAMPLES)):
        truth = np.zeros(2 * SIDE)
        if n % 3:  # the others are empty pictures
            cache.set_truth(n, *(chosen := output()), 1.0)
            truth = spread(*chosen)
            rows.append([*truth, *slack])
            margins.append(1.0)
        for _ in range(3):
            cache.add_rival(n, *(chosen := output()), loss := random.random())
            rows.append([*(truth - spread(*chosen)), *slack])
            margins.append(loss)
        cache.solve(3)  # resuming must not change the answer

    best = minimize(
        lambda x: x[: 2 * SIDE] @ x[: 2 * SIDE] / 2 + MASS * x[2 * SIDE :].sum(),
        np.ones(2 * SIDE + EXAMPLES),
        bounds=[(low, None) for low in [*least, *np.zeros(EXAMPLES)]],
        constraints=LinearConstraint(rows, margins),
        tol=1e-10,
    )
    assert cache.solve(2000, 1e-6) == pytest.approx(best.x[: 2 * SIDE], abs=0.01)


def test_a_full_example_gives_up_a_rival_that_does_not_matter():
    cache = Cache(np.array([10.0]), np.full(3, -np.inf), 3, rivals=2)
    cache.add_rival(0, 0, np.float32([1, 0, 0]), 1.0)
    cache.add_rival(0, 0, np.float32([2, 0, 0]), 1.0)  # follows from the first
    assert cache.solve(2000, 1e-6) == pytest.approx([-1, 0, 0], abs=1e-3)
    cache.add_rival(0, 0, np.float32([0, 1, 0]), 1.0)
    assert cache.solve(2000, 1e-6) == pytest.approx([-1, -1, 0], abs=1e-3)
