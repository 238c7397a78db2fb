"""`passerby track`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.options import Exact, Model, Threads

FRAMES_LOST = 3  # the exit code when results were written, but some frames could not be read


def track(
    source: Annotated[
        str, typer.Argument(help="A video, a folder of frames or a MOTChallenge sequence folder.")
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
    model: Model = None,
    threads: Threads = None,
    exact: Exact = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results in the folder.")] = False,
) -> None:
    """Give every person in a video a skeleton, a box and an identity."""
    from passerby.cli.progress import progress_bar
    from passerby.pipeline import Job, Options
    from passerby.results import write_results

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
    with progress_bar() as show:
        job = Job(source, options)
        summary = write_results(job, output, video=not no_video, overwrite=overwrite, progress=show)
    print(
        f"People: {summary.people:,} in {job.footage.frames:,} frames. Took {time.monotonic() - began:.1f} s."
    )
    if job.footage.fps_assumed:
        print(f"The source states no frame rate, so {job.footage.fps:g} fps was assumed; set it with --fps.")
    if job.camera and job.camera.estimated:
        print("Metres are estimated from people's heights; give --camera for true ones.")
    for file in summary.files:
        print(f"Wrote {file}")
    if job.pictures and job.pictures.frames_lost:
        read = f"only {job.pictures.frames_read:,} of {job.footage.frames:,} frames could be read"
        typer.echo(f"passerby: {source}: {read}", err=True)
        raise typer.Exit(FRAMES_LOST)
