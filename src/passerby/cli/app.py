"""The `passerby` command. Each subcommand imports its heavy modules itself, so that help is quick."""

import sys

import typer

from passerby.errors import PasserbyError

app = typer.Typer(
    help="Skeletons, boxes and identities of the people in a video.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except (PasserbyError, OSError) as error:
        sys.exit(f"passerby: {error}")
