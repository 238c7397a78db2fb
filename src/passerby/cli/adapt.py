"""`passerby adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from passerby.cli.options import Threads


def adapt(
    source: Annotated[
        str,
        typer.Argument(
            help="A fixed camera's video, folder of frames or MOTChallenge sequence (with its labels)."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file. A page goes beside it.")],
    minutes: Annotated[float, typer.Option(help="The longest that it may take.")] = 20,
    camera: Annotated[Path | None, typer.Option(help="A calibration, in place of an estimate.")] = None,
    fps: Annotated[
        float | None, typer.Option(help="The frame rate, if the source has none or a wrong one.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Start from this model, not the shipped one.")] = None,
    assets: Annotated[Path | None, typer.Option(help="Clothes, skins and motion for the world.")] = None,
    threads: Threads = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the model and its page.")] = False,
) -> None:
    """Learn one camera's occlusions from the tracker's failures. No labels are needed."""
    from passerby import stopping
    from passerby.adapt import adapt
    from passerby.cli.progress import progress_bar

    try:
        with stopping.on_signals(), progress_bar() as show:
            result = adapt(
                source,
                output,
                camera=camera,
                model=model,
                minutes=minutes,
                fps=fps,
                assets=assets,
                threads=threads,
                overwrite=overwrite,
                show=show,
                tell=lambda line: print(line, flush=True),
            )
    except stopping.Stopped as error:
        typer.echo(f"passerby: {error}", err=True)
        raise typer.Exit(error.exit_code) from None
    print(f"{result.summary}\nWrote {result.model} and {result.page}")
