"""The people whom the network missed, found by pair components behind those whom it found."""

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.boxes import iou_matrix, upright_joints
from passerby.detection.fields import Fields
from passerby.detection.grouping import group_joints
from passerby.detection.runtime import Output
from passerby.detection.scales import unrivalled
from passerby.pairs.model import Model
from passerby.pairs.search import Search
from passerby.pairs.trunk import WINDOW, windows
from passerby.people import People

_FOUND = 0.3  # the score of a person who is looked behind, and who needs no stand-in
_SAME_PERSON = 0.4  # IoU
_SCORE_AT_EVEN, _SCORE_SLOPE, _TOP_SCORE = 0.3, 0.5, 0.6


class Behind:
    """Searches a window of the trunk around each person, where the pairs compete with the single person."""

    def __init__(self, model: Model) -> None:
        self._model, self._search = model, Search(model.components, None)

    def __call__(self, output: Output, people: People) -> People:
        """Those to add to the network's `people`, with the same columns."""
        assert output.trunk is not None
        found = people[people.scores >= _FOUND]
        if not len(found):
            return found
        boxes, margins, fronts = self.candidates(output.trunk, found.boxes, self._model.even)
        new = iou_matrix(boxes, found.boxes).max(axis=1) < _SAME_PERSON
        new[new] = unrivalled(iou_matrix(boxes[new], boxes[new]) > _SAME_PERSON)
        if not new.any():
            return found[:0]
        scores = np.minimum(_SCORE_AT_EVEN + _SCORE_SLOPE * (margins[new] - self._model.even), _TOP_SCORE)
        return _with_joints(output.fields, boxes[new], scores, found[fronts[new]])

    def candidates(self, trunk: Floats, boxes: Floats, least: float) -> tuple[Floats, Floats, Ints]:
        """Second people, best first: boxes, their pair's lead over one person, and whom they are behind."""
        assert self._model.basis is not None
        level, cells, origins = windows(trunk, self._model.basis, boxes)
        found = self._search([level])
        # Every pane has the same placements, in the same order.
        scores = found.scores.reshape(len(boxes), -1)
        paired = found.types[: scores.shape[1]] == 2
        best = np.where(paired, scores, -np.inf).argmax(axis=1)
        margins = scores[:, paired].max(axis=1) - scores[:, ~paired].max(axis=1)
        panes = np.argsort(-margins, kind="stable")[: np.count_nonzero(margins > least)]
        second = found[panes * scores.shape[1] + best[panes]].people()[0][1::2].reshape(-1, 2, 2)
        second[..., 1] -= WINDOW[1] * panes[:, None]
        return (second * cells[panes, None] + origins[panes, None]).reshape(-1, 4), margins[panes], panes


def _with_joints(fields: Fields, boxes: Floats, scores: Floats, fronts: People) -> People:
    assert fronts.joints is not None
    # Those in front go first, so that their own peaks count as taken.
    both = np.concatenate([fronts.boxes, boxes], dtype=float)
    guesses = np.concatenate([fronts.joints, upright_joints(boxes)], dtype=float).reshape(len(both), -1)
    joints, joint_scores, hidden = (c[len(boxes) :] for c in group_joints(fields, both, both, guesses, None))
    covered = ((joints >= fronts.boxes[:, None, :2]) & (joints <= fronts.boxes[:, None, 2:])).all(axis=2)
    return People(
        boxes=boxes,
        scores=scores,
        joints=joints,
        joint_scores=joint_scores,
        hidden=hidden | covered,
        # The temporal fields there tell of the person in front.
        motion=None if fronts.motion is None else np.full(joints.shape, np.nan),
    )
