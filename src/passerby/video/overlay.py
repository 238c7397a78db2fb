"""The source video with its tracks drawn on."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from passerby.arrays import Floats, Image
from passerby.files import refuse_to_overwrite
from passerby.people import People
from passerby.tracks import Tracks
from passerby.video.blur import Heads, hide
from passerby.video.draw import Painter
from passerby.video.source import Frame, Source
from passerby.video.write import video_writer

_SAME = 1e-4  # seconds
_TOO_LARGE = 1600  # pixels on a side; such a picture costs about as much to draw and encode as to track


class Easel:
    """Makes the pictures of one overlay, in order. Large ones are shrunk by a whole factor.

    Attributes:
        size: the width and height of the pictures made.
        scale: (2,) from the source's pixels to theirs.
    """

    def __init__(self, size: tuple[int, int], *, full_size: bool = False) -> None:
        factor = 1 if full_size else max(size) // _TOO_LARGE + 1
        width, height = size if factor == 1 else (2 * max(round(side / factor / 2), 1) for side in size)
        self.size, self.scale = (width, height), np.divide((width, height), size)
        self._painter = Painter()

    def picture(self, frame: Frame, people: People | None, heads: Floats | None) -> Image:
        """The frame with the (N, 4) `heads` hidden and the people drawn. This may draw on `frame.image`."""
        image = frame.image if self.size == frame.size else frame.scaled(*self.size)
        if heads is not None:
            hide(image, heads * np.tile(self.scale, 2))
        if people:
            self._painter.draw(image, people, frame.time, self.scale)
        return image


def write_overlay(
    source: Source,
    tracks: Tracks | Iterable[Tracks],
    path: Path,
    *,
    heads: Heads | None = None,
    span: tuple[float, float] | None = None,
    annotate: Callable[[Image, float], None] | None = None,
    progress: Callable[[int], None] | None = None,
    full_size: bool = False,
    threads: int = 1,
) -> None:
    """Write an MP4 with the source's timestamps, whole or not at all.

    Args:
        tracks: all of them, or successive stretches that split no frame.
        heads: what to hide.
        span: write only the frames between these two seconds.
        annotate: draws more on each picture, given its time.
        progress: called after each frame with the number of frames done.
        full_size: do not shrink a large source.
        threads: how many threads encode; 0 is one for each core.
    """
    refuse_to_overwrite(path, source.files)
    frames = source.between(*span) if span else source.frames()
    origin = None if span else 0.0
    easel, chunks = (
        Easel(source.size, full_size=full_size),
        [tracks] if isinstance(tracks, Tracks) else tracks,
    )
    with video_writer(path, easel.size, source.footage.fps, threads=threads) as write:
        for done, (frame, image) in enumerate(painted(easel, frames, chunks, heads), 1):
            if annotate:
                annotate(image, frame.time)
            origin = frame.time if origin is None else origin
            write(image, frame.time - origin)
            if progress:
                progress(done)


def painted(
    easel: Easel, frames: Iterable[Frame], chunks: Iterable[Tracks], heads: Heads | None
) -> Iterator[tuple[Frame, Image]]:
    """Each frame and its picture. They are matched to rows by time, which is exact even after a seek."""
    time = 0.0
    upcoming = (
        row for chunk in chunks if len(chunk) and chunk.time[-1] > time - _SAME for row in chunk.by_frame()
    )
    current: tuple[int, float, People | None] | None = (-1, -1.0, None)
    for frame in frames:
        time = frame.time
        while current and current[1] < time - _SAME:
            current = next(upcoming, None)
        people = current[2] if current and current[1] < time + _SAME else None
        yield frame, easel.picture(frame, people, heads.at(time) if heads else None)
