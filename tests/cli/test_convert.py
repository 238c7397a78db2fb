import zipfile
from pathlib import Path

import pedpy
import pytest
from walkers import walkers


def test_a_folder_of_results_becomes_a_submission(cli):
    walkers({1: [100, 110]}).save("runs/MOT17-01/tracks.parquet")
    walkers({2: [200]}).save("runs/MOT17-03/tracks.parquet")
    assert cli("convert", "runs", "all.zip").code == 0
    with zipfile.ZipFile("all.zip") as archive:
        assert archive.namelist() == ["MOT17-01.txt", "MOT17-03.txt"]
        assert archive.read("MOT17-03.txt") == b"1,2,181.00,201.00,40.00,100.00,1,-1,-1,-1\n"
    assert "2 sequences" in cli("convert", "all.zip", "a.csv").code


def test_boxes_become_trajectories_given_a_rate_and_a_camera(cli):
    walkers({1: range(100, 200, 10)}).save("mot.txt")
    Path("points.csv").write_text("0,0,0,0\n500,0,5,0\n500,400,5,4\n0,400,0,4\n")
    command = ["convert", "mot.txt", "pedpy.txt", "--to", "pedpy"]
    assert "--camera" in cli(*command).code and "--fps" in cli(*command, "--camera", "points.csv").code
    assert cli(*command, "--camera", "points.csv", "--fps", 12).code == 0
    walk = pedpy.load_trajectory(trajectory_file=Path("pedpy.txt"))
    assert pedpy.compute_individual_speed(traj_data=walk, frame_step=1).speed.mean() == pytest.approx(1.2)


def test_nothing_is_overwritten_unasked(cli):
    walkers({1: [100, 110]}).save("out/tracks.parquet")
    Path("mine.csv").write_text("mine")
    assert "is an input" in cli("convert", "out", "out/tracks.parquet", "--overwrite").code
    assert "--overwrite" in cli("convert", "out", "mine.csv").code
    assert "needs joints" in cli("convert", "out", "mine.csv", "--to", "jta", "--overwrite").code
    assert "posetrack" in cli("convert", "out", "a.json", "--to", "yolo").code
    assert Path("mine.csv").read_text() == "mine"
