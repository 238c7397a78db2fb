"""The `passerby` command. Each subcommand imports its heavy modules itself, so that help is quick."""

import sys

import typer

from passerby.cli.convert import convert
from passerby.cli.detect import detect
from passerby.cli.evaluate import evaluate
from passerby.cli.report import report
from passerby.cli.synth import synth
from passerby.cli.track import track
from passerby.cli.train import train
from passerby.errors import PasserbyError

app = typer.Typer(
    help="Skeletons, boxes and identities of the people in a video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(track)
app.command()(report)
app.command()(detect)
app.command("eval")(evaluate)
app.command()(convert)
app.command()(synth)
app.command()(train)


def main() -> None:
    try:
        app()
    except (PasserbyError, OSError) as error:
        sys.exit(f"passerby: {error}")
