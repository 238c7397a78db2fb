"""How much two appearances say that they are one person, for any kind of appearance vector.

Each component is weighed by how little it changes along a track. How far apart the same person and
different people usually are is learned as well, so a vector that tells nobody apart counts for nothing.
"""

import math

import numpy as np

from passerby.arrays import Floats
from passerby.compiled import inner
from passerby.tracking.records import Record, fields
from passerby.tracking.scores import running_mean

CAP = 4.0  # log-odds that a likeness can give; a difference can take twice as much

# Running means of the log distance to the same person and to others, and of the former's squared deviation.
CONTRAST = fields("same same_count other other_count variance")


@inner
def _distance(a: Floats, b: Floats, wobble: Floats) -> float:
    """The log of the mean squared difference in units of `wobble`, over what both have; NaN if nothing."""
    total, count = 0.0, 0
    for k in range(len(wobble)):
        square = (a[k] - b[k]) ** 2.0 / (wobble[k] + 1e-12)
        if square == square:
            total += min(square, 25.0)
            count += 1
    return math.log(total / count + 0.05) if count else np.nan


@inner
def evidence(a: Floats, b: Floats, wobble: Floats, contrast: Record) -> float:
    """The log-odds of one person against two, from two normal distributions of equal spread."""
    apart = _distance(a, b, wobble)
    if math.isnan(apart) or contrast.other_count < 10:
        return 0.0
    slope = max(contrast.other - contrast.same, 0.0) / (contrast.variance + 0.1)
    return min(max(slope * ((contrast.same + contrast.other) / 2 - apart), -2 * CAP), CAP)


@inner
def learn(own: Floats, other: Floats, seen: Floats, wobble: Floats, contrast: Record) -> None:
    """Learn from a sure match of `seen` with the track that remembers `own`, rather than `other`."""
    for k in range(len(wobble)):
        square = (own[k] - seen[k]) ** 2.0
        if square == square:
            wobble[k] += (square - wobble[k]) / min(contrast.same_count + 1, 2000.0)
    near, far = _distance(own, seen, wobble), _distance(other, seen, wobble)
    if not math.isnan(near):
        contrast.same, contrast.same_count = running_mean(contrast.same, contrast.same_count, near)
        contrast.variance += ((near - contrast.same) ** 2.0 - contrast.variance) / contrast.same_count
    if not math.isnan(far):
        contrast.other, contrast.other_count = running_mean(contrast.other, contrast.other_count, far)


@inner
def blend(remembered: Floats, seen: Floats, share: float) -> None:
    """Move a remembered appearance towards a new view of it."""
    for k in range(len(seen)):
        if math.isnan(remembered[k]):
            remembered[k] = seen[k]
        elif not math.isnan(seen[k]):
            remembered[k] += share * (seen[k] - remembered[k])


@inner
def clarity(sighting: Record) -> float:
    """The weight of a sighting's appearance, which is positive."""
    return (sighting.quality * (1 - sighting.cover)) ** 2.0 + 1e-3
