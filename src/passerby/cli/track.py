"""`passerby track`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.counting import Blur, FrozenAfter, Interval, Lines, Start, Zones
from passerby.cli.options import Exact, Model, Threads
from passerby.errors import PasserbyError

FRAMES_LOST = 3  # the exit code when results were written, but some frames could not be read


def track(
    sources: Annotated[
        list[str], typer.Argument(help="A video, a folder of frames or a MOTChallenge sequence folder.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    no_video: Annotated[bool, typer.Option("--no-video", help="Do not draw video.mp4.")] = False,
    online: Annotated[bool, typer.Option("--online", help="Never look ahead.")] = False,
    detections: Annotated[
        Path | None, typer.Option(help="Track the boxes in this MOTChallenge file.")
    ] = None,
    camera: Annotated[Path | None, typer.Option(help="A calibration, for true metres.")] = None,
    fps: Annotated[
        float | None, typer.Option(help="The frame rate, if the source has none or a wrong one.")
    ] = None,
    join: Annotated[bool, typer.Option("--join", help="The sources are one recording's files.")] = False,
    lines: Lines = None,
    zones: Zones = None,
    interval: Interval = None,
    start: Start = None,
    frozen_after: FrozenAfter = None,
    blur: Blur = False,
    model: Model = None,
    threads: Threads = None,
    exact: Exact = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results in the folder.")] = False,
) -> None:
    """Give every person in a video a skeleton, a box and an identity."""
    from passerby.cli.progress import progress_bar
    from passerby.pipeline import Job, Options
    from passerby.results.run import Request
    from passerby.results.tracking import write_results
    from passerby.video.joined import Joined

    if len(sources) > 1 and not join:
        raise PasserbyError("give one source, or --join if these are consecutive files of one recording")
    began = time.monotonic()
    options = Options(
        detections=detections,
        camera=camera,
        online=online,
        fps=fps,
        model=model,
        threads=threads,
        exact=exact,
    )
    request = Request(
        lines=lines or (),
        zones=zones or (),
        interval=interval,
        start=start,
        frozen_after=frozen_after,
        blur=blur,
    )
    with progress_bar() as show:
        job = Job(sources, options)
        summary = write_results(job, output, request, video=not no_video, overwrite=overwrite, progress=show)
    print(
        f"People: {summary.people:,} in {job.footage.frames:,} frames. Took {time.monotonic() - began:.1f} s."
    )
    if isinstance(job.pictures, Joined):
        placed = (
            f"by {job.pictures.placed_by}" if job.pictures.placed_by else "end to end, as they have no times"
        )
        print(f"Joined {len(sources)} files, {job.title}, placed {placed}.")
        if job.pictures.frames_repeated:
            print(f"They overlap, so {job.pictures.frames_repeated:,} frames were left out.")
    print(summary)
    if job.pictures and job.pictures.frames_lost:
        read = f"only {job.pictures.frames_read:,} of {job.footage.frames:,} frames could be read"
        typer.echo(f"passerby: {job.title}: {read}", err=True)
        raise typer.Exit(FRAMES_LOST)
