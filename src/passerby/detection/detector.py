"""The people in a photo, or in each frame of a video."""

import math
import os
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passerby.appearance import describe
from passerby.arrays import Floats, Image
from passerby.boxes import longest_sides
from passerby.detection.closeups import looked_at_closely
from passerby.detection.decode import decode
from passerby.detection.grouping import Earlier
from passerby.detection.margin import loosened
from passerby.detection.memory import Memory
from passerby.detection.model import SHIPPED
from passerby.detection.runtime import Output, Runner
from passerby.detection.scales import SURE, discounted, merge, survey_scales, working_scales
from passerby.detection.scenery import doubted, not_blank, scenery_of
from passerby.detection.windows import Windows
from passerby.people import People
from passerby.video.pictures import to_rgb
from passerby.video.source import Frame

SURVEY_SECONDS = 5.0
SURVEYS_KEPT = 8


class Detector:
    """Finds people with THOPA-net, at a resolution that follows from their heights.

    Args:
        model: a file from `passerby train`; by default the one in the package.
        threads: for the network; by default one for each core.
        exact: run in floating point and on the whole of every frame, which is slower.
    """

    _needs_trunk = False

    def __init__(
        self, model: str | os.PathLike[str] | None = None, *, threads: int | None = None, exact: bool = False
    ) -> None:
        self.model = SHIPPED if model is None else Path(model)
        self._run = Runner(self.model, threads, exact, trunk=self._needs_trunk)
        self.record, self.threads = self._run.record, self._run.threads
        self._surveys: deque[tuple[Floats, Image]] = deque(maxlen=SURVEYS_KEPT)  # heights and a thumbnail
        self._scenery: Image | None = None
        self._size = (0, 0)
        self._scales: list[float] = []
        self._exact = exact
        self._histories: list[tuple[Memory, Windows]] = []
        self._time = -math.inf
        self._next_survey: float | None = None

    def __call__(self, picture: Frame | ArrayLike) -> People:
        """The people in the next frame of a video, or in an RGB array, which is a photo without history."""
        if not isinstance(picture, Frame):
            photo = Frame.of(to_rgb(picture))
            return _described(self._second_look(self._glance(photo), photo.image), photo.image)
        if picture.cut or picture.size != self._size or picture.time < self._time:  # another scene
            self.survey([picture])
        if self._next_survey is None:
            self._next_survey = picture.time + SURVEY_SECONDS
        elif picture.time >= self._next_survey:
            self._next_survey = picture.time + SURVEY_SECONDS
            self._note([picture])
        self._time = picture.time
        pairs = zip(self._scales, self._histories, strict=True)
        found = [self._follow(picture, scale, *history) for scale, history in pairs]
        people = discounted(merge(found, self._scales), self._scales[0])
        return replace(people, boxes=loosened(people.boxes))

    def survey(self, frames: Iterable[Frame]) -> None:
        """Start on a new video, choosing its first resolution from frames taken anywhere in it."""
        self._surveys.clear()
        self._scales = []
        self._time, self._next_survey = -math.inf, None
        self._note(frames)

    def resolution(self) -> tuple[Any, ...]:
        """All that it knows of the video, but for the last second's features, which are large."""
        return tuple(self._surveys), self._size, self._scales, self._time, self._next_survey

    def restore(self, resolution: tuple[Any, ...]) -> None:
        surveys, self._size, self._scales, self._time, self._next_survey = resolution
        self._surveys = deque(surveys, SURVEYS_KEPT)
        self._scenery = scenery_of([thumbnail for _, thumbnail in surveys])
        self._forget()

    def _forget(self) -> None:
        self._histories = [(Memory(), Windows(self._run)) for _ in self._scales]

    def _note(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self._surveys.append((self._heights(self._glance(frame)), frame.thumbnail))
            self._size = frame.size
        if self._surveys:
            heights, thumbnails = zip(*self._surveys, strict=True)
            self._scenery = scenery_of(thumbnails)
            scales = working_scales(np.concatenate(heights), self._size)
            # A new resolution makes the time linker forget, so a small change is not worth it.
            if len(scales) != len(self._scales) or not np.allclose(scales, self._scales, rtol=0.2):
                self._scales = scales
                self._forget()

    def _heights(self, people: People) -> Floats:
        # A faint person is a better guide than nobody.
        boxes = people.boxes[people.scores >= min(SURE, 0.7 * people.scores.max(initial=0))]
        return longest_sides(boxes)

    def _glance(self, frame: Frame) -> People:
        """People of every height, without regard to other frames."""
        scales = survey_scales(frame.size)
        images = [_scaled(frame, scale) for scale in scales]
        passes = zip(images, self._run.each([(image, ()) for image in images]), strict=True)
        return merge(
            [_in_frame(not_blank(self._decoded(output), image), image, frame) for image, output in passes],
            scales,
        )

    def _second_look(self, people: People, photo: Image) -> People:
        return looked_at_closely(people, photo, self._run)

    def _follow(self, frame: Frame, scale: float, memory: Memory, windows: Windows) -> People:
        image = _scaled(frame, scale)
        past, interval, earlier = memory.recall(frame.time) or ([], None, None)
        output = self._run(image, past) if self._exact else windows(image, past, frame.time)
        people = not_blank(self._decoded(output, interval, earlier), image)
        people = doubted(people, image.shape[1::-1], frame.thumbnail, self._scenery)
        windows.watch(people)
        memory.add(frame.time, output.memory, Earlier.of(people, output.fields))
        return _in_frame(_described(people, image), image, frame)

    def _decoded(
        self, output: Output, interval: float | None = None, earlier: Earlier | None = None
    ) -> People:
        """The people of one pass, in the pixels of its input."""
        return decode(output.fields, interval, earlier)


def _scaled(frame: Frame, scale: float) -> Image:
    return frame.scaled(*(max(2, 2 * round(side * scale / 2)) for side in frame.size))


def _in_frame(people: People, image: Image, frame: Frame) -> People:
    return people.moved(np.divide(frame.size, image.shape[1::-1]))


def _described(people: People, image: Image) -> People:
    return replace(people, appearance=describe(image, people.boxes, people.joints, people.hidden))
