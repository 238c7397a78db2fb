from datetime import UTC, datetime

import numpy as np
import pytest
from clips import number_of, picture, write_clip

from passerby import PasserbyError, read
from passerby.sources import clock_of
from passerby.tracks import Footage
from passerby.video.dates import date_in_name
from passerby.video.joined import Joined
from passerby.video.source import Frame
from passerby.video.watch import Watch


def gaps_in(source):
    watch = Watch(source.footage.fps)
    for frame in source:
        watch.see(frame)
    watch.finish(source.footage)
    return [(round(start, 1), round(end, 1), reason) for start, end, reason in watch.gaps]


@pytest.fixture(scope="module")
def lively(street):
    images = [image[128:352:2, 192:704:2] for image in street]
    return [*images, *images[-2:0:-1]] * 4


def test_a_freeze_is_found_through_compression_and_key_frames(tmp_path, lively):
    images = [*lively[:20], *[lively[20]] * 50, *lively[30:40]]
    [(start, end, reason)] = gaps_in(
        read(write_clip(tmp_path / "a.mp4", images, fps=10, options={"crf": "25", "g": "15"}))
    )
    assert (start, end, reason) == (pytest.approx(2, abs=0.2), 7, "frozen")


@pytest.mark.parametrize("colour", [(0, 0, 0), (16, 16, 16), (0, 0, 200)])
def test_a_blank_picture_is_unobserved_even_with_a_caption(tmp_path, lively, colour):
    blank = np.full_like(lively[0], colour)
    blank[4:10, 4:60:2] = 255
    path = write_clip(tmp_path / "a.mp4", [*lively[:10], *[blank] * 30, *lively[:10]], fps=10)
    assert gaps_in(read(path)) == [(1, 4, "black")]


def test_quiet_dark_slow_and_uneven_footage_is_observed(tmp_path, lively):
    noise = np.random.default_rng(0).normal(0, 2, (40, *lively[0].shape))
    clips = {
        "quiet": {"images": list((lively[0] + noise).clip(0, 255).astype(np.uint8))},
        "dark": {"images": [image // 6 for image in lively[:40]]},
        "repeated": {"images": [image for image in lively[:10] for _ in range(5)]},
        "uneven": {"images": lively[:24], "ticks": [n for n in range(40) if n % 10 < 6]},
        "slow": {"images": lively[:5], "ticks": range(0, 100, 20)},
    }
    for name, clip in clips.items():
        assert gaps_in(read(write_clip(tmp_path / f"{name}.mp4", fps=10, **clip))) == [], name


def test_a_tiny_slow_walker_in_a_noiseless_picture_is_no_freeze():
    watch, scene = Watch(25), np.kron(picture(), np.ones((12, 12, 1), np.uint8))
    for n in range(100):
        image = scene.copy()
        image[300:324, 200 + n : 208 + n] -= 15
        watch.see(Frame.of(image, n, n / 25))
    watch.finish(Footage(frames=100))
    assert watch.gaps == []


def test_missing_and_damaged_frames_are_unobserved(tmp_path, lively):
    path = write_clip(tmp_path / "a.mp4", lively[:20], ticks=[*range(10), *range(60, 70)], fps=10)
    assert gaps_in(read(path)) == [(1, 6, "missing")]
    whole = write_clip(tmp_path / "b.mp4", lively[:40], fps=10, muxer={"movflags": "+faststart"}).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 6 // 10])
    assert gaps_in(read(tmp_path / "cut.mp4"))[-1][1:] == (4, "missing")


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("ch01_20260504075210_20260504080710.mp4", datetime(2026, 5, 4, 7, 52, 10)),
        ("VID_20260504_075210123.mp4", datetime(2026, 5, 4, 7, 52, 10, 123000)),
        ("Gate 2026-05-04 at 07.52.10.mov", datetime(2026, 5, 4, 7, 52, 10)),
        ("2026-05-04T07-52-10Z.mkv", datetime(2026, 5, 4, 7, 52, 10, tzinfo=UTC)),
        ("cam2_2026-05-04_07-52.mp4", datetime(2026, 5, 4, 7, 52)),
        ("20260504_0001.mp4", None),
        ("04-05-2026 07.52.10.mp4", None),
        ("20261399_075210.mp4", None),
    ],
)
def test_dates_in_names(name, date):
    assert date_in_name(name) == date


def pieces(folder, spans):
    """Files of one recording at 2 fps, each with the given frames of it."""
    clips = (write_clip(folder / name, [picture(n) for n in span], fps=2) for name, span in spans.items())
    return Joined([read(path) for path in clips])


def test_files_join_by_their_names_through_rounding_gaps_and_overlaps(tmp_path):
    spans = {12: range(24, 32), 0: range(5), 2: range(5, 12), 4: range(8, 18), 5: range(10, 14)}
    joined = pieces(tmp_path, {f"20260504_0752{second:02d}.mp4": span for second, span in spans.items()})
    frames = [(frame.index, frame.time, number_of(frame.image)) for frame in joined]
    assert frames == [(index, n / 2, n) for index, n in enumerate([*range(18), *range(24, 32)])]
    assert (joined.frames_lost, joined.frames_repeated, joined.footage.frames) == (0, 8, 26)
    assert gaps_in(joined) == [(9, 12, "missing")] and "names" in str(clock_of(joined))
    again = Joined(joined.parts, joined.offsets)
    assert [(f.time, number_of(f.image)) for f in again.between(5, 15)] == [f[1:] for f in frames[10:24]]


def test_files_without_times_go_end_to_end_in_numeric_order(tmp_path):
    joined = pieces(tmp_path, {"part10.mp4": range(6, 9), "part1.mp4": range(3), "part2.mp4": range(3, 6)})
    assert [(frame.time, number_of(frame.image)) for frame in joined] == [(n / 2, n) for n in range(9)]
    with pytest.raises(PasserbyError, match="twice"):
        Joined([*joined.parts, joined.parts[0]])


@pytest.mark.parametrize(("second", "start"), [("20", 20), ("01", 6)])
def test_metadata_places_files_unless_it_is_the_time_of_their_export(tmp_path, second, start):
    def tagged(name, second):
        tags = {"creation_time": f"2026-05-04T07:52:{second}Z"}
        return read(write_clip(tmp_path / name, fps=2, setup=lambda s: s.container.metadata.update(tags)))

    joined = Joined([tagged("a.mp4", "00"), tagged("b.mp4", second)])
    assert [frame.time for frame in joined][12] == start
    assert ("07:52:00+00:00, according to the files' metadata" in str(clock_of(joined))) == (start == 20)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_stretch_has_the_frames_and_times_of_a_whole_pass(tmp_path, suffix):
    ticks = [n + 7 for n in range(60) if n % 10 < 6]
    source = read(write_clip(tmp_path / f"a.{suffix}", 36, ticks=ticks, fps=5, options={"g": "8"}))
    whole = [(round(frame.time, 6), number_of(frame.image)) for frame in source if 6.1 <= frame.time < 9]
    assert [(round(frame.time, 6), number_of(frame.image)) for frame in source.between(6.1, 9)] == whole != []


def test_the_detector_surveys_the_same_frames_of_cut_and_uncut_footage(tmp_path):
    whole = read(write_clip(tmp_path / "whole.mp4", 40, fps=2, options={"g": "9"}))
    joined = pieces(tmp_path, {"a.mp4": range(7), "b.mp4": range(7, 30), "c.mp4": range(30, 40)})
    for source in (whole, joined):
        assert [(f.time, number_of(f.image)) for f in source.survey(5)] == [
            (n / 2, n) for n in range(4, 40, 8)
        ]
