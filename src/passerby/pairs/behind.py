"""The people whom the network missed, found by pair components around those whom it found."""

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import upright_joints
from passerby.compiled import kernel
from passerby.detection.fields import STRIDE, Fields
from passerby.detection.grouping import group_joints
from passerby.detection.runtime import Output
from passerby.errors import PasserbyError
from passerby.pairs.filtering import NOWHERE
from passerby.pairs.model import Model
from passerby.pairs.search import Search
from passerby.pairs.trunk import BASIS, CHANNELS, WINDOW, windows
from passerby.people import People
from passerby.tracking.sightings import overlap

_FOUND = 0.3  # the score of a person who needs no stand-in
_HOST = 0.6  # and of one who is searched around. Around a false alarm, a pair fits as well as one person
# IoU at which a pair's other person is merely the one whom it was searched around, or is someone else.
_SAME_PERSON, _SOMEONE_ELSE = 0.7, 0.3
_SLOPE = 0.5  # by which a score rises from _FOUND with each unit of lead, up to _HOST


class Behind:
    """Searches a window of the trunk around each person, where the pairs compete with the single person."""

    def __init__(self, model: Model) -> None:
        types = {len(component.people) for component in model.components}
        fit = all((component.root.shape[1::-1] <= WINDOW).all() for component in model.components)
        if model.basis is None or model.basis.shape != BASIS or not model.reads(CHANNELS) or not fit:
            raise PasserbyError("the model's pair filters are damaged: they do not fit its features")
        if 1 not in types:
            raise PasserbyError("the model's pair filters lack the single person, whom pairs compete with")
        self._basis, self._even, self._search = model.basis, model.even, Search(model.components, None)

    def __call__(self, output: Output, people: People) -> People | None:
        """Those to add to the network's `people`, who are listed surest first; None if there are none."""
        assert output.trunk is not None
        if not (hosts := int(np.count_nonzero(people.scores >= _HOST))):
            return None
        boxes = people.boxes[people.scores >= _FOUND].astype(float)
        level, cells, origins = windows(output.trunk, self._basis, boxes[:hosts])
        scores, responses = self._search.scan(level)
        leads, places = _best_pairs(scores, self._search.types, hosts)
        panes = np.flatnonzero(leads > self._even)
        if not len(panes):
            return None
        panes = panes[np.argsort(-leads[panes], kind="stable")]
        places = places[panes]
        corners = self._search.regressed(responses, places).reshape(-1, 4, 2)
        corners += (places[:, 1::-1] % WINDOW)[:, None]
        pairs = (corners * cells[panes, None] + origins[panes, None]).reshape(-1, 2, 4)
        new = _keep_new(pairs, panes, boxes, STRIDE * output.trunk.shape[1])
        if not new.any():
            return None
        rated = np.minimum(_FOUND + _SLOPE * (leads[panes[new]] - self._even), _HOST)
        return _with_joints(output.fields, pairs[new, 1], rated, people[panes[new]])


@kernel
def _best_pairs(scores: Floats, types: Ints, panes: int) -> tuple[Floats, Ints]:
    """For each pane, its best pair's lead over its best single person, and that pair's y, x and view."""
    leads, places, rows = np.empty(panes), np.zeros((panes, 3), np.int64), len(scores) // panes
    for pane in range(panes):
        single = pair = NOWHERE
        for row, x, v in np.ndindex(rows, scores.shape[1], len(types)):
            score = scores[pane * rows + row, x, v]
            if types[v] == 1:
                single = max(single, score)
            elif score > pair:
                pair, places[pane, 0], places[pane, 1], places[pane, 2] = score, pane * rows + row, x, v
        leads[pane] = pair - single
    return leads, places


@kernel
def _keep_new(pairs: Floats, hosts: Ints, found: Floats, width: int) -> Bools:
    """Which of (M, 2, 4) pairs, best first, have a new person. Each pair's host is put first in it."""
    new = np.zeros(len(pairs), np.bool_)
    for m, host in enumerate(hosts):
        # The network's one box for two people may fit either better.
        if overlap(pairs[m, 1], found[host]) > overlap(pairs[m, 0], found[host]):
            for edge in range(4):
                pairs[m, 0, edge], pairs[m, 1, edge] = pairs[m, 1, edge], pairs[m, 0, edge]
        other = pairs[m, 1]
        # Beyond the picture's sides a window repeats the edge, which can pass for another person.
        new[m] = min(other[0], found[host, 0]) > 0 and max(other[2], found[host, 2]) < width
        for n in range(len(found)):
            new[m] &= overlap(other, found[n]) < (_SAME_PERSON if n == host else _SOMEONE_ELSE)
        for better in range(m):
            new[m] &= not new[better] or overlap(other, pairs[better, 1]) < _SOMEONE_ELSE
    return new


def _with_joints(fields: Fields, boxes: Floats, scores: Floats, hosts: People) -> People:
    assert hosts.joints is not None
    # The hosts go first, so that their own peaks count as taken.
    both = np.concatenate([hosts.boxes, boxes])
    guesses = np.concatenate([hosts.joints, upright_joints(boxes)]).reshape(len(both), -1)
    joints, joint_scores, hidden = group_joints(fields, both, both, guesses, None)
    joints, joint_scores, hidden = joints[len(hosts) :], joint_scores[len(hosts) :], hidden[len(hosts) :]
    within = ((joints >= hosts.boxes[:, None, :2]) & (joints <= hosts.boxes[:, None, 2:])).all(axis=2)
    return People(
        boxes=boxes,
        scores=scores,
        joints=joints,
        joint_scores=joint_scores,
        hidden=hidden | (within & (boxes[:, 3:] < hosts.boxes[:, 3:])),
        # The temporal fields there tell of the host.
        motion=None if hosts.motion is None else np.full(joints.shape, np.nan),
    )
