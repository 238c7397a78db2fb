"""Noticing footage that shows nothing: missing, corrupt, frozen or black."""

from collections import deque
from statistics import median

import cv2
import numpy as np

from passerby.arrays import Image
from passerby.timeline import Gap
from passerby.tracks import Footage
from passerby.video.shots import THUMBNAIL
from passerby.video.source import Frame

SHORTEST_FREEZE = 2.0  # seconds
_LONGEST_STEP = 1.0  # seconds between frames, past which footage is missing, unless that is its usual pace
_BLANK_SHARE, _BLANK_LEVELS = 0.97, 5  # the rest may be a recorder's caption
_REPEAT_SHARE = 0.002  # of the pixels, which may differ in a picture that is compressed a second time
_FAINT_MOTION, _SURE_MOTION = 8, 48  # grey levels
_SETTLING = 3.0  # seconds for which an encoder may go on refining a picture that stands still
_LONGEST_REPEAT = 0.3  # seconds for which a recorder may repeat a slow camera's frame


class Watch:
    """Is shown every frame in order. After `finish`, `gaps` and `duration` are final."""

    def __init__(self, fps: float) -> None:
        self.gaps: list[Gap] = []
        self.duration = 0.0
        self._steps = deque([1 / fps], maxlen=15)
        self._index, self._time = -1, -1 / fps
        self._previous: Image | None = None
        self._anchor: Image = np.zeros(THUMBNAIL[::-1], np.uint8)  # the picture when something last moved
        self._moved = self._changed = 0.0
        self._freeze: tuple[float, float] | None = None
        self._fault = ""

    def see(self, frame: Frame, *, active: bool = False) -> bool:
        """Whether the frame has a picture. `active` says that people are known to be moving in it."""
        step, usual = frame.time - self._time, median(self._steps)
        skipped = frame.index - self._index - 1 - len(frame.dropped)
        if skipped or step > max(_LONGEST_STEP, 3 * usual):
            self._end_freeze()
            self._previous = None
            self._add(self.duration, frame.time, "corrupt" if skipped else "missing")
        elif self._fault:
            self._add(self._time, frame.time, self._fault)
        self._steps.append(step / (skipped + 1))
        self._index, self._time, self.duration = frame.index, frame.time, frame.time + usual

        grey = frame.thumbnail
        self._fault = "" if active else "corrupt" if frame.damaged else "black" if _is_blank(grey) else ""
        if self._fault:
            self._end_freeze()
            self._add(frame.time, self.duration, self._fault)
        self._compare(None if active or self._fault else grey, frame.time)
        return not self._fault

    def finish(self, footage: Footage) -> None:
        """`footage` tells of frames that were lost at the end."""
        self._end_freeze()
        if (lost := footage.frames - self._index - 1) > 0:
            self._add(self.duration, self.duration + lost / footage.fps, "missing")
            self.duration += lost / footage.fps

    def _compare(self, grey: Image | None, time: float) -> None:
        previous, self._previous = self._previous, grey
        # Someone far away moves too little between two frames, so motion is judged from where it last was.
        if grey is None or previous is None or _has_moved(grey, self._anchor):
            self._freeze = self._freeze and (self._freeze[0], time)
            self._end_freeze()
            self._anchor = self._anchor if grey is None else grey
            self._moved = self._changed = time
        elif np.count_nonzero(grey != previous) > _REPEAT_SHARE * grey.size:
            self._changed = time
            if self._freeze and time > self._freeze[1] + _SETTLING:
                self._end_freeze()
        elif time >= self._changed + _LONGEST_REPEAT:
            start = self._moved if self._changed - self._moved <= _SETTLING else self._changed
            self._freeze = (self._freeze[0] if self._freeze else start, self.duration)

    def _end_freeze(self) -> None:
        if self._freeze and self._freeze[1] - self._freeze[0] >= SHORTEST_FREEZE:
            self._add(*self._freeze, "frozen")
        self._freeze = None

    def _add(self, start: float, end: float, reason: str) -> None:
        if self.gaps and start <= self.gaps[-1].end + 1e-6:
            start = self.gaps.pop().start if self.gaps[-1].reason == reason else self.gaps[-1].end
        if end > start:
            self.gaps.append(Gap(start, end, reason))


def _has_moved(grey: Image, before: Image) -> bool:
    """A key frame changes a still picture a little all over, whereas motion stands out in one place."""
    levels = np.cumsum(np.bincount(cv2.absdiff(grey, before).ravel()))
    noise = int(np.searchsorted(levels, 0.99 * grey.size))
    return len(levels) - 1 > min(_FAINT_MOTION + 3 * noise, _SURE_MOTION)


def _is_blank(grey: Image) -> bool:
    """Black, or any one colour, such as the blue of a lost signal."""
    counts = np.bincount(grey.ravel(), minlength=256)
    return bool(np.convolve(counts, np.ones(_BLANK_LEVELS)).max() >= _BLANK_SHARE * grey.size)
