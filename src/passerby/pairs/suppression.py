"""Non-maximum suppression of single and pair detections together, and a vote on their boxes."""

from dataclasses import dataclass, replace

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.boxes import areas, intersections, iou_matrix
from passerby.pairs.model import Model
from passerby.people import People

LEAST_MARGIN = -1.0  # where the SVM puts the background
_SHARED = np.array([0.68, 0.55])  # of the smaller box, at which a single and a pair give way to a better box
_AGREEING = 0.6  # IoU at which a candidate has a say in a kept box
_SAY = 2.0  # the log of its weight, for each unit of margin
_STEEPNESS = 3.0  # log-odds for each unit of margin


@dataclass(frozen=True, eq=False)
class Candidates:
    """R people with the SVM's margins as their scores, and (R,) the detection of each, in rising order."""

    people: People
    source: Ints

    def chosen(self, model: Model) -> People:
        """Those who remain, best first, with scores from 0 to 1."""
        paired = np.bincount(self.source)[self.source] > 1
        margins = self.people.scores - model.handicap * paired
        kept = _suppress(self.people.boxes, margins, self.source, _SHARED[paired.astype(int)])
        scores = 1 / (1 + np.exp(_STEEPNESS * (model.even - margins[kept])))
        return replace(self.people[kept], boxes=_voted(self.people.boxes, margins, kept), scores=scores)


def _voted(boxes: Floats, margins: Floats, kept: Ints) -> Floats:
    """Each kept box as a mean of the candidates nearest to it, which evens out the steps of the pyramid."""
    overlaps = iou_matrix(boxes[kept], boxes)
    votes = (overlaps > _AGREEING) & (overlaps == overlaps.max(axis=0, initial=0))
    votes[np.arange(len(kept)), kept] = True
    weights = votes * np.exp(_SAY * margins, dtype=float)
    return weights @ boxes / weights.sum(axis=1, keepdims=True)


def _suppress(boxes: Floats, margins: Floats, source: Ints, limits: Floats) -> Ints:
    """The rows to keep. A pair stays or goes as a whole, or half a pair would be a ghost beside everyone."""
    left, sizes, kept = np.flatnonzero(margins > LEAST_MARGIN), areas(boxes), [np.empty(0, np.int64)]
    while len(left):
        best = left[source[left] == source[left[margins[left].argmax()]]]
        kept.append(best)
        shared = intersections(boxes[left, None], boxes[best]) / np.minimum(sizes[left, None], sizes[best])
        beaten = np.zeros(source[-1] + 1, bool)
        beaten[source[left[shared.max(axis=1) > limits[left]]]] = beaten[source[best]] = True
        left = left[~beaten[source[left]]]
    return np.concatenate(kept)
