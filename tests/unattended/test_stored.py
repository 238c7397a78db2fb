"""A folder that a killed run left must open in every later version. Never make `killed-v1.zip` anew.

It is `films.film` at 8 fps, black from second 7 to 8, tracked online across GATE and killed after 76 frames.
Its state to go on from was replaced by bytes that no version reads.
"""

import json
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from clips import difference, write_clip
from films import GATE, MARGIN, QUICK, film, scenery

import passerby
from passerby import stopping
from passerby.video.pictures import read_photo


@pytest.fixture
def killed(cli):
    shutil.unpack_archive(Path(__file__).with_name("killed-v1.zip"), "out")


def test_its_tracks_load(killed):
    tracks = passerby.load("out")
    assert (len(tracks), set(tracks.ids)) == (158, {1, 2, 3, 4})
    assert (tracks.footage.frames, tracks.footage.complete) == (76, False)
    first = tracks[tracks.ids == 1][:40]
    assert np.abs(first.people.boxes[:, [0, 2]].mean(axis=1) - 40 - 4 * first.frame).max() < 5


def test_it_gives_the_whole_report(cli, killed):
    printed = cli("report", "out").out
    assert all(part in printed for part in ("INCOMPLETE", "first 9.5 s", "1.0 s black", "3 right, 0 left"))
    crossings = Path("out/crossings.csv").read_text().splitlines()[1:]
    assert [row.split(",")[4] for row in crossings] == ["30", "50", "70"]
    assert difference(read_photo(Path("out/scene.jpg")), scenery()[MARGIN:-MARGIN, MARGIN:-MARGIN]) < 15
    assert len(passerby.load("out/detections.parquet")) > 100


def test_one_from_a_later_version_is_refused(cli, killed):
    with closing(sqlite3.connect("out/unfinished.sqlite")) as database:
        database.execute("PRAGMA user_version = 1000")
    assert "newer passerby" in cli("report", "out").code


def test_another_version_does_not_go_on_but_says_what_it_can_do(cli, monkeypatch):
    track = ["track", write_clip(Path("a.mp4"), film(20), fps=8), "-o", "out", "--line", GATE, *QUICK]
    monkeypatch.setattr("passerby.results.recorder.FIRST_SAVE", 0)
    with stopping.when(lambda: signal.SIGINT * Path("out/run.json").exists()):
        assert cli(*track).code == 130
    record = json.loads(Path("out/run.json").read_text())
    record["identity"]["version of passerby"] = "another"
    Path("out/run.json").write_text(json.dumps(record))
    assert "`passerby report` writes what it saved" in cli(*track).code
    assert "INCOMPLETE" in cli("report", "out").out
