"""Where each frame's people come from: a detector, or a file of someone else's boxes."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from passerby.errors import PasserbyError
from passerby.formats.mot import read_detection_chunks, read_detections
from passerby.people import People
from passerby.tracking.online import MAX_PEOPLE
from passerby.tracks import Footage, Tracks
from passerby.video.source import Frame

MAX_FRAMES = 100_000_000  # where nothing but boxes tells the length; 38 days at 30 frames a second


class Finder(Protocol):
    """A detector that can be put back to an earlier point of a video."""

    def __call__(self, picture: Frame) -> People: ...
    def survey(self, frames: Iterable[Frame]) -> None: ...
    def resolution(self) -> tuple[Any, ...]: ...
    def restore(self, resolution: tuple[Any, ...]) -> None: ...


def open_detector(model: Path | None, threads: int | None = None, exact: bool = False) -> tuple[Finder, Path]:
    """The detector for a model file of either kind, and that file. The options are the network's."""
    # Each kind is slow to import, and others' boxes need neither.
    if model is not None and zipfile.is_zipfile(model):
        from passerby.pairs.detector import PairDetector

        return PairDetector(model), model
    from passerby.pairs.combined import Detector

    network = Detector(model, threads=threads, exact=exact)
    return network, network.model


class Given:
    """A MOTChallenge file, checked at once. One that is in the order of frames is never held whole.

    Attributes:
        frames: one more than the last frame that has a box.
    """

    def __init__(self, path: Path, footage: Footage) -> None:
        self.path, self.frames = path, 0
        ordered = True
        for chunk in filter(len, read_detection_chunks(path, footage)):
            ordered &= chunk.frame[0] + 1 >= self.frames
            self.frames = max(self.frames, int(chunk.frame[-1]) + 1)
            self._check(chunk)
        self._chunks = (
            read_detection_chunks(path, footage) if ordered else iter([read_detections(path, footage)])
        )
        self._held = next(self._chunks)
        self._check(self._held)

    def __call__(self, frame: Frame) -> People:
        return self.at(frame.index)

    def at(self, frame: int) -> People:
        """Frames are asked for in order."""
        while not len(self._held) or self._held.frame[-1] <= frame:
            if (chunk := next(self._chunks, None)) is None:
                break
            self._held = Tracks.concatenate([self._held[self._held.frame >= frame], chunk])
        return self._held.at(frame)

    def _check(self, chunk: Tracks) -> None:
        frames, counts = np.unique(chunk.frame, return_counts=True)
        if counts.max(initial=0) > MAX_PEOPLE:
            raise PasserbyError(
                f"{self.path}: frame {frames[counts.argmax()] + 1} has more boxes than the limit of "
                f"{MAX_PEOPLE}; drop the weakest"
            )
        inverted = (chunk.people.boxes[:, 2:] < chunk.people.boxes[:, :2]).any(axis=1)
        if inverted.any():
            frame = chunk.frame[inverted][0] + 1
            raise PasserbyError(f"{self.path}: a box in frame {frame} has a negative width or height")
        if self.frames > MAX_FRAMES:
            raise PasserbyError(
                f"{self.path}: frame {self.frames:,} is past the limit of {MAX_FRAMES:,}; count from 1"
            )
