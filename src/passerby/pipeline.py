"""Joins the stages: footage, people, tracks, ground."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby import stopping
from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.finders import Finder, Given, open_detector
from passerby.formats.sequence import is_sequence, read_sequence
from passerby.passes import LONGEST_WAIT, Pass, Step
from passerby.sources import AnySource, NoPictures, locate, read, read_calibration
from passerby.stopping import Interrupted
from passerby.timeline import unread
from passerby.tracks import Footage, Tracks
from passerby.video.joined import Joined
from passerby.video.source import Source
from passerby.video.stream import PATIENCE

SURVEY_FRAMES = 5  # from all over a file, to choose the first working resolution

AnyPath = str | os.PathLike[str]

log = logging.getLogger("passerby")


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to track; `track` says what each means."""

    detections: AnyPath | None = None
    camera: AnyPath | Camera | None = None
    online: bool = False
    fps: float | None = None
    model: AnyPath | None = None
    threads: int | None = None
    exact: bool = False
    patience: float = PATIENCE


def track(
    source: AnySource | Sequence[AnySource],
    *,
    detections: AnyPath | None = None,
    camera: AnyPath | Camera | None = None,
    online: bool = False,
    fps: float | None = None,
    model: AnyPath | None = None,
    threads: int | None = None,
    exact: bool = False,
    patience: float = PATIENCE,
) -> Tracks:
    """Everyone in a video file, a folder of frames, a MOTChallenge sequence folder, a stream or a camera.

    A live source is tracked until Ctrl-C or until it is lost; the result's footage is then not `complete`.

    Args:
        source: a list stands for a recorder's consecutive files, which are joined into one recording.
        detections: a MOTChallenge file of someone else's boxes, used in place of the network.
        camera: a calibration. Without one, metres are estimated from the people where that works.
        online: never look ahead, as with any live source.
        fps: the true frame rate, where the source states none or a wrong one.
        model: a file from `passerby train`, or a part model.
        threads: by default one for each core.
        exact: run the network in floating point, on all of every frame.
        patience: the seconds for which a live source may be away.
    """
    options = Options(
        detections=detections,
        camera=camera,
        online=online,
        fps=fps,
        model=model,
        threads=threads,
        exact=exact,
        patience=patience,
    )
    parts, complete = [], True
    with closing(Job(source, options)) as job, stopping.on_signals() if job.live else nullcontext():
        state = job.begin()
        try:
            for step in job.steps(state):
                parts += [stretch.tracks for stretch in step.stretches]
        except Interrupted as error:
            log.warning("%s", error)
            complete = False
        tail = state.tail(job.footage).tracks
    footage = replace(tail.footage, complete=complete)
    if fault := unread(footage.frames, footage.frames - state.read, state.damaged):
        log.warning("%s: %s", job.title, fault)
    if footage.fps_assumed:
        log.warning("%s states no frame rate, so %g fps was assumed; give fps", job.title, footage.fps)
    return replace(Tracks.concatenate([*parts, tail]), footage=footage).on_ground(tail.camera)


class Job:
    """One recording, opened and checked.

    Attributes:
        pictures: None where there are only detections.
        paths: the files or folders that they are in, in the order of time.
        inputs: every file that is read.
        points: (N, 4) pixels and metres that the camera was fitted to, if any.
    """

    def __init__(self, source: AnySource | Sequence[AnySource], options: Options) -> None:
        several = isinstance(source, Sequence) and not isinstance(source, str)
        places = [locate(one) for one in (source if several else [source])]  # type: ignore[arg-type,union-attr]
        if not places:
            raise PasserbyError("there is no source to track")
        self.options, self.paths = options, [place for place in places if isinstance(place, Path)]
        self.pictures: Source | None = None
        try:
            parts = [
                read(p, options.fps, threads=options.threads or 0, patience=options.patience) for p in places
            ]
            self.pictures = Joined(parts) if parts[1:] else parts[0]
            if isinstance(self.pictures, Joined):
                self.paths = [self.paths[parts.index(part)] for part in self.pictures.parts]
        except NoPictures:
            if options.detections is None or places[1:]:
                raise
            self._bare = _bare_footage(self.paths[0], options.fps)
        self.live = bool(self.pictures and self.pictures.live)
        self.online = options.online or self.live
        self.camera, self.points = _calibration(options.camera, self.footage)
        self.finder, self.finder_file = self._finder()
        self.inputs = [self.finder_file, *(self.pictures.files if self.pictures else [])]
        self.inputs += [Path(options.camera)] if isinstance(options.camera, str | os.PathLike) else []

    @property
    def title(self) -> str:
        if isinstance(self.pictures, Joined):
            return f"{self.pictures.parts[0].path.name} to {self.pictures.parts[-1].path.name}"
        return str(self.pictures.path) if self.pictures and not self.paths else self.paths[0].resolve().name

    @property
    def footage(self) -> Footage:
        """Its length is final once `steps` has ended."""
        return self.pictures.footage if self.pictures else self._bare

    def close(self) -> None:
        if self.pictures:
            self.pictures.close()

    def begin(self) -> Pass:
        if isinstance(self.finder, Given) or not self.pictures or self.online:
            return Pass(self.footage, self.camera, self.online)
        self.finder.survey(self.pictures.survey(SURVEY_FRAMES))
        every = 1 if self.options.exact or self.footage.fps_assumed else int(LONGEST_WAIT * self.footage.fps)
        return Pass(self.footage, self.camera, self.online, max(every, 1))

    def steps(self, state: Pass) -> Iterator[Step]:
        """Track from where `state` is. An `Interrupted` leaves it between two steps."""
        if self.pictures:
            steps = state.over_pictures(self.pictures, self.finder)
        else:
            assert isinstance(self.finder, Given)
            steps = state.over_boxes(self._bare, self.finder)
        for step in steps:
            yield step
            stopping.check()
        state.frames = self.footage.frames
        if isinstance(self.finder, Given):
            self._check_length(self.finder)

    def _finder(self) -> tuple[Finder | Given, Path]:
        options = self.options
        if options.detections is None:
            return open_detector(
                None if options.model is None else Path(options.model), options.threads, options.exact
            )
        if self.live:
            raise PasserbyError(f"{self.title} is live, so no file of detections can belong to it")
        given = Given(
            Path(options.detections), replace(self.footage, frames=0) if self.pictures else self._bare
        )
        if not self.pictures:
            self._bare = replace(self._bare, frames=max(self._bare.frames, given.frames))
        elif self.pictures.counted:  # otherwise the length is known only after the pass
            self._check_length(given)
        return given, given.path

    def _check_length(self, given: Given) -> None:
        if given.frames > self.footage.frames:
            raise PasserbyError(
                f"{given.path} has boxes in frame {given.frames}, but "
                f"{self.title} has {self.footage.frames} frames; are they of the same video?"
            )


def _bare_footage(folder: Path, fps: float | None) -> Footage:
    footage = read_sequence(folder).footage if is_sequence(folder) else Footage(fps_assumed=True)
    return footage.at_rate(fps)


def _calibration(camera: AnyPath | Camera | None, footage: Footage) -> tuple[Camera | None, Floats]:
    if isinstance(camera, str | os.PathLike):
        return read_calibration(Path(camera), footage)
    if camera and footage.size:
        camera.check_size(footage.size)
    return camera, np.empty((0, 4))
