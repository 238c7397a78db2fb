"""`passerby track`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.counting import Blur, FrozenAfter, Interval, Lines, Start, Zones
from passerby.cli.options import Exact, Model, Scheduler, Threads


def track(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(
            help="Videos, folders of frames, MOTChallenge sequences, stream URLs or camera numbers."
        ),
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
    patience: Annotated[str, typer.Option(help="How long to wait for a stream to come back.")] = "60s",
    lines: Lines = None,
    zones: Zones = None,
    interval: Interval = None,
    start: Start = None,
    frozen_after: FrozenAfter = None,
    blur: Blur = False,
    model: Model = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
    exact: Exact = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results in the folder.")] = False,
) -> None:
    """Give every person in a video a skeleton, a box and an identity. Run it again to resume."""
    from passerby import stopping
    from passerby.cli.outcomes import exit_code, print_table
    from passerby.cli.progress import progress_bar
    from passerby.pipeline import Options
    from passerby.results.batch import track_each, track_remotely
    from passerby.results.run import Request
    from passerby.results.tracking import Order, track_into
    from passerby.sources import locate
    from passerby.timeline import parse_duration

    began = time.monotonic()
    options = Options(
        detections=detections,
        camera=camera,
        online=online,
        fps=fps,
        model=model,
        threads=threads,
        exact=exact,
        patience=parse_duration(patience),
    )
    request = Request(
        lines=lines or (),
        zones=zones or (),
        interval=interval,
        start=start,
        frozen_after=frozen_after,
        blur=blur,
    )
    places = [locate((context.obj or {}).get(source, source)) for source in sources]
    order = Order(places, output, options, request, video=not no_video, overwrite=overwrite)
    if len(places) > 1 and not join:
        with stopping.on_signals(), progress_bar() as show:
            results = track_each(order, scheduler, show)
        print_table(results)
        raise typer.Exit(exit_code([outcome for _, outcome in results]))
    with stopping.on_signals(), progress_bar() as show:
        outcome = track_remotely(order, scheduler) if scheduler else track_into(order, show)
    if outcome.run:
        took = time.monotonic() - began
        print(f"People: {outcome.run.people:,} in {outcome.run.frames:,} frames. Took {took:.1f} s.")
        print(outcome.text)
    if outcome.code == 1:
        sys.exit(f"passerby: {outcome.fault}")
    if outcome.fault:
        typer.echo(f"passerby: {outcome.fault}", err=True)
    raise typer.Exit(outcome.code)
