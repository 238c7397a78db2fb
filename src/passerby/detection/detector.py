"""The people in a photo, or in each frame of a video."""

import math
import os
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from passerby.appearance import describe
from passerby.arrays import Floats
from passerby.boxes import longest_sides
from passerby.detection.decode import decode
from passerby.detection.fields import SIZE_STEP, Fields
from passerby.detection.memory import Memory
from passerby.detection.model import SHIPPED, read_model
from passerby.detection.quantise import quantised
from passerby.detection.runtime import feed, open_session
from passerby.detection.scales import SURE, discounted, merge, survey_scales, working_scales
from passerby.people import People
from passerby.video.pictures import to_rgb
from passerby.video.source import Frame

# The height in the network's pixels that short people are brought to. A lone photo can afford more.
SHORTEST_IN_VIDEO, SHORTEST_IN_PHOTO = 64.0, 110.0
SURVEY_SECONDS = 5.0
SURVEYS_KEPT = 8


class Detector:
    """Finds people with THOPA-net, at a resolution that follows from their heights.

    Args:
        model: a file from `passerby train`; by default the one in the package.
        threads: for the network; by default one for each core.
        exact: run in floating point, which is slower than 8 bits.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, *, threads: int | None = None, exact: bool = False
    ) -> None:
        self.model = SHIPPED if model is None else Path(model)
        graph, self.record = read_model(self.model)
        self._session = open_session(graph if exact else quantised(graph, self.record), threads)
        self._exact = exact
        self._surveys: deque[Floats] = deque(maxlen=SURVEYS_KEPT)
        self._size = (0, 0)
        self._scales: list[float] = []
        self._memories: list[Memory] = []
        self._time = -math.inf
        self._next_survey: float | None = None

    def __call__(self, picture: Frame | ArrayLike) -> People:
        """The people in the next frame of a video, or in an RGB array, which is a photo without history."""
        if not isinstance(picture, Frame):
            photo = Frame.of(to_rgb(picture))
            scales = working_scales(self._heights(photo), photo.size, SHORTEST_IN_PHOTO)
            return discounted(self._look(photo, scales), scales[0])
        if picture.size != self._size or picture.time < self._time:  # another video
            self.survey([picture])
        if self._next_survey is None:
            self._next_survey = picture.time + SURVEY_SECONDS
        elif picture.time >= self._next_survey:
            self._next_survey = picture.time + SURVEY_SECONDS
            self._note([picture])
        self._time = picture.time
        return discounted(self._look(picture, self._scales, linked=True), self._scales[0])

    def survey(self, frames: Iterable[Frame]) -> None:
        """Start on a new video, choosing its first resolution from frames taken anywhere in it."""
        self._surveys.clear()
        self._scales = []
        self._time, self._next_survey = -math.inf, None
        self._note(frames)

    def _note(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self._surveys.append(self._heights(frame))
            self._size = frame.size
        if self._surveys:
            scales = working_scales(np.concatenate(self._surveys), self._size, SHORTEST_IN_VIDEO)
            # A new resolution makes the time linker forget, so a small change is not worth it.
            if len(scales) != len(self._scales) or not np.allclose(scales, self._scales, rtol=0.2):
                self._scales, self._memories = scales, [Memory() for _ in scales]

    def _heights(self, frame: Frame) -> Floats:
        people = self._look(frame, survey_scales(frame.size))
        # A faint person is a better guide than nobody.
        boxes = people.boxes[people.scores >= min(SURE, 0.7 * people.scores.max(initial=0))]
        return longest_sides(boxes)

    def _look(self, frame: Frame, scales: Sequence[float], *, linked: bool = False) -> People:
        memories = self._memories if linked else [Memory() for _ in scales]
        return merge([self._look_at(frame, *pair) for pair in zip(scales, memories, strict=True)], scales)

    def _look_at(self, frame: Frame, scale: float, memory: Memory) -> People:
        width, height = (max(2, 2 * round(side * scale / 2)) for side in frame.size)
        image = frame.scaled(width, height)
        pixels = image if self._exact else cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
        margins = 0, -height % SIZE_STEP, 0, -width % SIZE_STEP
        padded = cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_CONSTANT, value=[self.record.mean] * 4)
        past, interval = memory.recall(frame.time) or (None, None)
        *fields, features = self._session.run(None, feed(np.asarray(padded, np.uint8), past))
        memory.add(frame.time, features)
        people = decode(Fields(*(field[0] for field in fields)), interval)
        assert people.joints is not None
        back = np.divide(frame.size, (width, height))
        return replace(
            people,
            boxes=people.boxes * np.tile(back, 2),
            joints=people.joints * back,
            motion=None if people.motion is None else people.motion * back,
            appearance=describe(image, people.boxes, people.joints, people.hidden),
        )
