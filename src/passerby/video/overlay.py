"""The source video with its tracks drawn on."""

from collections.abc import Callable, Iterable
from pathlib import Path

from passerby.arrays import Image
from passerby.files import refuse_to_overwrite
from passerby.tracks import Tracks
from passerby.video.blur import Heads, hide
from passerby.video.draw import Painter
from passerby.video.source import Source
from passerby.video.write import video_writer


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
    start = span[0] if span else 0.0
    chunks = [tracks] if isinstance(tracks, Tracks) else tracks
    upcoming = (row for chunk in chunks if len(chunk) and chunk.time[-1] >= start for row in chunk.by_frame())
    current = next(upcoming, None)
    painter = Painter()
    origin = None if span else 0.0
    with video_writer(path, source.size, source.footage.fps, threads=threads) as write:
        for done, frame in enumerate(source.between(*span) if span else source, 1):
            # After a seek, only a frame's time is exact.
            key, place = (1, frame.time) if span else (0, frame.index)
            while current and current[key] < place - 1e-4:  # type: ignore[operator]
                current = next(upcoming, None)
            image = frame.image
            if heads:
                hide(image, heads.at(frame.time))
            if current and current[key] < place + 1e-4:  # type: ignore[operator]
                painter.draw(image, current[2], frame.time)
            if annotate:
                annotate(image, frame.time)
            origin = frame.time if origin is None else origin
            write(image, frame.time - origin)
            if progress:
                progress(done)
