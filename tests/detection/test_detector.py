"""The shipped network on real pictures."""

import json

import cv2
import numpy as np
import onnx
import pytest
from street_people import WALKERS, sure

from passerby import JOINTS, Detector, PasserbyError
from passerby.boxes import centres, iou_matrix
from passerby.detection.model import SHIPPED
from passerby.video.source import Frame


@pytest.fixture(scope="module")
def detector():
    return Detector(threads=1)


def test_people_get_a_box_and_an_upright_skeleton(detector, street):
    people = sure(detector(street[0]))
    overlaps = iou_matrix(WALKERS, people.boxes)
    assert overlaps.max(axis=1).min() > 0.65 and len(people) <= 4
    for n in overlaps.argmax(axis=1):
        joints, box = people.joints[n], people.boxes[n]
        assert (joints > box[:2] - 4).all() and (joints < box[2:] + 4).all()
        down = [JOINTS.index(name) for name in ("head_top", "neck", "left_hip", "left_knee", "left_ankle")]
        assert (np.diff(joints[down, 1]) > 5).all()


def test_8_bits_find_what_floating_point_finds(detector, street):
    exact, narrow = sure(Detector(threads=1, exact=True)(street[5])), detector(street[5])
    exact = exact[exact.scores > 0.75]
    overlaps = iou_matrix(exact.boxes, narrow.boxes)
    assert len(exact) >= 2 and overlaps.max(axis=1).min() > 0.85
    assert np.median(np.abs(narrow.joints[overlaps.argmax(axis=1)] - exact.joints)) < 1


def staged(image, heights):
    """A 1080p picture with a copy of the first walker at each height, and where those are."""
    frame, boxes, left = np.full((1080, 1920, 3), 150, np.uint8), [], 100
    for height in heights:
        scale = height / 92
        patch = cv2.resize(image[205:322, 235:305], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        frame[30 : 30 + patch.shape[0], left : left + patch.shape[1]] = patch
        boxes.append((WALKERS[0] - (235, 205, 235, 205)) * scale + (left, 30, left, 30))
        left += patch.shape[1] + 50
    return frame, np.array(boxes)


@pytest.mark.parametrize("heights", [(30, 30), (800,), (30, 30, 800)])
def test_small_and_large_people_are_found_with_no_option(street, heights):
    image, boxes = staged(street[0], heights)
    people = sure(Detector(threads=1)(Frame.of(image)))
    assert len(people) == len(heights) and iou_matrix(boxes, people.boxes).max(axis=1).min() > 0.5


def test_small_people_are_found_after_a_stretch_of_large_ones(street):
    detector, (small, boxes) = Detector(threads=1), staged(street[0], (30, 30))
    detector.survey([Frame.of(staged(street[0], (800,))[0], time=3600)])
    for second in (0, 5, 10):
        detector(Frame.of(staged(street[0], (800,))[0], time=second))
    assert iou_matrix(boxes, detector(Frame.of(small, time=15)).boxes).max(axis=1).min() > 0.5


def test_legs_behind_a_wall_are_placed_and_flagged(detector, street):
    covered = street[0].copy()
    covered[272:330, 225:315] = 128
    legs = [n for n, name in enumerate(JOINTS) if name.endswith(("knee", "ankle"))]
    before, after = (
        people[iou_matrix(WALKERS[:1], people.boxes).argmax(axis=1)]
        for people in (detector(street[0]), detector(covered))
    )
    assert after.hidden[0, legs].all() and not before.hidden[0, legs].all()
    assert np.linalg.norm(after.joints[0, legs] - before.joints[0, legs], axis=1).max() < 25


def test_joints_carry_their_motion_from_the_second_frame_on(street):
    detector = Detector(threads=1)
    found = [sure(detector(Frame.of(image, n, n / 10))) for n, image in enumerate(street)]
    assert found[0].motion is None and detector(street[0]).motion is None
    early, middle, late = found[6], found[8], found[10]
    tracks = [other.boxes[iou_matrix(middle.boxes, other.boxes).argmax(axis=1)] for other in (early, late)]
    true = (centres(tracks[1]) - centres(tracks[0]))[:, 0] / 0.4
    walking = np.abs(true) > 30
    assert walking.sum() >= 2
    ratios = middle.motion[walking, 1, 0] / true[walking]
    assert ((ratios > 0.4) & (ratios < 2.5)).all()  # the right way, at roughly the right pace


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (480, 640, 4)])
def test_a_blank_picture_of_any_size_shows_nobody(detector, shape):
    assert len(sure(detector(np.zeros(shape, np.uint8)))) == 0


def test_a_newer_or_foreign_model_gets_a_clear_message(tmp_path):
    model = onnx.load(SHIPPED)
    onnx.helper.set_model_props(model, {"passerby": json.dumps({"format_version": 2})})
    onnx.save(model, tmp_path / "newer.onnx")
    (tmp_path / "cut.onnx").write_bytes(SHIPPED.read_bytes()[:100_000])
    with pytest.raises(PasserbyError, match=r"format 2.*upgrade"):
        Detector(tmp_path / "newer.onnx")
    with pytest.raises(PasserbyError, match=r"cut\.onnx is not a passerby model"):
        Detector(tmp_path / "cut.onnx")
