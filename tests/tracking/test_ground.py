from dataclasses import replace

import numpy as np
import pytest
from scripted_people import FOOTAGE, looking_down

from passerby.formats.calibration import read_camera
from passerby.formats.mot import read_mot
from passerby.formats.sequence import read_sequence
from passerby.people import People
from passerby.tracking.follow import Stretch
from passerby.tracking.ground import STATURE, Survey
from passerby.tracks import Tracks


def crowd(camera, count=40, spread=0.04):
    """People of many heights, one after another, who walk at about 1.3 m/s in all directions."""
    random, frames = np.random.default_rng(0), []
    for person in range(count):
        angle, stature = random.uniform(0, 7), STATURE * np.exp(random.normal(0, spread))
        step = random.normal(1.3, 0.15) / 5 * np.array([np.cos(angle), np.sin(angle)])
        ground = random.uniform((-3, 13), (3, 25)) + np.arange(20)[:, None] * step
        feet, heads = camera.project(ground), camera.project(np.column_stack([ground, np.full(20, stature)]))
        half = (feet[:, 1] - heads[:, 1]) / 5
        boxes = np.column_stack([feet[:, 0] - half, heads[:, 1], feet[:, 0] + half, feet[:, 1]])
        for box in boxes + random.normal(0, 0.5, boxes.shape):
            frames.append((len(frames), len(frames) / 5, People(boxes=[box], scores=[1], ids=[person + 1])))
    return Tracks.from_frames(frames, FOOTAGE)


def estimate(tracks, moving=False, length=10_000):
    survey = Survey()
    for start in range(0, tracks.footage.frames, length):
        stop = min(start + length, tracks.footage.frames)
        rows = tracks[(tracks.frame >= start) & (tracks.frame < stop)]
        survey.add(Stretch(rows, stop, [], list(range(start, stop)) if moving else []))
    return survey.camera()


def speed_ratio(tracks, estimated, true):
    order = np.argsort(tracks.ids, kind="stable")
    same = tracks.ids[order][5:] == tracks.ids[order][:-5]
    grounds = [tracks.on_ground(camera).people.ground[order] for camera in (estimated, true)]
    ours, theirs = (np.linalg.norm(ground[5:] - ground[:-5], axis=1)[same] for ground in grounds)
    return np.nanmedian(ours / theirs)


@pytest.mark.parametrize(("tilt", "height", "focal"), [(0.3, 6, 1100), (0.6, 12, 800), (0.12, 3, 1600)])
def test_the_camera_is_estimated_from_people(tilt, height, focal):
    true = looking_down(tilt, height, focal)
    tracks = crowd(true)
    camera = estimate(tracks)
    assert camera.estimated and camera.size == (1280, 720)
    assert speed_ratio(tracks, camera, true) == pytest.approx(1, abs=0.1)


def test_short_stretches_give_the_same_estimate():
    tracks = crowd(looking_down())
    assert estimate(tracks, length=3).pose == pytest.approx(estimate(tracks).pose, abs=1e-3)


def test_places_far_beyond_anyone_seen_get_no_metres():
    true = looking_down()
    near, far = estimate(crowd(true)).to_ground(true.project([[0, 20], [0, 200]]))
    assert np.isfinite(near).all() and np.isnan(far).all()


def test_a_poor_estimate_is_withheld():
    tracks = crowd(looking_down())
    assert estimate(tracks, moving=True) is None
    assert estimate(tracks[tracks.ids <= 3]) is None
    assert estimate(tracks[:0]) is None
    assert estimate(crowd(looking_down(), spread=0.35)) is None
    assert estimate(replace(tracks, footage=replace(tracks.footage, width=None))) is None


def test_speeds_on_pets_are_within_a_tenth_of_the_calibrated_ones(data):
    sequence = read_sequence(data / "sequences/PETS09-S2L1")
    tracks, true = (
        read_mot(sequence.truth, sequence.footage),
        read_camera(data / "sequences/PETS09-View_001.xml"),
    )
    assert speed_ratio(tracks, estimate(tracks), true) == pytest.approx(1, abs=0.1)
