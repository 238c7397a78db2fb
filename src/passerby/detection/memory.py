"""What the time linker remembers of a video's recent frames (Fabbri et al., section 4.2)."""

from collections import deque

import numpy as np

from passerby.arrays import Floats
from passerby.detection.fields import CLIP_FRAMES, CLIP_STEP, LONGEST_CLIP_STEP

_KEPT_SECONDS = 1.4 * (CLIP_FRAMES - 1) * CLIP_STEP  # the nearest step is at most a third too long


class Memory:
    """The features of the last second's frames at one scale. Each is computed once, with its own frame."""

    def __init__(self) -> None:
        self._times: deque[float] = deque()
        self._features: deque[Floats] = deque()

    def add(self, time: float, features: Floats) -> None:
        # Of very fast video, 60 frames a second are plenty to choose from.
        if self._times and time - self._times[-1] < 1 / 61:
            return
        self._times.append(time)
        self._features.append(features)
        while len(self._times) >= CLIP_FRAMES and time - self._times[0] > _KEPT_SECONDS:
            self._times.popleft()
            self._features.popleft()

    def recall(self, time: float) -> tuple[Floats, float] | None:
        """Frames at even steps back, newest first, and the step: the nearest to CLIP_STEP that there is.

        None if no frame is recent enough to link to. Before the video's start, its first frame stands in.
        """
        if not self._times or not 0 < time - self._times[-1] <= LONGEST_CLIP_STEP:
            return None
        ages = time - np.array(self._times)
        step = ages[np.abs(ages - CLIP_STEP).argmin()]
        picks = np.abs(ages - step * np.arange(1, CLIP_FRAMES)[:, None]).argmin(axis=1)
        return np.concatenate([self._features[k] for k in picks], axis=1), float(step)
