"""Tsai's calibration, in the XML that PETS has it in."""

from xml.etree import ElementTree

import cv2
import numpy as np

from passerby.camera import Camera
from passerby.errors import PasserbyError


def parse_tsai(text: str) -> Camera:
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
