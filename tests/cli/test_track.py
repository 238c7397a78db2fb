from pathlib import Path

import numpy as np
import pytest
from clips import write_clip

import passerby


@pytest.fixture(scope="module")
def clip(tmp_path_factory, street):
    images = [image[128:352, 192:704] for image in street]
    return write_clip(tmp_path_factory.mktemp("clip") / "Straße 东.mp4", images, fps=10)


def test_a_video_becomes_tracked_skeletons(cli, clip):
    run = cli("track", clip, "-o", "out")
    assert run.code == 0 and "in 12 frames" in run.out
    tracks, text = passerby.load("out/tracks.parquet"), passerby.load("out/tracks.txt")
    assert (np.bincount(tracks.ids) == 12).sum() >= 3 and tracks.ids.max() <= 5
    assert tracks.people.joints.shape == (len(tracks), 14, 2) and (tracks.people.joints[..., 1] > 0).all()
    np.testing.assert_allclose(text.people.boxes, tracks.people.boxes, atol=0.02)
    np.testing.assert_allclose(passerby.track(clip).people.joints, tracks.people.joints, atol=0.01)
    assert len(list(passerby.read("out/video.mp4"))) == 12


def test_the_python_loop_is_the_online_mode(clip):
    detector, tracker = passerby.Detector(), passerby.Tracker()
    last = [tracker.update(detector(frame), frame.time) for frame in passerby.read(clip)][-1]
    online = passerby.track(clip, online=True).at(11)
    assert len(last) >= 3 and last.ids.tolist() == online.ids.tolist()
    np.testing.assert_allclose(last.boxes, online.boxes, atol=0.01)


def test_a_video_without_people_gives_valid_empty_files(cli):
    assert "People: 0" in cli("track", write_clip("blank.mp4"), "-o", "out").out
    tracks = passerby.load("out")
    assert (len(tracks), tracks.footage.frames, Path("out/tracks.txt").read_text()) == (0, 12, "")


def test_detections_are_tracked_without_frames(cli):
    Path("seq").mkdir()
    Path("seq/seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=20\nimWidth=640\nimHeight=480\n")
    Path("det.txt").write_text(
        "".join(f"{n},-1,{100 + 4 * n},90,40,100,0.9\n" for n in range(1, 21) if n != 9)
    )
    assert cli("track", "seq", "--detections", "det.txt", "-o", "out").code == 0
    tracks = passerby.load("out")
    assert tracks.ids.tolist() == [1] * 20 and np.flatnonzero(~tracks.people.seen).tolist() == [8]
    assert tracks.time[-1] == pytest.approx(1.9)


def test_detections_of_a_longer_video_are_refused(cli):
    Path("det.txt").write_text("40,-1,10,10,20,40,0.9\n")
    assert "same video" in cli("track", write_clip("a.mp4"), "--detections", "det.txt", "-o", "out").code
    assert not Path("out/tracks.txt").exists()


@pytest.mark.parametrize("content", [None, b"", b"no video at all"])
def test_a_missing_empty_or_undecodable_input_gets_one_line(cli, content):
    if content is not None:
        Path("in.mp4").write_bytes(content)
    assert "in.mp4" in cli("track", "in.mp4", "-o", "out").code
    assert not Path("out").exists()


def test_neither_inputs_nor_earlier_results_are_overwritten(cli):
    before = Path(write_clip("video.mp4")).read_bytes()
    assert "will not be overwritten" in cli("track", "video.mp4", "-o", ".", "--overwrite").code
    assert Path("video.mp4").read_bytes() == before
    Path("tracks.txt").write_text("mine")
    assert "--overwrite" in cli("track", "video.mp4", "-o", ".", "--no-video").code
    assert Path("tracks.txt").read_text() == "mine"
    assert cli("track", "video.mp4", "-o", ".", "--no-video", "--overwrite").code == 0
    assert Path("video.mp4").read_bytes() == before and Path("tracks.txt").read_text() == ""
