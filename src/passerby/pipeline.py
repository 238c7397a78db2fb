"""Joins the stages: footage, people, tracks, ground."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.calibration import read_camera
from passerby.formats.mot import read_detections
from passerby.formats.sequence import is_sequence, read_sequence
from passerby.sources import NoPictures, read
from passerby.tracking.follow import Input, Stretch, follow, on_ground
from passerby.tracking.ground import Survey
from passerby.tracks import Footage, Tracks
from passerby.video.source import Source

SURVEY_FRAMES = 5  # from all over a file, to choose the first working resolution

AnyPath = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # what is being done, frames done, frames in all or 0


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
    source: AnyPath,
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
    """One source, opened and checked. `pictures` is None where there are only detections."""

    def __init__(self, source: AnyPath, options: Options) -> None:
        self.options = options
        self.pictures: Source | None = None
        try:
            self.pictures = read(source, options.fps, threads=options.threads or 0)
            self.footage = self.pictures.footage
        except NoPictures:
            if options.detections is None:
                raise
            self.footage = _bare_footage(Path(source), options.fps)
        self.camera = _calibration(options.camera, self.footage)
        self._detections = None
        if options.detections is not None:
            # A video's stated length may be an estimate, so the boxes are held to it after the pass.
            length = 0 if self.pictures else self.footage.frames
            self._detections = read_detections(Path(options.detections), replace(self.footage, frames=length))
        named = (options.detections, options.camera, options.model)
        self.inputs = [Path(path) for path in named if isinstance(path, str | os.PathLike)]
        self.inputs += self.pictures.files if self.pictures else []

    def stretches(self, progress: Progress | None = None) -> Iterator[Stretch]:
        """Track. Once this has ended, `footage` and `camera` are final."""
        survey = Survey()
        frames = self._frames(progress or (lambda *_: None))
        for stretch in follow(frames, self.footage, online=self.options.online, camera=self.camera):
            survey.add(stretch)
            yield stretch
        # An estimate comes from the whole video, which is looking ahead.
        if self.camera is None and not self.options.online:
            self.camera = survey.camera()

    def finished(self, tracks: Tracks) -> Tracks:
        """Rows from `stretches`, with what only the whole pass could tell."""
        return on_ground(replace(tracks, footage=self.footage), self.camera)

    def _frames(self, progress: Progress) -> Iterator[Input]:
        for frame in self._found() if self._detections is None else self._given(self._detections):
            yield frame
            progress("Tracking", frame[0] + 1, self.footage.frames)
        if self.pictures:
            self.footage = self.pictures.footage

    def _found(self) -> Iterator[Input]:
        from passerby.detection.detector import Detector  # others' boxes need no network

        assert self.pictures
        detector = Detector(self.options.model, threads=self.options.threads, exact=self.options.exact)
        if not self.options.online:
            detector.survey(self.pictures.sample(SURVEY_FRAMES))
        for frame in self.pictures:
            yield frame.index, frame.time, detector(frame)

    def _given(self, detections: Tracks) -> Iterator[Input]:
        if not self.pictures:
            self.footage = replace(self.footage, frames=max(self.footage.frames, detections.footage.frames))
            for index in range(self.footage.frames):
                yield index, index / self.footage.fps, detections.at(index)
            return
        for frame in self.pictures:
            yield frame.index, frame.time, detections.at(frame.index), frame.image
        if detections.footage.frames > self.pictures.footage.frames:
            raise PasserbyError(
                f"{self.options.detections} has boxes in frame {detections.footage.frames}, but "
                f"{self.pictures.path} has {self.pictures.footage.frames} frames; are they of the same video?"
            )


def _bare_footage(folder: Path, fps: float | None) -> Footage:
    footage = read_sequence(folder).footage if is_sequence(folder) else Footage(fps_assumed=True)
    return footage if fps is None else replace(footage, fps=fps, fps_assumed=False)


def _calibration(camera: AnyPath | Camera | None, footage: Footage) -> Camera | None:
    size = (footage.width, footage.height) if footage.width and footage.height else None
    if isinstance(camera, Camera) and size:
        camera.check_size(size)
    return read_camera(Path(camera), size) if isinstance(camera, str | os.PathLike) else camera
