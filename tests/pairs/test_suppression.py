import numpy as np

from passerby import People
from passerby.pairs.model import Model
from passerby.pairs.suppression import Candidates

FRONT, BEHIND, BESIDE, FAR = (0, 0, 30, 80), (6, -8, 36, 72), (25, 0, 55, 80), (200, 0, 230, 80)


def chosen(*detections, handicap=0.0):
    """From (margin, box) and (margin, box, box)."""
    rows = [(n, margin, box) for n, (margin, *boxes) in enumerate(detections) for box in boxes]
    people = People(boxes=[box for _, _, box in rows], scores=[margin for _, margin, _ in rows])
    candidates = Candidates(people, np.array([n for n, _, _ in rows], int))
    return [tuple(box) for box in candidates.chosen(Model((), "", handicap=handicap)).boxes.tolist()]


def test_only_a_pair_can_report_someone_who_is_mostly_hidden():
    assert chosen((1, FRONT), (0.5, BEHIND)) == [FRONT]
    assert chosen((1, FRONT), (1.2, FRONT, BEHIND)) == [FRONT, BEHIND]


def test_a_beaten_pair_leaves_no_ghost():
    assert chosen((1, FRONT), (0.8, FRONT, BESIDE)) == [FRONT]


def test_the_handicap_can_decide_the_type():
    assert chosen((1, FRONT), (1.2, FRONT, BEHIND), handicap=0.3) == [FRONT]


def test_people_who_are_apart_come_best_first_and_the_background_not_at_all():
    assert chosen((0, FRONT), (-1.1, BESIDE), (2, FAR)) == [FAR, FRONT]
    assert chosen() == []


def test_beaten_candidates_move_a_box_by_their_margins():
    left, right = (-2, 0, 28, 80), (2, 0, 32, 80)
    assert chosen((1, FRONT), (0.9, left), (0.9, right)) == [FRONT]
    (box,), (weaker,) = (chosen((1, FRONT), (margin, right)) for margin in (1, 0))
    assert box == (1, 0, 31, 80) and 0 < weaker[0] < 0.5
