"""Telling where one shot ends and the next begins."""

from collections import deque

import cv2
import numpy as np

from passerby.arrays import Floats, Image

THUMBNAIL = (320, 180)
JOLT = 0.3  # the share of the detail that changes at once when the camera is knocked

_SIZE, _BLOCKS = (128, 72), (16, 9)
_WINDOW = cv2.createHanningWindow(_SIZE, cv2.CV_32F)
_FAINTEST = 3.0  # grey levels, below which detail is mostly noise
_REPEAT = 2.0  # grey levels, within which a recorder has repeated a slow camera's picture
_FEWEST_BLOCKS = 12
_HISTORY, _SHORTEST_HISTORY = 25, 2  # frames
_LEAST_CHANGE, _SURPRISE = 0.15, 2.5
_NEW_SCENE = 0.7  # of the detail
_BRIEF = 0.21  # seconds


def thumbnail_of(image: Image) -> Image:
    """Grey, of the size THUMBNAIL whatever the picture's proportions."""
    double = cv2.resize(image, (2 * THUMBNAIL[0], 2 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.pyrDown(cv2.cvtColor(double, cv2.COLOR_RGB2GRAY)), np.uint8)


def detail(grey: Image, radius: float) -> Floats:
    """The picture less its local brightness."""
    values = cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)
    return np.asarray(values - cv2.GaussianBlur(values, (0, 0), radius), np.float32)


class Shots:
    """A cut changes far more of the picture's detail than recent frames did, even allowing for a pan.

    Detail is compared by correlation, so a change of light is no cut. Blank pictures are passed over.

    Attributes:
        changed: the share of the detail that changed in the last frame, not allowing for a pan.
    """

    def __init__(self) -> None:
        self.changed = 0.0
        self._previous: Floats | None = None
        self._time = 0.0
        self._recent: deque[tuple[float, float]] = deque(
            maxlen=_HISTORY
        )  # changes, and the seconds they took

    def is_cut(self, thumbnail: Image, time: float) -> bool:
        """Take in the next picture."""
        small = np.asarray(cv2.resize(thumbnail, _SIZE, interpolation=cv2.INTER_AREA), np.uint8)
        now, self.changed = detail(small, 2.5), 0.0
        if np.count_nonzero(_block_means(now * now) > _FAINTEST**2) < _FEWEST_BLOCKS:
            return False
        before, self._previous = self._previous, now
        if before is not None and np.abs(now - before).max() < _REPEAT:
            self._recent.append((0.0, 0.0))
            return False
        step, self._time = time - self._time, time
        if before is None:
            return False
        change = self.changed = _unlikeness(before, now)
        if change > _LEAST_CHANGE / 2:
            (x, y), _ = cv2.phaseCorrelate(before * _WINDOW, now * _WINDOW)
            change = min(change, _unlikeness(*_overlap(before, now, x, y)))
        known = len(self._recent) >= _SHORTEST_HISTORY
        usual, usual_step = map(max, zip(*self._recent, strict=True)) if known else (1.0, 0.0)
        # After a longer step than usual, people's own movement may change much of the picture.
        enough = _LEAST_CHANGE + _SURPRISE * usual if step < min(_BRIEF, 1.5 * usual_step) else 1.0
        cut = change > min(enough, max(_NEW_SCENE, 1.5 * usual))
        # A cut says nothing of how much is usual, unless there is one after another.
        self._recent.append((usual + _LEAST_CHANGE if cut else change, step))
        return cut


def _block_means(values: Floats) -> Floats:
    return np.asarray(cv2.resize(values, _BLOCKS, interpolation=cv2.INTER_AREA))


def _unlikeness(a: Floats, b: Floats) -> float:
    """Of the blocks with detail in both pictures, the share in which it differs."""
    aa, bb, ab = _block_means(a * a), _block_means(b * b), _block_means(a * b)
    detailed = (np.maximum(aa, bb) > _FAINTEST**2) & (np.minimum(aa, bb) > 0.25)
    return np.count_nonzero(detailed & (ab < 0.6 * np.sqrt(aa * bb))) / max(detailed.sum(), _FEWEST_BLOCKS)


def _overlap(before: Floats, now: Floats, x: float, y: float) -> tuple[Floats, Floats]:
    """Both pictures with what they share in the same place, after a shift of x, y; zero elsewhere."""
    shift = np.array([[1, 0, x], [0, 1, y]], np.float32)
    moved = np.asarray(cv2.warpAffine(before, shift, _SIZE), np.float32)
    return moved, now * (moved != 0)
