"""What every kind of footage offers: frames, one at a time, and the facts about them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from passerby.arrays import Image
from passerby.tracks import Footage
from passerby.video.pictures import resize


class Frame:
    """One picture of a video.

    Attributes:
        index: its place in the source, from 0. Frames that could not be read leave gaps.
        time: its own timestamp, in seconds from the first frame.
        size: (width, height) of the upright picture in square pixels.
        damaged: the decoder had to make up part of the picture.
    """

    damaged = False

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

    def scaled(self, width: int, height: int) -> Image:
        """(height, width, 3) RGB of the whole picture at another size, without aliasing."""
        return resize(self.image, width, height)


class Source(ABC):
    """Footage that can be iterated over any number of times, holding one frame at a time.

    Attributes:
        path: the file or folder, for messages.
        files: every file that is read, so that no output overwrites one.
        footage: size, rate and length. The length may be an estimate, or 0, until a pass has ended.
        frames_read: how many frames the last whole pass gave.
        frames_lost: how many more it should have given, but were damaged or missing.
        created: when the recording began, if its metadata says.
    """

    created: datetime | None = None

    def __init__(self, path: Path, files: list[Path], footage: Footage, size: tuple[int, int]) -> None:
        self.path, self.files, self.size = path, files, size
        self.footage = replace(footage, width=size[0], height=size[1])
        self.frames_read = self.frames_lost = 0

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r}, {self.footage})"

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @abstractmethod
    def sample(self, count: int) -> Iterator[Frame]:
        """Up to `count` frames from all over the footage, at a cost that does not grow with its length."""

    def survey(self, count: int) -> Iterator[Frame]:
        """A sample that does not depend on how the footage is cut into files, unless that costs too much."""
        total, frames = self.footage.frames, []
        for index in sorted({int((n + 0.5) * total / count) for n in range(count)}):
            if not total or (frame := self.frame_at(index)) is None:
                return self.sample(count)
            frame.index, frame.time = index, index / self.footage.fps
            frames.append(frame)
        return iter(frames)

    def frame_at(self, index: int) -> Frame | None:
        """That frame, if the rate is even; None where it cannot be reached quickly."""
        return None

    def between(self, start: float, end: float) -> Iterator[Frame]:
        """The frames from one second up to another. Their times are exact; their indices may be estimates."""
        frames = takewhile(lambda frame: frame.time < end - 1e-6, self._from(start))
        return (frame for frame in frames if frame.time >= start - 1e-6)

    def _from(self, start: float) -> Iterator[Frame]:
        """The frames from some point at or before `start`."""
        return iter(self)

    def _end_pass(self, *, read: int, total: int) -> None:
        self.frames_read, self.frames_lost = read, total - read
        self.footage = replace(self.footage, frames=total)
