import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from passerby.cli.app import main
from passerby.formats.files import load
from passerby.formats.jta import read_jta
from passerby.formats.sequence import write_sequence
from passerby.tracks import Footage

PEDESTRIAN = "".join(f"{frame},1,100,100,40,100,1,1,1\n" for frame in range(1, 5))
PRAM = "1,2,300,100,40,100,0,6,1\n"
FOUND = "".join(f"{frame},5,100,100,40,100,0.9,-1,-1,-1\n" for frame in range(1, 4))  # three of four


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs `passerby eval` in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["passerby", "eval", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        if stop.value.code:
            assert not printed.out
            assert "\n" not in stop.value.code
            return stop.value.code
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


@pytest.fixture
def put(tmp_path):
    def put(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("gt/gt.txt"):
            write_sequence(path.parents[1], Footage(width=640, height=480, frames=4))
        if name.endswith(".parquet"):
            load(put("scratch.txt", text)).save(path)
        else:
            path.write_text(text)
        return path

    return put


@pytest.mark.parametrize("truth", ["truth", "truth/a", "truth/a/gt/gt.txt"])
@pytest.mark.parametrize("file", ["tracks.txt", "tracks.parquet", "a.txt", "a/tracks.txt"])
def test_every_layout_gives_the_pooled_figures_at_the_top(run, put, truth, file):
    put("truth/a/gt/gt.txt", PEDESTRIAN)
    put(f"out/{file}", FOUND)
    for result in ("out", f"out/{file}"):
        figures = run(truth, result, "--json")
        assert (figures["HOTA"], figures["MOTA"], figures["IDF1"]) == pytest.approx((75, 75, 600 / 7))
        assert figures["sequences"]["a"]["CLR_FN"] == 1


def test_the_table_keeps_names_as_text_and_says_what_was_left_out(run, put, tmp_path):
    put("truth/[bold]a/gt/gt.txt", PEDESTRIAN)
    put("truth/b/gt/gt.txt", PEDESTRIAN)
    write_sequence(tmp_path / "truth/unlabelled", Footage())
    for name, text in (("[bold]a", FOUND), ("b", ""), ("extra", FOUND)):
        put(f"out/{name}.txt", text)
    printed = run("truth", "out")
    rows = [line.split()[:2] for line in printed.splitlines()[:4]]
    assert rows == [["HOTA", "DetA"], ["[bold]a", "75.00"], ["b", "0.00"], ["pooled", "53.03"]]
    for note in ("unlabelled is not scored", "extra is not scored", "b.txt has nobody"):
        assert note in printed


def test_mot20_rules_follow_from_the_name_or_the_option(run, put):
    put("out.txt", FOUND + "1,6,300,100,40,100,1,-1,-1,-1\n")
    for name in ("MOT17-01", "MOT20-01"):
        put(f"{name}/gt/gt.txt", PEDESTRIAN + PRAM)
    assert run("MOT17-01", "out.txt", "--json")["CLR_FP"] == 1
    assert run("MOT20-01", "out.txt", "--json")["CLR_FP"] == 0
    assert run("MOT17-01", "out.txt", "--json", "--rules", "mot20")["CLR_FP"] == 0


def test_a_camera_scores_on_the_ground(run, put):
    put("a/gt/gt.txt", PEDESTRIAN)
    put("out.txt", FOUND.replace(",100,100,", ",160,100,"))
    put("points.csv", "0,0,0,4\n400,0,4,4\n400,400,4,0\n0,400,0,0\n")  # a pixel is a centimetre
    assert run("a", "out.txt", "--json")["CLR_TP"] == 0
    figures = run("a", "out.txt", "--json", "--camera", "points.csv", "--area", "-1,-1,9,9")
    assert (figures["CLR_TP"], figures["MOTP"]) == pytest.approx((3, 40), abs=0.01)
    assert "nobody to score against in that area" in run(
        "a", "out.txt", "--camera=points.csv", "--area=7,7,9,9"
    )


def test_jta_truth_scores_boxes_joints_and_hidden_flags(run, put, tmp_path):
    def person(frame, number, x, *, covered=0):
        return [[frame, number, j, x + j, 50 + 10 * j, 0, j, 9, covered, int(j == 6)] for j in range(22)]

    # The first one's legs are below the picture. The second is behind a wall, and found all the same.
    rows = [row for frame in (1, 2) for row in person(frame, 1, 100) + person(frame, 2, 300, covered=1)]
    poses = read_jta(put("test/seq_0.json", json.dumps(rows)))
    tracks = replace(poses, occluded=np.zeros((4, 22), bool)).tracks(Footage(width=640, height=200))
    joints = tracks.people.joints.copy()
    joints[0, 4, 0] += 40  # the right wrist, which is the hidden joint
    replace(tracks, people=replace(tracks.people, joints=joints)).save(tmp_path / "out/seq_0/tracks.parquet")
    tracks.save(tmp_path / "out/seq_0/tracks.txt")

    figures = run("test", "out", "--json")
    assert [figures[name] for name in ("MOTA", "CLR_TP", "hidden_F1", "hidden_PCKh")] == [100, 2, 100, 50]
    assert (figures["AP_neck"], figures["AP_right_wrist"], figures["MOTA_right_wrist"]) == (100, 25, 0)
    assert figures["joint_mAP"] == (7 * 100 + 25) / 8
    assert "right_wrist" in run("test/seq_0.json", "out/seq_0")
    assert "only boxes are scored" in run("test/seq_0.json", "out/seq_0/tracks.txt")


def test_coco_results_are_scored(run, put):
    person = {"image_id": 4, "category_id": 1, "bbox": [10, 10, 50, 100]}
    put("set.json", json.dumps({"images": [{"id": 4, "file_name": "a.jpg"}], "annotations": [person]}))
    put("found.json", json.dumps([person | {"bbox": [10, 10, 50, 72], "score": 1}]))
    figures = run("set.json", "found.json", "--json")
    assert (figures["box_AP"], figures["box_AP50"], figures["box_AP75"]) == (50, 100, 0)
    assert run("set.json", "found.json").splitlines()[1].split()[:2] == ["box", "50.00"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("truth out", "no result for b"),
        ("truth out/a.txt", "holds 2 sequences"),
        ("truth nowhere", "nowhere: no such file"),
        ("out out", "found no gt/gt.txt"),
        ("truth/a long.txt", "long.txt, line 1: the frame is past the last"),
        ("truth/a long.parquet", "past the last"),
        ("out/a.txt truth/a/gt/gt.txt", "is this a result?"),
        ("empty.txt out/a.txt", "nobody to score against"),
        ("truth/a out --rules MOT99", "one of MOT15"),
        ("truth/a out --area 0,0,1,1", "needs a camera"),
        ("truth/a out --area 0,0", "four numbers"),
        ("broken.json broken.json", "broken.json"),
        ("broken.json out/a.txt", "broken.json"),
    ],
)
def test_mistakes_get_one_line(run, put, arguments, message):
    for name in ("a", "b"):
        put(f"truth/{name}/gt/gt.txt", PEDESTRIAN)
    put("out/a.txt", FOUND)
    put("out/tracks.txt", FOUND)  # of some one sequence, so it must not stand in for b
    put("empty.txt", "")
    put("broken.json", "{")
    for name in ("long.txt", "long.parquet"):
        put(name, "9,1,1,1,5,5\n")
    assert message in run(*arguments.split())


def test_scoring_text_loads_no_slow_library(put):
    files = put("gt.txt", PEDESTRIAN), put("out.txt", FOUND)
    script = "import sys, passerby.scoring.evaluate as e; e.evaluate(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, *files], text=True).split()
    assert not {"av", "cv2", "numba", "pyarrow", "scipy"} & set(loaded)
