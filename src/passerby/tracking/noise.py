"""Learning a scene's noise while tracking it, by recursive maximum likelihood.

Beside its own filters, each track runs one variant for each of the four noise levels, with that level
raised. Whether a variant predicts the detections better gives the likelihood's slope along its level.
So a jittery detector, a dancer and a camera on a bus each get the model that suits them.
"""

import math

import numpy as np

from passerby.arrays import Floats
from passerby.compiled import inner
from passerby.tracking.kalman import USUAL_NOISE

VARIANTS = 5  # the first is the model itself
_RAISE = 0.4  # of a level's logarithm, in its variant
_PRIOR = 3.0  # the information that the usual levels count for
_MEMORY = 60.0  # seconds
_LOWEST = USUAL_NOISE * np.array([0.05, 0.2, 0.05, 0.3])
_HIGHEST = USUAL_NOISE * np.array([50.0, 20.0, 400.0, 20.0])
_SLOPE, _INFORMATION = range(2)


def first_guess() -> tuple[Floats, Floats]:
    """(variant, axis, level) variances, and the (axis, level, 2) tallies from which they are learned."""
    raised = np.exp(_RAISE * np.eye(VARIANTS)[:, None, 1:])
    return USUAL_NOISE * raised, np.zeros((4, 4, 2))


@inner
def compare(
    tallies: Floats, axis: int, level: int, own: tuple[float, float], other: tuple[float, float]
) -> None:
    """Note how much better a variant did than the model. Each gives (variance, squared surprise)."""
    # The difference of two Student's t log densities, with log(a / b) taken as 2 (a - b) / (a + b).
    slope = (own[0] - other[0]) / (own[0] + other[0]) + 6 * (own[1] - other[1]) / (10 + own[1] + other[1])
    tallies[axis, level, _SLOPE] += slope / _RAISE
    tallies[axis, level, _INFORMATION] += (slope / _RAISE) ** 2.0


@inner
def learn(noise: Floats, tallies: Floats, seconds: float) -> None:
    """Take one Gauss-Newton step with the comparisons since the last."""
    keep = math.exp(-seconds / _MEMORY)
    for axis in range(4):
        for level in range(4):
            step = tallies[axis, level, _SLOPE] / (_PRIOR + tallies[axis, level, _INFORMATION])
            value = noise[0, axis, level] * math.exp(min(max(step, -0.5), 0.5))
            value = min(max(value, _LOWEST[axis, level]), _HIGHEST[axis, level])
            for variant in range(VARIANTS):
                noise[variant, axis, level] = value * (math.exp(_RAISE) if variant == level + 1 else 1.0)
            tallies[axis, level, _SLOPE] = 0.0
            tallies[axis, level, _INFORMATION] *= keep
