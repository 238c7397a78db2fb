import base64
import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import write_clip
from walkers import later, rows_of, walkers

import passerby

GATE = "320,100,320,400"
ACROSS = np.r_[215:420:10]  # over the gate 1.05 s after setting out
SQUARE = "0,0,0,0\n500,0,5,0\n500,400,5,4\n0,400,0,4\n"  # 100 pixels a metre


def counts(folder="out"):
    return rows_of(f"{folder}/counts.csv", "name", "direction", "start", "end", "count", "observed_seconds")


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def filmed(tracks, frames):
    """Pictures at a quarter of the usual size, in which each head is a checkerboard; and their tracks."""
    scene = cv2.resize(np.random.default_rng(0).integers(90, 150, (4, 5, 3), np.uint8), (160, 120))
    tracks = replace(tracks, people=replace(tracks.people, boxes=tracks.people.boxes / 4))
    images = [scene.copy() for _ in range(frames)]
    for frame, box in zip(tracks.frame, tracks.people.boxes, strict=True):
        head_of(images[frame], box)[:] = 255 * (np.indices((8, 8)) // 2).sum(axis=0)[..., None] % 510
    return images, tracks


def head_of(image, box):
    x, y = int((box[0] + box[2]) / 2), int(box[1])
    return image[y + 2 : y + 10, x - 4 : x + 4]


def test_counts_align_to_the_clock_and_every_crossing_is_listed(cli):
    walkers({1: ACROSS, 2: later(150, ACROSS[::-1]), 3: later(160, ACROSS)}, frames=300).save(
        "out/tracks.parquet"
    )
    run = cli(
        "report", "out", "--line", f"gate={GATE}", "--start", "2026-05-04 07:59:50", "--interval", "15m"
    )
    assert "gate: 2 right, 1 left" in run.out and "according to --start" in run.out
    assert Path("out/counts.csv").read_text().splitlines() == [
        "name,direction,start,end,count,observed_seconds",
        "gate,right,2026-05-04T07:45:00,2026-05-04T08:00:00,1,10",
        "gate,left,2026-05-04T07:45:00,2026-05-04T08:00:00,0,10",
        "gate,right,2026-05-04T08:00:00,2026-05-04T08:15:00,1,20",
        "gate,left,2026-05-04T08:00:00,2026-05-04T08:15:00,1,20",
    ]
    assert rows_of("out/crossings.csv", "time", "id")[1] == ("2026-05-04T08:00:05.950", "2")
    before = counts()
    assert cli("report", "out").code == 0 and counts() == before
    assert cli("report", "out", "--clear").code == 0 and counts() == []


def test_an_empty_run_counts_zero(cli):
    Path("seq").mkdir()
    Path("seq/seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=50\n")
    Path("det.txt").write_text("")
    marks = ["--line", GATE, "--zone", "0,0,90,0,90,90"]
    assert cli("track", "seq", "--detections", "det.txt", "-o", "out", *marks).code == 0
    assert [row[-2:] for row in counts()] == [("0", "5")] * 4


def test_rows_without_ids_are_never_one_person(cli):
    Path("det.txt").write_text(
        "".join(f"{n},-1,{200 + 200 * (n // 4 % 2)},200,40,100,1\n" for n in range(1, 40))
    )
    assert cli("convert", "det.txt", "out/tracks.parquet").code == 0
    assert "0 right, 0 left" in cli("report", "out", "--line", GATE).out
    assert cli("convert", "det.txt", "mot.txt").code == 0
    assert "-1" not in [row.split(",")[1] for row in Path("mot.txt").read_text().splitlines()]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1+1", "a;=1+1", '",=1+1', "a\n=1+1"])
def test_a_name_is_never_a_formula(cli, name):
    walkers({1: ACROSS}).save("out/tracks.parquet")
    assert (
        cli("report", "out", f"--line={name}={GATE}", f"--zone={name}z=250,0,350,0,350,400,250,400").code == 0
    )
    for table in ("counts", "crossings", "zones", "visits"):
        cells = [part for (cell,) in rows_of(f"out/{table}.csv", "name") for part in cell.split(";")]
        assert cells and not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert name.split()[-1].split(";")[-1] in counts()[0][0]


def test_a_camera_adds_metres_and_shows_its_residuals(cli):
    walkers({1: ACROSS}).save("out/tracks.parquet")
    Path("points.csv").write_text(SQUARE)
    assert (
        "add a fifth"
        in cli("report", "out", "--camera", "points.csv", "--zone", "0,0,500,0,500,400,0,400").out
    )
    np.testing.assert_allclose(passerby.load("out").people.ground[0], [2.15, 3], atol=1e-4)
    figures = rows_of("out/zones.csv", "area_m2", "people_per_m2", "mean_speed_m_s", "metres")
    assert figures == [("20", "0.05", "1", "calibrated")]
    points = [f"--point={row}" for row in [*SQUARE.split(), "250,210,2.5,2"]]
    assert "the worst is point 5" in cli("report", "out", *points).out


def test_a_full_calibration_is_checked_against_peoples_heights(cli, data):
    passerby.load(data / "sequences/PETS09-S2L1/gt/gt.txt").save("out/tracks.parquet")
    printed = cli("report", "out", "--camera", data / "sequences/PETS09-View_001.xml").out
    assert 1.65 < float(printed.split("makes people ")[1].split()[0]) < 1.9


def test_edits_start_from_the_originals_and_redo_every_output(cli):
    halves = {1: np.r_[215:320:10], 2: later(14, np.r_[355:460:10])}
    tracks = walkers({**halves, 3: [100] * 20, 4: [200] * 20, 5: ACROSS[::-1], 6: [50] * 20})
    tracks.save("out/tracks.parquet")
    original = Path("out/tracks.parquet").read_bytes()
    Path("edits.txt").write_bytes(
        "action;id\r\nMerge;1;2\r\n\r\nswap 3, 4, 10 # mixed\ndelete\t5\nsplit 6 5".encode("utf-8-sig")
    )
    for _ in range(2):
        assert "1 right, 0 left" in cli("report", "out", "--edits", "edits.txt", "--line", GATE).out
    for edited in (passerby.load("out"), passerby.load("out/tracks.txt")):
        where = {int(i): edited.people.boxes[edited.ids == i, 0] + 20 for i in set(edited.ids)}
        assert {i: (x[0], x[-1], len(x)) for i, x in where.items()} == {
            1: (215, 455, 22),
            3: (100, 200, 20),
            4: (200, 100, 20),
            6: (50, 50, 5),
            7: (50, 50, 15),
        }
    assert Path("out/tracks.original.parquet").read_bytes() == original
    Path("edits.txt").write_text("")
    assert "0 right, 1 left" in cli("report", "out", "--edits", "edits.txt").out


@pytest.mark.parametrize(
    ("options", "edits", "message"),
    [
        ([], "delete 1\ndelete 1", "line 2: there is no person 1"),
        ([], "merge 1 2", "line 1: they are seen apart"),
        ([], "split 1 99", "from 1 to 20"),
        ([], "remove 1\ndelete 2", "line 1: this should be"),
        ([], "swap 1 2", "line 1: this should be"),
        (["--line", "700,0,900,400"], "", "outside the 640x480"),
        (["--line", "0.5,0,0.5,1"], "", "in pixels"),
        (["--interval", "soon"], "", "length of time"),
        (["--start", "04/05/2026 7:00"], "", "should be a time"),
        (["--from", "50"], "", "no footage between"),
        (["--start", "08:00", "--from", "09:00"], "", "no footage between"),
        (["--camera", "none.xml"], "", "no such file"),
    ],
)
def test_a_slip_gets_one_line_and_changes_nothing(cli, options, edits, message):
    walkers({1: ACROSS, 2: [50] * 20}).save("out/tracks.parquet")
    Path("edits.txt").write_text(edits)
    before = contents()
    assert message in cli("report", "out", "--edits", "edits.txt", *options).code
    assert contents() == before


def test_edits_do_not_undo_tracks_that_were_replaced(cli):
    walkers({1: ACROSS, 2: [50] * 20}).save("out/tracks.parquet")
    Path("edits.txt").write_text("delete 2")
    assert cli("report", "out", "--edits", "edits.txt").code == 0
    walkers({2: ACROSS, 5: ACROSS, 6: [50] * 30}).save("out/tracks.parquet")
    assert cli("report", "out").code == 0
    assert "has been replaced" in cli("report", "out", "--edits", "edits.txt").code
    Path("out/tracks.original.parquet").unlink()
    assert cli("report", "out", "--edits", "edits.txt").code == 0 and set(passerby.load("out").ids) == {5, 6}


def test_joined_files_count_as_the_uncut_video_and_their_gaps_as_unobserved(cli):
    script = walkers({n: later(14 * n, ACROSS[:: (-1) ** n]) for n in range(1, 5)})
    images, tracks = filmed(script, 80)
    tracks.save("det.txt")
    track = ["track", "--detections", "det.txt", "--line", "80,25,80,100", "--no-video", "--interval", "2s"]
    names = [write_clip(f"20260504_07520{n // 10}.mp4", images[n : n + 13], fps=10) for n in range(0, 80, 13)]
    assert "--join" in cli(*track, *names, "-o", "joined").code
    assert "the files' names" in cli(*track, "--join", *names[::-1], "-o", "joined").out
    cli(*track, write_clip("whole.mp4", images, fps=10), "-o", "out", "--start", "2026-05-04T07:52:00")
    assert counts("joined") == counts() and sum(int(row[4]) for row in counts()) == 4

    names.append(write_clip("20260504_075212.mp4", [np.zeros_like(images[0])] * 20, fps=10))
    assert "4.0 s missing, 2.0 s black" in cli(*track, "--join", *names, "-o", "gaps").out
    assert counts("gaps")[:8] == counts() and [row[4:] for row in counts("gaps")[8:]] == [("", "0")] * 6


def test_a_stretch_can_be_checked_after_no_video_and_without_footage(cli):
    images, tracks = filmed(walkers({1: later(15, ACROSS)}), 40)
    tracks.save("det.txt")
    cli("track", write_clip("a.mp4", images, fps=10), "--detections", "det.txt", "-o", "out", "--no-video")
    check = [
        "report",
        "out",
        "--line",
        "80,25,80,115",
        "--start",
        "08:00:00",
        "--from",
        "08:00:02",
        "--to",
        "3.5s",
    ]
    for moved, options in ((False, []), (True, []), (False, ["--source", "b.mp4"])):
        assert ("no footage" in cli(*check, *options).out) == moved
        frames = [frame.image.astype(int) for frame in passerby.read("out/check.mp4")]
        assert len(frames) == 15 and frames[0][105, 80] @ (1, 1, -2) > 150  # the yellow line
        tally = [np.abs(frame - frames[0])[62:76, 110:130].max() > 100 for frame in frames[3:8:4]]
        assert tally == [False, True]
        if Path("a.mp4").exists():
            Path("a.mp4").rename("b.mp4")


@pytest.mark.parametrize("afterwards", [False, True])
def test_blur_hides_every_head_everywhere(cli, afterwards):
    script = walkers({1: [(100, 400)] * 20, 2: later(10, [540]), 3: np.r_[250:450:10]}, height=200)
    images, tracks = filmed(script, 20)
    tracks[(tracks.ids != 3) | (tracks.frame > 2)].save("det.txt")  # the detector is late to see the third
    track = ["track", write_clip("a.mp4", images, fps=10), "--detections", "det.txt", "-o", "out"]
    assert cli(*track, *([] if afterwards else ["--blur"])).code == 0
    assert len(set(passerby.load("out").ids)) == 2

    def legible(image, frame):
        """How much of each checkerboard is left."""
        heads = [(head_of(image, box), head_of(images[frame], box)) for box in tracks.at(frame).boxes]
        return max(abs(np.mean(head * (true / 255 - 0.5))) / 64 for head, true in heads)

    def worst(name):
        return max(legible(frame.image, frame.index) for frame in passerby.read(f"out/{name}"))

    if afterwards:
        cli("report", "out", "--to", "1")
        assert min(worst("video.mp4"), worst("scene.jpg"), worst("check.mp4")) > 0.5
        assert cli("report", "out", "--blur").code == 0 and not Path("out/check.mp4").exists()
    Path("edits.txt").write_text("delete 1")
    assert cli("report", "out", "--to", "2", "--edits", "edits.txt").code == 0
    assert max(worst("video.mp4"), worst("scene.jpg"), worst("check.mp4")) < 0.1
    page = json.loads(Path("out/report.html").read_text("utf-8").split('json">')[1].split("</script>")[0])
    Path("out/page.jpg").write_bytes(base64.b64decode(page["scene"]["picture"].split(",")[1]))
    assert worst("page.jpg") < 0.1


def test_a_large_source_is_drawn_smaller_with_everything_in_its_place(cli):
    tracks = walkers({1: [(1400, 300)] * 6}, height=200)
    tracks.save("det.txt")
    (x1, y1, x2, y2), image = tracks.people.boxes[0].astype(int), np.zeros((400, 1600, 3), np.uint8)
    head = np.s_[y1 + 10 : y1 + 26, (x1 + x2) // 2 - 8 : (x1 + x2) // 2 + 8]
    image[head] = 255
    track = ["track", write_clip("a.mp4", [image] * 6, fps=10), "--detections", "det.txt", "-o", "out"]
    assert cli(*track, "--blur", "--line", "1000,100,1000,390").code == 0
    for options, size in (([], (800, 200)), (["--full-size"], (1600, 400))):
        assert cli("report", "out", "--from", "0", *options).code == 0
        for name in ("video.mp4", "check.mp4"):
            *_, frame = passerby.read(f"out/{name}")
            shown = frame.scaled(1600, 400)
            assert frame.size == size and shown[head].max() < 100
            assert shown[y2 - 20, x1 - 3 : x1 + 4].max() > 100 > shown[y2 - 20, x1 + 10 : x2 - 10].max()
        assert shown[370, 1000] @ (1.0, 1, -2) > 100  # the yellow line


def test_a_video_that_cannot_be_blurred_is_not_passed_off_as_blurred(cli):
    Path("det.txt").write_text("")
    cli("track", write_clip("a.mp4"), "--detections", "det.txt", "-o", "out")
    write_clip("a.mp4", 5)
    before = contents()
    assert "cannot be blurred" in cli("report", "out", "--blur").code and contents() == before
    for name, message in (("detections.parquet", "heads would be missed"), ("run.json", "cannot be blurred")):
        Path("out", name).unlink()
        assert message in cli("report", "out", "--blur").code


def test_tracking_again_leaves_nothing_stale(cli):
    Path("det.txt").write_text("")
    track = ["track", write_clip("a.mp4"), "--detections", "det.txt", "-o", "out"]
    cli(*track, "--zone", "0,0,50,0,50,50")
    cli("report", "out", "--edits", "det.txt", "--from", "0")
    Path("out/notes.txt").write_text("mine")
    before = set(contents())
    assert cli(*track, "--overwrite", "--no-video").code == 0
    assert before - set(contents()) == {
        "video.mp4",
        "check.mp4",
        "zones.csv",
        "visits.csv",
        "tracks.original.parquet",
    }
