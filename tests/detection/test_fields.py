"""Labels encoded as fields and decoded give back the same people."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.boxes import centres, iou_matrix
from passerby.detection.decode import decode
from passerby.detection.encode import encode
from passerby.detection.fields import OFFSETS, by_cell
from passerby.detection.grouping import Earlier, line_integral, path_integral
from passerby.detection.labels import HIDDEN, UNKNOWN, VISIBLE, Labels
from passerby.skeleton import JOINTS, LIMBS

SIZE = (384, 320)
# Facing the camera, in heights from the top of the head.
STANDING = np.array(
    [
        [[0, 0.01], [0, 0.16]],
        [[-0.11, 0.2], [-0.14, 0.35]],
        [[-0.15, 0.49], [0.11, 0.2]],
        [[0.14, 0.35], [0.15, 0.49]],
        [[-0.06, 0.52], [-0.07, 0.74]],
        [[-0.07, 0.95], [0.06, 0.52]],
        [[0.07, 0.74], [0.07, 0.95]],
    ]
).reshape(14, 2)


def labelled(joints, heights, states=None):
    margin = 0.03 * heights[:, None]
    boxes = np.hstack([joints.min(axis=1) - margin, joints.max(axis=1) + margin])
    states = np.full(joints.shape[:2], VISIBLE) if states is None else states
    return Labels(boxes, boxes.copy(), joints, joints.copy(), states, heights, np.ones(len(boxes), bool))


def person(x, y, height):
    return labelled((STANDING * height + (x, y))[None], np.array([height]))


def crowd(random, count):
    """People who overlap freely, but are not so alike in place that one cell would have to hold two."""
    people = []
    while len(people) < count:
        height = random.uniform(40, 220)
        corner = random.uniform((80, 15), (300, 300 - height))
        joints = (STANDING + random.normal(0, 0.02, (14, 2))) * height + corner
        new = labelled(joints[None], np.array([height]), random.choice([HIDDEN, VISIBLE], (1, 14)))
        if all(
            iou_matrix(new.visible, old.visible) < 0.55
            and np.abs(centres(new.visible) - centres(old.visible)).max() > 12
            and np.linalg.norm(new.joints - old.joints, axis=2).min() > 14
            for old in people
        ):
            people.append(new)
    return Labels.concatenate(people)


@given(seed=st.integers(0, 10**6), count=st.integers(1, 8))
def test_people_survive_the_round_trip(seed, count):
    random = np.random.default_rng(seed)
    labels = crowd(random, count)
    speeds = random.normal(0, 40, (count, 1, 2)) + random.normal(0, 10, (count, 14, 2))
    labels.previous[:] -= 0.2 * speeds
    people = decode(encode(labels, SIZE)[0], interval=0.2)
    assert len(people) == count
    people = people[iou_matrix(labels.whole, people.boxes).argmax(axis=1)]
    np.testing.assert_allclose(people.boxes, labels.whole, atol=1)
    np.testing.assert_allclose(people.joints, labels.joints, atol=1)
    np.testing.assert_array_equal(people.hidden, labels.states == HIDDEN)
    np.testing.assert_allclose(people.motion, speeds, atol=0.01)
    assert people.joint_scores.min() > 0.6


def test_the_random_crowds_do_overlap():
    boxes = [crowd(np.random.default_rng(seed), 8).visible for seed in range(5)]
    assert max(np.triu(iou_matrix(b, b), 1).max() for b in boxes) > 0.3


def test_heatmaps_correct_a_poor_guess():
    labels = person(150, 40, 200)
    fields = encode(labels, SIZE)[0]
    fields.body[OFFSETS:] += 0.06  # 8 px each way
    assert np.abs(decode(fields).joints - labels.joints).max() < 3


def test_limb_fields_choose_between_two_wrists():
    wrist, labels = JOINTS.index("left_wrist"), person(150, 40, 200)
    fields = encode(labels, SIZE)[0]
    rival = person(150, 40, 200)
    rival.joints[0, wrist] += (30, -24)
    np.maximum(fields.heat, encode(rival, SIZE)[0].heat, out=fields.heat)
    rival.joints[0, wrist] -= (12, -10)  # the guess is nearer to the wrong peak
    fields = fields._replace(body=encode(rival, SIZE)[0].body)

    def error(fields):
        return np.linalg.norm(decode(fields).joints[0, wrist] - labels.joints[0, wrist])

    assert error(fields) < 4
    assert error(fields._replace(limbs=0 * fields.limbs)) > 25


def test_the_line_integral_is_the_cosine_to_the_limb():
    labels = person(150, 40, 240)
    limbs, thigh = by_cell(encode(labels, SIZE)[0].limbs), LIMBS.index((8, 9))
    hip, knee = labels.joints[0, [8, 9]]
    assert line_integral(limbs, thigh, *hip, *(knee - hip)) == pytest.approx(1, abs=1e-5)
    assert line_integral(limbs, thigh, *knee, *(hip - knee)) == pytest.approx(-1, abs=1e-5)
    assert line_integral(limbs, thigh, *(hip + 60), *(knee - hip)) == 0


def test_joints_beyond_the_picture_are_placed_and_hidden():
    labels = person(150, 200, 200)
    labels.visible[0, 3] = SIZE[1]
    people = decode(encode(labels, SIZE)[0])
    np.testing.assert_allclose(people.joints, labels.joints, atol=1)
    np.testing.assert_allclose(people.boxes, labels.whole, atol=0.1)
    np.testing.assert_array_equal(people.hidden, labels.joints[..., 1] > SIZE[1])


def test_nobody_gives_empty_columns_of_the_usual_shapes():
    people = decode(encode(Labels.of_boxes(np.empty((0, 4))), SIZE)[0])
    assert (people.boxes.shape, people.joints.shape, people.hidden.shape) == ((0, 4), (0, 14, 2), (0, 14))


def test_what_is_unknown_is_masked_and_not_taught_as_absent():
    labels = person(150, 40, 200)
    labels.joints[0, :2], labels.states[0, :2] = np.nan, (UNKNOWN, HIDDEN)
    labels.whole[:] = np.nan
    _, weights = encode(labels, SIZE, unlabelled=np.array([[320.0, 0, 384, 64]]))
    at_head = weights.heat[:, 15, 37]
    assert at_head[[0, 1, 2]].tolist() == [0, 1, 1]  # a hidden joint is known not to be visible
    assert at_head[[14, 15, 16]].tolist() == [0, 0, 1]
    assert not weights.body[4:12].any() and weights.body[:4].sum() == pytest.approx(4)
    assert not weights.centre[0, :8, 40:].any() and weights.centre[0, 8:].all()


def test_peaks_are_wider_for_nearer_people():
    near, far = (encode(person(150, 20, height), SIZE)[0].heat[0].sum() for height in (280, 70))
    assert near > 2.5 * far


@given(seed=st.integers(0, 10**6))
def test_mirrored_fields_are_the_fields_of_the_mirror_image(seed):
    random = np.random.default_rng(seed)
    labels = crowd(random, 3)
    labels.previous[:] += random.normal(0, 6, (3, 14, 2))
    mirror = labels.moved(np.array([[-1.0, 0, SIZE[0]], [0, 1, 0]]))
    for ours, expected in zip(encode(labels, SIZE)[0].mirrored(), encode(mirror, SIZE)[0], strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("way", [(0, 0), (24, -8)])
def test_the_path_integral_is_one_for_the_true_way_back_and_less_for_any_other(way):
    labels = person(150, 40, 240)
    labels.previous[:] += way
    motion, knee = by_cell(encode(labels, SIZE)[0].motion), labels.joints[0, 9]
    assert path_integral(motion, 9, *knee, *map(float, way)) == pytest.approx(1)
    for other in ((-12.0, 4.0), (6.0, -2.0), (72.0, -24.0)):
        assert path_integral(motion, 9, *knee, *other) < 0.4


def test_the_previous_frame_settles_a_limb_that_this_one_leaves_open():
    wrist, ours, rival = JOINTS.index("left_wrist"), person(150, 40, 200), person(250, 40, 200)
    rival.joints[0, wrist] = ours.joints[0, wrist] + (24, 0)
    now = Labels.concatenate([ours, rival])
    now.previous[0] += (-20, 0)
    now.previous[1, wrist] = rival.joints[0, wrist] + (-8, -50)
    fields = encode(now, SIZE)[0]
    ours.joints[0, wrist] += (14, 0)  # the guess leans to the rival's wrist
    guessed = encode(ours, SIZE)[0]
    fields = fields._replace(limbs=0 * fields.limbs, centre=guessed.centre, body=guessed.body)
    earlier = Earlier(
        now.previous.astype(np.float32), encode(labelled(now.previous, now.sizes), SIZE)[0].limbs
    )
    alone, helped = (decode(fields, 0.2, past).joints[0, wrist] for past in (None, earlier))
    assert np.linalg.norm(helped - now.joints[0, wrist]) < 3 < np.linalg.norm(alone - now.joints[0, wrist])
