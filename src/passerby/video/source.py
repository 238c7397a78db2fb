"""What every kind of footage offers: frames, one at a time, and the facts about them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from passerby.addresses import Address
from passerby.arrays import Image
from passerby.timeline import Moment
from passerby.tracks import Footage
from passerby.video.pictures import resize
from passerby.video.shots import THUMBNAIL, Shots

Bookmark = tuple[Any, ...]  # plain values, from which a source can go on after one of its frames


class Frame:
    """One picture of a video.

    Attributes:
        index: its place in the source, from 0. Frames that could not be read leave gaps.
        time: its own timestamp, in seconds from the first frame.
        size: (width, height) of the upright picture in square pixels.
        damaged: the decoder had to make up part of the picture.
        cut: it begins a new shot, after a scene cut or a reset of the timestamps.
        stretched: it had other proportions than the first picture, to whose size it was scaled.
        dropped: the times of the frames just before it that a live source passed over.
    """

    damaged = cut = stretched = False
    dropped: Sequence[float] = ()
    bookmark: Bookmark = ()

    def __init__(self, index: int, time: float, size: tuple[int, int]) -> None:
        self.index, self.time, self.size = index, time, size
        self._image: Image | None = None

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, time={self.time:.3f}, size={self.size})"

    @staticmethod
    def of(image: Image, index: int = 0, time: float = 0.0) -> "Frame":
        """A frame that shows an RGB array."""
        frame = Frame(index, time, (image.shape[1], image.shape[0]))
        frame._image = image
        return frame

    @property
    def image(self) -> Image:
        """(height, width, 3) RGB, made when first asked for."""
        if self._image is None:
            self._image = self.scaled(*self.size)
        return self._image

    @cached_property
    def thumbnail(self) -> Image:
        """Grey and small, for judging the picture as a whole."""
        return np.asarray(cv2.cvtColor(self.scaled(*THUMBNAIL), cv2.COLOR_RGB2GRAY), np.uint8)

    def scaled(self, width: int, height: int) -> Image:
        """(height, width, 3) RGB of the whole picture at another size, without aliasing."""
        return resize(self.image, width, height)


class Cutter:
    """Marks the frames that begin a shot, and has each frame's time tell which shot it is in."""

    def __init__(self) -> None:
        self.shots, self._count = Shots(), 0

    def mark(self, frame: Frame) -> Frame:
        if not frame.damaged and self.shots.is_cut(frame.thumbnail, frame.time):
            frame.cut = True
        self._count += frame.cut
        frame.time = Moment.of(frame.time, self._count)
        return frame


class Source(ABC):
    """Footage that can be iterated over any number of times, holding one frame at a time.

    Attributes:
        path: the file, folder or address, for messages.
        files: every file that is read, so that no output overwrites one.
        footage: size, rate and length. The length may be an estimate, or 0, until a pass has ended.
        frames_read: how many frames the last whole pass gave.
        frames_lost: how many more it should have given, but were damaged or missing.
        created: when the recording began, if its metadata says.
        counted: there are no more frames than `footage` says, even before a pass.
        live: it has no end, and gives each frame only once.
    """

    created: datetime | None = None
    counted = live = False

    def __init__(
        self, path: Path | Address, files: list[Path], footage: Footage, size: tuple[int, int]
    ) -> None:
        self.path, self.files, self.size = path, files, size
        self.footage = replace(footage, width=size[0], height=size[1])
        self.frames_read = self.frames_lost = 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r}, {self.footage})"

    def __iter__(self) -> Iterator[Frame]:
        return map(Cutter().mark, self.frames())

    @abstractmethod
    def frames(self, after: Bookmark = ()) -> Iterator[Frame]:
        """All frames, or those after one whose `bookmark` is given. Scene cuts are not looked for."""

    def close(self) -> None:  # noqa: B027
        """Let go of a connection or a camera."""

    def sample(self, count: int) -> Iterator[Frame]:
        """Up to `count` frames from all over the footage, at a cost that does not grow with its length."""
        return iter(())

    def survey(self, count: int) -> Iterator[Frame]:
        """A sample that does not depend on how the footage is cut into files, unless that costs too much."""
        total = self.footage.frames
        indices = sorted({int((n + 0.5) * total / count) for n in range(count)})
        frames = list(self.frames_at(indices)) if total else []
        if len(frames) < len(indices):
            return self.sample(count)
        for index, frame in zip(indices, frames, strict=True):
            frame.index, frame.time = index, index / self.footage.fps
        return iter(frames)

    def frames_at(self, indices: Sequence[int]) -> Iterator[Frame]:
        """Those frames, in rising order, if the rate is even; fewer where one cannot be reached quickly."""
        return iter(())

    def between(self, start: float, end: float) -> Iterator[Frame]:
        """The frames from one second up to another. Their times are exact; their indices may be estimates."""
        frames = takewhile(lambda frame: frame.time < end - 1e-6, self.from_before(start))
        return (frame for frame in frames if frame.time >= start - 1e-6)

    def from_before(self, start: float) -> Iterator[Frame]:
        """The frames from some point at or before `start`."""
        return self.frames()

    def _end_pass(self, *, read: int, total: int) -> None:
        self.frames_read, self.frames_lost = read, total - read
        self.footage = replace(self.footage, frames=total)
