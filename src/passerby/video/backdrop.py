"""A stand-in for footage that is not at hand."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from passerby.arrays import Floats, Image
from passerby.tracks import Footage
from passerby.video.pictures import resize
from passerby.video.source import Bookmark, Frame, Source


class Backdrop(Source):
    """One picture, or plain grey, shown at each of the given times."""

    def __init__(self, picture: Image | None, size: tuple[int, int], footage: Footage, times: Floats) -> None:
        super().__init__(Path(), [], footage, size)
        self._picture = resize(np.full((1, 1, 3), 48, np.uint8) if picture is None else picture, *size)
        self._times = times

    def frames(self, after: Bookmark = ()) -> Iterator[Frame]:
        return (Frame.of(self._picture.copy(), n, time) for n, time in enumerate(self._times.tolist()))
