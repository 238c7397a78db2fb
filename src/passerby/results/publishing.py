"""From a run's journal to the files that users read."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from passerby import stopping
from passerby.analysis.tables import HEADERS
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.files import PARQUET_FILE
from passerby.formats.journal import Journal, Saved, ahead_of
from passerby.formats.parquet import parquet_writer
from passerby.results import answers, folder
from passerby.results.answers import Progress, Summary
from passerby.results.folder import Staging
from passerby.results.run import Run
from passerby.tracks import Tracks
from passerby.video.scene import empty_scene

FIRST_REFRESH = 30.0  # seconds
_REST = 20  # times as long as the last refresh took

log = logging.getLogger("passerby")


def stage_saved(stage: Staging, run: Run, saved: Saved) -> tuple[Run, list[str]]:
    """Write the tracks, the detections and the scene. Returns the run so far, and the outdated files."""
    if run.edits:
        log.warning(
            "%s: the tracks have grown, so the corrections are undone; give --edits again", stage.folder
        )
    stale = [*HEADERS, folder.ORIGINAL_FILE, folder.CHECK_FILE]
    stale = [name for name in stale if name in run.files]
    footage = saved.tail.footage
    run = _noted(replace(run, edits=[], edited=[], files=sorted({*run.files} - {*stale})), saved)
    answers.write_tracks(stage, _tracks(saved, run))
    with parquet_writer(stage.scratch / folder.DETECTIONS_FILE) as write:
        for chunk in saved.detections():
            write(chunk)
    scene, times = empty_scene(saved.pictures, moving=run.moving > answers.MOVING_SHARE and not footage.views)
    run = replace(run, scene_times=times)
    if scene is not None:
        answers.write_scene(stage, run, scene, footage.width or scene.shape[1])
    return run, stale


def publish(journal: Journal, inputs: list[Path], progress: Progress, *, complete: bool = False) -> Summary:
    output, saved = journal.path.parent, journal.read()
    assert saved
    saved = replace(saved, tail=replace(saved.tail, footage=replace(saved.tail.footage, complete=complete)))
    with folder.staging(output) as stage:
        run, stale = stage_saved(stage, replace(Run.read(output / folder.RUN_FILE), complete=complete), saved)
        return answers.finish(stage, run, answers.measure(stage, run, progress), stale, inputs)


def rescue(saved: Saved) -> None:
    """On a disk with no room for more, write the tracks alone."""
    output = saved.journal.path.parent
    run = _noted(Run.read(output / folder.RUN_FILE), saved)
    with folder.staging(output) as stage:
        with parquet_writer(stage.scratch / PARQUET_FILE) as write:
            for chunk in _tracks(saved, run):
                write(chunk)
        run.write(stage.scratch / folder.RUN_FILE)
        stage.publish([], [])


def _noted(run: Run, saved: Saved) -> Run:
    footage = saved.tail.footage
    return replace(replace(run, duration=footage.frames / footage.fps), **saved.notes)


def _tracks(saved: Saved, run: Run) -> Iterator[Tracks]:
    return answers.placed(
        saved.tracks(), run, Camera.from_dict(run.camera) if run.camera else saved.tail.camera
    )


class Refresher:
    """Within the block, publishes what a run saves again and again, in a small share of the time.

    It waits until the folder is `ready`, as an earlier run's journal may still be there.
    """

    def __init__(self, journal: Journal, inputs: list[Path], ready: Callable[[], bool]) -> None:
        self._journal, self._inputs, self._ready = journal, inputs, ready
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def _run(self) -> None:
        took = 0.0
        with stopping.when(lambda: signal.SIGTERM * self._ended.is_set()), suppress(stopping.Stopped):
            while not self._ended.wait(max(FIRST_REFRESH, _REST * took)):
                began = time.monotonic()
                try:
                    if self._ready() and ahead_of(self._journal.path.with_name(PARQUET_FILE)):
                        publish(self._journal, self._inputs, lambda *_: stopping.check())
                except stopping.Stopped:
                    raise
                except (PasserbyError, OSError) as error:  # such as a table that a spreadsheet holds open
                    log.warning("the report could not be brought up to date: %s", error)
                took = time.monotonic() - began
