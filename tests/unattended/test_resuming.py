import errno
import json
import pickle
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import write_clip
from films import GATE, MODEL, QUICK, film, launch, saved_frames, until
from hypothesis import example, given, settings
from hypothesis import strategies as st

import passerby
from passerby import stopping
from passerby.pipeline import Options
from passerby.results import checkpoints, recorder
from passerby.results.run import Request
from passerby.results.tracking import Order, track_into
from passerby.video import pieces

FRAMES = 80
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


class Killed(BaseException):
    """Nothing in passerby handles this, so nothing is saved after it."""


def run(sources, output, *, stop_at=None, kill_at=None, online=False, video=False):
    calls = []

    def progress(what, done, total):
        calls.append(what)
        if len(calls) == kill_at:
            raise Killed

    options = Options(model=MODEL, threads=1, online=online)
    order = Order(sources, Path(output), options, Request(lines=[GATE], interval="2s"), video, False)
    with stopping.when(lambda: signal.SIGTERM * (len(calls) == stop_at)):
        return track_into(order, progress), calls


def results(folder):
    tracks = passerby.load(folder)
    names = ("counts.csv", "crossings.csv", "people.csv", "tracks.txt", "scene.jpg")
    record = json.loads(Path(folder, "run.json").read_text())
    files = {name: Path(folder, name).read_bytes() for name in names}
    return tracks.time, tracks.people.columns(), tracks.footage, files, record["gaps"], record["duration"]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Kinds of source, each with the folder of an uninterrupted run."""
    root, images = tmp_path_factory.mktemp("footage"), film(FRAMES)
    bumped = film(FRAMES, shift=lambda n: (12, 5) if n > 35 else (0, 0))
    options = {"fps": 8, "options": {"g": "9"}}
    halves = [write_clip(root / f"{n}.ts", images[n : n + 40], **options) for n in (0, 40)]
    (root / "reset.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    (root / "frames").mkdir()
    for n, image in enumerate(images):
        cv2.imwrite(str(root / f"frames/{n}.jpg"), image[..., ::-1])
    kinds = {
        "mp4": [write_clip(root / "a.mp4", bumped, **options)],
        "raw": [write_clip(root / "a.h264", images, **options)],
        "reset": [root / "reset.ts"],
        "joined": halves,
        "folder": [root / "frames"],
    }
    kinds["online"] = kinds["mp4"]
    for kind, sources in kinds.items():
        outcome, _ = run(sources, root / f"{kind}.out", online=kind == "online")
        assert outcome.status == "done" and outcome.run.people >= 4
    return {kind: (sources, root / f"{kind}.out") for kind, sources in kinds.items()}


@pytest.mark.parametrize("kind", ["mp4", "raw", "reset", "joined", "folder", "online"])
@given(stop=st.integers(1, FRAMES), later=st.integers(1, 30))
@example(stop=62, later=8)
@settings(max_examples=2)
def test_stopped_then_killed_then_resumed_is_uninterrupted(tmp_path_factory, footage, kind, stop, later):
    (sources, whole), out, online = footage[kind], tmp_path_factory.mktemp("out"), kind == "online"
    outcome, _ = run(sources, out, stop_at=stop, online=online)
    part = passerby.load(out).footage
    assert (outcome.code, part.frames, part.complete) == (128 + signal.SIGTERM, stop, False)
    if stop + later < FRAMES:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
            patch.setattr(recorder, "FIRST_SAVE", 0)
            run(sources, out, kill_at=later, online=online)
        stop += later
        assert passerby.load(out).footage.frames == stop
    outcome, calls = run(sources, out, online=online)
    assert outcome.status == "done" and calls.count("Tracking") == FRAMES - stop
    np.testing.assert_equal(results(out), results(whole))
    assert {path.name for path in out.iterdir()} == {path.name for path in whole.iterdir()}


def test_a_run_resumes_between_windows_of_repair(cli):
    rows = ((n, lane, (n + 70 * lane) % 150) for n in range(1, 700) for lane in range(3))
    Path("det.txt").write_text(
        "".join(f"{n},-1,{4 * x},{110 * y},40,100,0.9\n" for n, y, x in rows if n % 50 > 4)
    )
    Path("seq").mkdir()
    Path("seq/seqinfo.ini").write_text("[Sequence]\nframeRate=5\nimWidth=640\nimHeight=480\n")
    track, polls = (
        ["track", "seq", "--detections", "det.txt", "--line", "300,0,300,480", "-o"],
        iter(range(999)),
    )
    with stopping.when(lambda: signal.SIGINT * (next(polls) == 480)):
        assert cli(*track, "out").code == 130
    assert "Went on from frame 4" in cli(*track, "out").out and "14 right" in cli(*track, "whole").out
    assert Path("out/tracks.parquet").read_bytes() == Path("whole/tracks.parquet").read_bytes()


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_results_that_load_and_no_second_run_gets_in(cli, footage, name):
    (source,), whole = footage["mp4"]
    track = ["track", source, "-o", "out", "--line", GATE, "--interval", "2s", "--no-video", *QUICK]
    Path("hold").touch()
    with launch(*track) as process:
        until(lambda: saved_frames("out") > 15)
        assert all(
            "another run" in cli(*other).code for other in ([*track, "--overwrite"], ["report", "out"])
        )
        process.send_signal(number := getattr(signal, name))
        printed = process.communicate()[0]
    assert (
        process.returncode == (-number if name == "SIGKILL" else 128 + number) and "Traceback" not in printed
    )
    for tracks in map(passerby.load, ("out", "out/tracks.parquet")):
        assert not tracks.footage.complete and 15 <= tracks.frame[-1] < FRAMES - 1
    assert "INCOMPLETE" in cli("report", "out").out and "INCOMPLETE" in Path("out/report.html").read_text(
        "utf-8"
    )
    assert "Went on from" in cli(*track).out
    np.testing.assert_equal(results("out"), results(whole))


@posix
def test_a_full_disk_keeps_the_last_save(cli, footage):
    import resource

    (source,), whole = footage["mp4"]
    run([source], "out", stop_at=5)
    room = Path("out/unfinished.sqlite").stat().st_size + 30_000
    track = ["track", source, "-o", "out", "--line", GATE, "--interval", "2s", "--no-video", *QUICK]
    process = launch(*track, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    printed = process.communicate()[0]
    assert process.returncode == 1 and "marked incomplete" in printed and "Traceback" not in printed
    assert not passerby.load("out").footage.complete
    assert cli(*track).code == 0
    np.testing.assert_equal(results("out"), results(whole))


def test_tracks_are_kept_on_a_disk_with_no_room_for_the_state(cli, footage, monkeypatch):
    def cramped(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 8")
        return database

    (sources, whole), connect = footage["mp4"], sqlite3.connect
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        patch.setattr(recorder, "FIRST_SAVE", 0)
        assert "disk is full" in run(sources, "out")[0].fault
    tracks = passerby.load("out")
    assert len(tracks) and not tracks.footage.complete and "INCOMPLETE" in cli("report", "out").out
    assert run(sources, "out")[0].status == "done"
    np.testing.assert_equal(results("out"), results(whole))


def test_a_disk_that_fills_while_the_files_are_written_loses_nothing(cli, footage, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    sources, whole = footage["mp4"]
    with monkeypatch.context() as patch:
        patch.setattr("passerby.results.answers.write_table", full)
        assert "No space left" in run(sources, "out")[0].fault
    assert {path.name for path in Path("out").iterdir()} == {"run.json", "unfinished.sqlite"}
    assert len(passerby.load("out")) == len(passerby.load(whole))
    assert "Tracking" not in run(sources, "out")[1]
    np.testing.assert_equal(results("out"), results(whole))


@pytest.mark.parametrize("finished", [False, True])
def test_only_the_same_content_model_and_options_go_on(cli, footage, finished):
    shutil.copytree(footage["folder"][0][0], "frames")
    shutil.copy(MODEL, "model.onnx")
    run([Path("frames")], "out", stop_at=None if finished else 10)
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    options = ["-o", "out", "--line", GATE, "--interval", "2s", "--no-video", "--model", "model.onnx"]
    for more in (["--online"], ["--fps", "5"], ["--exact"], ["--blur"], ["--line", "9,9,9,99"]):
        assert f"another {more[0]};" in cli("track", "frames", *options, *more).code
    for path, what in ((Path("model.onnx"), "model"), (Path("frames/60.jpg"), "source")):
        content = path.read_bytes()
        path.write_bytes(
            content.replace(b'"crops_seen": 0', b'"crops_seen": 1').replace(b"JFIF\0\1\1", b"JFIF\0\1\2")
        )
        assert f"another {what};" in cli("track", "frames", *options).code
        path.write_bytes(content)
    assert before == {path: path.read_bytes() for path in Path("out").iterdir()}
    Path("frames").rename("moved")
    assert ("already" if finished else "Went on from frame 10") in cli("track", "moved", *options).out


def test_overwriting_keeps_the_old_results_until_there_are_new_ones(cli, footage):
    shutil.copytree(footage["mp4"][1], "out")
    before = results("out")
    Path("det.txt").write_text("70,-1,10,10,-20,40,0.9\n")
    failed = cli("track", *footage["mp4"][0], "-o", "out", "--overwrite", "--detections", "det.txt")
    assert "frame 70 has a negative width" in failed.code
    np.testing.assert_equal(results("out"), before)


def test_a_long_overlay_is_in_pieces_that_play_and_are_drawn_once(cli, footage, monkeypatch):
    def lengths():
        return {name: len(list(passerby.read(f"out/{name}"))) for _, name in pieces.list_pieces(Path("out"))}

    monkeypatch.setattr(pieces, "PIECE_SECONDS", 4)
    sources = footage["mp4"][0]
    run(sources, "out", video=True, stop_at=FRAMES + 40)
    assert lengths() == {"video.mp4": 32, "video-000h00m04s.mp4": 8}
    assert run(sources, "out", video=True)[1].count("Drawing") == FRAMES - 32
    assert list(lengths().values()) == [32, 32, 16]
    before = [path.read_bytes() for path in sorted(Path("out").glob("video*"))]
    assert cli("report", "out", "--blur").code == 0 and list(lengths().values()) == [32, 32, 16]
    assert not set(before) & {path.read_bytes() for path in Path("out").glob("video*")}
    assert (
        cli("track", *sources, "-o", "out", "--overwrite", "--no-video", *QUICK).code == 0 and not lengths()
    )


def test_a_saved_state_runs_no_code(cli, footage):
    class Maker:
        def __reduce__(self):
            return open, ("made", "w")

    sources = footage["mp4"][0]
    run(sources, "out", stop_at=3)
    with sqlite3.connect("out/unfinished.sqlite") as database:
        database.execute("UPDATE latest SET value = ? WHERE name = 'state'", [pickle.dumps(Maker())])
    database.close()
    with pytest.raises(passerby.PasserbyError, match="cannot be read"):
        run(sources, "out")
    assert not Path("made").exists()


@pytest.mark.parametrize(
    "named",
    ["os:_wrap_close", "passerby.files:Path", "passerby.files:whole_file", "passerby.finders:Given"],
)
def test_a_saved_state_holds_only_our_own_data(named):
    class Maker:
        def __reduce__(self):
            return checkpoints._blank, tuple(named.split(":"))

    with pytest.raises(passerby.PasserbyError, match="cannot be read"):
        checkpoints.thawed(pickle.dumps(Maker()))
