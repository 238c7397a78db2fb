"""`passerby report`."""

from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.counting import Blur, FrozenAfter, Interval, Lines, Start, Zones
from passerby.cli.options import Threads


def report(
    folder: Annotated[Path, typer.Argument(help="The output folder of `passerby track`.")],
    lines: Lines = None,
    zones: Zones = None,
    clear: Annotated[bool, typer.Option("--clear", help="Forget the earlier lines and zones.")] = False,
    interval: Interval = None,
    start: Start = None,
    frozen_after: FrozenAfter = None,
    camera: Annotated[Path | None, typer.Option(help="A calibration, for true metres.")] = None,
    points: Annotated[
        list[str] | None,
        typer.Option("--point", metavar="PX,PY,X,Y", help="A pixel and its metres; four or more calibrate."),
    ] = None,
    never_moved: Annotated[
        bool, typer.Option("--never-moved", help="The camera stayed put, whatever the picture suggested.")
    ] = False,
    edits: Annotated[Path | None, typer.Option(help="A file of merges, splits, swaps and deletions.")] = None,
    begin: Annotated[str | None, typer.Option("--from", help="Draw check.mp4 from this time.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="Draw check.mp4 up to this time.")] = None,
    blur: Blur = False,
    full_size: Annotated[
        bool, typer.Option("--full-size", help="Draw the videos as large as the source, however large.")
    ] = False,
    sources: Annotated[
        list[Path] | None, typer.Option("--source", help="Where the footage is now, if it has moved.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Redo the counts and the page from saved tracks. Settings that are not given stay as they were."""
    from passerby.cli.progress import progress_bar
    from passerby.results.revising import Revision, revise
    from passerby.results.run import Request

    request = Request(
        lines=lines or (),
        zones=zones or (),
        interval=interval,
        start=start,
        frozen_after=frozen_after,
        blur=blur,
    )
    revision = Revision(
        clear=clear,
        never_moved=never_moved,
        full_size=full_size,
        camera=camera,
        points=points or (),
        edits=edits,
        begin=begin,
        end=end,
        sources=sources or (),
        threads=threads or 0,
    )
    with progress_bar() as show:
        summary = revise(folder, request, revision, show)
    print(f"People: {summary.run.people:,}.", summary, sep="\n")
