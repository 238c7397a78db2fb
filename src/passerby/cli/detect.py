"""`passerby detect`."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.options import Exact, Model, Threads


def detect(
    photos: Annotated[Path, typer.Argument(help="A photo, a folder of them, or a COCO file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The COCO results file to write.")],
    model: Model = None,
    threads: Threads = None,
    exact: Exact = False,
) -> None:
    """Find the people in photos, with their boxes and joints."""
    from passerby.cli.progress import progress_bar
    from passerby.pairs.combined import Detector
    from passerby.photos import detect_photos

    began = time.monotonic()
    with progress_bar() as show:
        detector = Detector(model, threads=threads, exact=exact)
        pictures, people = detect_photos(photos, output, detector, partial(show, "Detecting"))
    print(f"Photos: {pictures:,}. People: {people:,}. Took {time.monotonic() - began:.1f} s. Wrote {output}")
