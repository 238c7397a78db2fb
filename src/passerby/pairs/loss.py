"""The structured loss, and the two searches that it takes part in."""

from collections.abc import Iterator

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import iou
from passerby.metrics.pairs import MATCH
from passerby.pairs.model import around

ALPHA = 0.5
_GOOD_FIT = 0.7  # overlap at which a placement can stand for the truth
_ALIKE = 0.6  # overlap at which a second rival teaches little more than the first


def losses(people: Floats, outlines: Floats, types: Ints, alpha: float) -> Floats:
    """(M,) Eq. 3 for M outputs in a picture of (K, 4) people; with `alpha` 0 it is Eq. 2.

    Type 0 stands for the label -1, nobody, on either side.
    """
    overlap = iou(around(people), outlines) * (types > 0) if len(people) else 1.0 * (types == 0)
    return (1 - alpha) * (1 - overlap) + alpha * (types != len(people))


def latent_truth(people: Floats, outlines: Floats, scores: Floats, allowed: Bools) -> int:
    """The left maximum of Eq. 1: the best of the allowed placements that fit the people, or the closest."""
    overlap = np.where(allowed, iou(around(people), outlines), -1)
    return int(np.where(overlap >= min(_GOOD_FIT, overlap.max()), scores, -np.inf).argmax())


def of_bystanders(bodies: Floats, types: Ints, people: Floats, bystanders: Floats) -> Bools:
    """(M,) the outputs with (M, 2, 4) `bodies` that rightly find a bystander, and so are no mistakes."""
    overlap = iou(bodies[:, :, None], np.concatenate([people, bystanders]))
    who = overlap.argmax(axis=2)
    right = (overlap.max(axis=2) >= MATCH).all(axis=1) & ((types == 1) | (who[:, 0] != who[:, 1]))
    return right & (who.max(axis=1) >= len(people))


def most_violating(values: Floats, outlines: Floats, types: Ints, left: Ints) -> Iterator[int]:
    """Loss-augmented inference: the placements `left` by falling score plus loss, no two alike."""
    while len(left):
        yield (best := int(left[values[left].argmax()]))
        left = left[(iou(outlines[best], outlines[left]) < _ALIKE) | (types[left] != types[best])]
