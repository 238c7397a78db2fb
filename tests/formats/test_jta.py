import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import PasserbyError
from passerby.formats.jta import jta_writer, read_jta, video_of
from passerby.skeleton import JOINTS


def rows_like_jta(seed, keys=((1, 7), (1, 30466), (2, 7))):
    """Rows as the real files have them, under the real camera."""
    rng = np.random.default_rng(seed)
    rows = []
    for frame, person in keys:
        points = rng.uniform((-3, -1, 8), (3, 1, 30)) + rng.uniform(-0.8, 0.8, (22, 3))
        for joint, (x, y, z) in enumerate(points.tolist()):
            pixel = [round(1158 * x / z + 960), round(1158 * y / z + 540)]
            rows.append([frame, person, joint, *pixel, x, y, z, int(joint == 6), int(joint == 8)])
    return rows


def read(folder, rows):
    path = folder / "seq_1.json"
    path.write_text(rows if isinstance(rows, str) else json.dumps(rows))
    return read_jta(path)


def test_frames_count_from_zero_and_joints_are_named_right(tmp_path):
    rows = rows_like_jta(0)
    tracks = read(tmp_path, rows).tracks()
    assert tracks.frame.tolist() == [0, 0, 1]
    assert tracks.ids.tolist() == [7, 30466, 7]
    assert tracks.time[2] == pytest.approx(1 / 30)
    people = tracks.people
    assert people.joints[0, JOINTS.index("right_shoulder")].tolist() == rows[4][3:5]
    assert people.joints[0, JOINTS.index("left_ankle")].tolist() == rows[21][3:5]
    assert [JOINTS[n] for n in np.flatnonzero(people.hidden[0])] == ["right_wrist", "left_shoulder"]
    assert (people.boxes[:, None, :2] < people.joints).all()
    assert (people.boxes[:, None, 2:] > people.joints).all()


@given(st.integers(0, 1000))
def test_shuffled_rows_survive_a_round_trip(tmp_path_factory, seed):
    folder, rows = tmp_path_factory.mktemp("jta"), rows_like_jta(seed)
    poses = read(folder, np.random.default_rng(seed).permutation(rows).tolist())
    with jta_writer(folder / "again.json") as write:
        write(poses)
    assert np.array(json.loads((folder / "again.json").read_text())) == pytest.approx(
        np.array(rows), abs=1e-4
    )


@given(st.integers(0, 1000))
def test_the_first_release_is_turned_into_camera_axes(tmp_path_factory, seed):
    folder, rows = tmp_path_factory.mktemp("jta"), rows_like_jta(seed)
    older = [[*row[:6], row[7], -row[6], *row[8:]] for row in rows]
    assert read(folder, older).joints_3d == pytest.approx(read(folder, rows).joints_3d)


def test_people_who_cannot_be_seen_are_not_tracks(tmp_path):
    rows = np.array(rows_like_jta(0))
    rows[:22, 8] = 1
    rows[22:44, 3] += 5000
    poses = read(tmp_path, rows.tolist())
    assert len(poses) == 3
    assert poses.tracks().frame.tolist() == [1]


def test_a_clip_without_people(tmp_path):
    with jta_writer(tmp_path / "empty.json"):
        pass
    assert len(read_jta(tmp_path / "empty.json").tracks()) == 0


def changed(column, value):
    rows = rows_like_jta(0)
    rows[30][column] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("[[1, 2", "not JSON"),
        ('{"images": []}', "list of rows"),
        ("3", "list of rows"),
        ([[1, 2, 3]], "list of rows"),
        (changed(0, 0), "row 31: JTA's frames count from 1"),
        (changed(1, 1.5), "row 31: .* whole numbers"),
        (changed(2, 22), "row 31: JTA's joints"),
        (changed(3, None), "row 31: a value is missing"),
        (changed(8, 2), "row 31: .* 0 or 1"),
        (changed(2, 9), "person 30466 in frame 1 needs each"),
        (rows_like_jta(0)[:-1], "person 7 in frame 2 needs each"),
        (rows_like_jta(0)[1:], "person 7 in frame 1 needs each"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, rows, message):
    with pytest.raises(PasserbyError, match=message):
        read(tmp_path, rows)


def test_the_video_lies_beside_the_annotations():
    assert video_of(Path("/jta/annotations/val/seq_3.json")) == Path("/jta/videos/val/seq_3.mp4")
