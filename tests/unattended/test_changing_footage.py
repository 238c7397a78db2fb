from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import write_clip
from films import GATE, MODEL, QUICK, film, scenery
from walkers import rows_of

import passerby
from passerby.video.shots import Shots
from passerby.video.source import Frame

SQUARE = "0,0,0,0\n300,0,15,0\n300,160,15,8\n0,160,0,8\n"  # 20 pixels a metre
COUNT = ["--line", GATE, "--interval", "2s", "--no-video", *QUICK]


def one_after_another(name, *parts, ticks=None):
    """An MPEG-TS file, whose timestamps go on through the parts unless `ticks` say otherwise."""
    starts = ticks or np.cumsum([0, *map(len, parts)]).tolist()
    pairs = zip(parts, starts, strict=False)
    clips = [
        Path(write_clip(name, p, ticks=range(n + 9, n + 9 + len(p)), fps=10)).read_bytes() for p, n in pairs
    ]
    Path(name).write_bytes(b"".join(clips))
    return name


def counts(folder):
    return [
        count
        for direction, count in rows_of(f"{folder}/counts.csv", "direction", "count")
        if direction == "right"
    ]


@pytest.mark.parametrize("change", ["cut", "reset"])
def test_a_cut_or_a_reset_ends_all_tracks_in_every_way_of_tracking(cli, change):
    """The people go on as they were, so nothing else would end their tracks."""
    after = film(15, first=25, seed=int(change == "cut"))
    path = one_after_another("a.ts", film(25), after, ticks=[9000, 0] if change == "reset" else None)
    results = [passerby.track(path, model=MODEL, online=online) for online in (False, True)]
    detector, tracker, own = passerby.Detector(MODEL), passerby.Tracker(), passerby.Tracker()
    frames = [(frame, detector(frame)) for frame in passerby.read(path)]
    assert [frame.index for frame, _ in frames if frame.cut] == [25]
    assert frames[-1][0].time == pytest.approx(3.9) and results[0].footage.frames == 40
    looped = [(f.index, f.time, tracker.update(people, f.time)) for f, people in frames]
    period = 99 if change == "cut" else 25
    plain = [(f.index, f.time, own.update(people, f.index % period / 10, f.image)) for f, people in frames]
    results += [passerby.Tracks.from_frames(rows, results[0].footage) for rows in (looped, plain)]
    for tracks in results:
        before, since = tracks.ids[tracks.frame < 25], tracks.ids[tracks.frame >= 25]
        assert len(tracks.at(24)) == len(tracks.at(25)) == 2 and before.max() < since.min()


def test_light_blanks_shakes_and_a_stray_timestamp_are_no_cuts(cli):
    images = film(40, shift=lambda n: (round(20 * np.sin(n / 3)) * (n > 24), 0))
    images[8:] = [image // 2 for image in images[8:]]
    images[15:18] = [np.zeros_like(images[0])] * 3
    options = {"fps": 10, "options": {"bf": "0"}}
    parts = [(images[:20], range(9, 29)), (images[20:21], [90_000]), (images[21:], range(30, 49))]
    Path("a.ts").write_bytes(
        b"".join(Path(write_clip("p.ts", p, ticks=t, **options)).read_bytes() for p, t in parts)
    )
    frames = list(passerby.read("a.ts"))
    assert not any(frame.cut for frame in frames)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / 10)


def test_real_footage_has_cuts_only_where_it_was_cut(data):
    def cuts(pictures, ticks):
        shots = Shots()
        return [
            n
            for n, (picture, tick) in enumerate(zip(pictures, ticks, strict=False))
            if shots.is_cut(picture, tick / 25)
        ]

    street, moving = (
        [frame.thumbnail for frame in islice(passerby.read(data / "sequences" / name).frames(), 100)]
        for name in ("TUD-Stadtmitte", "ETH-Sunnyday")
    )
    uneven = [n for n in range(100) if n % 10 < 6]
    assert cuts([street[n] for n in uneven], uneven) == []
    assert cuts([street[n // 5 * 5] for n in range(100)], count()) == []
    assert cuts(street[:20] + street[80:] + moving, count()) == [20, 40]


@pytest.fixture
def steady(cli):
    Path("points.csv").write_text(SQUARE)
    cli("track", write_clip("steady.mp4", film(80), fps=10), "-o", "steady", "--camera", "points.csv", *COUNT)
    assert counts("steady") == ["0", "1", "1", "1"] and not passerby.load("steady").footage.views
    return passerby.load("steady")


@pytest.mark.parametrize("change", ["bump", "size", "shape"])
def test_lines_and_metres_follow_the_scene_after_a_bump_or_a_new_size(cli, steady, change):
    after = {
        "bump": film(44, first=36, shift=lambda n: (-48, 10)),
        "size": [cv2.resize(image, (640, 360)) for image in film(44, first=36)],
        "shape": [image[:, 16:304] for image in film(44, first=36)],
    }[change]
    run = cli(
        "track", one_after_another("a.ts", film(36), after), "-o", "out", "--camera", "points.csv", *COUNT
    )
    assert run.code == 0
    assert counts("out") == counts("steady") and ("camera moved" in run.out) == (change != "size")
    times = [np.array(rows_of(f"{name}/crossings.csv", "seconds"), float) for name in ("out", "steady")]
    np.testing.assert_allclose(*times, atol=0.2)
    assert cli("report", "out", "--camera", "points.csv", "--from", "3", "--to", "4").code == 0
    places = [np.sort(tracks.at(70).ground, axis=0) for tracks in (passerby.load("out"), steady)]
    np.testing.assert_allclose(*places, atol=0.4)


@pytest.mark.parametrize("change", ["elsewhere", "line out of view", "featureless"])
def test_counts_and_metres_that_cannot_follow_are_left_out(cli, change):
    Path("points.csv").write_text(SQUARE)
    before, after = film(40), film(40, first=40, seed=1)
    if change == "line out of view":
        after = film(40, first=40, shift=lambda n: (0, -50))
    elif change == "featureless":
        before, after = (
            [np.where(i[..., 1:2] < 9, i, np.uint8(80 + np.arange(320)[:, None] // 4)) for i in part]
            for part in (before, after)
        )
        after = [image[:, 40:280] for image in after]
    run = cli(
        "track", one_after_another("a.ts", before, after), "-o", "out", "--camera", "points.csv", *COUNT
    )
    tracks = passerby.load("out")
    assert counts("out") == ["0", "1", "", ""] and "Counts at line 1 are invalid for" in run.out
    assert np.isfinite(tracks.at(30).ground).all() and len(tracks.at(70))
    assert np.isnan(tracks.at(70).ground).all() == (change != "line out of view")
    assert len(rows_of("out/people.csv", "id")) == len(set(tracks.ids))
    assert "invalid" not in cli("report", "out", "--never-moved").out and "" not in counts("out")


def test_a_folders_pictures_may_change_size(cli):
    for n, image in enumerate([scenery()[:180, :320], cv2.resize(scenery()[:180, :320], (640, 360))]):
        cv2.imwrite(f"{n}.png", image)
    first, second = passerby.read(".")
    assert second.size == (320, 180) and np.abs(first.image - second.image.astype(int)).mean() < 2


def test_a_calibration_for_another_size_is_refused(cli):
    Path("camera.yml").write_text(
        "image_width: 640\nimage_height: 360\ncamera_matrix: [600, 0, 320, 0, 600, 180, 0, 0, 1]\n"
        "rvec: [1.9, 0, 0]\ntvec: [0, 5, 2]\n"
    )
    assert (
        "for 640x360"
        in cli("track", write_clip("a.mp4", film(2)), "-o", "out", "--camera", "camera.yml").code
    )
    assert not Path("out").exists()


@pytest.mark.parametrize("source", ["a.h264", "."])
def test_without_a_rate_there_are_no_speeds_until_one_is_given(cli, source):
    Path("points.csv").write_text(SQUARE)
    write_clip("a.h264", film(20))
    for n, image in enumerate(film(20)):
        cv2.imwrite(f"{n}.jpg", image[..., ::-1])
    track = ["track", source, "--camera", "points.csv", "--no-video", *QUICK, "-o"]
    assert "25 fps was assumed" in cli(*track, "out").out and rows_of("out/people.csv", "mean_speed_m_s") == [
        ("",)
    ]
    assert "assumed" not in cli(*track, "timed", "--fps", "10").out
    assert float(rows_of("timed/people.csv", "mean_speed_m_s")[0][0]) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mkv", "avi"])
@pytest.mark.parametrize("fault", ["cut off", "zeroed"])
def test_frames_that_cannot_be_read_are_counted_and_change_the_exit_code(cli, suffix, fault):
    muxer = {"movflags": "+faststart"} if suffix == "mp4" else None
    path = Path(write_clip(f"a.{suffix}", film(30, shift=lambda n: (n, n)), options={"g": "5"}, muxer=muxer))
    content = path.read_bytes()
    start, end = len(content) * 4 // 10, len(content) * 6 // 10
    path.write_bytes(
        content[:end] if fault == "cut off" else content[:start] + bytes(end - start) + content[end:]
    )
    track = ["track", path, "-o", "out", *QUICK]
    run = cli(*track)
    assert (
        run.code == 3
        and ("could be read" in run.out or "are damaged" in run.out)
        and len(passerby.load("out"))
    )
    assert cli(*track).code == 3


def test_distant_people_are_found_after_a_start_with_nobody_or_with_near_people(street):
    """With the shipped network; what it finds at a fresh start is the measure."""
    far, near = street[0][100:388, 256:768], cv2.resize(street[0][200:344, 200:456], (512, 288))
    fresh = (passerby.Detector(threads=1)(Frame.of(far)).scores > 0.3).sum()
    for start in (np.full_like(far, 110), cv2.resize(near[:144, :256], (512, 288))):
        detector = passerby.Detector(threads=1)
        found = [detector(Frame.of(start if n < 2 else far, n, 3600 * (n > 0) + 5 * n)) for n in range(5)]
        assert (found[-1].scores > 0.3).sum() >= 0.7 * fresh > 1


def test_any_letters_will_do_in_the_paths_of_input_output_and_model(cli):
    Path("Straße 东").mkdir()
    for folder in (".", "Straße 东"):
        Path(folder, "m.onnx").write_bytes(MODEL.read_bytes())
        source = write_clip(f"{folder}/a.mp4", film(8))
        assert cli("track", source, "-o", f"{folder}/o#%20", "--model", f"{folder}/m.onnx").code == 0
    assert Path("o#%20/tracks.txt").read_text() == Path("Straße 东/o#%20/tracks.txt").read_text() != ""
