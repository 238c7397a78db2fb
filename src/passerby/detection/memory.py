"""What the time linker remembers of a video's recent frames (Fabbri et al., section 4.2)."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from passerby.detection.fields import CLIP_FRAMES, CLIP_STEP, LONGEST_CLIP_STEP
from passerby.detection.grouping import Earlier

_KEPT_SECONDS = 1.4 * (CLIP_FRAMES - 1) * CLIP_STEP  # the nearest step is at most a third too long


class Past(NamedTuple):
    """Frames at even steps back, newest first; the step in seconds; and what was found one step back."""

    features: list[np.ndarray]
    step: float
    earlier: Earlier | None


@dataclass
class _Moment:
    time: float
    features: np.ndarray
    found: Earlier | None


class Memory:
    """The features of the last second's frames at one scale. Each is computed once, with its own frame."""

    def __init__(self) -> None:
        self._moments: deque[_Moment] = deque()

    def add(self, time: float, features: np.ndarray, found: Earlier | None = None) -> None:
        moments = self._moments
        # Of very fast video, 60 frames a second are plenty to choose from.
        if moments and time - moments[-1].time < 1 / 61:
            return
        for moment in moments:
            if time - moment.time > LONGEST_CLIP_STEP:
                moment.found = None  # larger than the features, and never asked for again
        moments.append(_Moment(time, features, found))
        while len(moments) >= CLIP_FRAMES and time - moments[0].time > _KEPT_SECONDS:
            moments.popleft()

    def recall(self, time: float) -> Past | None:
        """The past at the step nearest to CLIP_STEP that there is.

        None if no frame is recent enough to link to. Before the video's start, its first frame stands in.
        """
        if not self._moments or not 0 < time - self._moments[-1].time <= LONGEST_CLIP_STEP:
            return None
        ages = time - np.array([moment.time for moment in self._moments])
        step = ages[np.abs(ages - CLIP_STEP).argmin()]
        picks = [
            self._moments[k] for k in np.abs(ages - step * np.arange(1, CLIP_FRAMES)[:, None]).argmin(axis=1)
        ]
        return Past([moment.features for moment in picks], float(step), picks[0].found)
