"""The people in a photo, or in each frame of a video, by a part model."""

import math
import os
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from passerby.appearance import describe
from passerby.arrays import Floats, Image
from passerby.errors import PasserbyError
from passerby.pairs import perspective
from passerby.pairs.hog import Hog
from passerby.pairs.model import Model
from passerby.pairs.model_file import is_part_model, read_model
from passerby.pairs.pyramid import Band, Features
from passerby.pairs.search import Search
from passerby.pairs.suppression import suppress
from passerby.people import People
from passerby.video.pictures import to_rgb
from passerby.video.source import Frame

if TYPE_CHECKING:
    from passerby.detection.detector import Detector

_SURVEY_SECONDS = 5.0
_SURVEYS_KEPT = 8
_SURE = 0.0  # the margin of a person who is worth going by
_STEEPNESS = 2.0  # log-odds for each unit of margin


def to_score(margin: float | Floats) -> Floats:
    """The SVM's output on a scale from 0 to 1."""
    return 1 / (1 + np.exp(-_STEEPNESS * np.asarray(margin)))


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
        self._search = Search(components, self._features.mirror)
        # A survey covers every height in every row, so it leaves the pairs out.
        self._scout = Search(
            [c for c in components if len(c.people) == 1] or components, self._features.mirror
        )
        self._surveys: deque[Floats] = deque(maxlen=_SURVEYS_KEPT)
        self.survey([])

    def __call__(self, picture: Frame | ArrayLike) -> People:
        """The people in the next frame of a video, or in an RGB array, which is a photo without history."""
        if not isinstance(picture, Frame):
            photo = to_rgb(picture)
            return self._people(photo, perspective.everywhere(len(photo)))
        if picture.size != self._size or picture.time < self._time:  # another video
            self.survey([picture])
        elif picture.time // _SURVEY_SECONDS > self._time // _SURVEY_SECONDS:
            self._note(picture)
        self._time = picture.time
        return self._people(picture.image, self._bands)

    def survey(self, frames: Iterable[Frame]) -> None:
        """Start on a new video, learning from frames taken anywhere in it how tall people are in each row."""
        self._surveys.clear()
        self._size, self._time = (0, 0), -math.inf
        for frame in frames:
            self._note(frame)

    def _note(self, frame: Frame) -> None:
        rows = frame.size[1]
        self._surveys.append(self._find(self._scout, frame.image, perspective.everywhere(rows), _SURE)[0])
        self._size, self._bands = frame.size, perspective.like(np.concatenate(self._surveys), rows)

    def _people(self, image: Image, bands: Sequence[Band]) -> People:
        boxes, margins = self._find(self._search, image, bands, self.model.threshold)
        return People(boxes=boxes, scores=to_score(margins), appearance=describe(image, boxes))

    def _find(
        self, search: Search, image: Image, bands: Sequence[Band], least: float
    ) -> tuple[Floats, Floats]:
        found = search(self._features.pyramid(image, bands), least)
        boxes, source = found.people()
        kept = suppress(boxes, source, found.scores)
        return boxes[kept], found.scores[source[kept]]


def open_detector(
    model: str | os.PathLike[str] | None = None, *, threads: int | None = None, exact: bool = False
) -> "Detector | PairDetector":
    """The detector for a model file of either kind. The options are the network's."""
    if model is not None and is_part_model(Path(model)):
        return PairDetector(model)
    from passerby.detection.detector import Detector  # a part model needs no ONNX Runtime

    return Detector(model, threads=threads, exact=exact)
