import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_people import looking_down

from passerby.camera import Camera
from passerby.errors import PasserbyError

GROUND = np.random.default_rng(0).uniform((-5, 12), (5, 40), (50, 2))


@given(st.floats(-0.35, 0.3), st.floats(0, 0.15), st.floats(-0.01, 0.01), st.floats(0, 0.2))
def test_projection_is_opencvs_and_to_ground_undoes_it(k1, k2, p, k4):
    camera = looking_down(distortion=(k1, k2, p, -p / 2, 0.01, k4))
    points = np.column_stack([GROUND, np.zeros(50)])
    turn = cv2.Rodrigues(camera.pose[:, :3])[0]
    pixels = cv2.projectPoints(points, turn, camera.pose[:, 3].copy(), camera.intrinsics, camera.distortion)[
        0
    ][:, 0]
    assert camera.project(points) == pytest.approx(pixels, abs=1e-6)
    assert camera.to_ground(pixels) == pytest.approx(GROUND, abs=1e-4)


def test_what_is_not_on_the_ground_has_no_position():
    assert np.isnan(looking_down(tilt=0.1).to_ground(np.array([[640, 10], [np.nan, 500]]))).all()
    assert np.isnan(looking_down().project([[0, -20]])).all()
    assert np.isnan(looking_down(distortion=(-0.5,)).to_ground(np.array([[2000, 700]]))).all()
    assert looking_down().locate(np.empty((0, 4))).shape == (0, 2)


def test_a_camera_survives_json():
    camera = Camera(**{**vars(looking_down(distortion=(-0.1,))), "estimated": True, "reach": 30.0})
    again = Camera.from_dict(json.loads(json.dumps(camera.to_dict())))
    assert again.to_dict() == camera.to_dict() and again.estimated and again.size == (1280, 720)


@pytest.mark.parametrize(
    "change", [{"intrinsics": np.zeros((3, 3))}, {"pose": np.eye(3, 4)}, {"pose": np.eye(3)}]
)
def test_an_impossible_camera_is_refused(change):
    with pytest.raises(PasserbyError, match="camera"):
        Camera(**{**vars(looking_down()), **change})
