import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scripted_people import Walker, detect, looking_down, ticks

from passerby.errors import PasserbyError
from passerby.people import People
from passerby.tracking.assignment import CANDIDATES, TOLERANCE, assign
from passerby.tracking.kalman import AGILITY, JITTER, X
from passerby.tracking.online import MAX_PEOPLE, Tracker
from passerby.tracking.supervision import update_with_detections

ONE = People(boxes=[[10, 10, 50, 110]], scores=[0.9])


@pytest.mark.parametrize(
    ("people", "time", "image", "words"),
    [
        (People(boxes=[[10, 10, np.nan, 110]], scores=[1]), 2, None, "finite"),
        (People(boxes=[[10, 10, np.inf, 110]], scores=[1]), 2, None, "finite"),
        (People(boxes=[[50, 10, 10, 110]], scores=[1]), 2, None, "x1 <= x2"),
        (People(boxes=ONE.boxes, scores=[np.nan]), 2, None, "score nan"),
        (ONE, np.nan, None, "number of seconds"),
        (ONE, 2, np.zeros((720, 1280)), "RGB"),
        (ONE, 2, np.zeros((480, 640, 3), np.uint8), "1280x720"),
        (ONE[[0] * (MAX_PEOPLE + 1)], 2, None, f"limit is {MAX_PEOPLE}"),
    ],
)
def test_bad_input_is_refused_in_one_line_and_does_no_harm(people, time, image, words):
    tracker = Tracker(looking_down())
    tracker.update(ONE, 1)
    with pytest.raises(PasserbyError, match=words) as refusal:
        tracker.update(people, time, image)
    assert "\n" not in str(refusal.value)
    assert tracker.update(ONE, 1.04).ids.tolist() == [1]


def test_columns_may_come_and_go():
    tracker = Tracker()
    for index, time, people in detect([Walker(100), Walker(600, unseen=(1, 1.3))], ticks(2), joints=True):
        plain = People(boxes=people.boxes, scores=people.scores)
        image = np.zeros((720, 1280, 3), np.uint8) if index % 10 == 5 else None
        result = tracker.update(plain if index < 28 else people, time, image)
        assert result.joints is None if index < 28 else np.isfinite(result.joints).all()
    assert sorted(result.ids) == [1, 2]


def test_a_calibration_gives_metres():
    camera = looking_down()
    ((x, y),) = camera.project([[2.0, 15.0]])
    people = Tracker(camera).update(People(boxes=[Walker(x, y).box(0)], scores=[1]), 0)
    assert people.ground[0] == pytest.approx([2, 15], abs=0.01)


def test_the_noise_of_a_scene_is_learned():
    def learned(noise):
        tracker = Tracker()
        for _, time, people in detect([Walker(100, 150 * k) for k in range(1, 5)], ticks(8), noise=noise):
            tracker.update(people, time)
        return np.sqrt(tracker.state.noise[0, X])

    # A centre is the mean of two edges, and the walkers are 100 pixels tall.
    assert learned(4)[JITTER] == pytest.approx(0.04 / np.sqrt(2), rel=0.35)
    assert learned(0.3)[JITTER] < 0.004 and learned(0.3)[AGILITY] < 0.1


def test_the_tracker_loads_neither_the_network_nor_the_video_decoder():
    program = (
        "import sys, passerby\n"
        "passerby.Tracker().update(passerby.People(boxes=[[0, 0, 4, 9]], scores=[1]), 0)\n"
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "numba" in loaded and not loaded & {"av", "onnxruntime", "cv2", "passerby.detection"}


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(CANDIDATES, 12))
def test_the_auction_finds_the_best_assignment(seed, rows, count):
    random = np.random.default_rng(seed)
    columns = np.array([random.permutation(count)[:CANDIDATES] for _ in range(rows)])
    gains = np.maximum(random.integers(-5, 8, columns.shape), 0).astype(float)
    dense = np.zeros((rows, count))
    np.put_along_axis(dense, columns, gains, axis=1)
    owners, confidence = assign(columns, gains, count)
    taken = np.flatnonzero(owners >= 0)
    assert len(set(owners[taken])) == len(taken)
    assert dense[owners[taken], taken].sum() >= dense[linear_sum_assignment(-dense)].sum() - rows * TOLERANCE
    assert ((confidence > 0) == (owners >= 0)).all() and (confidence <= 1).all()


def test_confidence_is_the_probability_against_a_swap():
    columns, gains = np.zeros((2, CANDIDATES), np.int64), np.zeros((2, CANDIDATES))
    columns[:, 1], gains[:, :2] = 1, [[30, 29], [29.5, 30]]
    owners, confidence = assign(columns, gains, 2)
    assert owners.tolist() == [0, 1] and confidence == pytest.approx(1 / (1 + np.exp(-1.5)))


def test_supervision_detections_keep_what_they_came_with():
    import supervision as sv

    tracker, walkers, ids = Tracker(), [Walker(100, 200), Walker(100, 500, unseen=(0.5, 0.7))], set()
    for _, time, people in detect(walkers, ticks(1)):
        lower = (people.boxes[:, 3] > 300).astype(int)
        masks = lower[:, None, None] * np.ones((2, 2)) > 0
        names = np.array(["upper", "lower"])[lower]
        detections = sv.Detections(people.boxes, mask=masks, class_id=lower, data={"class_name": names})
        tracked = update_with_detections(tracker, detections, time)
        assert detections.tracker_id is None and (tracked.xyxy == detections.xyxy).all()
        ids |= set(
            zip(
                tracked.tracker_id,
                tracked.class_id,
                tracked.mask[:, 0, 0],
                tracked["class_name"],
                strict=True,
            )
        )
    assert sorted(entry[1:] for entry in ids) == [(0, False, "upper"), (1, True, "lower")]
    nobody = sv.Detections.empty()
    assert update_with_detections(tracker, nobody, 1).tracker_id.shape == (0,) and nobody.tracker_id is None
