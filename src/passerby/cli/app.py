"""The `passerby` command. Each subcommand imports its heavy modules itself, so that help is quick."""

import atexit
import gc
import io
import re
import sys

import typer

from passerby.addresses import Address, is_address
from passerby.cli.adapt import adapt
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
app.command()(adapt)


def main() -> None:
    # Looking for garbage among numba's many lasting objects takes half a second, most of it at exit.
    gc.set_threshold(2000, 10, 40)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log file's encoding may lack a letter of some name
        sys.stdout.reconfigure(errors="backslashreplace")
    addresses: dict[str, Address] = {}
    arguments = [_without_password(argument, addresses) for argument in sys.argv[1:]]
    try:
        app(arguments, obj=addresses)
    except (PasserbyError, OSError) as error:
        sys.exit(f"passerby: {error}")
    except MemoryError:
        sys.exit("passerby: out of memory")


def _without_password(argument: str, addresses: dict[str, Address]) -> str:
    """Only `track` looks an address up, so no message can quote one that was typed in the wrong place."""
    option = found[0] if (found := re.match(r"--[\w-]+=", argument)) else ""
    text = argument[len(option) :]
    if not is_address(text):
        return argument
    address = Address(text)
    name = f"{address} ({len(addresses) + 1})" if str(address) in addresses else str(address)
    addresses[name] = address
    return option + name
