"""Joins the stages: footage, people, tracks, ground."""

import logging
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from passerby import stopping
from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.finders import Given, Network
from passerby.formats.sequence import is_sequence, read_sequence
from passerby.people import People
from passerby.sources import AnySource, NoPictures, locate, read, read_calibration
from passerby.stopping import Interrupted
from passerby.timeline import BRIDGED
from passerby.tracking.follow import Stretch, follower
from passerby.tracking.ground import Survey
from passerby.tracks import Footage, Tracks
from passerby.video.joined import Joined
from passerby.video.shots import JOLT
from passerby.video.source import Bookmark, Cutter, Frame, Source
from passerby.video.stream import PATIENCE
from passerby.video.views import ViewWatch

SURVEY_FRAMES = 5  # from all over a file, to choose the first working resolution
_REMEMBERED_SECONDS, _REMEMBERED_FRAMES = 2.5, 9  # more than the network's time linker looks back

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
        model: a file from `passerby train`.
        threads: by default one for each core.
        exact: run the network in floating point.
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
    parts = []
    with closing(Job(source, options)) as job, stopping.on_signals() if job.live else nullcontext():
        state = job.begin()
        try:
            for step in job.steps(state):
                parts += [stretch.tracks for stretch in step.stretches]
        except Interrupted as error:
            log.warning("%s", error)
        tail = job.tail(state).tracks
    footage = replace(tail.footage, complete=not job.live)
    if fault := unread(footage.frames, footage.frames - state.read, state.damaged):
        log.warning("%s: %s", job.title, fault)
    if footage.fps_assumed:
        log.warning("%s states no frame rate, so %g fps was assumed; give fps", job.title, footage.fps)
    return replace(Tracks.concatenate([*parts, tail]), footage=footage).on_ground(tail.camera)


def unread(frames: int, lost: int, damaged: int) -> str:
    """What to say of frames that are missing or were patched up; nothing if there are none."""
    faults = [f"only {frames - lost:,} of {frames:,} frames could be read"] if lost else []
    return ", and ".join(faults + [f"{damaged:,} of the frames read are damaged"] * bool(damaged))


class Step(NamedTuple):
    """One frame's work. `frame` is None where there are no pictures; `stretches` are those it finished."""

    frame: Frame | None
    found: People
    stretches: list[Stretch]


class Recent(NamedTuple):
    """A frame that the network may still remember, and where the source and the network were before it."""

    time: float
    cut: bool
    bookmark: Bookmark
    resolution: dict[str, Any]


class Pass:
    """All that changes as a recording is tracked. A copy made between steps goes on as the original would.

    Attributes:
        frames: how many are behind it, of which `read` came from the source and `damaged` were patched up.
    """

    def __init__(self, footage: Footage, camera: Camera | None, online: bool) -> None:
        self.follower = follower(footage, online=online, camera=camera)
        self.survey, self.cutter, self.views = Survey(), Cutter(), ViewWatch()
        self.frames = self.read = self.damaged = 0
        self.time = 0.0
        self.bookmark: Bookmark = ()
        self.recent: deque[Recent] = deque()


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
        self.finder = self._finder()
        self.inputs = [self.finder.path, *(self.pictures.files if self.pictures else [])]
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
        if isinstance(self.finder, Network) and self.pictures and not self.online:
            self.finder.survey(self.pictures.survey(SURVEY_FRAMES))
        return Pass(self.footage, self.camera, self.online)

    def steps(self, state: Pass) -> Iterator[Step]:
        """Track from where `state` is. An `Interrupted` leaves it between two steps."""
        for index, time, frame, people in self._inputs(state):
            try:
                stretches = self._follow(state, index, time, frame, people)
            except PasserbyError as error:
                raise PasserbyError(f"{self.title}, frame {index}: {error}") from None
            state.frames, state.time = index + 1, float(time)
            state.read += 1 + len(frame.dropped if frame else ())
            yield Step(frame, people, [self._surveyed(state, stretch) for stretch in stretches])
            stopping.check()
        state.frames = self.footage.frames
        if isinstance(self.finder, Given) and self.finder.frames > state.frames:
            raise PasserbyError(
                f"{self.finder.path} has boxes in frame {self.finder.frames}, but "
                f"{self.title} has {state.frames} frames; are they of the same video?"
            )

    def tail(self, state: Pass) -> Stretch:
        """The last stretch, with the footage and the camera of the whole. This uses `state` up."""
        stretch = self._surveyed(state, state.follower.finish(last=True))
        # An estimate comes from the whole video, which is looking ahead.
        camera = self.camera or (None if self.online else state.survey.camera())
        footage = replace(self.footage, frames=state.frames, views=state.views.views)
        return replace(stretch, tracks=replace(stretch.tracks, footage=footage, camera=camera))

    def _finder(self) -> Network | Given:
        options = self.options
        if options.detections is None:
            return Network(
                None if options.model is None else Path(options.model), options.threads, options.exact
            )
        if self.live:
            raise PasserbyError(f"{self.title} is live, so no file of detections can belong to it")
        # A video's stated length may be an estimate, so the boxes are held to it after the pass.
        given = Given(
            Path(options.detections), replace(self.footage, frames=0) if self.pictures else self._bare
        )
        if not self.pictures:
            self._bare = replace(self._bare, frames=max(self._bare.frames, given.frames))
        return given

    def _inputs(self, state: Pass) -> Iterator[tuple[int, float, Frame | None, People]]:
        if not self.pictures:
            assert isinstance(self.finder, Given)
            for index in range(state.frames, self._bare.frames):
                yield index, index / self._bare.fps, None, self.finder.at(index)
            return
        for frame in map(state.cutter.mark, self._resumed(state, self.pictures)):
            people = (
                self.finder.at(frame.index) if isinstance(self.finder, Given) else self._detect(state, frame)
            )
            state.bookmark, state.damaged = frame.bookmark, state.damaged + frame.damaged
            if not frame.damaged:
                state.views.see(frame, people.boxes, jolted=state.cutter.shots.changed > JOLT)
            yield frame.index, frame.time, frame, people

    def _resumed(self, state: Pass, pictures: Source) -> Iterator[Frame]:
        """The frames to come. The network is shown the last few again, so it goes on as it would have."""
        if not state.recent:
            return pictures.frames(state.bookmark)
        assert isinstance(self.finder, Network)
        self.finder.restore(state.recent[0].resolution)
        frames = pictures.frames(state.recent[0].bookmark)
        for recent, frame in zip(state.recent, frames, strict=False):
            frame.cut = recent.cut
            self.finder(frame)
        return frames

    def _detect(self, state: Pass, frame: Frame) -> People:
        assert isinstance(self.finder, Network)
        if not self.live:
            recent = state.recent
            recent.append(Recent(float(frame.time), frame.cut, state.bookmark, self.finder.resolution()))
            while len(recent) > _REMEMBERED_FRAMES and recent[1].time < frame.time - _REMEMBERED_SECONDS:
                recent.popleft()
        return self.finder(frame)

    @staticmethod
    def _follow(state: Pass, index: int, time: float, frame: Frame | None, people: People) -> list[Stretch]:
        stretches = []
        if frame and not frame.cut and time - state.time <= BRIDGED:
            for n, moment in enumerate(frame.dropped, index - len(frame.dropped)):
                stretches += state.follower.add(n, moment, None, None)
        # From boxes alone, a crowd that sets off together can pass for a moving camera.
        return stretches + state.follower.add(index, time, people, frame.image if frame else None)

    def _surveyed(self, state: Pass, stretch: Stretch) -> Stretch:
        if not (self.camera or self.online):
            footage = replace(stretch.tracks.footage, views=state.views.views)
            state.survey.add(replace(stretch, tracks=replace(stretch.tracks, footage=footage)))
        return stretch


def _bare_footage(folder: Path, fps: float | None) -> Footage:
    footage = read_sequence(folder).footage if is_sequence(folder) else Footage(fps_assumed=True)
    return footage.at_rate(fps)


def _calibration(camera: AnyPath | Camera | None, footage: Footage) -> tuple[Camera | None, Floats]:
    if isinstance(camera, str | os.PathLike):
        return read_calibration(Path(camera), footage)
    if camera and footage.size:
        camera.check_size(footage.size)
    return camera, np.empty((0, 4))
