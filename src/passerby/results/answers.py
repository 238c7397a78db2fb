"""From a folder's tracks to its tables, page and videos."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from passerby.analysis.measure import Measures
from passerby.analysis.report import Context, write_page
from passerby.analysis.residuals import describe_fit
from passerby.analysis.tables import tables, write_table
from passerby.arrays import Image
from passerby.formats.files import MOT_FILE, PARQUET_FILE
from passerby.formats.mot import mot_writer
from passerby.formats.parquet import parquet_writer, read_parquet_chunks
from passerby.results import folder
from passerby.results.folder import Staging
from passerby.results.run import Run
from passerby.timeline import interval_edges
from passerby.tracks import Tracks
from passerby.video.blur import Heads
from passerby.video.overlay import write_overlay
from passerby.video.pictures import read_photo
from passerby.video.scene import hide_heads
from passerby.video.source import Source

Progress = Callable[[str, int, int], None]
MOVING_SHARE = 0.1  # of the frames, past which the camera counts as moving


@dataclass(frozen=True)
class Summary:
    """`lines` are sentences for the user."""

    people: int
    lines: list[str]
    files: list[Path]

    def __str__(self) -> str:
        names = ", ".join(file.name for file in self.files)
        return "\n".join([*self.lines, f"Wrote {names} in {self.files[0].parent}"])


def write_tracks(stage: Staging, chunks: Iterable[Tracks]) -> None:
    with (
        parquet_writer(stage.scratch / PARQUET_FILE) as write,
        mot_writer(stage.scratch / MOT_FILE) as write_text,
    ):
        for chunk in chunks:
            write(chunk)
            write_text(chunk.with_boxes())


def heads_of(stage: Staging, run: Run) -> Heads:
    """Of every detection, whether or not it became a track, and of every track, even a deleted one."""
    tracks = folder.ORIGINAL_FILE if has(stage, run, folder.ORIGINAL_FILE) else PARQUET_FILE
    paths = map(stage.newest, [tracks, folder.DETECTIONS_FILE])
    return Heads(*(read_parquet_chunks(path) for path in paths if path.exists()))


def draw_video(stage: Staging, run: Run, source: Source, progress: Progress, threads: int) -> None:
    write_overlay(
        source,
        read_parquet_chunks(stage.newest(PARQUET_FILE)),
        stage.scratch / folder.VIDEO_FILE,
        heads=heads_of(stage, run) if run.blur else None,
        progress=lambda done: progress("Drawing", done, source.footage.frames),
        threads=threads,
    )


def write_scene(stage: Staging, run: Run, scene: Image, source_width: int) -> None:
    if run.blur:
        hide_heads(scene, run.scene_times, heads_of(stage, run), source_width)
    (stage.scratch / folder.SCENE_FILE).write_bytes(cv2.imencode(".jpg", scene[..., ::-1])[1].tobytes())


def has(stage: Staging, run: Run, name: str) -> bool:
    """Whether the run has this file. Another of that name may be the user's."""
    return name in stage.names() or (name in run.files and (stage.folder / name).is_file())


def scene_of(stage: Staging, run: Run) -> Image | None:
    return read_photo(stage.newest(folder.SCENE_FILE)) if has(stage, run, folder.SCENE_FILE) else None


def measure(stage: Staging, run: Run, progress: Progress) -> Measures:
    def chunks() -> Iterator[Tracks]:
        for chunk in read_parquet_chunks(stage.newest(PARQUET_FILE), joints=False):
            progress("Counting", int(chunk.frame.max(initial=0)), chunk.footage.frames)
            yield chunk

    return Measures(chunks, run.marks, run.timeline, interval_edges(run.duration, run.interval, run.clock))


def finish(stage: Staging, run: Run, measures: Measures, stale: list[str], inputs: list[Path]) -> Summary:
    """Write the tables and the page, and put everything in place of the `stale` files."""
    for name, rows in tables(measures, run.clock).items():
        write_table(stage.scratch / name, rows)
    context = Context(
        title=run.title,
        clock=run.clock,
        video=folder.VIDEO_FILE if has(stage, run, folder.VIDEO_FILE) else None,
        scene=scene_of(stage, run),
        links=[link for link in run.links if link[0] not in run.edited],
        points=np.reshape(run.points, (-1, 4)),
        edits=run.edits,
        notes=list(_cautions(run, measures)),
    )
    write_page(stage.scratch / folder.PAGE_FILE, measures, context)
    files = {*(set(run.files) - set(stale)), *stage.names()}
    replace(run, files=sorted(files)).write(stage.scratch / folder.RUN_FILE)
    lines = [str(run.clock), *context.notes, *describe_fit(measures, context.points)]
    for counted in measures.counted if measures.presence.observed.any() else ():
        totals = (f"{len(counted.times(n == 0)):,} {way}" for n, way in enumerate(counted.directions))
        lines.append(f"{counted.mark.name}: {', '.join(totals)}")
    return Summary(len(measures.people), lines, stage.publish(stale, inputs))


def _cautions(run: Run, measures: Measures) -> Iterator[str]:
    lost: dict[str, float] = {}
    for gap in measures.timeline.gaps:
        lost[gap.reason] = lost.get(gap.reason, 0) + gap.end - gap.start
    if lost:
        parts = ", ".join(f"{seconds:,.1f} s {reason}" for reason, seconds in lost.items())
        yield f"Unobserved, and so not counted: {parts}."
    if measures.footage.fps_assumed:
        yield (
            f"The source states no frame rate, so {measures.footage.fps:g} fps was assumed: times are "
            "estimates, and there are no speeds. Give --fps to track or convert."
        )
    if measures.camera and measures.camera.estimated:
        yield "Metres, speeds and densities are estimated from people's heights; give --camera for true ones."
    if run.moving > MOVING_SHARE:
        yield f"The camera moves in {run.moving:.0%} of the frames, so lines and zones drift."
    if run.old_video:
        yield f"{folder.VIDEO_FILE} shows earlier ids, as the footage is gone; give --source to redraw it."
