"""A run's overlay: drawn from the journal after a file has been tracked, or as a stream goes by."""

from collections import deque
from contextlib import suppress
from pathlib import Path

import numpy as np

from passerby import stopping
from passerby.arrays import Floats
from passerby.formats.journal import Saved
from passerby.people import People
from passerby.results import folder
from passerby.results.answers import Progress
from passerby.results.recorder import Recorder
from passerby.results.run import Run
from passerby.video.blur import HOLD_SECONDS, Heads, head_regions
from passerby.video.overlay import Easel, painted
from passerby.video.pieces import PieceWriter
from passerby.video.source import Frame, Source


def draw_saved(
    recorder: Recorder, saved: Saved, source: Source, run: Run, progress: Progress, threads: int
) -> None:
    """From the first piece that is not finished. A request to stop ends a piece early, and it still plays."""
    heads = Heads(saved.tracks(), saved.detections()) if run.blur else None
    easel, bookmark = Easel(source.size, full_size=run.full_size), recorder.witness.drawn
    with folder.staging(saved.journal.path.parent) as stage:
        with PieceWriter(stage.scratch, source, threads) as pieces, suppress(stopping.Stopped):
            for frame, image in painted(easel, source.frames(bookmark), saved.tracks(), heads):
                if pieces.write(image, frame.time):
                    stage.publish([], source.files)
                    recorder.witness.drawn = bookmark
                    recorder.save()
                bookmark = frame.bookmark
                progress("Drawing", frame.index + 1, saved.tail.footage.frames)
                stopping.check()
        stage.publish([], source.files)
    stopping.check()


class LiveOverlay:
    """To hide heads from before they are detected, it holds each frame back for a moment."""

    def __init__(self, output: Path, source: Source, run: Run, threads: int) -> None:
        self._pieces, self._blur = PieceWriter(output, source, threads), run.blur
        self._easel = Easel(source.size, full_size=run.full_size)
        self._held: deque[tuple[Frame, People]] = deque()
        self._heads: deque[tuple[float, Floats]] = deque()

    def add(self, frame: Frame, tracked: People, found: People) -> None:
        self._held.append((frame, tracked))
        if self._blur:
            self._heads.append((frame.time, np.concatenate([head_regions(tracked), head_regions(found)])))
        self._draw_until(frame.time - HOLD_SECONDS * self._blur)

    def close(self) -> None:
        with self._pieces:
            self._draw_until(np.inf)

    def _draw_until(self, time: float) -> None:
        while self._held and self._held[0][0].time <= time:
            frame, people = self._held.popleft()
            heads = None
            if self._blur:
                while self._heads[0][0] < frame.time - HOLD_SECONDS:
                    self._heads.popleft()
                heads = np.concatenate([regions for _, regions in self._heads])
            self._pieces.write(self._easel.picture(frame, people, heads), frame.time)
