"""The source video with its tracks drawn on."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from passerby.arrays import Image
from passerby.files import refuse_to_overwrite
from passerby.people import People
from passerby.tracks import Tracks
from passerby.video.blur import Heads, hide
from passerby.video.draw import Painter
from passerby.video.source import Frame, Source
from passerby.video.write import video_writer

_SAME = 1e-4  # seconds


def write_overlay(
    source: Source,
    tracks: Tracks | Iterable[Tracks],
    path: Path,
    *,
    heads: Heads | None = None,
    span: tuple[float, float] | None = None,
    annotate: Callable[[Image, float], None] | None = None,
    progress: Callable[[int], None] | None = None,
    threads: int = 1,
) -> None:
    """Write an MP4 with the source's size and timestamps, whole or not at all.

    Args:
        tracks: all of them, or successive stretches that split no frame.
        heads: what to hide.
        span: write only the frames between these two seconds.
        annotate: draws more on each picture, given its time.
        progress: called after each frame with the number of frames done.
        threads: how many threads encode; 0 is one for each core.
    """
    refuse_to_overwrite(path, source.files)
    frames = source.between(*span) if span else source.frames()
    origin = None if span else 0.0
    with video_writer(path, source.size, source.footage.fps, threads=threads) as write:
        for done, frame in enumerate(
            painted(frames, [tracks] if isinstance(tracks, Tracks) else tracks, heads), 1
        ):
            if annotate:
                annotate(frame.image, frame.time)
            origin = frame.time if origin is None else origin
            write(frame.image, frame.time - origin)
            if progress:
                progress(done)


def painted(frames: Iterable[Frame], chunks: Iterable[Tracks], heads: Heads | None) -> Iterator[Frame]:
    """The frames, drawn on. They are matched to rows by time, which is exact even after a seek."""
    painter, time = Painter(), 0.0
    upcoming = (
        row for chunk in chunks if len(chunk) and chunk.time[-1] > time - _SAME for row in chunk.by_frame()
    )
    current: tuple[int, float, People | None] | None = (-1, -1.0, None)
    for frame in frames:
        time = frame.time
        while current and current[1] < time - _SAME:
            current = next(upcoming, None)
        if heads:
            hide(frame.image, heads.at(time))
        if current and current[2] and current[1] < time + _SAME:
            painter.draw(frame.image, current[2], time)
        yield frame
