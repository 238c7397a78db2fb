from fractions import Fraction

import av
import numpy as np
import pytest
from clips import difference, picture, write_clip
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import PasserbyError
from passerby.people import People
from passerby.sources import read
from passerby.tracks import Footage, Tracks
from passerby.video.draw import TRAIL_SECONDS, Painter, colour_of
from passerby.video.overlay import write_overlay
from passerby.video.write import video_writer

NOBODY = Tracks.from_frames([], Footage())
ACROSS = [0, 0, -9, -14, -18, 9, 14, 18, -6, -7, -8, 6, 7, 8]
DOWN = [2, 16, 19, 35, 49, 19, 35, 49, 51, 73, 95, 51, 73, 95]
JOINTS = np.column_stack([ACROSS, DOWN]) * 3 + [150, 50]
WRIST = 4


def walker(**columns):
    return People(**{"boxes": [[90, 50, 210, 350]], "scores": [1], "ids": [1], "joints": [JOINTS]} | columns)


def drawn(people, painter=None, time=0):
    image = np.zeros((400, 400, 3), np.uint8)
    (painter or Painter()).draw(image, people, time)
    return image


def at(image, point):
    return tuple(image[point[1], point[0]].tolist())


def test_visible_joints_are_filled_and_hidden_ones_hollow():
    image = drawn(walker(hidden=[np.arange(14) == WRIST]))
    assert [at(image, joint) == colour_of(1) for joint in JOINTS] == [n != WRIST for n in range(14)]
    x, y = JOINTS[WRIST]
    assert image[y, x].max() == 0
    assert image[y, x - 6 : x].max() > 150


def test_unseen_people_are_fainter():
    assert 0.3 < drawn(walker(seen=[False])).sum() / drawn(walker(seen=[True])).sum() < 0.7


def test_boxes_are_drawn_only_without_joints():
    assert drawn(walker(joints=None))[300, 90].max() > 150
    assert drawn(walker())[300, 90].max() == 0


@pytest.mark.parametrize("missing", [0, np.nan])
def test_no_limb_is_drawn_to_a_corner(missing):
    joints = np.where(np.arange(14)[:, None] == WRIST, missing, JOINTS)
    assert not drawn(walker(joints=[joints]))[:, :90].any()


def test_trails_fade_and_end():
    painter = Painter()
    for step in range(31):
        x = 50 + 10 * step
        image = drawn(
            walker(boxes=[[x - 5, 200, x + 5, 300]], joints=None), painter, step * TRAIL_SECONDS / 20
        )
    behind = [image[300, x].max() for x in (100, 170, 250, 330)]
    assert 0 == behind[0] < behind[1] < behind[2] < behind[3]


def test_trails_stay_with_their_people_as_others_come_and_go():
    painter, lanes = Painter(), {1: 100, 2: 200, 3: 300}
    for step in range(30):
        ids, x = [[1], [3, 1, 2], [2], [2, 3]][np.searchsorted([2, 22, 27], step)], 50 + 10 * step
        boxes = [[x - 5, lanes[n] - 20, x + 5, lanes[n]] for n in ids]
        image = drawn(People(boxes=boxes, scores=np.ones(len(ids)), ids=ids), painter, step / 10)
    rows = np.flatnonzero(image[:, :325].any(axis=(1, 2)))
    assert {round(row / 5) * 5 for row in rows} == {200, 300}


def test_people_who_appear_together_differ_in_colour():
    colours = np.array([colour_of(person) for person in range(1, 9)])
    assert (np.abs(colours[:, None] - colours).sum(axis=2) + 999 * np.eye(8)).min() > 60


@given(st.lists(st.floats(width=32), min_size=6, max_size=6))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_wild_coordinates_do_not_stop_the_drawing(values):
    wild = walker(boxes=[values[:4]], joints=[np.vstack([JOINTS[1:] + 1000, values[4:]])], ids=[2**62])
    painter = Painter()
    for time in (0, 0.1):
        assert drawn(People.concatenate([wild, walker()]), painter, time)[tuple(JOINTS[WRIST, ::-1])].any()


@pytest.mark.parametrize("ticks", [range(12), [0, 1, 2, 6, 7, 8, 12, 13], [0]])
def test_the_overlay_plays_in_a_browser_and_keeps_the_timing(tmp_path, ticks):
    source = read(write_clip(tmp_path / "clip.mp4", len(ticks), ticks=ticks))
    path, done = tmp_path / "Straße 东/video.mp4", []
    write_overlay(source, NOBODY, path, progress=done.append)
    assert done == list(range(1, len(ticks) + 1))
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert container.duration / av.time_base == pytest.approx((ticks[-1] + 1) / 25)
    for before, after in zip(source, read(path), strict=True):
        assert after.time == pytest.approx(before.time)
        assert difference(after.image, before.image) < 4


def test_colours_survive_writing(tmp_path):
    image = np.full((64, 96, 3), (30, 220, 60), np.uint8)
    with video_writer(tmp_path / "a.mp4", (96, 64), 29.97) as write:
        write(image, 0)
    [frame] = read(tmp_path / "a.mp4")
    assert difference(frame.image, image) < 2
    assert difference(frame.scaled(48, 32), image[::2, ::2]) < 2


@pytest.mark.parametrize("kind", ["odd size", "narrow pixels"])
def test_drawings_line_up_in_the_right_frame(tmp_path, kind):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    if kind == "odd size":
        path = write_clip(tmp_path / "a.mkv", [np.zeros((401, 301, 3), np.uint8)] * 4, codec="ffv1")
    else:
        path = write_clip(tmp_path / "a.mp4", [np.zeros((400, 150, 3), np.uint8)] * 4, setup=widen)
    chunks = (Tracks.from_frames([(index, index / 25, walker())], Footage()) for index in (1, 3))
    write_overlay(read(path), chunks, tmp_path / "video.mp4")
    frames = list(read(tmp_path / "video.mp4"))
    assert frames[0].size == ((302, 402) if kind == "odd size" else (300, 400))
    assert [frame.image.max() > 128 for frame in frames] == [False, True, False, True]
    assert all(max(at(frames[3].image, joint)) > 150 for joint in JOINTS)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "video.mp4").write_text("old")
    with (
        pytest.raises(PasserbyError, match="shape"),
        video_writer(tmp_path / "video.mp4", (96, 64), 25) as write,
    ):
        write(picture(), 0)
        write(picture()[1:], 1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_input_is_never_overwritten(tmp_path):
    path = write_clip(tmp_path / "video.mp4", 2)
    before = path.read_bytes()
    with pytest.raises(PasserbyError, match="is an input"):
        write_overlay(read(path), NOBODY, path)
    assert path.read_bytes() == before
