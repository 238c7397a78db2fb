"""From a folder's tracks to its tables, page and videos."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from passerby.analysis.measure import Measures, out_of_view
from passerby.analysis.report import Context, write_page
from passerby.analysis.residuals import describe_fit
from passerby.analysis.tables import tables, write_table
from passerby.arrays import Image
from passerby.camera import Camera
from passerby.formats.files import MOT_FILE, PARQUET_FILE
from passerby.formats.mot import mot_writer
from passerby.formats.parquet import parquet_writer, read_parquet_chunks
from passerby.results import folder
from passerby.results.folder import Staging
from passerby.results.run import Run
from passerby.timeline import Timeline, interval_edges, unread
from passerby.tracks import Tracks
from passerby.video.blur import Heads
from passerby.video.overlay import Easel, painted
from passerby.video.pictures import read_photo
from passerby.video.pieces import PieceWriter, list_pieces
from passerby.video.scene import hide_heads
from passerby.video.source import Source

Progress = Callable[[str, int, int], None]
MOVING_SHARE = 0.1  # of the frames, past which the camera counts as moving


@dataclass(frozen=True)
class Summary:
    """`lines` are sentences for the user."""

    run: Run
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


def placed(chunks: Iterable[Tracks], run: Run, camera: Camera | None) -> Iterator[Tracks]:
    for chunk in chunks:
        footage = replace(chunk.footage, views=()) if run.never_moved else chunk.footage
        yield replace(chunk, footage=footage).on_ground(camera)


def heads_of(stage: Staging, run: Run) -> Heads:
    """Of every detection, whether or not it became a track, and of every track, even a deleted one."""
    tracks = folder.ORIGINAL_FILE if has(stage, run, folder.ORIGINAL_FILE) else PARQUET_FILE
    paths = map(stage.newest, [tracks, folder.DETECTIONS_FILE])
    return Heads(*(read_parquet_chunks(path) for path in paths if path.exists()))


def draw_video(stage: Staging, run: Run, source: Source, progress: Progress, threads: int) -> None:
    heads = heads_of(stage, run) if run.blur else None
    easel, chunks = (
        Easel(source.size, full_size=run.full_size),
        read_parquet_chunks(stage.newest(PARQUET_FILE)),
    )
    with PieceWriter(stage.scratch, source, threads) as pieces:
        for frame, image in painted(easel, source.frames(), chunks, heads):
            pieces.write(image, frame.time)
            progress("Drawing", frame.index + 1, source.footage.frames)


def videos_of(stage: Staging, run: Run) -> list[tuple[int, str]]:
    """The start and the name of each piece of the overlay."""
    return sorted({*list_pieces(stage.folder), *list_pieces(stage.scratch)}) if run.video else []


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
        videos=videos_of(stage, run),
        scene=scene_of(stage, run),
        links=[link for link in run.links if link[0] not in run.edited],
        points=np.reshape(run.points, (-1, 4)),
        edits=run.edits,
        notes=list(_cautions(run, measures)),
    )
    write_page(stage.scratch / folder.PAGE_FILE, measures, context)
    files = {*(set(run.files) - set(stale)), *stage.names()}
    run = replace(run, files=sorted(files), people=len(measures.people), frames=measures.footage.frames)
    if PARQUET_FILE in stage.names():
        run = replace(run, tracks_bytes=stage.newest(PARQUET_FILE).stat().st_size)
    run.write(stage.scratch / folder.RUN_FILE)
    lines = [*run.joining, str(run.clock), *context.notes, *describe_fit(measures, context.points)]
    for counted in measures.counted if measures.presence.observed.any() else ():
        totals = (f"{len(counted.times(n == 0)):,} {way}" for n, way in enumerate(counted.directions))
        lines.append(f"{counted.mark.name}: {', '.join(totals)}")
    videos = [stage.folder / name for _, name in context.videos[:1]]
    if context.videos[1:]:
        lines.append(f"The video is in {len(context.videos):,} pieces, up to {context.videos[-1][1]}.")
    return Summary(run, lines, sorted({*stage.publish(stale, inputs), *videos}))


def _cautions(run: Run, measures: Measures) -> Iterator[str]:
    if not measures.footage.complete:
        yield f"INCOMPLETE: the run had not ended. These results cover its first {run.duration:,.1f} s."
    if fault := unread(measures.footage.frames, run.lost, run.damaged):
        yield f"{fault.capitalize()}."
    yield from _moves(run, measures)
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
    if run.moving > MOVING_SHARE and not measures.footage.views:
        yield f"The camera moves in {run.moving:.0%} of the frames, so lines and zones drift."
    if run.old_video:
        yield "The video shows earlier ids, as the footage is gone; give --source to redraw it."


def _moves(run: Run, measures: Measures) -> Iterator[str]:
    footage = measures.footage
    if not footage.views:
        return
    when = run.clock.label(footage.views[:2][-1].time) + ("" if run.clock.start else " s")
    yield (
        f"The camera moved, first at {when}; lines, zones and metres follow the scene where they can. "
        "If it did not, give --never-moved to report."
    )
    invalid = {"Metres": out_of_view(None, footage)} if measures.camera else {}
    invalid |= {f"Counts at {mark.name}": out_of_view(mark, footage) for mark in run.marks}
    for what, gaps in invalid.items():
        if seconds := run.duration - float(Timeline(run.duration).without(gaps).observed(0, run.duration)):
            yield f"{what} are invalid for {seconds:,.1f} s in which the camera had moved, and are left out."
