from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_people import FOOTAGE, Walker, detect, ids_of, looking_down, pose_in, rows_of, run, ticks

from passerby.people import People
from passerby.tracking.follow import follow
from passerby.tracking.online import Tracker

both_modes = pytest.mark.parametrize("online", [True, False], ids=["online", "repair"])
PASSING = Walker(300, 420, (80, 0), height=130), Walker(620, 400, (-80, 0), unseen=(1.75, 2.25))


@both_modes
@pytest.mark.parametrize("fps", [2, 7, 25, 60])
def test_a_walker_who_vanishes_for_a_second_keeps_one_id(online, fps):
    tracks = run(detect([Walker(100, unseen=(2, 3))], ticks(6, fps)), online)
    assert set(tracks.ids) == {1}
    assert tracks.frame[0] == 0 and tracks.frame[-1] == 6 * fps - 1


@both_modes
@pytest.mark.parametrize("fps", [5, 25])
def test_walkers_who_pass_each_other_leave_with_their_own_ids(online, fps):
    tracks = run(detect(PASSING, ticks(4, fps)), online)
    assert sorted(tuple(ids_of(tracks, walker)) for walker in PASSING) == [(1,), (2,)]


@both_modes
def test_a_covered_walker_is_reported_unseen_with_hidden_joints(online):
    walker = replace(PASSING[1], unseen=(1.85, 2.15))
    far = rows_of(run(detect([PASSING[0], walker], ticks(4), joints=True), online), walker)
    assert len(far) == 100
    covered = np.array([not walker.is_seen(time) for time in far.time])
    assert (far.people.seen == ~covered).all() and (far.people.rows[covered] == -1).all()
    assert (far.people.hidden == covered[:, None]).all()
    true_joints = pose_in(np.array([walker.box(time) for time in far.time]))
    assert np.abs(far.people.joints - true_joints).max() < 5


def test_someone_who_is_gone_is_soon_not_reported():
    tracks = run(detect([Walker(100, unseen=(3, 99))], ticks(6)), online=True)
    assert tracks.time.max() < 4


@both_modes
def test_well_separated_walkers_keep_their_ids_at_two_frames_a_second(online):
    walkers = [Walker(100 + 500 * (k % 2), 150 + 110 * k, ((-1) ** k * (50 + 10 * k), 3)) for k in range(5)]
    tracks = run(detect(walkers, ticks(6, 2)), online)
    assert len(tracks) == 60 and [len(ids_of(tracks, walker)) for walker in walkers] == [1] * 5


@pytest.mark.parametrize("fps", [2, 5, 25])
@pytest.mark.parametrize(("away", "ids"), [(2, 1), (3.5, 2)])
def test_a_track_survives_the_same_seconds_at_any_rate(fps, away, ids):
    tracks = run(detect([Walker(100, unseen=(3, 3 + away))], ticks(9, fps)), online=True)
    assert len(set(tracks.ids)) == ids


@both_modes
def test_uneven_timestamps_do_not_make_speeds_spike(online):
    times = [n / 25 for n in range(179) if n % 10 < 6]
    tracks = run(detect([Walker(100)], times, noise=0.1), online)
    assert len(tracks) == 108 and tracks.time[6] == pytest.approx(0.4)
    speeds = np.diff(tracks.people.boxes[:, 0]) / np.diff(tracks.time)
    assert np.abs(speeds[6:] - 80).max() < 12


@both_modes
@pytest.mark.parametrize("empty", [(0, 1), (1, 2), (2, 3), (0, 3)])
def test_frames_with_nobody_give_the_usual_columns(online, empty):
    tracks = run(detect([Walker(100, unseen=empty)], ticks(3), joints=True), online)
    assert len(set(tracks.ids)) == (empty != (0, 3)) and tracks.footage.frames == 75
    assert tracks.people.seen.shape == tracks.people.rows.shape == (len(tracks),)
    assert tracks.people.joints.shape == (len(tracks), 14, 2)


@both_modes
def test_no_frames_give_one_empty_stretch(online):
    (stretch,) = follow([], FOOTAGE, online=online)
    assert stretch.stop == 0 and stretch.tracks.people.ids.shape == (0,)


@both_modes
def test_frames_that_the_detector_skipped_are_filled_in(online):
    walker = Walker(100)
    frames = [(i, t, None if i % 3 else people) for i, t, people in detect([walker], ticks(4), joints=True)]
    tracks = run(frames, online)
    assert len(rows_of(tracks, walker)) == len(tracks) == 100 and set(tracks.ids) == {1}
    assert tracks.people.seen.all() and not tracks.people.hidden.any()
    assert (tracks.people.rows == np.where(tracks.frame % 3, -1, 0)).all()
    assert np.abs(tracks.people.joints - pose_in(tracks.people.boxes)).max() < 3


@both_modes
def test_motion_fields_hold_runners_whom_boxes_alone_confuse(online):
    # Two runners change places between frames, so each box's nearest successor is the other's.
    runners = Walker(500, speed=(160, 0)), Walker(580, speed=(-160, 0))

    def ids(motion):
        tracks = run(detect(runners, ticks(2, 2), motion=motion), online)
        return [len(ids_of(tracks, runner)) for runner in runners]

    assert ids(motion=True) == [1, 1]
    assert ids(motion=False) != [1, 1]


@both_modes
def test_appearance_tells_apart_two_who_meet_and_turn_back(online):
    def frames(with_looks):
        random = np.random.default_rng(0)
        for index, time in enumerate(ticks(8, 10)):
            away = 40 * abs(time - 4)
            boxes = np.reshape([Walker(600 + side * away).box(0) for side in (-1, 1) if away > 20], (-1, 4))
            looks = np.eye(2, 8)[: len(boxes)] + random.normal(0, 0.05, (len(boxes), 8))
            yield (
                index,
                time,
                People(boxes=boxes, scores=np.ones(len(boxes)), appearance=looks if with_looks else None),
            )

    def leftmost(tracks):
        return [int(tracks.at(frame).ids[tracks.at(frame).boxes[:, 0].argmin()]) for frame in (0, 79)]

    first, last = leftmost(run(frames(True), online))
    assert first == last
    first, last = leftmost(run(frames(False), online))
    assert first != last


@both_modes
def test_the_ground_forbids_a_return_that_is_faster_than_people_are(online):
    # From this far up, 80 pixels a second are 30 metres a second.
    frames = list(detect([Walker(100, unseen=(3, 5))], ticks(7)))
    cameras = None, looking_down(), looking_down(tilt=1.5, height=400)
    assert [len(set(run(frames, online, camera=camera).ids)) for camera in cameras] == [1, 1, 2]


@both_modes
def test_dancers_keep_their_ids(online):
    random, times = np.random.default_rng(1), ticks(15, 20)
    rate, phase = random.uniform(2, 5, (2, 4, 1)), random.uniform(0, 6, (2, 4, 1))
    x = 200 + 280 * np.arange(4)[:, None] + 70 * np.sin(rate[0] * times + phase[0])
    width, height = 60 + 30 * (np.sin(rate[1] * times + phase[1]) > 0), 190 + 40 * np.sin(rate[1] * times)
    boxes = np.stack([x - width, 600 - height, x + width, np.full_like(x, 600)], axis=-1)
    tracks = run([(i, t, People(boxes=boxes[:, i], scores=np.ones(4))) for i, t in enumerate(times)], online)
    assert len(tracks) == 1200 and len(set(zip(tracks.ids, tracks.people.rows, strict=True))) == 4


@both_modes
def test_a_dense_crowd_keeps_its_ids(online):
    crowd = [
        Walker(20 + 26 * (k % 40), 100 + 30 * (k // 40), (30 * (-1) ** (k // 40), 0), 60) for k in range(400)
    ]
    tracks = run(detect(crowd, ticks(3, 10)), online)
    assert len(set(tracks.ids)) == 400 and len(tracks) == 400 * 30


@both_modes
@pytest.mark.parametrize(
    "rescale",
    [
        lambda s: s,
        lambda s: 0.99 + s / 100,
        lambda s: 100 * s,
        lambda s: np.log(s / (1 - s)),
        lambda s: 3.5 * s - 0.5,
    ],
    ids=["down to 0.01", "near 1", "percent", "logits", "margins"],
)
def test_any_scale_of_scores_tells_people_from_rubbish(online, rescale):
    random, walkers = np.random.default_rng(0), [Walker(100, 200 + 150 * k) for k in range(3)]

    def frames():
        for index, time, people in detect(walkers, ticks(6)):
            rubbish = [
                Walker(*random.uniform(100, 700, 2), height=random.uniform(40, 200)).box(0) for _ in range(6)
            ]
            scores = np.concatenate([random.uniform(0.7, 0.95, 3), random.uniform(0.01, 0.1, 6)])
            yield index, time, People(boxes=np.vstack([people.boxes, rubbish]), scores=rescale(scores))

    tracks = run(frames(), online)
    later = tracks[tracks.time >= 1]
    assert len(later) == 3 * 125 and len(set(later.ids)) == 3


@both_modes
@pytest.mark.parametrize("scores", [(1, 1), (0, 0), (-1, -1), (0.2, 0.2), (0.99, 0.98), (0.9, 0.6)])
def test_a_detector_without_rubbish_loses_nobody(online, scores):
    walkers = Walker(100, 200, score=scores[0]), Walker(100, 500, unseen=(0, 1), score=scores[1])
    tracks = run(detect(walkers, ticks(4)), online)
    assert len(set(tracks.ids)) == 2 and len(tracks[tracks.time >= 2]) == 100


@both_modes
def test_an_empty_street_does_not_promote_its_rubbish(online):
    random = np.random.default_rng(0)
    frames = detect([Walker(300, speed=(0, 0))], ticks(20, 10))
    assert not len(
        run([(i, t, replace(p, scores=random.uniform(0.1, 0.2, 1))) for i, t, p in frames], online)
    )


def test_trackers_share_nothing():
    frames = list(detect(PASSING, ticks(3)))
    alone, one, other = run(frames, online=True), Tracker(size=(1280, 720)), Tracker()
    for index, time, people in frames:
        other.update(People(boxes=people.boxes[:1] * 3, scores=[50]), 2 * time)
        result = one.update(people, time)
        assert (result.ids == alone.at(index).ids).all() and (result.boxes == alone.at(index).boxes).all()


detections = st.lists(
    st.tuples(*[st.integers(0, 60)] * 4, st.sampled_from([0.05, 0.5, 0.9, 1.0, -2.0])), max_size=6
)


@both_modes
@given(st.lists(st.tuples(st.sampled_from([0, 0.02, 0.1, 0.5, 30]), st.none() | detections), max_size=25))
def test_any_valid_input_gives_consistent_rows(online, script):
    frames, time = [], 0.0
    for index, (wait, rows) in enumerate(script):
        time, table = time + wait, np.reshape(rows or [], (-1, 5))
        boxes = np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]])
        people = People(boxes=boxes, scores=table[:, 4], joints=pose_in(boxes))
        frames.append((index, time, None if rows is None else people))
    for index, time, people in run(frames, online).by_frame():
        _, given_time, detected = frames[index]
        used = people.rows[people.rows >= 0]
        assert time == given_time and people.ids.min() >= 1
        assert len(set(people.ids)) == len(people) and len(set(used)) == len(used)
        assert np.isfinite(people.boxes).all() and np.isfinite(people.joints).all()
        assert (people.boxes[:, 2:] > people.boxes[:, :2]).all()
        if detected is not None:
            assert (people.seen == (people.rows >= 0)).all()
            assert people.scores[people.seen] == pytest.approx(detected.scores[used])
