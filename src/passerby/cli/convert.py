"""`passerby convert`."""

from pathlib import Path
from typing import Annotated

import typer

_FORMATS = (
    "parquet, csv, mot, zip, coco, posetrack, jta, openpose, cvat or pedpy. By default, the suffix says."
)


def convert(
    source: Annotated[Path, typer.Argument(help="Tracks in any format, or the output folder of `track`.")],
    output: Annotated[Path, typer.Argument(help="The file to write; for OpenPose, a folder.")],
    to: Annotated[str | None, typer.Option(metavar="FORMAT", help=_FORMATS)] = None,
    fps: Annotated[float | None, typer.Option(help="The frame rate, if the input has none.")] = None,
    camera: Annotated[Path | None, typer.Option(help="A calibration, for true metres.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output file.")] = False,
) -> None:
    """Write tracks in another tool's format."""
    from passerby.conversion import convert_tracks

    convert_tracks(source, output, format=to, fps=fps, camera=camera, overwrite=overwrite)
    print(f"Wrote {output}")
