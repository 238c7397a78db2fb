"""`check.mp4`: a stretch with its lines and a running tally."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from passerby.analysis.measure import Counted, Measures
from passerby.analysis.views import picture_size
from passerby.arrays import Image
from passerby.errors import PasserbyError
from passerby.formats.files import PARQUET_FILE
from passerby.formats.parquet import read_parquet_chunks
from passerby.results import answers, folder
from passerby.results.folder import Staging
from passerby.results.run import Run
from passerby.tracks import View
from passerby.video.backdrop import Backdrop
from passerby.video.overlay import write_overlay
from passerby.video.source import Source
from passerby.video.tally import Tally, draw_tallies


def span_of(begin: str | None, end: str | None, run: Run) -> tuple[float, float] | None:
    """The seconds that --from and --to stand for, if either was given."""
    if begin is None and end is None:
        return None
    clock = run.clock
    start = 0.0 if begin is None else clock.seconds(begin)
    stop = run.duration if end is None else clock.seconds(end)
    # A time of day shortly before the first frame means that day, not the next.
    if begin and ":" in begin and start > max(stop, run.duration, 43200):
        start -= 86400
    start, stop = max(start, 0), min(stop, run.duration)
    if not run.timeline.observed(start, max(start, stop)):
        raise PasserbyError(
            "there is no footage between --from and --to; the recording runs from "
            f"{clock.label(0)} to {clock.label(run.duration)}"
        )
    return start, stop


def draw_check(
    stage: Staging,
    run: Run,
    measures: Measures,
    source: Source | None,
    span: tuple[float, float],
    progress: answers.Progress,
    threads: int,
) -> None:
    """Without a source, the tracks are drawn on the picture of the scene."""
    if measures.boxless:
        raise PasserbyError("these tracks have metres but no pixels, so there is nothing to draw")
    path, fps = stage.newest(PARQUET_FILE), measures.footage.fps
    heads = answers.heads_of(stage, run) if run.blur and source else None
    if source is None:
        chunks = read_parquet_chunks(path, joints=False)
        peopled = np.concatenate(
            [np.unique(c.time[(c.time >= span[0]) & (c.time < span[1])]) for c in chunks]
        )
        ticks = np.arange(np.ceil(span[0] * fps), span[1] * fps)
        times = np.union1d(peopled, np.setdiff1d(ticks, np.rint(peopled * fps)) / fps)
        source = Backdrop(answers.scene_of(stage, run), picture_size(measures), measures.footage, times)
    tallies = [_tally(counted, forward) for counted in measures.counted for forward in (True, False)]
    label = run.clock.label if run.clock.start else "{:.1f} s".format
    views, size = measures.footage.views, source.size

    def annotate(image: Image, time: float) -> None:
        view = views[bisect_right(views, time + 1e-6, key=lambda view: view.time) - 1] if views else None
        shown = [_moved(tally, view) for tally in tallies] if view else tallies
        scale = np.divide(image.shape[1::-1], size)
        draw_tallies(
            image, time, tallies=[tally.scaled(scale) for tally in shown], since=span[0], label=label
        )

    write_overlay(
        source,
        read_parquet_chunks(path),
        stage.scratch / folder.CHECK_FILE,
        heads=heads,
        span=span,
        annotate=annotate,
        progress=lambda done: progress("Drawing", done, round((span[1] - span[0]) * fps)),
        full_size=run.full_size,
        threads=threads,
    )


def _moved(tally: Tally, view: View) -> Tally:
    """Where the view is unknown, the mark is put far outside the picture, and only its count shows."""
    outline, foot, places = (
        np.nan_to_num(view.show(points), nan=-1e4)
        for points in (tally.outline, tally.arrow[:1], tally.places)
    )
    return replace(tally, outline=outline, arrow=np.vstack([foot, tally.arrow[1]]), places=places)


def _tally(counted: Counted, forward: bool) -> Tally:
    mark = counted.mark
    places = np.reshape([(c.x, c.y) for c in counted.crossings if c.forward == forward], (-1, 2))
    arrow = mark.arrow * [[1], [1 if forward else -1]]
    return Tally(
        mark.name, counted.directions[not forward], mark.outline, arrow, counted.times(forward), places
    )
