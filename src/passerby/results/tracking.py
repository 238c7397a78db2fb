"""Running a job into a folder."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from passerby.analysis.tables import HEADERS
from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite
from passerby.formats.files import MOT_FILE, PARQUET_FILE
from passerby.formats.parquet import parquet_writer, read_parquet_chunks
from passerby.people import People
from passerby.pipeline import Job
from passerby.results import answers, folder
from passerby.results.answers import Progress, Summary
from passerby.results.run import Request, Run, fingerprint
from passerby.sources import clock_of
from passerby.tracking.follow import Stretch
from passerby.tracks import Tracks
from passerby.video.joined import Joined
from passerby.video.scene import SceneSampler
from passerby.video.source import Frame
from passerby.video.watch import Watch

LINKS_KEPT = 50
_ALWAYS = (
    PARQUET_FILE,
    MOT_FILE,
    folder.PAGE_FILE,
    folder.RUN_FILE,
    folder.DETECTIONS_FILE,
    folder.SCENE_FILE,
)


def write_results(
    job: Job, output: Path, request: Request, *, video: bool, overwrite: bool, progress: Progress
) -> Summary:
    """Run a job into a folder. The files appear together, once all of them are whole."""
    for name in (*_ALWAYS, *HEADERS, *([folder.VIDEO_FILE] if video and job.pictures else [])):
        refuse_to_overwrite(output / name, job.inputs)
        if (output / name).exists() and not overwrite:
            raise PasserbyError(f"{output / name} already exists; choose another folder, or give --overwrite")
    stale = []
    with suppress(PasserbyError, FileNotFoundError):
        stale = Run.read(output / folder.RUN_FILE).files
    run = Run(title=job.title, fps=job.options.fps, points=job.points.tolist())
    run = run.at(clock_of(job.pictures)).asked(request, job.footage)

    with folder.staging(output) as stage:
        first = stage.scratch / "first.parquet"
        with parquet_writer(first) as write, parquet_writer(stage.scratch / folder.DETECTIONS_FILE) as note:
            witness = _Witness(job, note)
            for stretch in job.stretches(progress, witness.see):
                write(stretch.tracks)
                witness.add(stretch)
        # Metres and the footage's length are known only now.
        ending = Tracks.from_frames([], job.footage, job.camera)
        answers.write_tracks(stage, chain(map(job.finished, read_parquet_chunks(first)), [ending]))
        first.unlink()
        run = witness.testify(run)
        scene, times = witness.sampler.scene(moving=run.moving > answers.MOVING_SHARE)
        run = replace(run, scene_times=times)
        if job.pictures and scene is not None:
            answers.write_scene(stage, run, scene, job.pictures.size[0])
        if job.pictures and video:
            answers.draw_video(stage, run, job.pictures, progress, job.options.threads or 0)
        return answers.finish(stage, run, answers.measure(stage, run, progress), stale, job.inputs)


class _Witness:
    """Notes, during the one pass over the footage, what the tracks alone cannot tell later."""

    def __init__(self, job: Job, write_detections: Callable[[Tracks], None]) -> None:
        self.sampler = SceneSampler()
        self._job, self._write = job, write_detections
        self._watch = Watch(job.footage.fps)
        self._detections: list[tuple[int, float, People]] = []
        self._boxes: np.ndarray = np.empty((0, 4))
        self._links: list[list[float]] = []
        self._moving = 0

    def see(self, frame: Frame, people: People) -> None:
        # Someone else's boxes may come with a stand-in for the pictures; if they move, they saw something.
        given = self._job.options.detections is not None
        active = given and len(people) > 0 and not np.array_equal(people.boxes, self._boxes)
        self._boxes = people.boxes
        if self._watch.see(frame, active=active):
            self.sampler.see(frame)
        self._detections.append((frame.index, frame.time, people))

    def add(self, stretch: Stretch) -> None:
        found = Tracks.from_frames(self._detections, self._job.footage)
        self._write(replace(found, people=replace(found.people, ids=np.zeros(len(found), int))))
        self._detections.clear()
        self._moving += len(stretch.moving)
        tracks = stretch.tracks
        for person, before, after, confidence in stretch.links:
            back = float(np.interp(after, tracks.frame, tracks.time))
            lost = max(back - (after - before) / tracks.footage.fps, 0)
            self._links.append([person, before, after, round(lost, 3), round(back, 3), round(confidence, 3)])
        self._links = sorted(self._links, key=lambda link: link[-1])[:LINKS_KEPT]

    def testify(self, run: Run) -> Run:
        footage, pictures = self._job.footage, self._job.pictures
        run = replace(run, links=self._links, moving=self._moving / max(footage.frames, 1))
        if pictures is None:
            return replace(run, duration=footage.frames / footage.fps)
        self._watch.finish(footage)
        return replace(
            run,
            sources=[fingerprint(path) for path in self._job.paths],
            offsets=pictures.offsets if isinstance(pictures, Joined) else [],
            duration=self._watch.duration,
            gaps=list(self._watch.gaps),
        )
