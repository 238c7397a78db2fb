import shutil
import signal
import time
import traceback
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
import pytest
from cameras import FPS, LOOP, PASSWORD, USER, WebCamera, free_port, rtsp_camera
from clips import difference, write_clip
from films import GATE, MODEL, QUICK, film, launch, saved_frames, until
from hypothesis import given
from hypothesis import strategies as st
from walkers import rows_of

import passerby
from passerby import stopping
from passerby.addresses import Address
from passerby.detection.detector import Detector
from passerby.video.pieces import list_pieces


@pytest.fixture
def camera():
    with WebCamera() as server:
        yield server


@pytest.fixture(scope="module", autouse=True)
def compiled(tmp_path_factory):
    """Or a stream would be over before the first frame is done."""
    passerby.track(write_clip(tmp_path_factory.mktemp("warm") / "a.mp4", film(3)), model=MODEL, online=True)


def as_time_passes(monkeypatch, events):
    """Has each event happen so many seconds of the stream after the one before."""
    detect, events, since = Detector.__call__, list(events), []

    def watched(network, frame):
        since[:] = since or [frame.time]
        if events and frame.time >= since[0] + events[0][0]:
            events.pop(0)[1]()
            since.clear()
        return detect(network, frame)

    monkeypatch.setattr(Detector, "__call__", watched)


def secret_in(folder):
    return any(PASSWORD.encode() in path.name.encode() + path.read_bytes() for path in Path(folder).iterdir())


@pytest.mark.parametrize("path", ["video.ts", "video.mjpg"])
def test_a_slow_reader_gets_the_newest_frame(camera, path):
    source, frames = passerby.read(camera.url(path)), []
    assert PASSWORD not in repr(source) + repr(vars(source)) and source.size == (320, 180)
    for frame in islice(source, 5):
        frames.append(frame)
        time.sleep(0.4)
    # Without dropping, the fifth frame would be number 4.
    assert frames[-1].index >= 12 and frames[-1].time > 0.6 and frames[0].time == frames[0].index == 0
    assert sum(len(frame.dropped) + 1 for frame in frames) == frames[-1].index + 1
    assert min(difference(frames[-1].image, image) for image in LOOP) < 4


@pytest.mark.parametrize(
    ("kind", "path"), [("closed", "video.ts"), ("stalled", "video.ts"), ("stalled", "mjpg")]
)
def test_a_stream_that_returns_after_three_seconds_shows_the_gap(camera, caplog, kind, path):
    times = []
    for frame in passerby.read(camera.url(path)):
        times.append(frame.time)
        if len(times) == 3:
            camera.outage(kind, 3)
        if "is back" in caplog.text and np.diff(times).max() > 2:
            break
        assert len(times) < 300
    assert "reconnecting" in caplog.text and PASSWORD not in caplog.text and np.diff(times).min() > 0


def test_a_stream_whose_timestamps_start_again_is_cut_there(camera):
    times = []
    for frame in passerby.read(camera.url()):
        times.append(frame.time)
        if frame.cut:
            break
        if frame.time > 1.5 and (len(times) < 2 or times[-2] <= 1.5):
            camera.state = "restarting"
        assert len(times) < 300
    assert times[-1] > 1.5 and np.diff(times).min() > 0


def test_a_lost_stream_is_saved_and_a_restart_adds_to_it(cli, camera, monkeypatch, caplog):
    def crossings():
        return rows_of("out/crossings.csv", "seconds", "id")

    track = ["-o", "out", "--line", GATE, "--patience", "3s", "--blur", *QUICK]
    as_time_passes(monkeypatch, [(3.5, lambda: setattr(camera, "state", "closed"))])
    lost = cli("track", camera.url("video.ts?channel=1"), *track)
    first, counted = passerby.load("out"), crossings()
    assert (
        "counts as lost" in lost.code and "this computer's clock" in lost.out and not first.footage.complete
    )
    assert counted and len(list(passerby.read("out/video.mp4"))) > 5

    camera.state, camera.password = "on", f"new/{PASSWORD}#@"
    assert "another source" in cli("track", camera.url("video.ts?channel=2"), *track).code
    as_time_passes(monkeypatch, [(3.5, lambda: signal.raise_signal(signal.SIGINT))])
    stopped = cli("track", camera.url("video.ts?channel=1"), *track)
    both = passerby.load("out")
    assert stopped.code == 130 and "s missing" in stopped.out and len(list_pieces(Path("out"))) == 2
    np.testing.assert_equal(both[: len(first)].people.columns(), first.people.columns())
    assert both.ids[len(first) :].min() > first.ids.max() and both.time[len(first)] > first.time[-1] + 3
    assert crossings()[: len(counted)] == counted != crossings()
    assert not secret_in("out") and PASSWORD not in str([lost, stopped, caplog.text])


def test_a_killed_stream_leaves_tracks_counts_and_a_video_that_plays(cli, camera):
    with launch("track", camera.url(), "-o", "out", "--line", GATE, *QUICK) as process:
        until(lambda: Path("out/counts.csv").exists() and saved_frames("out") > 3 * FPS)
        until(lambda: Path("out/video.mp4").stat().st_size > 20_000)
        process.kill()
    assert passerby.load("out").footage.frames == saved_frames("out") and not secret_in("out")
    assert len(list(passerby.read("out/video.mp4"))) > 1
    assert "INCOMPLETE" in cli("report", "out").out


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="MediaMTX is not installed")
def test_rtsp_survives_its_servers_restart(tmp_path, caplog):
    port = free_port()
    with rtsp_camera(tmp_path, port) as url:
        with pytest.raises(passerby.PasserbyError, match="401"):
            passerby.read(url.replace(PASSWORD, "wrong"))
        frames = iter(passerby.read(url))
        before = list(islice(frames, 10))[-1]
    time.sleep(1.5)
    with rtsp_camera(tmp_path, port):
        after = list(islice(frames, 30))[-1]
    assert after.time - before.time > 1 + (after.index - before.index) / FPS
    assert min(difference(after.image, image) for image in LOOP) < 4
    assert "reconnecting" in caplog.text and PASSWORD not in caplog.text


def test_a_camera_is_tracked_with_rows_for_dropped_frames_too(monkeypatch):
    class Capture:
        def __init__(self, number):
            self.frames = count() if number == 0 else iter(())

        def read(self):
            time.sleep(0.05)
            n = next(self.frames, None)
            return n is not None, LOOP[(n or 0) % len(LOOP)][..., ::-1]

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    with pytest.raises(passerby.PasserbyError, match="camera 1: it is missing"):
        passerby.read("1")
    looked = []
    as_time_passes(monkeypatch, [(0, lambda: (looked.append(1), time.sleep(0.12)))] * 12)
    with stopping.when(lambda: signal.SIGINT * (len(looked) == 12)):
        tracks = passerby.track(0, model=MODEL, threads=1)
    assert len(set(tracks.frame)) > 12 and not tracks.footage.complete


def test_a_file_on_a_web_server_is_read_whole_and_once(cli, camera):
    camera.file = Path(write_clip("a.mp4", film(40), muxer={"movflags": "+faststart"})).read_bytes()
    track = ["track", camera.url("a.mp4"), "-o", "out", *QUICK]
    assert "in 40 frames" in cli(*track).out and "already" in cli(*track).out and not secret_in("out")


def test_no_failure_shows_the_password(cli, camera):
    host = f"127.0.0.1:{free_port()}"
    urls = [camera.url(password=f"not{PASSWORD}"), f"http://{host}/v?user=a&pwd={PASSWORD}"]
    urls += [f"{start}{USER}:{PASSWORD}@{host}/1" for start in ("rtsp://", "rtps://", "rtsp:/", "rtsp//", "")]
    for url in urls:
        with pytest.raises(passerby.PasserbyError) as caught:
            passerby.track(url)
        assert PASSWORD not in "".join(traceback.format_exception(caught.value)) + repr(
            caught.value.__context__
        )
        for command in (
            ["track", url],
            ["track", "a.mp4", f"--fps={url}"],
            ["detect", url],
            ["convert", url],
        ):
            failed = cli(*command, "-o", "out")
            assert failed.code and PASSWORD not in str(failed)
    assert not Path("out").exists()


@given(
    st.text("@:/?#=&;% a1", max_size=4),
    st.sampled_from(["u:{}@h/p", "h/p?pw={}", "h/user=u&password={}&n=1"]),
)
def test_an_address_prints_no_part_of_any_password(middle, layout):
    assert "Z" not in repr(Address("rtsp://" + layout.format(f"Z{middle}Z")))
