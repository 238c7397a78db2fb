"""Eq. 1 over a cache of outputs, solved in the dual.

Each example spreads a fixed mass over its cached outputs, of which the first is the true one, and

    weights = max(least, sum over examples of (mass * features of the truth - sum of shares * features)).

The slack is shared, so a step moves mass between two outputs of one example.
"""

import numpy as np
from numba import njit

from passerby.arrays import Floats, Ints
from passerby.compiled import FAST_MATH

_TRUTH, _NOBODY, _FIRST_RIVAL = 0, 1, 2  # slots


class Cache:
    """For each example its true output, the output "nobody", and some rivals.

    An output's features are zero outside one stretch of the weights, so only that stretch is kept.

    Args:
        masses: each example's C / N of Eq. 1.
        least: the lower bound of each weight.
        longest: the most features that an output has.
        rivals: how many are kept for each example.
    """

    def __init__(self, masses: Floats, least: Floats, longest: int, rivals: int = 10) -> None:
        examples, slots = len(masses), _FIRST_RIVAL + rivals
        self._least = np.maximum(least, -1e9).astype(np.float32)
        self._features = np.zeros((examples, slots, longest), np.float32)
        self._spans = np.zeros((examples, slots, 2), np.int64)
        self._losses = np.zeros((examples, slots))  # an unused slot has none, nor features
        self._used = np.full(examples, _FIRST_RIVAL)
        self._shares = np.zeros((examples, slots))
        self._shares[:, _TRUTH] = masses

    def set_truth(self, example: int, start: int, features: Floats, loss_of_nobody: float) -> None:
        """Until this is called, the example's truth is that nobody is there."""
        self._put(example, _TRUTH, start, features, 0.0)
        self._losses[example, _NOBODY] = loss_of_nobody

    def add_rival(self, example: int, start: int, features: Floats, loss: float) -> None:
        """When the example is full, this takes the place of the rival that matters least."""
        shares, slot = self._shares[example], int(self._used[example])
        if slot < len(shares):
            self._used[example] += 1
        else:
            slot = _FIRST_RIVAL + int(shares[_FIRST_RIVAL:].argmin())
        # A trace of mass keeps the example's next newcomer from taking the same slot.
        shares[_TRUTH], shares[slot] = shares[_TRUTH] + shares[slot], 1e-12
        self._put(example, slot, start, features, loss)

    def hardest(self, example: int, weights: Floats) -> float:
        """The highest score plus loss among the example's rivals."""
        used = self._used[example]
        values = _values(self._features[example], self._spans[example], self._losses[example], used, weights)
        return float(values[_FIRST_RIVAL:].max(initial=-np.inf))

    def solve(self, epochs: int, tolerance: float = 0.02) -> Floats:
        """The weights after more epochs, or fewer if the duality gap falls to that share of the objective."""
        return _solve(
            self._features,
            self._spans,
            self._losses,
            self._used,
            self._shares,
            self._least,
            epochs,
            tolerance,
        )

    def _put(self, example: int, slot: int, start: int, features: Floats, loss: float) -> None:
        self._features[example, slot, : len(features)] = features
        self._spans[example, slot] = start, start + len(features)
        self._losses[example, slot] = loss


@njit(cache=True, fastmath=FAST_MATH)
def _values(features: Floats, spans: Ints, losses: Floats, used: int, weights: Floats) -> Floats:
    """Score plus loss of one example's outputs."""
    values = losses[:used].copy()
    for slot in range(used):
        stretch, row, score = weights[spans[slot, 0] : spans[slot, 1]], features[slot], np.float32(0)
        for k in range(len(stretch)):
            score += stretch[k] * row[k]
        values[slot] += score
    return values


@njit(cache=True, fastmath=FAST_MATH)
def _add(free: Floats, weights: Floats, least: Floats, row: Floats, span: Ints, amount: float) -> None:
    free, weights, least = free[span[0] : span[1]], weights[span[0] : span[1]], least[span[0] : span[1]]
    for k in range(len(free)):
        free[k] += np.float32(amount) * row[k]
        weights[k] = max(free[k], least[k])


@njit(cache=True, fastmath=FAST_MATH)
def _squared_distance(features: Floats, spans: Ints, a: int, b: int) -> float:
    one, other = features[a, : spans[a, 1] - spans[a, 0]], features[b, : spans[b, 1] - spans[b, 0]]
    shared = len(one) > 0 and len(other) > 0 and spans[a, 0] == spans[b, 0]
    return np.dot(one, one) + np.dot(other, other) - (2 * np.dot(one, other) if shared else 0)


@njit(cache=True)
def _solve(
    features: Floats,
    spans: Ints,
    losses: Floats,
    used: Ints,
    shares: Floats,
    least: Floats,
    epochs: int,
    tolerance: float,
) -> Floats:
    free, weights = np.zeros_like(least), np.maximum(least, np.float32(0))
    for n in range(len(used)):
        for slot in range(used[n]):
            amount = (shares[n].sum() if slot == _TRUTH else 0) - shares[n, slot]
            if amount:
                _add(free, weights, least, features[n, slot], spans[n, slot], amount)
    np.random.seed(used.sum())
    for _ in range(epochs):
        gap = slack = 0.0
        for n in np.random.permutation(len(used)):
            values = _values(features[n], spans[n], losses[n], used[n], weights)
            to = int(values.argmax())
            regrets = shares[n, : used[n]] * (values[to] - values)
            source = int(regrets.argmax())
            gap += regrets.sum()
            slack += shares[n].sum() * (values[to] - values[_TRUTH])
            if regrets[source] > 0:
                distance = max(_squared_distance(features[n], spans[n], to, source), 1e-6)
                step = min(shares[n, source], (values[to] - values[source]) / distance)
                shares[n, source] -= step
                shares[n, to] += step
                _add(free, weights, least, features[n, source], spans[n, source], step)
                _add(free, weights, least, features[n, to], spans[n, to], -step)
        if gap <= tolerance * (np.dot(weights, weights) / 2 + slack):
            break
    return weights
