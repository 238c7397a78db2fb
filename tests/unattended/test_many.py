import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from cameras import PASSWORD, free_port
from clips import write_clip
from films import GATE, QUICK, film, launch, saved_frames, until

import passerby
from passerby.addresses import Address
from passerby.results.batch import _folders
from passerby.results.folder import claimed

OPTIONS = ["--line", GATE, "--no-video", *QUICK[:2]]


@pytest.fixture
def videos(cli):
    for name, frames in (("north", 60), ("south", 45)):
        Path(name).mkdir()
        write_clip(f"{name}/a.mp4", film(frames), fps=10)
    return ["north/a.mp4", "south/a.mp4"]


def table(printed):
    rows = printed[printed.index("source  ") :].splitlines()[1:-1]
    return {row.split()[1]: row.split()[2] for row in rows}


def workers():
    return [int(path.name.split("-")[1]) for path in Path().glob("worker-*")]


def is_free(folder):
    try:
        with claimed(Path(folder)):
            return True
    except passerby.PasserbyError:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_bad_sources_and_a_stop_leave_the_rest_to_finish_and_be_skipped(cli, videos):
    Path("bad.mp4").write_text("no video")
    write_clip("crash.mp4", [np.zeros((64, 200, 3), np.uint8)])
    track = ["track", *videos, "bad.mp4", "-o", "out", *OPTIONS, "--threads", "2"]
    Path("hold").touch()
    with launch(*track) as process:
        until(lambda: min(saved_frames("out/north-a"), saved_frames("out/south-a")) > 15)
        assert len(workers()) == 2 and "another run" in cli(*track).code
        process.terminate()
        printed = process.communicate()[0]
    assert process.returncode == 143 and set(table(printed).values()) == {"incomplete"}
    assert "INCOMPLETE" in Path("out/north-a/report.html").read_text("utf-8")

    Path("hold").unlink()
    assert cli("track", videos[1], "-o", "out/south-a", *OPTIONS).code == 0
    url = f"rtsp://me:{PASSWORD}@127.0.0.1:{free_port()}/1"
    process = launch("track", "crash.mp4", url, *track[1:], "--threads", "1")
    printed = process.communicate()[0]
    results = table(printed)
    assert process.returncode == 1 and "worker died" in printed and PASSWORD not in printed
    assert [*results.values()] == ["failed", "failed", "done", "skipped", "failed"]
    assert [passerby.load(f"out/{name}-a").footage.frames for name in ("north", "south")] == [60, 45]


def test_workers_save_and_leave_when_their_parent_is_killed(videos):
    Path("hold").touch()
    with launch("track", *videos, "-o", "out", *OPTIONS, "--threads", "1") as process:
        until(workers)
        process.kill()
        process.communicate()  # ends when the workers have let go of its output too
    assert is_free("out/north-a") and Path("out/north-a/counts.csv").exists()


def test_sources_of_one_name_get_folders_that_stay_theirs(cli, videos):
    places = [Path(name) for name in (*videos, "north/A.avi", "b.mp4")]
    places += [Address(f"rtsp://me:{PASSWORD}@127.0.0.1:1/live?channel={n}") for n in (1, 2)]
    names = _folders(places, Path("out"))
    assert len({name.casefold() for name in names}) == 6 and names[3] == "b" and PASSWORD not in str(names)
    assert _folders(places[::-1], Path("out")) == names[::-1]
    cli("track", videos[1], "-o", "out/a", *OPTIONS)
    assert _folders(places[:2], Path("out")) == ["north-a", "a"]


def test_a_cluster_finishes_the_job_of_a_killed_worker_and_renders_too(cli, videos):
    distributed = pytest.importorskip("distributed")
    Path("hold").touch()
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, preload=["slowly"]
    ) as cluster:
        there = ["--scheduler", cluster.scheduler_address]
        with launch("track", *videos, "-o", "out", *OPTIONS, *there) as process:
            until(lambda: min(saved_frames("out/north-a"), saved_frames("out/south-a")) > 15)
            process.terminate()
        until(lambda: Path("out/north-a/counts.csv").exists() and is_free("out/north-a"))
        until(lambda: is_free("out/south-a"))
        reached = {name: saved_frames(name) for name in ("out/north-a", "out/south-a")}
        with launch("track", *videos, "-o", "out", *OPTIONS, *there) as process:
            until(lambda: all(saved_frames(name) > frames for name, frames in reached.items()))
            os.kill(workers()[0], getattr(signal, "SIGKILL", signal.SIGTERM))
            Path("hold").unlink()
            printed = process.communicate(timeout=600)[0]
        assert process.returncode == 0 and table(printed) == {"north-a": "done", "south-a": "done"}
        synth = ["synth", "--size", "64x48", "--seconds", "0.1", "--people", "1", "--threads", "1", "-o"]
        assert cli(*synth, "there", *there).code == cli(*synth, "here").code == 0
    for video, name in zip(videos, ("north-a", "south-a"), strict=True):
        cli("track", video, "-o", name, *OPTIONS)
        for file in ("counts.csv", "tracks.txt"):
            assert Path("out", name, file).read_bytes() == Path(name, file).read_bytes()
    labels = "annotations/train/seq_0.json"
    assert Path("there", labels).read_bytes() == Path("here", labels).read_bytes()
