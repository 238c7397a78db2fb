"""The source video with its tracks drawn on."""

from collections.abc import Callable, Iterable
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.tracks import Tracks
from passerby.video.draw import Painter
from passerby.video.source import Source
from passerby.video.write import video_writer


def write_overlay(
    source: Source,
    tracks: Tracks | Iterable[Tracks],
    path: Path,
    *,
    progress: Callable[[int], None] | None = None,
    threads: int = 1,
) -> None:
    """Write an MP4 with the source's size and timestamps, whole or not at all.

    Args:
        tracks: all of them, or successive stretches that split no frame.
        progress: called after each frame with the number of source frames done.
        threads: how many threads encode; 0 is one for each core.
    """
    if path.exists() and any(file.exists() and path.samefile(file) for file in source.files):
        raise PasserbyError(f"{path}: this is the input, and will not be overwritten; choose another place")
    chunks = [tracks] if isinstance(tracks, Tracks) else tracks
    upcoming = (triple for chunk in chunks for triple in chunk.by_frame())
    current = next(upcoming, None)
    painter = Painter()
    with video_writer(path, source.size, source.footage.fps, threads=threads) as write:
        for frame in source:
            while current and current[0] < frame.index:
                current = next(upcoming, None)
            image = frame.image
            if current and current[0] == frame.index:
                painter.draw(image, current[2], frame.time)
            write(image, frame.time)
            if progress:
                progress(frame.index + 1)
