import subprocess
import sys

import pytest
from typer.testing import CliRunner

from passerby.cli.app import app
from passerby.detection.detector import Detector
from passerby.detection.model import SHIPPED, read_model
from passerby.errors import PasserbyError
from passerby.training import learner
from passerby.video.pictures import read_photo

SMALL = ["--batch", "2", "--workers", "0", "--threads", "1", "--world", "0"]


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False).output


def test_training_learns_a_new_kind_of_person(photo_set, tmp_path, monkeypatch):
    monkeypatch.setattr(learner, "WARM_UP_STEPS", 5)
    photo = read_photo(tmp_path / "1.png")
    assert Detector()(photo).scores.max(initial=0) < 0.4
    report = train(photo_set, "-o", tmp_path / "new", "--crops", 150, "--validate", photo_set, *SMALL)
    assert Detector(tmp_path / "new")(photo).scores.max() > 0.4
    assert float(report.rsplit("box AP50 ", 1)[1].split(",")[0]) > 90
    record, shipped = read_model(tmp_path / "new")[1], read_model(SHIPPED)[1]
    assert 150 <= record.crops_seen - shipped.crops_seen < 154 and record.data == [*shipped.data, "boxes"]


def test_a_killed_run_resumes_from_its_checkpoint(photo_set, tmp_path):
    model = tmp_path / "model.onnx"
    command = [sys.executable, "-m", "passerby", "train", photo_set, "-o", model, "--checkpoint-minutes", "0"]
    with subprocess.Popen([*command, *SMALL], stdout=subprocess.PIPE, text=True) as run:
        lines = [run.stdout.readline() for _ in range(3)]
        run.kill()
    reached = read_model(model)[1].crops_seen
    assert lines[2].startswith("Saved") and reached >= read_model(SHIPPED)[1].crops_seen + 5
    assert f"from {model}" in train(photo_set, "-o", model, "--crops", 1, *SMALL)
    assert read_model(model)[1].crops_seen == reached + 2


def test_an_output_that_is_no_model_is_left_alone(photo_set):
    before = photo_set.read_bytes()
    with pytest.raises(PasserbyError, match="is not a passerby model"):
        train(photo_set, "-o", photo_set)
    assert photo_set.read_bytes() == before


def test_a_damaged_photo_gets_one_line_even_from_a_loader_process(photo_set, tmp_path):
    (tmp_path / "3.png").write_text("no picture")
    with pytest.raises(PasserbyError, match=r"\A[^\n]*3\.png[^\n]*\Z"):
        train(photo_set, "-o", tmp_path / "new", "--batch", 8, "--world", 0)
