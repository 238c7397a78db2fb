from dataclasses import replace

import cv2
import numpy as np
import pytest
from scripted_people import FOOTAGE, Walker, detect, ticks

from passerby.formats.mot import read_mot
from passerby.formats.sequence import read_sequence
from passerby.people import People
from passerby.tracking.background import Background
from passerby.tracking.follow import follow
from passerby.tracks import Footage

NOBODY = np.empty((0, 4))
CROWD = [Walker(150 + 70 * k, 250 + 45 * (k % 5), (25 * (k % 3 - 1), 0), 70 + 5 * k) for k in range(8)]


@pytest.fixture(scope="module")
def scenery():
    return cv2.resize(np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8), (900, 600))


def shaken(frames, shifts):
    return [(i, t, replace(p, boxes=p.boxes + np.tile(shifts[i], 2))) for i, t, p in frames]


def test_a_shaking_camera_is_found_from_the_boxes():
    shifts = np.random.default_rng(0).normal(0, 25, (60, 2)) * (np.arange(60) >= 10)[:, None]
    (stretch,) = follow(shaken(detect(CROWD, ticks(6, 10)), shifts), FOOTAGE)
    assert len(set(stretch.tracks.ids)) == 8 and len(stretch.tracks) == 480
    assert min(stretch.moving) >= 10 and len(stretch.moving) > 45


@pytest.mark.parametrize("fps", [2, 25])
def test_a_crowd_that_walks_one_way_is_not_a_pan(fps):
    (stretch,) = follow(detect([replace(w, speed=(25, 0)) for w in CROWD], ticks(20, fps)), FOOTAGE)
    assert len(stretch.moving) <= 2 * fps


def test_a_dense_crowd_on_a_fixed_camera_is_not_a_pan(data):
    sequence = read_sequence(data / "sequences/PETS09-S2L2a")
    random, truth = np.random.default_rng(0), read_mot(sequence.truth, sequence.footage)
    frames = [
        (i, t, People(boxes=p.boxes + random.normal(0, 1, p.boxes.shape), scores=p.scores))
        for i, t, p in truth.by_frame()
    ]
    assert sum(len(stretch.moving) for stretch in follow(frames, sequence.footage, online=True)) < 20


def test_a_picture_steadies_a_lone_walker(scenery):
    shifts = np.random.default_rng(0).integers(-30, 30, (40, 2))
    frames = shaken(detect([Walker(200, 300, (20, 0), 60)], ticks(4, 10)), shifts)
    pictures = [scenery[50 - y : 530 - y, 50 - x : 690 - x] for x, y in shifts]
    footage = Footage(width=640, height=480)
    (blind,) = follow(frames, footage)
    (seeing,) = follow([(*frame, picture) for frame, picture in zip(frames, pictures, strict=True)], footage)
    assert set(seeing.tracks.ids) == {1} and seeing.tracks.people.seen.sum() == 40
    assert set(blind.tracks.ids) != {1} or blind.tracks.people.seen.sum() < 40


def test_a_still_camera_is_exactly_still_whatever_passes(scenery):
    background, random = Background(), np.random.default_rng(0)
    background.shift(scenery, NOBODY)
    for left in range(0, 600, 40):
        picture = (scenery + random.normal(0, 3, (600, 900, 1))).clip(0, 255).astype(np.uint8)
        picture[200:500, left : left + 200] = 0
        assert background.shift(picture, NOBODY) == (0, 0)


def test_a_slow_pan_adds_up(scenery):
    background = Background()
    shifts = [background.shift(scenery[:480, k // 2 :][:, :640], NOBODY) for k in range(61)]
    assert np.sum(shifts[1:], axis=0) == pytest.approx([-30, 0], abs=3)


def test_a_blank_picture_tells_nothing():
    background = Background()
    assert np.isnan([background.shift(np.zeros((48, 64, 3), np.uint8), NOBODY) for _ in range(2)]).all()
