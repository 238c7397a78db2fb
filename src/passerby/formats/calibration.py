"""Camera calibrations: Tsai's XML as PETS has it, OpenCV's storage files, and points on the ground."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.table import read_table

_LARGEST_FILE = 10_000_000  # bytes
_POINT_LAYOUT = "pixel x, pixel y, ground x and ground y in metres"
_WORST_POINT = 0.05  # of the points' extent in the picture
# The names under which OpenCV's samples and tutorials store each entry, in lower case without underscores.
_OPENCV_NAMES = {
    "camera_matrix": ("cameramatrix", "k", "mtx", "intrinsics"),
    "distortion_coefficients": ("distortioncoefficients", "distcoeffs", "distortion", "dist", "d"),
    "rvec": ("rvec", "rotationvector", "rotationmatrix", "rotation", "r"),
    "tvec": ("tvec", "translationvector", "translation", "t"),
    "image_width": ("imagewidth", "width"),
    "image_height": ("imageheight", "height"),
}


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
            camera = _tsai(text) if suffix == ".xml" and "<opencv_storage" not in text else _opencv(text)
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
    storage = cv2.FileStorage(path.suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, pixels in zip(("image_width", "image_height"), camera.size or (), strict=False):
        storage.write(name, int(pixels))
    storage.write("camera_matrix", camera.intrinsics)
    storage.write("distortion_coefficients", camera.distortion[None])
    storage.write("rvec", cv2.Rodrigues(rotation)[0])
    storage.write("tvec", camera.pose[:, 3:].copy())
    with whole_file(path) as scratch:
        scratch.write_text(storage.releaseAndGetString(), encoding="utf-8")


def read_points(path: Path) -> tuple[Floats, Floats]:
    """(N, 2) pixels and (N, 2) metres from a table with a row for each point."""
    table = read_table(path, max_columns=5)
    values = table.values
    table.refuse(np.full(len(values), values.shape[1] != 4), f"a row should be just {_POINT_LAYOUT}")
    names = [name.lower() for name in table.names]
    if len(names) == 4:
        if any(re.search(r"(?<![a-z])(cm|mm|ft|feet)(?![a-z])", name) for name in names):
            raise PasserbyError(f"{path}: the header names another unit; give the ground in metres")
        ground = [bool(re.search(r"ground|world|met(re|er)|(?<![a-z])m(?![a-z])", name)) for name in names]
        if sum(ground) == 2:
            second = [bool(re.search(r"(?<![a-z])[yv](?![a-z])", name)) for name in names]
            values = values[:, np.lexsort((second, ground))]
    return values[:, :2], values[:, 2:4]


def camera_from_points(pixels: Floats, metres: Floats, size: tuple[int, int] | None = None) -> Camera:
    """The homography that best maps four or more points on the ground to their pixels."""
    if len(pixels) < 4:
        raise PasserbyError(
            f"there are {len(pixels)} points, but at least 4 rows of {_POINT_LAYOUT} are needed"
        )
    if size is not None and ((pixels < -1) | (pixels > np.add(size, 1))).any():
        raise PasserbyError(f"a point lies outside the {size[0]}x{size[1]} picture; pick them at this size")
    (image, from_pixels), (ground, from_metres) = _normalised(pixels), _normalised(metres)
    for points in (image, ground):
        # Mapping points to themselves has one solution just when four of them are in general position.
        if np.linalg.svd(_equations(points, points), compute_uv=False)[7] < 0.01:
            raise PasserbyError("the points lie on a line, or all but one do; pick four that span an area")
    solution = np.linalg.eigh((equations := _equations(ground, image)).T @ equations)[1][:, 0].reshape(3, 3)
    homography = np.linalg.inv(from_pixels) @ solution @ from_metres
    depths = metres @ homography[2, :2] + homography[2, 2]
    if depths.min() * depths.max() <= 0:
        raise PasserbyError("no camera sees the points like this; are two rows' positions swapped?")
    camera = Camera(intrinsics=np.eye(3), pose=np.insert(homography / depths.mean(), 2, 0, axis=1), size=size)
    errors = np.linalg.norm(camera.project(metres) - pixels, axis=1)
    if errors.max() > _WORST_POINT * np.ptp(pixels, axis=0).max():
        raise PasserbyError(
            f"the points do not fit flat ground: point {errors.argmax() + 1} is {errors.max():.0f} pixels off"
        )
    return camera


def _normalised(points: Floats) -> tuple[Floats, Floats]:
    """Hartley's conditioning: (N, 3) homogeneous points about the origin, and the matrix that gives them."""
    middle = points.mean(axis=0)
    spread = np.linalg.norm(points - middle, axis=1).mean() or 1.0
    matrix = np.array([[1, 0, -middle[0]], [0, 1, -middle[1]], [0, 0, spread]]) / spread
    return np.column_stack([points, np.ones(len(points))]) @ matrix.T, matrix


def _equations(source: Floats, target: Floats) -> Floats:
    """The direct linear transform's (2N, 9) system."""
    zero = np.zeros_like(source)
    return np.block([[source, zero, -target[:, :1] * source], [zero, source, -target[:, 1:2] * source]])


def _tsai(text: str) -> Camera:
    try:
        given = {
            name: value for element in ElementTree.fromstring(text).iter() for name, value in element.items()
        }
    except ElementTree.ParseError as error:
        raise PasserbyError(f"this is not XML: {error}") from None

    def numbers(names: str) -> list[float]:
        try:
            values = [float(given[name]) for name in names.split()]
        except (KeyError, ValueError):
            values = [np.nan]
        if not np.isfinite(values).all():
            raise PasserbyError(f"a Tsai calibration needs a number for each of {', '.join(names.split())}")
        return values

    width, height, dpx, dpy, focal, sx = positive = numbers("width height dpx dpy focal sx")
    if min(positive) <= 0:
        raise PasserbyError("width, height, dpx, dpy, focal and sx should be positive")
    kappa, cx, cy = numbers("kappa1 cx cy")
    rx, ry, rz = (cv2.Rodrigues(turn)[0] for turn in np.diag(numbers("rx ry rz")))
    fx, fy = sx * focal / dpx, focal / dpy
    # Tsai's polynomial runs from distorted to undistorted, OpenCV's the other way: fit it over the picture.
    distorted = np.linspace(0.01, 1.2, 100) * np.hypot(max(cx, width - cx) / fx, max(cy, height - cy) / fy)
    radii = distorted * (1 + kappa * (focal * distorted) ** 2)
    powers, ratio = radii[:, None] ** [2, 4, 6], distorted / radii
    k = np.linalg.lstsq(np.hstack([powers, -powers * ratio[:, None]]), ratio - 1, rcond=1e-9)[0]
    return Camera(
        intrinsics=np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        pose=np.column_stack([rz @ ry @ rx, np.divide(numbers("tx ty tz"), 1000)]),
        distortion=np.array([k[0], k[1], 0, 0, *k[2:]]),
        size=(int(width), int(height)),
    )


def _opencv(text: str) -> Camera:
    if not text.startswith(("<", "{", "%YAML")):
        text = "%YAML:1.0\n" + text
    try:
        storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {key.lower().replace("_", ""): storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118
    except (cv2.error, SystemError):
        raise PasserbyError("OpenCV cannot read this as YAML, JSON or XML") from None
    model = nodes.get("distortionmodel")
    if ("fisheyemodel" in nodes and nodes["fisheyemodel"].real()) or (
        model and model.string() in ("fisheye", "equidistant")
    ):
        raise PasserbyError("the fisheye model is not supported; undistort the video first")
    entries = {
        entry: _numbers(next((nodes[name] for name in names if name in nodes), cv2.FileNode()))
        for entry, names in _OPENCV_NAMES.items()
    }
    for entry, counts in (("camera_matrix", (9,)), ("rvec", (3, 9)), ("tvec", (3,))):
        if len(entries[entry]) not in counts:
            raise PasserbyError(
                f"{entry} should be {counts[0]} numbers, but is {len(entries[entry])}; a calibration needs "
                "camera_matrix, and rvec and tvec in metres from solvePnP on ground points with Z = 0"
            )
    turn = np.array(entries["rvec"])
    camera = Camera(
        intrinsics=np.reshape(entries["camera_matrix"], (3, 3)),
        pose=np.column_stack(
            [cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3), entries["tvec"]]
        ),
        distortion=np.array(entries["distortion_coefficients"]),
    )
    height = abs(camera.pose[:, 2] @ camera.pose[:, 3])
    if height > 500:
        raise PasserbyError(f"the camera would be {height:.0f} m above the ground; tvec should be in metres")
    size = entries["image_width"] + entries["image_height"]
    return (
        replace(camera, size=(int(size[0]), int(size[1])))
        if len(size) == 2 and np.isfinite(size).all()
        else camera
    )


def _numbers(node: cv2.FileNode) -> list[float]:
    """All the numbers in a matrix, a nested list or a single value."""
    if node.isMap():
        return _numbers(node.getNode("data"))
    if node.isSeq():
        return [number for k in range(node.size()) for number in _numbers(node.at(k))]
    return [] if node.empty() else [node.real() if node.isReal() or node.isInt() else np.nan]
