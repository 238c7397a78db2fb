"""PCKh average precision, joint MOTA and hidden flags, on cases worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import PasserbyError
from passerby.metrics.joints import score_joints
from passerby.people import People
from passerby.tracks import Footage, Tracks

POSE = np.column_stack([np.zeros(14), 20.0 * np.arange(14)])  # a head is 20 px, so a hit is within 10
WRIST = 4


def skeletons(*rows, hidden=None):
    """Rows of frame, id, x and score, where x is one number or one for each joint."""
    frames, ids, xs, scores = zip(*rows, strict=True)
    joints = np.array([POSE + np.broadcast_to(x, 14)[:, None] * [1, 0] for x in xs])
    people = People(boxes=np.zeros((len(rows), 4)), scores=scores, ids=ids, joints=joints, hidden=hidden)
    return Tracks(frame=frames, time=frames, people=people, footage=Footage())


def only_wrist(x):
    return np.where(np.arange(14) == WRIST, x, 0)


@pytest.mark.parametrize(("error", "ap", "mota"), [(10, 100, 100), (10.1, 0, -100), (np.nan, 0, 0)])
def test_a_hit_is_within_half_a_head(error, ap, mota):
    figures = score_joints(skeletons((0, 1, 0, 1)), skeletons((0, 1, only_wrist(error), 1))).figures()
    assert (figures["AP_right_wrist"], figures["MOTA_right_wrist"]) == (ap, mota)
    assert figures["joint_mAP"] == pytest.approx((1300 + ap) / 14)


def test_precision_follows_the_order_of_the_scores():
    truth = skeletons((0, 1, 0, 1), (0, 2, 100, 1), (0, 3, 200, 1), (0, 4, 300, 1))
    result = skeletons((0, 1, 0, 0.9), (0, 2, 900, 0.8), (0, 3, 100, 0.7), (0, 4, 200, 0.6))
    assert score_joints(truth, result).figures()["joint_mAP"] == pytest.approx(100 * (1 + 0.75 + 0.75) / 4)


def test_of_two_results_on_one_person_the_better_fit_wins_whatever_its_score():
    result = skeletons((0, 1, only_wrist(50), 0.9), (0, 2, 0, 0.1))
    assert score_joints(skeletons((0, 1, 0, 1)), result).figures()["joint_mAP"] == pytest.approx(50)


def test_a_person_keeps_an_old_partner_over_a_nearer_new_one():
    truth = skeletons(*[(frame, 1, 0, 1) for frame in range(4)])
    result = skeletons((0, 7, 0, 1), (1, 7, 99, 1), (2, 7, 8, 1), (2, 8, 0, 1), (3, 8, 0, 1))
    # One miss, two false alarms, and one switch, in the last frame.
    assert score_joints(truth, result).figures()["joint_MOTA"] == 0
    assert score_joints(truth[:3], result).tracking[0].switches == 0


def test_unlabelled_frames_and_joints_are_not_scored():
    figures = score_joints(
        skeletons((0, 1, only_wrist(np.nan), 1)), skeletons((0, 1, 0, 0.5), (1, 1, 0, 0.9))
    ).figures()
    assert figures["joint_mAP"] == figures["joint_MOTA"] == 100
    assert "AP_right_wrist" not in figures


def test_hidden_flags_and_places_are_compared_on_matched_people():
    joint = np.arange(14)
    truth = skeletons((0, 1, 0, 1), hidden=[(joint >= 4) & (joint < 8)])
    result = skeletons((0, 1, only_wrist(30), 1), (0, 2, 500, 1), hidden=[joint >= 6, joint >= 0])
    figures = score_joints(truth, result).figures()
    assert (figures["hidden_precision"], figures["hidden_recall"]) == (25, 50)
    assert figures["hidden_F1"] == pytest.approx(100 / 3)
    assert (figures["visible_PCKh"], figures["hidden_PCKh"]) == (100, 75)


@given(st.integers(0, 1000))
def test_pooled_sequences_score_as_one_long_one(seed):
    rng = np.random.default_rng(seed)
    truth = skeletons(*[(f, n + 10 * (f > 3), 12 * n, 1) for f in range(8) for n in range(3)])
    result = skeletons(*[(f, n, rng.normal(12 * n, 8, 14), rng.random()) for f in range(8) for n in range(3)])
    halves = score_joints(truth[:12], result[:12]) + score_joints(truth[12:], result[12:])
    assert halves.figures() == pytest.approx(score_joints(truth, result).figures())


def test_an_empty_result_scores_zero_and_one_without_joints_is_refused():
    truth = skeletons((0, 1, 0, 1))
    assert score_joints(truth, Tracks.from_frames([], Footage())).figures()["joint_mAP"] == 0
    boxes = Tracks.from_frames([(0, 0, People(boxes=[[0, 0, 1, 1]], scores=[1], ids=[1]))], Footage())
    with pytest.raises(PasserbyError, match="the result has no joints"):
        score_joints(truth, boxes)
