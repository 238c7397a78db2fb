"""Noticing that a fixed camera has moved, and finding where its first view now lies."""

from typing import NamedTuple

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.tracks import UNMOVED, View
from passerby.video.blur import covered
from passerby.video.shots import THUMBNAIL, detail
from passerby.video.source import Frame

_EVERY, _HOLD, _RENEWAL = 0.5, 1.0, 10.0  # seconds: between checks, to count as settled, to age an anchor
# In pixels of a thumbnail:
_STILL, _SAME, _SWAY = 0.6, 1.2, 5.0
_FEWEST_CORNERS = 12
_FOUND, _FRESH = 0.25, 0.5  # shares of an anchor's corners
_PROBES = np.array([(x, y, 1) for x in (32, 288) for y in (18, 162)], float).T


class Anchor(NamedTuple):
    """A picture to compare others with, its corners off people, and the way from it to the first view."""

    picture: Image
    corners: Floats
    to_first: Floats


class ViewWatch:
    """Is shown every usable frame in order. Matrices are affine, 3 x 3, and between thumbnails.

    A camera counts as fixed once it has held one view for a second. Until then there are no `views`.
    """

    def __init__(self) -> None:
        self._views = [View(0, 0.0, UNMOVED)]
        self._fixed = False
        self._anchors: list[Anchor] = []  # the first, and the latest two as the light has changed
        self._held: Floats | None = np.eye(3)  # the last view's matrix
        self._placed: Floats = np.eye(3)  # the last that was measured
        self._settling: tuple[View, Floats] | None = None
        self._checked = self._fresh = -np.inf

    @property
    def views(self) -> tuple[View, ...]:
        moved = self._fixed and any(view.to_first != UNMOVED for view in self._views)
        return tuple(self._views) if moved else ()

    @property
    def displaced(self) -> bool:
        """Whether a fixed camera no longer shows its first view."""
        return self._fixed and self._views[-1].to_first != UNMOVED

    def see(self, frame: Frame, boxes: Floats, *, jolted: bool) -> None:
        """`boxes` are people's. `jolted` says that much of the picture has just changed."""
        steady = self._held is not None and self._settling is None
        if frame.time < self._checked + _EVERY - 1e-6 and not (frame.cut or (jolted and steady)):
            return
        self._checked = frame.time
        picture, strength = _normalised(frame.thumbnail)
        free = 1 - covered(
            boxes * np.tile(np.divide(THUMBNAIL, frame.size), 2) + (-3, -3, 3, 3), picture.shape
        )
        found = cv2.goodFeaturesToTrack(picture, 150, 0.05, 12, mask=free & (strength > 2))
        if found is None or len(found) < _FEWEST_CORNERS:  # there is no telling
            self._fixed |= frame.stretched
            if frame.stretched or (frame.cut and self._fixed):
                self._lose(frame)
            return

        corners = np.asarray(found, np.float32).reshape(-1, 2)
        share, matrix = self._locate(picture, free, sure=self._held is not None and not frame.cut)
        if matrix is None and self._fixed:
            self._lose(frame)
            return
        if matrix is None:  # the camera is yet to find its place
            if self._anchors:
                self._lose(frame)
            self._anchors, share, matrix = [Anchor(picture, corners, np.eye(3))], 1.0, np.eye(3)
            self._settling = View(frame.index if self._held is None else 0, frame.time, UNMOVED), matrix
        self._placed = matrix
        self._note(frame, matrix)
        if share >= _FRESH:
            self._fresh = frame.time
        elif frame.time > self._fresh + _RENEWAL:
            self._anchors[1:] = [*self._anchors[1:][-1:], Anchor(picture, corners, matrix)]
            self._fresh = frame.time

    def _locate(self, picture: Image, free: np.ndarray, *, sure: bool) -> tuple[float, Floats | None]:
        """The share of an anchor's corners that are found, and the way from the picture to the first view.

        Where people hide nearly all corners, a camera whose place was `sure` is taken to have kept it.
        """
        moves = []
        for anchor in self._anchors[::-1]:
            guess = np.linalg.inv(anchor.to_first) @ self._placed
            old, new, count = _followed(anchor, picture, free, guess)
            # A bus may fill most of the picture and move, so it is enough that some of the scene stays put.
            unmoved = np.count_nonzero(np.linalg.norm(new - old, axis=1) < _STILL)
            if unmoved >= _FOUND * count if count >= _FEWEST_CORNERS else sure:
                return unmoved / max(count, 1), self._placed
            moves.append(_fitted(anchor, guess, old, new, count))
        for anchor in self._anchors:
            if (rough := _matched(anchor.picture, picture)) is not None:
                moves.append(_fitted(anchor, rough, *_followed(anchor, picture, free, rough)))
        share, matrix = max(moves, key=lambda move: move[0], default=(0.0, None))
        return share, matrix if share >= _FOUND else None

    def _note(self, frame: Frame, matrix: Floats) -> None:
        if self._fixed and _near(matrix, self._held, _SAME):
            self._settling = None
        elif self._settling is None or not _near(matrix, self._settling[1], _SAME):
            if not _near(matrix, self._held, _SWAY):
                self._lose(frame)
            self._settling = View(frame.index, frame.time, _in_pixels(matrix, frame.size)), matrix
        elif frame.time >= self._settling[0].time + _HOLD - 1e-6:
            view, self._held = self._settling
            if self._views[-1].frame == view.frame:
                view = view._replace(time=self._views.pop().time)
            self._views.append(view)
            self._fixed, self._settling = True, None

    def _lose(self, frame: Frame) -> None:
        if not self._fixed:
            self._views = [View(0, 0.0, None)]
        elif self._held is not None:
            self._views.append(View(frame.index, frame.time, None))
        self._held = self._settling = None


def _normalised(grey: Image) -> tuple[Image, Floats]:
    """The picture with one contrast all over, whatever the light; and the contrast that it had."""
    values = detail(grey, 4)
    strength = np.sqrt(cv2.GaussianBlur(values * values, (0, 0), 4))
    return np.clip(128 + 45 * values / (strength + 1), 0, 255).astype(np.uint8), strength


def _followed(anchor: Anchor, picture: Image, free: np.ndarray, guess: Floats) -> tuple[Floats, Floats, int]:
    """Where corners were, where they are in the picture moved by `guess`, and how many could be in sight."""
    moved = cv2.warpAffine(picture, guess[:2], THUMBNAIL)
    column, row = anchor.corners.astype(int).T
    old = anchor.corners[cv2.warpAffine(free, guess[:2], THUMBNAIL)[row, column] > 0]
    if not len(old):
        return old, old, 0
    new, found, error = cv2.calcOpticalFlowPyrLK(
        anchor.picture, moved, old, old.copy(), winSize=(13, 13), maxLevel=1
    )
    alike = (found.ravel() > 0) & (error.ravel() < 20)
    return old[alike], np.asarray(new, np.float32)[alike], len(old)


def _fitted(
    anchor: Anchor, guess: Floats, old: Floats, new: Floats, count: int
) -> tuple[float, Floats | None]:
    rest, agreed = _affine(new, old, 1.0)
    return (0.0, None) if rest is None else (agreed / count, anchor.to_first @ rest @ guess)


def _matched(anchor: Image, picture: Image) -> Floats | None:
    """A rough way from the picture to the anchor, however far it has shifted, turned or zoomed."""
    orb = cv2.ORB.create(700, nlevels=4, edgeThreshold=15, patchSize=21)
    (old, before), (new, after) = (orb.detectAndCompute(image, None) for image in (anchor, picture))
    if before is None or after is None:
        return None
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(after, before)
    points = np.array([(new[pair.queryIdx].pt, old[pair.trainIdx].pt) for pair in pairs]).reshape(-1, 2, 2)
    return _affine(points[:, 0].copy(), points[:, 1].copy(), 2.5)[0]


def _affine(source: Floats, target: Floats, tolerance: float) -> tuple[Floats | None, int]:
    """The matrix that the most pairs of points agree on, and how many do."""
    if len(source) >= _FEWEST_CORNERS:
        matrix, agreed = cv2.estimateAffine2D(source, target, ransacReprojThreshold=tolerance)
        if matrix is not None and agreed.sum() >= _FEWEST_CORNERS and 0.2 < np.linalg.det(matrix[:, :2]) < 5:
            return np.vstack([matrix, (0, 0, 1)]), int(agreed.sum())
    return None, 0


def _near(a: Floats, b: Floats | None, pixels: float) -> bool:
    return b is not None and bool(np.abs((a - b) @ _PROBES).max() < pixels)


def _in_pixels(matrix: Floats, size: tuple[int, int]) -> tuple[float, ...]:
    if _near(matrix, np.eye(3), _SAME):
        return UNMOVED
    scale = np.diag([*np.divide(size, THUMBNAIL), 1])
    return tuple((scale @ matrix @ np.linalg.inv(scale))[:2].round(6).ravel().tolist())
