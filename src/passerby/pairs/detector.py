"""The people in a photo, or in each frame of a video, by a part model."""

import os
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passerby.appearance import describe
from passerby.arrays import Floats, Image
from passerby.detection.margin import loosened
from passerby.errors import PasserbyError
from passerby.pairs.hog import Hog
from passerby.pairs.model import Model
from passerby.pairs.model_file import read_model
from passerby.pairs.perspective import Perspective
from passerby.pairs.pyramid import Features
from passerby.pairs.search import Search
from passerby.pairs.suppression import LEAST_MARGIN, Candidates
from passerby.people import People
from passerby.video.pictures import to_rgb
from passerby.video.source import Frame

_SURVEY_SECONDS = 5.0
_SURVEYS_KEPT = 8
_SURE = -0.2  # the margin of a person who is worth going by


class PairDetector:
    """Finds people singly and in pairs, and is called as `passerby.Detector` is. It gives no joints.

    Args:
        model: a part model, or its file.
        features: those that it was trained on; by default HOG.
    """

    def __init__(self, model: Model | str | os.PathLike[str], features: Features | None = None) -> None:
        self.model = model if isinstance(model, Model) else read_model(model)
        self._features = features or Hog()
        if self.model.features != self._features.name:
            raise PasserbyError(
                f"this part model was trained on the features {self.model.features!r}, "
                f"not on {self._features.name!r}; train it again"
            )
        components = self.model.components
        if not self.model.reads(self._features.channels):
            raise PasserbyError("this part model is damaged: its filters do not fit its features")
        self._search = Search(components, self._features.mirror)
        # A survey covers every height in every row, so it leaves the pairs out.
        singles = [c for c in components if len(c.people) == 1]
        self._scout = Search(singles or components, self._features.mirror)
        self._surveys: deque[Floats] = deque(maxlen=_SURVEYS_KEPT)
        self._size, self._time = (0, 0), -1.0

    def __call__(self, picture: Frame | ArrayLike) -> People:
        """The people in the next frame of a video, or in an RGB array, which is a photo without history."""
        return self.candidates(picture).chosen(self.model)

    def candidates(self, picture: Frame | ArrayLike) -> Candidates:
        """The same, before suppression."""
        if not isinstance(picture, Frame):
            photo = to_rgb(picture)
            return self._find(self._search, photo, Perspective(len(photo)), LEAST_MARGIN)
        if picture.cut or picture.size != self._size or picture.time < self._time:  # another scene
            self.survey([picture])
        elif 0 <= self._time // _SURVEY_SECONDS < picture.time // _SURVEY_SECONDS:
            self._note(picture)
        self._time = picture.time
        perspective = Perspective.of(np.concatenate(self._surveys), picture.size[1])
        return self._find(self._search, picture.image, perspective, LEAST_MARGIN)

    def survey(self, frames: Iterable[Frame]) -> None:
        """Start on a new video, learning from frames taken anywhere in it how tall people are in each row."""
        self._surveys.clear()
        self._size, self._time = (0, 0), -1.0
        for frame in frames:
            self._note(frame)

    def resolution(self) -> tuple[Any, ...]:
        """All that it knows of the video."""
        return tuple(self._surveys), self._size, self._time

    def restore(self, resolution: tuple[Any, ...]) -> None:
        surveys, self._size, self._time = resolution
        self._surveys = deque(surveys, _SURVEYS_KEPT)

    def _note(self, frame: Frame) -> None:
        found = self._find(self._scout, frame.image, Perspective(frame.size[1]), _SURE)
        self._surveys.append(found.chosen(self.model).boxes)
        self._size = frame.size

    def _find(self, search: Search, image: Image, perspective: Perspective, least: float) -> Candidates:
        found = search(self._features.pyramid(image, perspective.bands()), least)
        boxes, source = found.people()
        boxes = loosened(boxes)
        possible = ~np.isin(source, source[~perspective.allows(boxes)])
        boxes, source = boxes[possible], source[possible]
        people = People(boxes=boxes, scores=found.scores[source], appearance=describe(image, boxes))
        return Candidates(people, source)
