"""How far the background has moved from one picture to the next, by Lucas-Kanade flow on small copies."""

import math

import cv2
import numpy as np

from passerby.arrays import Floats, Image

_WIDTH = 240  # of the copies
_POINTS = 48
_FEWEST = 8
_STILL = 0.25  # pixels of a copy
_CHANGE = 6  # grey levels


class Background:
    """Compares each picture with the last one in which the camera had moved, so slow pans add up."""

    def __init__(self) -> None:
        self._reference = np.empty((0, 0), np.uint8)
        self._corners: np.ndarray = np.empty((0, 2), np.float32)
        self._age = 0

    def shift(self, image: Image, boxes: Floats) -> tuple[float, float]:
        """Pixels that the scene has moved by: exactly zero if it is still, NaN if there is no telling."""
        height, width = image.shape[:2]
        scale = min(_WIDTH / max(width, height), 1.0)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        double = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
        grey = cv2.pyrDown(cv2.cvtColor(double, cv2.COLOR_RGB2GRAY))
        x, y = self._flow(grey)
        self._age += 1
        still = math.hypot(x, y) < _STILL
        if not still or self._age > 100:
            self._refer_to(grey, boxes * scale)
        return (0.0, 0.0) if still else (x / scale, y / scale)

    def _flow(self, grey: np.ndarray) -> tuple[float, float]:
        if grey.shape != self._reference.shape or len(self._corners) < _FEWEST:
            return math.nan, math.nan
        column, row = self._corners.astype(int).T
        changed = cv2.dilate(cv2.absdiff(grey, self._reference), np.ones((3, 3)))[row, column] > _CHANGE
        if changed.mean() < 0.5:
            return 0.0, 0.0
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, grey, self._corners, self._corners.copy(), winSize=(11, 11), maxLevel=3
        )
        flow = (moved - self._corners)[found.ravel() > 0]
        if len(flow) < _FEWEST:
            return math.nan, math.nan
        x, y = np.median(flow, axis=0).tolist()
        agreed = np.median(np.abs(flow - (x, y))) < 2 + 0.2 * math.hypot(x, y)
        return (x, y) if agreed else (math.nan, math.nan)

    def _refer_to(self, grey: np.ndarray, boxes: Floats) -> None:
        free = np.full_like(grey, 255)
        for x1, y1, x2, y2 in np.clip(boxes + np.array([-2, -2, 3, 3]), 0, _WIDTH).astype(int).tolist():
            free[y1:y2, x1:x2] = 0
        corners = cv2.goodFeaturesToTrack(grey, _POINTS, 0.01, 12, mask=free)
        self._reference, self._age = grey, 0
        self._corners = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
