import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_people import FOOTAGE, Walker, detect, ids_of, pose_in, rows_of, run, ticks

from passerby.people import People
from passerby.skeleton import MIRROR
from passerby.tracking.follow import follow
from passerby.tracking.online import Tracker
from passerby.tracks import Tracks


def test_a_gap_of_many_seconds_is_linked_and_filled():
    # The two walk together, and the nearer hides the farther for five seconds.
    near, far = Walker(95, 420, (80, 0), 140), Walker(100, 400, (79, 0), unseen=(4, 9))
    frames = list(detect([near, far], ticks(13, 10)))
    assert len(ids_of(run(frames, online=True), far)) == 2
    (stretch,) = follow(frames, FOOTAGE)
    rows = rows_of(stretch.tracks, far)
    assert len(rows) == 130 and len(set(rows.ids)) == 1 and (~rows.people.seen).sum() == 50
    (link,) = stretch.links
    assert link[:3] == (rows.ids[0], 39, 90) and 0.5 < link.confidence < 1


def test_someone_else_after_a_gap_is_not_linked():
    walkers = Walker(100, unseen=(3, 99)), Walker(900, speed=(-80, 0), height=150, unseen=(0, 4))
    assert len(set(run(detect(walkers, ticks(7, 10))).ids)) == 2


def test_a_link_that_could_go_either_way_has_a_lower_confidence():
    def confidences(apart):
        walkers = [Walker(100 + apart * k, unseen=(3, 5)) for k in range(2)]
        (stretch,) = follow(detect(walkers, ticks(8, 10), noise=2), FOOTAGE)
        return [link.confidence for link in stretch.links if link.after - link.before > 10]

    assert max(confidences(apart=25)) < min(confidences(apart=400))


def test_ids_and_hidden_stretches_carry_across_windows():
    # The gaps lie across, just before and just after the cuts at 40 and 80 seconds.
    gaps = [(39, 41), (38, 39.9), (40.1, 42), (79, 81.5), (0, 39.9), (0, 40.1), (80, 999)]
    walkers = [Walker(100, 100 * (k + 1), (8, 0), 80, gap) for k, gap in enumerate(gaps)]
    stretches = list(follow(detect(walkers, ticks(100, 5)), FOOTAGE))
    assert len(stretches) == 3 and stretches[-1].stop == 500
    for before, stretch in zip([0, *(s.stop for s in stretches)], stretches, strict=False):
        assert before <= stretch.tracks.frame.min() and stretch.tracks.frame.max() < stretch.stop
    tracks = Tracks.concatenate([s.tracks for s in stretches])
    assert set(tracks.ids) == set(range(1, 8))
    for person in range(1, 8):
        own = tracks[tracks.ids == person]
        assert (np.diff(own.frame) == 1).all() and np.abs(np.diff(own.people.boxes, axis=0)).max() < 4
    assert sum(len(stretch.links) for stretch in stretches) == 4


def comings_and_goings(count):
    """Two lanes at 25 frames a second, in each of which a new person starts every 14 seconds."""
    cycle = [[Walker(50, 200 * lane).box((time + 4 * lane) % 14) for lane in (1, 2)] for time in ticks(14)]
    cycle = [People(boxes=boxes, scores=[0.9, 0.9]) for boxes in cycle]
    return ((index, index / 25, cycle[index % len(cycle)]) for index in range(count))


def test_repair_holds_no_more_objects_after_100000_frames():
    used = [
        (sys.getallocatedblocks(), s.tracks.ids.max()) for s in follow(comings_and_goings(100_000), FOOTAGE)
    ]
    assert used[-1][1] > 500 and max(used[-10:])[0] < max(used[10:20])[0] + 20_000  # one window holds more


def test_the_online_tracker_is_no_larger_after_100000_frames():
    tracker, sizes = Tracker(), []
    for index, time, people in comings_and_goings(100_000):
        ids = tracker.update(people, time).ids
        if index % 14_000 == 13_999:
            sizes.append(len(pickle.dumps(tracker)))
    assert ids.max() > 500 and len(set(sizes)) == 1


def joint_error(change, fps=25):
    """The repaired joints' largest and mean distance from the truth, after `change(index, joints)`."""
    frames = list(detect([Walker(100)], ticks(4, fps), noise=0, joints=True))
    tracks = run([(i, t, replace(p, joints=change(i, p.joints))) for i, t, p in frames])
    errors = np.linalg.norm(tracks.people.joints - [p.joints[0] for _, _, p in frames], axis=2)
    return errors.max(), errors.mean()


@given(st.sets(st.integers(0, 99), max_size=15), st.sampled_from([range(14), range(2, 8), range(8, 14)]))
def test_left_right_flips_are_mended(flipped, joints):
    order = [MIRROR[joint] if joint in joints else joint for joint in range(14)]
    assert joint_error(lambda index, pose: pose[:, order] if index in flipped else pose)[0] < 1


def test_joints_are_smoothed():
    noise = np.random.default_rng(0).normal(0, 2, (100, 14, 2))
    assert (
        joint_error(lambda index, pose: pose + noise[index])[1] < 0.6 * np.linalg.norm(noise, axis=2).mean()
    )


@pytest.mark.parametrize("fps", [7, 25])
def test_legs_that_really_cross_are_left_alone(fps):
    frames = []
    for index, time, people in detect([Walker(100)], ticks(4, fps), noise=0):
        joints = pose_in(people.boxes)
        joints[0, 8:, 0] = joints[0, 0, 0] + np.array([0, 10, 20, 0, -10, -20]) * np.sin(2 * np.pi * time)
        frames.append((index, time, replace(people, joints=joints)))
    assert np.abs(run(frames).people.joints - [p.joints[0] for _, _, p in frames])[2:-2].max() < 3


def test_covered_legs_stay_in_place_and_flagged():
    frames = []
    for index, time, people in detect([Walker(100)], ticks(2), joints=True):
        hidden = np.isin(np.arange(14), [9, 10, 12, 13])[None] & (20 <= index < 30)
        frames.append((index, time, replace(people, hidden=hidden)))
    tracks = run(frames)
    assert (tracks.people.hidden == [p.hidden[0] for _, _, p in frames]).all()
    assert np.abs(tracks.people.joints - pose_in(tracks.people.boxes)).max() < 3
