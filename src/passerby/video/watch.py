"""Noticing footage that shows nothing: missing, corrupt, frozen or black."""

from collections import deque
from statistics import median

import cv2
import numpy as np

from passerby.arrays import Image
from passerby.timeline import Gap
from passerby.tracks import Footage
from passerby.video.source import Frame

SHORTEST_FREEZE = 2.0  # seconds
_LONGEST_STEP = 1.0  # seconds between frames, past which footage is missing, unless that is its usual pace
_THUMBNAIL = (192, 108)
_BLANK_SHARE, _BLANK_LEVELS = 0.97, 5  # the rest may be a recorder's caption
_REPEAT_SHARE = 0.02  # of the pixels, which may differ in a picture that is compressed a second time
_MOTION_LEVELS = 12  # more than a key frame changes a picture that stands still
_SETTLING = 0.5  # seconds that a key frame's change may take to die away


class Watch:
    """Is shown every frame in order. After `finish`, `gaps` and `duration` are final."""

    def __init__(self, fps: float) -> None:
        self.gaps: list[Gap] = []
        self.duration = 0.0
        self._steps = deque([1 / fps], maxlen=15)
        self._index, self._time = -1, -1 / fps
        self._previous: Image | None = None
        self._same_since = 0.0  # when the picture last changed at all
        self._freeze: tuple[float, float] | None = None
        self._fault = ""

    def see(self, frame: Frame, *, active: bool = False) -> bool:
        """Whether the frame has a picture. `active` says that people are known to be moving in it."""
        step, usual = frame.time - self._time, median(self._steps)
        skipped = frame.index - self._index - 1
        if skipped or step > max(_LONGEST_STEP, 3 * usual):
            self._end_freeze()
            self._previous = None
            self._add(self.duration, frame.time, "corrupt" if skipped else "missing")
        elif self._fault:
            self._add(self._time, frame.time, self._fault)
        self._steps.append(step / (skipped + 1))
        self._index, self._time, self.duration = frame.index, frame.time, frame.time + usual

        grey = np.asarray(cv2.cvtColor(frame.scaled(*_THUMBNAIL), cv2.COLOR_RGB2GRAY), np.uint8)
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
        change = None if grey is None or previous is None else cv2.absdiff(grey, previous)
        if change is None or change.max() > _MOTION_LEVELS:
            self._end_freeze()
            self._same_since = time
        elif np.count_nonzero(change) > _REPEAT_SHARE * change.size:
            self._same_since = time
            if self._freeze and time > self._freeze[1] + 2 * _SETTLING:
                self._end_freeze()
        elif time >= self._same_since + _SETTLING / 2:  # longer than a slow camera's frame is repeated
            self._freeze = (self._freeze[0] if self._freeze else self._same_since, self.duration)

    def _end_freeze(self) -> None:
        if self._freeze and self._freeze[1] - self._freeze[0] >= SHORTEST_FREEZE:
            self._add(*self._freeze, "frozen")
        self._freeze = None

    def _add(self, start: float, end: float, reason: str) -> None:
        if self.gaps and start <= self.gaps[-1].end + 1e-6:
            start = self.gaps.pop().start if self.gaps[-1].reason == reason else self.gaps[-1].end
        if end > start:
            self.gaps.append(Gap(start, end, reason))


def _is_blank(grey: Image) -> bool:
    """Black, or any one colour, such as the blue of a lost signal."""
    counts = np.bincount(grey.ravel(), minlength=256)
    return bool(np.convolve(counts, np.ones(_BLANK_LEVELS)).max() >= _BLANK_SHARE * grey.size)
