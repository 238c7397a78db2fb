"""Redoing a folder's results from its saved tracks."""

import shutil
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby.analysis.edits import Edit, checked, edited, read_edits
from passerby.analysis.marks import parse_pairs
from passerby.analysis.tables import HEADERS
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.files import PARQUET_FILE
from passerby.formats.ground_points import camera_from_points
from passerby.formats.journal import JOURNAL_FILE, ahead_of
from passerby.formats.parquet import read_parquet_chunks
from passerby.results import answers, folder
from passerby.results.answers import Progress, Summary
from passerby.results.check import draw_check, span_of
from passerby.results.folder import Staging
from passerby.results.footage import relocated, reopened
from passerby.results.publishing import stage_saved
from passerby.results.run import Request, Run
from passerby.sources import read_calibration
from passerby.tracks import Tracks
from passerby.video.pieces import list_pieces


@dataclass(frozen=True, kw_only=True)
class Revision:
    """The options that only `report` has, as typed."""

    clear: bool = False
    never_moved: bool = False
    full_size: bool = False
    camera: Path | None = None
    points: Sequence[str] = ()
    edits: Path | None = None
    begin: str | None = None
    end: str | None = None
    sources: Sequence[Path] = ()
    threads: int = 0


def revise(output: Path, request: Request, revision: Revision, progress: Progress) -> Summary:
    if not any((output / name).is_file() for name in (PARQUET_FILE, JOURNAL_FILE)):
        raise PasserbyError(
            f"{output / PARQUET_FILE}: no such file; name a folder from `track`, or `convert` to this"
        )
    with folder.claimed(output), folder.staging(output) as stage:
        return _revise(stage, request, revision, progress)


def _revise(stage: Staging, request: Request, revision: Revision, progress: Progress) -> Summary:
    before, stale = _earlier(stage)
    first = next(read_parquet_chunks(stage.newest(PARQUET_FILE), joints=False))
    footage = first.footage
    run = relocated(replace(before, lines=(), zones=()) if revision.clear else before, revision.sources)
    run, camera = _calibrated(run.asked(request, footage), revision, first)
    run = replace(
        run,
        never_moved=run.never_moved or revision.never_moved,
        full_size=run.full_size or revision.full_size,
    )
    span = span_of(revision.begin, revision.end, run)
    inputs = [p for p in (revision.camera, revision.edits) if p] + [Path(p) for p, _ in run.sources]

    if revision.edits:
        run = _edit(stage, run, read_edits(revision.edits), camera or first.camera)
    elif camera or revision.never_moved:
        chunks = read_parquet_chunks(stage.newest(PARQUET_FILE))
        answers.write_tracks(stage, answers.placed(chunks, run, camera or first.camera))

    newly_blurred = run.blur and not before.blur
    if run.blur and (request.blur or span or revision.edits or revision.full_size):
        _check_blurrable(stage, run, newly_blurred)
    if newly_blurred and (scene := answers.scene_of(stage, run)) is not None:
        answers.write_scene(stage, run, scene, footage.width or scene.shape[1])

    demand = "blurred" if newly_blurred else "redrawn" if revision.full_size else ""
    redraw = answers.videos_of(stage, run) and (demand or revision.edits or run.old_video)
    source = reopened(run, footage, revision.threads) if redraw or span else None
    if redraw and source:
        answers.draw_video(stage, run, source, progress, revision.threads)
    elif redraw and demand:
        raise PasserbyError(
            f"{run.sources[0][0] if run.sources else run.title}: the footage is missing or changed, "
            f"so the video cannot be {demand}; give --source, or delete that video"
        )
    run = replace(run, old_video=bool(redraw and not source))

    measures = answers.measure(stage, run, progress)
    if span:
        draw_check(stage, run, measures, source, span, progress, revision.threads)
    remarked = [*run.lines, *run.zones] != [*before.lines, *before.zones]
    outdated = set(HEADERS)
    if newly_blurred or remarked or revision.edits or revision.never_moved:
        outdated.add(folder.CHECK_FILE)  # it would show other counts, or faces
    summary = answers.finish(stage, run, measures, [*stale, *outdated.intersection(run.files)], inputs)

    remarks = [f"Edit: {edit}" for edit in run.edits if revision.edits]
    if revision.edits and not run.edits:
        remarks.append(f"{revision.edits} has no edits, so the tracks are the originals.")
    if span and not source:
        remarks.append(f"There is no footage, so {folder.CHECK_FILE} has a still background; see --source.")
    return replace(summary, lines=remarks + summary.lines)


def _earlier(stage: Staging) -> tuple[Run, list[str]]:
    """The run so far, and the files that are out of date. What a killed run had saved is staged first."""
    path, record = stage.folder / PARQUET_FILE, stage.folder / folder.RUN_FILE
    if saved := ahead_of(path):
        return stage_saved(stage, Run.read(record), saved)
    run = Run.read(record) if record.exists() else _bare_run(path)
    if not (run.sources or run.scene_times):  # the tracks may have been replaced by others
        run = replace(run, duration=_bare_run(path).duration)
    return run, []


def _check_blurrable(stage: Staging, run: Run, newly: bool) -> None:
    """Nobody should be left believing that faces are hidden when they are not."""
    detections = stage.newest(folder.DETECTIONS_FILE)
    if (run.sources or run.scene_times) and not detections.is_file():
        raise PasserbyError(f"{detections} is gone, so some heads would be missed; track again with --blur")
    if newly and not run.sources and (pieces := list_pieces(stage.folder)):
        raise PasserbyError(
            f"{stage.folder / pieces[0][1]} cannot be blurred, as its footage is not known; "
            "track again with --blur"
        )


def _bare_run(path: Path) -> Run:
    """For tracks that come from elsewhere, whose frames all count as observed."""
    (last,) = deque(read_parquet_chunks(path, joints=False), maxlen=1)
    frame, time = (last.frame[-1], last.time[-1]) if len(last) else (0, 0)
    duration = time + (last.footage.frames - frame) / last.footage.fps
    return Run(title=path.resolve().parent.name, duration=float(duration))


def _calibrated(run: Run, revision: Revision, tracks: Tracks) -> tuple[Run, Camera | None]:
    if not (revision.camera or revision.points):
        return run, None
    if revision.camera and revision.points:
        raise PasserbyError("give --camera or --point, not both")
    if tracks.boxless:
        raise PasserbyError("these tracks have metres but no pixels, so a camera cannot apply to them")
    if revision.camera:
        camera, points = read_calibration(revision.camera, tracks.footage)
    else:
        pairs = [parse_pairs(text) for text in revision.points]
        points = np.array([pair.ravel() for pair in pairs if pair is not None and len(pair) == 2])
        if len(points) < len(pairs):
            raise PasserbyError(
                "each --point should be PIXEL_X,PIXEL_Y,GROUND_X,GROUND_Y, the last two in metres"
            )
        camera = camera_from_points(points[:, :2], points[:, 2:], tracks.footage.size)
    return replace(run, points=points.tolist(), camera=camera.to_dict()), camera


def _edit(stage: Staging, run: Run, edits: list[Edit], camera: Camera | None) -> Run:
    """Edits always start from the tracker's own result, so that a file can be run again or changed."""
    tracks, kept = stage.newest(PARQUET_FILE), stage.folder / folder.ORIGINAL_FILE
    grown = PARQUET_FILE in stage.names()  # by what a killed run had saved
    if grown or not kept.exists():
        shutil.copyfile(tracks, stage.scratch / folder.ORIGINAL_FILE)
    elif run.tracks_bytes not in (0, tracks.stat().st_size):
        raise PasserbyError(
            f"{tracks} has been replaced since the last edits, and new ones would start from {kept.name}; "
            "move that away to edit the tracks as they are now"
        )
    original = stage.newest(folder.ORIGINAL_FILE)
    edits = checked(edits, read_parquet_chunks(original, joints=False))
    answers.write_tracks(
        stage, answers.placed((edited(c, edits) for c in read_parquet_chunks(original)), run, camera)
    )
    touched = sorted({person for edit in edits for person in edit.ids})
    return replace(run, edits=[str(edit) for edit in edits], edited=touched)
