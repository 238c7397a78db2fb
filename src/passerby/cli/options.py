"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    Path | None, typer.Option(help="A model from `train` or `adapt`, in place of the shipped one.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="How many threads to use. By default, all cores.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, which shares your files.")
]
Exact = Annotated[
    bool, typer.Option("--exact", help="Run the network in floating point, on all of every frame: slower.")
]
