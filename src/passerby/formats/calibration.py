"""Camera calibrations: Tsai's XML as PETS has it, OpenCV's storage files, and points on the ground."""

from pathlib import Path

import numpy as np

from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.ground_points import camera_from_points, read_points
from passerby.formats.opencv import opencv_text, parse_opencv
from passerby.formats.tsai import parse_tsai

_LARGEST_FILE = 10_000_000  # bytes


def read_camera(path: Path, size: tuple[int, int] | None = None) -> Camera:
    """Read a calibration, and refuse it if it was made for pictures of another `size`.

    `.xml` is Tsai's or OpenCV's, `.yml`, `.yaml` and `.json` are OpenCV's, and the rest are tables of points.
    """
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    if path.stat().st_size > _LARGEST_FILE:
        raise PasserbyError(f"{path}: over {_LARGEST_FILE // 10**6} MB, which is too large for a calibration")
    suffix = path.suffix.lower()
    points = None if suffix in (".xml", ".yml", ".yaml", ".json") else read_points(path)
    try:
        if points is not None:
            camera = camera_from_points(*points, size)
        else:
            text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
            is_tsai = suffix == ".xml" and "<opencv_storage" not in text
            camera = parse_tsai(text) if is_tsai else parse_opencv(text)
        if size is not None:
            camera.check_size(size)
    except PasserbyError as error:
        raise PasserbyError(f"{path}: {error}") from None
    return camera


def write_camera(path: Path, camera: Camera) -> None:
    """Write an OpenCV calibration, as YAML, JSON or XML according to the suffix."""
    rotation = camera.pose[:, :3]
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-5) or np.linalg.det(rotation) < 0:
        raise PasserbyError(
            f"{path}: this camera's pose is not a rotation, so OpenCV's format cannot hold it"
        )
    with whole_file(path) as scratch:
        scratch.write_text(opencv_text(camera, path.suffix), encoding="utf-8")
