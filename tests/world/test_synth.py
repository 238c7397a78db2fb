import numpy as np
import pytest
from typer.testing import CliRunner

import passerby
from passerby.cli.app import app
from passerby.errors import PasserbyError
from passerby.formats.calibration import read_camera
from passerby.formats.jta import read_jta
from passerby.formats.mot import read_truth
from passerby.synthesis import Clip, held_out_clips, write_clips

OPTIONS = ["--size", "192x128", "--seconds", "0.5", "--fps", "12", "--people", "4", "--movement", "fixed"]


def synth(folder, *options):
    return CliRunner().invoke(app, ["synth", "-o", str(folder), *options], catch_exceptions=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synth")
    assert "1 clip, 6 frames" in synth(folder, *OPTIONS, "--threads", "1").output
    return folder


def test_the_files_agree_with_the_world_and_with_each_other(folder):
    image, truth = Clip(size=(192, 128), people=4, movement="fixed").scene().render(5 / 12)
    sequence = folder / "sequences/train/seq_0"
    poses, boxes = read_jta(folder / "annotations/train/seq_0.json"), read_truth(sequence / "gt/gt.txt", 6)
    last = poses.frame == 5
    assert poses.ids[last].tolist() == boxes.ids[boxes.frame == 5].tolist() == truth.ids.tolist() != []
    assert poses.joints[last] == pytest.approx(truth.joints, abs=0.01)
    assert (poses.self_occluded[last] == truth.self_occluded).all()
    assert boxes.boxes[boxes.frame == 5] == pytest.approx(truth.boxes, abs=0.02)
    camera = read_camera(sequence / "camera.yml", (192, 128))
    assert camera.project(truth.ground) == pytest.approx(truth.camera.project(truth.ground))
    for source in (sequence, folder / "videos/train/seq_0.mp4"):
        frames = [(frame.time, frame.image) for frame in passerby.read(source)]
        assert [time for time, _ in frames] == pytest.approx(np.arange(6) / 12, abs=1e-3)
        assert np.abs(frames[5][1].astype(int) - image).mean() < 5


def test_a_clip_is_the_same_however_many_cores_and_clips_there_are(folder, tmp_path):
    synth(tmp_path, *OPTIONS, "--clips", "2", "--threads", "4")
    both = contents(tmp_path)
    assert contents(folder).items() <= both.items()
    assert len({data for path, data in both.items() if path.suffix == ".json"}) == 2


def test_clips_are_replaced_only_on_request(folder, tmp_path):
    synth(tmp_path, *OPTIONS, "--seed", "1")
    before = contents(tmp_path)
    with pytest.raises(PasserbyError, match="--overwrite"):
        synth(tmp_path, *OPTIONS)
    assert contents(tmp_path) == before != contents(folder)
    synth(tmp_path, *OPTIONS, "--overwrite")
    assert contents(tmp_path) == contents(folder)


def test_an_interrupted_clip_leaves_nothing(tmp_path):
    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_clips([Clip(size=(64, 64), people=0)], tmp_path, progress=interrupt)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        "--size 101x100",
        "--size big",
        "--fps 0",
        "--seconds nan",
        "--heights 300,40",
        "--place moon",
        "--assets missing",
        "--photos missing",
        "--test-set --seed 1",
    ],
)
def test_bad_options_write_nothing(tmp_path, options):
    with pytest.raises(PasserbyError):
        synth(tmp_path / "out", *options.split())
    assert not (tmp_path / "out").exists()


def test_the_test_set_covers_every_place_and_camera(tmp_path):
    clips = held_out_clips()
    assert len({clip.paths(tmp_path) for clip in clips}) == 16
    assert {clip.split for clip in clips} == {"test"}
    assert {clip.movement for clip in clips} == {"fixed", "shaking", "panning", "carried"}
    assert {clip.place for clip in clips} == {"street", "square", "hall"}
