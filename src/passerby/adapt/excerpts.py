"""A few busy stretches of a video, kept as folders of frames, so that its length does not matter."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from tempfile import mkdtemp

import cv2
import numpy as np

from passerby import stopping
from passerby.adapt.clock import Clock
from passerby.arrays import Floats, Ints
from passerby.boxes import BoxRows
from passerby.detection.scales import SURE
from passerby.finders import Finder
from passerby.pipeline import Job, Options
from passerby.sources import read
from passerby.tracks import Tracks
from passerby.video.pictures import list_pictures
from passerby.video.source import Frame, Source

LENGTH = 40.0  # seconds of one excerpt, at most
_RATE = 8.0  # frames a second, roughly; more would only repeat each other
_MOST, _MOST_PIXELS = 4, 1.7e9  # in all excerpts together
_GLANCES = 24  # at a long video, to find its people
_MOST_MOVING = 0.1  # share of the frames
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A folder of `count` frames, and their labels if the source has any. Frames count from 0."""

    folder: Path
    fps: float
    count: int
    truth: BoxRows | None

    @property
    def seconds(self) -> float:
        return self.count / self.fps

    def frames(self, most: int) -> Iterator[Frame]:
        """Spread evenly."""
        for frame in read(self.folder, self.fps).sample(most):
            stopping.check()
            yield frame

    def track(self, model: Path, threads: int | None, clock: Clock | None = None) -> tuple[Tracks, bool]:
        """The tracks, as far as any `clock` allows, and whether the camera held still."""
        stretches = []
        with closing(Job(self.folder, Options(fps=self.fps, model=model, threads=threads))) as job:
            state = job.begin()
            with (clock or Clock(np.inf)).share(1):
                for step in job.steps(state):
                    stretches += step.stretches
            stretches.append(state.tail(job.footage))
        tracks = Tracks.concatenate([stretch.tracks for stretch in stretches])
        moving = sum(len(stretch.moving) for stretch in stretches)
        return tracks, moving <= _MOST_MOVING * tracks.footage.frames and not tracks.footage.views

    def split(self, count: int) -> tuple[Excerpt, Excerpt]:
        """The first `count` frames, and the rest, which move to a new folder. This uses the excerpt up."""
        rest = Path(mkdtemp(dir=self.folder.parent))
        for path in list_pictures(self.folder)[count:]:
            path.rename(rest / path.name)
        first, second = (
            Excerpt(folder, self.fps, len(frames), _renumbered(self.truth, frames))
            for folder, frames in zip(
                (self.folder, rest), np.split(np.arange(self.count), [count]), strict=True
            )
        )
        return first, second


def spans(source: Source, truth: BoxRows | None, detector: Finder) -> list[tuple[float, float]]:
    """The seconds at which excerpts start and end.

    They cover a short video. In a long one they are where it is busiest, or at its start if it cannot seek.
    """
    fps = source.footage.fps
    most = int(np.clip(_MOST_PIXELS / (np.prod(source.size) * LENGTH * _RATE), 1, _MOST))
    start, end = 0.0, source.footage.frames / fps or most * LENGTH
    if truth is not None:  # footage outside the labels is more likely unlabelled than empty
        start, end = truth.frame.min() / fps, (truth.frame.max() + 1) / fps
    edges = np.linspace(start, end, int(np.ceil((end - start) / LENGTH)) + 1)
    chosen = np.arange(len(edges) - 1)[:most]
    if len(edges) - 1 > most and _seeks(source, end):
        times = _sightings(source, detector) if truth is None else truth.frame / fps
        chosen = np.sort(np.argsort(-np.histogram(times, edges)[0], kind="stable")[:most])
    return [(float(edges[n]), float(edges[n + 1])) for n in chosen]


def copy(
    source: Source, truth: BoxRows | None, span: tuple[float, float], folder: Path, clock: Clock
) -> Excerpt:
    """As much of the span as the clock allows."""
    folder.mkdir()
    step, indices = max(1, round(source.footage.fps / _RATE)), list[int]()
    with clock.share(1):
        # Not `between`, which cannot be stopped while it reads its way to the start.
        for frame in takewhile(lambda frame: frame.time < span[1], source.from_before(span[0])):
            if frame.time >= span[0] and (not indices or frame.index >= indices[-1] + step):
                picture = cv2.imencode(".jpg", cv2.cvtColor(frame.image, cv2.COLOR_RGB2BGR), _JPEG)[1]
                (folder / f"{len(indices)}.jpg").write_bytes(picture.tobytes())
                indices.append(frame.index)
            stopping.check()
    truth = _renumbered(truth, np.array(indices, np.int64))
    return Excerpt(folder, source.footage.fps / step, len(indices), truth)


def _seeks(source: Source, seconds: float) -> bool:
    """Whether the middle of footage this long can be reached without reading all before it."""
    first = next(source.from_before(seconds / 2), None)
    return first is not None and first.time > 0


def _sightings(source: Source, detector: Finder) -> Floats:
    """The time of each person in a sample of the frames."""
    times = []
    for frame in source.sample(_GLANCES):
        frame.cut = True
        times += [frame.time] * np.count_nonzero(detector(frame).scores >= SURE)
        stopping.check()
    return np.array(times)


def _renumbered(truth: BoxRows | None, frames: Ints) -> BoxRows | None:
    """The rows of these rising frames, which become 0, 1, 2 and so on."""
    if truth is None:
        return None
    rows = truth[np.isin(truth.frame, frames)]
    return replace(rows, frame=np.searchsorted(frames, rows.frame))
