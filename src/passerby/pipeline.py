"""Joins the stages: footage, people, tracks, ground."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.mot import read_detections
from passerby.formats.sequence import is_sequence, read_sequence
from passerby.people import People
from passerby.sources import NoPictures, read, read_calibration
from passerby.tracking.follow import Input, Stretch, follow, on_ground
from passerby.tracking.ground import Survey
from passerby.tracks import Footage, Tracks
from passerby.video.joined import Joined
from passerby.video.source import Frame, Source

SURVEY_FRAMES = 5  # from all over a file, to choose the first working resolution

AnyPath = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # what is being done, frames done, frames in all or 0
Observer = Callable[[Frame, People], None]  # is shown each picture and its detections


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


def track(
    source: AnyPath | Sequence[AnyPath],
    *,
    detections: AnyPath | None = None,
    camera: AnyPath | Camera | None = None,
    online: bool = False,
    fps: float | None = None,
    model: AnyPath | None = None,
    threads: int | None = None,
    exact: bool = False,
) -> Tracks:
    """Everyone in a video file, a folder of frames or a MOTChallenge sequence folder.

    Args:
        source: a list stands for a recorder's consecutive files, which are joined into one recording.
        detections: a MOTChallenge file of someone else's boxes, used in place of the network.
        camera: a calibration. Without one, metres are estimated from the people where that works.
        online: never look ahead.
        fps: the true frame rate, where the source states none or a wrong one.
        model: a file from `passerby train`.
        threads: by default one for each core.
        exact: run the network in floating point.
    """
    options = Options(
        detections=detections,
        camera=camera,
        online=online,
        fps=fps,
        model=model,
        threads=threads,
        exact=exact,
    )
    job = Job(source, options)
    tracks = Tracks.concatenate([stretch.tracks for stretch in job.stretches()])
    return job.finished(tracks)


class Job:
    """One recording, opened and checked.

    Attributes:
        paths: the sources, in the order of time.
        pictures: None where there are only detections.
        points: (N, 4) pixels and metres that the camera was fitted to, if any.
    """

    def __init__(self, source: AnyPath | Sequence[AnyPath], options: Options) -> None:
        sources = [source] if isinstance(source, str | os.PathLike) else source
        if not sources:
            raise PasserbyError("there is no source to track")
        self.options, self.paths = options, [Path(path) for path in sources]
        self.pictures: Source | None = None
        try:
            parts = [read(path, options.fps, threads=options.threads or 0) for path in sources]
            self.pictures = Joined(parts) if parts[1:] else parts[0]
            if isinstance(self.pictures, Joined):
                self.paths = [self.paths[parts.index(part)] for part in self.pictures.parts]
            self.footage = self.pictures.footage
        except NoPictures:
            if options.detections is None or sources[1:]:
                raise
            self.footage = _bare_footage(self.paths[0], options.fps)
        self.camera, self.points = _calibration(options.camera, self.footage)
        self._detections = None
        if options.detections is not None:
            # A video's stated length may be an estimate, so the boxes are held to it after the pass.
            length = 0 if self.pictures else self.footage.frames
            self._detections = read_detections(Path(options.detections), replace(self.footage, frames=length))
        named = (options.detections, options.camera, options.model)
        self.inputs = [Path(path) for path in named if isinstance(path, str | os.PathLike)]
        self.inputs += self.pictures.files if self.pictures else []

    @property
    def title(self) -> str:
        if isinstance(self.pictures, Joined):
            return f"{self.pictures.parts[0].path.name} to {self.pictures.parts[-1].path.name}"
        return self.paths[0].resolve().name

    def stretches(
        self, progress: Progress | None = None, observer: Observer | None = None
    ) -> Iterator[Stretch]:
        """Track. Once this has ended, `footage` and `camera` are final."""
        survey = Survey()
        frames = self._frames(progress or (lambda *_: None), observer or (lambda *_: None))
        for stretch in follow(frames, self.footage, online=self.options.online, camera=self.camera):
            survey.add(stretch)
            yield stretch
        # An estimate comes from the whole video, which is looking ahead.
        if self.camera is None and not self.options.online:
            self.camera = survey.camera()

    def finished(self, tracks: Tracks) -> Tracks:
        """Rows from `stretches`, with what only the whole pass could tell."""
        return on_ground(replace(tracks, footage=self.footage), self.camera)

    def _frames(self, progress: Progress, observer: Observer) -> Iterator[Input]:
        given = self._detections
        for frame in self._found(observer) if given is None else self._given(given, observer):
            yield frame
            progress("Tracking", frame[0] + 1, self.footage.frames)
        if self.pictures:
            self.footage = self.pictures.footage

    def _found(self, observer: Observer) -> Iterator[Input]:
        from passerby.detection.detector import Detector  # others' boxes need no network

        assert self.pictures
        detector = Detector(self.options.model, threads=self.options.threads, exact=self.options.exact)
        if not self.options.online:
            detector.survey(self.pictures.survey(SURVEY_FRAMES))
        for frame in self.pictures:
            observer(frame, people := detector(frame))
            # From boxes alone, a crowd that sets off together can pass for a moving camera.
            yield frame.index, frame.time, people, frame.image

    def _given(self, detections: Tracks, observer: Observer) -> Iterator[Input]:
        if not self.pictures:
            self.footage = replace(self.footage, frames=max(self.footage.frames, detections.footage.frames))
            for index in range(self.footage.frames):
                yield index, index / self.footage.fps, detections.at(index)
            return
        for frame in self.pictures:
            observer(frame, people := detections.at(frame.index))
            yield frame.index, frame.time, people, frame.image
        if detections.footage.frames > self.pictures.footage.frames:
            raise PasserbyError(
                f"{self.options.detections} has boxes in frame {detections.footage.frames}, but "
                f"{self.pictures.path} has {self.pictures.footage.frames} frames; are they of the same video?"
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
