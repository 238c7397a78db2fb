import json

import numpy as np
import pytest
from scripted_people import looking_down

from passerby.errors import PasserbyError
from passerby.formats.calibration import camera_from_points, read_camera, write_camera

CAMERA = looking_down()
METRES = np.array([[-4, 12], [4, 12], [5, 30], [-5, 30], [1, 18]], float)
PIXELS = CAMERA.project(METRES)
TSAI = """<?xml version="1.0"?><Camera>
<Geometry width="640" height="480" dpx="0.01" dpy="0.012"/>
<Intrinsic focal="6" kappa1="{kappa}" cx="300" cy="250" sx="1.1"/>
<Extrinsic tx="0" ty="0" tz="8000" rx="3.141592653589793" ry="0" rz="0"/></Camera>"""


def saved(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return tmp_path / name


def table(rows, separator=",", end="\n"):
    return end.join(separator.join(map(str, row)) for row in rows) + end


def test_the_pets_calibration_gives_the_published_points(data):
    camera = read_camera(data / "sequences/PETS09-View_001.xml", (768, 576))
    assert camera.project([[0, 0, 0]])[0] == pytest.approx([351.872, 175.760], abs=1e-3)
    assert camera.to_ground(np.array([[514.7109, 232.8581]]))[0] == pytest.approx(
        [-4.21243, -7.43198], abs=1e-4
    )


@pytest.mark.parametrize("kappa", [0, 0.005, 0.03, -0.004])
def test_tsais_lens_is_matched_over_the_whole_picture(tmp_path, kappa):
    pixels = np.random.default_rng(0).uniform(0, (640, 480), (500, 2))
    sensor = (pixels - (300, 250)) * (0.01 / 1.1, 0.012)
    undistorted = sensor * (1 + kappa * (sensor**2).sum(axis=1, keepdims=True))
    camera = read_camera(saved(tmp_path, "c.xml", TSAI.format(kappa=kappa)))
    assert camera.to_ground(pixels) == pytest.approx(undistorted * (8 / 6, -8 / 6), abs=1e-3)


@pytest.mark.parametrize("suffix", [".yml", ".json", ".xml"])
def test_an_opencv_calibration_is_written_and_read(tmp_path, suffix):
    camera, path = looking_down(distortion=(-0.2, 0.05, 0.001, 0.002)), tmp_path / "Straße 东" / f"c{suffix}"
    write_camera(path, camera)
    again = read_camera(path)
    assert again.size == camera.size and not again.estimated
    assert again.project(METRES) == pytest.approx(camera.project(METRES))


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
def test_plain_lists_under_opencvs_other_names_are_read(tmp_path, suffix):
    entries = {
        "mtx": CAMERA.intrinsics.tolist(),
        "R": CAMERA.pose[:, :3].tolist(),
        "T": CAMERA.pose[:, 3].tolist(),
    }
    text = json.dumps(entries) if suffix == ".json" else table(entries.items(), ": ", "\r\n")
    assert read_camera(saved(tmp_path, f"c{suffix}", "\ufeff" + text)).project(METRES) == pytest.approx(
        PIXELS
    )


@pytest.mark.parametrize(
    "text",
    [
        table(np.hstack([PIXELS, METRES])[:4]),
        table(np.hstack([PIXELS, METRES]), "\t", "\r\n\r\n"),
        "\ufeffu;v;x (m);y (m)\n" + table(np.hstack([PIXELS, METRES]), ";").replace(".", ","),
        "ground_y,ground_x,pixel_x,pixel_y\n" + table(np.hstack([METRES[:, ::-1], PIXELS])),
    ],
)
def test_points_read_the_same_however_they_were_saved(tmp_path, text):
    camera = read_camera(saved(tmp_path, "points.csv", text), (1280, 720))
    assert camera.to_ground(CAMERA.project([[2, 40]]))[0] == pytest.approx([2, 40])
    assert np.isnan(camera.to_ground(np.array([[640, 0]]))).all()


def test_points_may_have_mirrored_axes():
    assert camera_from_points(PIXELS, METRES[:, ::-1]).to_ground(PIXELS) == pytest.approx(METRES[:, ::-1])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("c.csv", table(np.hstack([PIXELS, METRES])[:3]), "at least 4"),
        ("c.csv", "", "at least 4"),
        ("c.csv", table([[k, 2 * k, k, k] for k in range(5)]), "on a line"),
        ("c.csv", table([[0, 0, 0, 0], [10, 0, 1, 0], [20, 0, 2, 0], [5, 50, 0, 3]]), "on a line"),
        ("c.csv", table(np.hstack([PIXELS[:4], METRES[[1, 0, 2, 3]]])), "swapped"),
        ("c.csv", table(np.hstack([PIXELS, [*METRES[:4], (-2, 18)]])), "pixels off"),
        ("c.csv", table(np.hstack([3 * PIXELS, METRES])), "outside the 1280x720"),
        ("c.csv", "u,v,x_cm,y_cm\n" + table(np.hstack([PIXELS, METRES])), "metres"),
        ("c.csv", "1,2,3\n", "line 1"),
        ("c.xml", TSAI.format(kappa=0), "640x480 pictures"),
        ("c.xml", TSAI.format(kappa="some"), "kappa1"),
        ("c.xml", "<Camera", "not XML"),
        ("c.yml", "K: [1, 0, 0, 0, 1, 0, 0, 0, 1]", "rvec"),
        ("c.yml", "K: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nrvec: [3, 0, 0]\ntvec: [0, 0, 6000]", "in metres"),
        ("c.yml", "distortion_model: equidistant", "fisheye"),
        ("c.json", "{[", "cannot read"),
    ],
)
def test_a_bad_calibration_gets_one_line_that_names_it(tmp_path, name, text, words):
    with pytest.raises(PasserbyError, match=words) as refusal:
        read_camera(saved(tmp_path, name, text), (1280, 720))
    assert str(refusal.value).startswith(str(tmp_path / name)) and "\n" not in str(refusal.value)
