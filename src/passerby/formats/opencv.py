"""A calibration in one of OpenCV's storage files: YAML, JSON or XML."""

from dataclasses import replace

import cv2
import numpy as np

from passerby.camera import Camera
from passerby.errors import PasserbyError

# The names under which OpenCV's samples and tutorials store each entry, in lower case without underscores.
_NAMES = {
    "camera_matrix": ("cameramatrix", "k", "mtx", "intrinsics"),
    "distortion_coefficients": ("distortioncoefficients", "distcoeffs", "distortion", "dist", "d"),
    "rvec": ("rvec", "rotationvector", "rotationmatrix", "rotation", "r"),
    "tvec": ("tvec", "translationvector", "translation", "t"),
    "image_width": ("imagewidth", "width"),
    "image_height": ("imageheight", "height"),
}


def parse_opencv(text: str) -> Camera:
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
        for entry, names in _NAMES.items()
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


def opencv_text(camera: Camera, suffix: str) -> str:
    """The pose has to be a rotation."""
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, pixels in zip(("image_width", "image_height"), camera.size or (), strict=False):
        storage.write(name, int(pixels))
    storage.write("camera_matrix", camera.intrinsics)
    storage.write("distortion_coefficients", camera.distortion[None])
    storage.write("rvec", cv2.Rodrigues(camera.pose[:, :3])[0])
    storage.write("tvec", camera.pose[:, 3:].copy())
    return storage.releaseAndGetString()
