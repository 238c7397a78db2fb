"""`passerby synth`."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from passerby.cli.options import Scheduler, Threads
from passerby.errors import PasserbyError

_LARGEST_SIDE = 8192


def synth(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    clips: Annotated[int | None, typer.Option(min=1, help="How many clips.", show_default="1")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The same seed gives the same clips.", show_default="0")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="The length of a clip.", show_default="3")] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels.", show_default="960x540")
    ] = None,
    fps: Annotated[float | None, typer.Option(help="Frames a second.", show_default="30")] = None,
    people: Annotated[
        int | None, typer.Option(min=0, max=500, help="The head count. By default 0 to 60.")
    ] = None,
    heights: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="How many pixels tall most people are.")
    ] = None,
    movement: Annotated[
        str | None, typer.Option(help="The camera's: fixed, shaking, panning or carried.")
    ] = None,
    place: Annotated[str | None, typer.Option(help="street, square, hall, or photo with --photos.")] = None,
    hour: Annotated[str | None, typer.Option(help="sun, cloud, dusk or night.")] = None,
    assets: Annotated[
        Path | None, typer.Option(help="A folder of MakeHuman wearables, skins and BVH motion.")
    ] = None,
    photos: Annotated[
        Path | None, typer.Option(help="A folder of photos without people, for backdrops and textures.")
    ] = None,
    test_set: Annotated[
        bool, typer.Option("--test-set", help="The 16 fixed clips that training never draws from.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace clips that are there.")] = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Render labelled clips of the virtual world, in JTA's layout and as MOTChallenge sequences."""
    from passerby.cli.progress import progress_bar
    from passerby.synthesis import Clip, held_out_clips, write_clips
    from passerby.video.pictures import list_pictures

    for name, value, most in (("seconds", seconds, 3600), ("fps", fps, 1000)):
        if value is not None and not 0.001 <= value <= most:
            raise PasserbyError(f"--{name} should be from 0.001 to {most}, not {value:g}")
    pictures = tuple(list_pictures(photos)) if photos and photos.is_dir() else ()
    if photos and not pictures:
        raise PasserbyError(f"{photos} is not a folder with photos in it")
    options: dict[str, Any] = {
        "clips": clips,
        "seed": seed,
        "seconds": seconds,
        "size": None if size is None else _parse_size(size),
        "fps": fps,
        "people": people,
        "heights": None if heights is None else _parse_heights(heights),
        "movement": movement,
        "place": place,
        "hour": hour,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if test_set and given:
        raise PasserbyError(f"the test set is fixed, so --test-set does not go with --{next(iter(given))}")
    count = given.pop("clips", 1)
    first = Clip(assets=assets, photos=pictures, **given)
    wanted = (
        held_out_clips(assets, pictures) if test_set else [replace(first, number=n) for n in range(count)]
    )
    with progress_bar() as show:
        poses = write_clips(
            wanted,
            output,
            overwrite=overwrite,
            cores=threads,
            scheduler=scheduler,
            progress=lambda done: show("Rendering", done, len(wanted)),
        )
    frames = sum(clip.frames for clip in wanted)
    print(f"{len(wanted)} clip{'s' * (len(wanted) > 1)}, {frames:,} frames and {poses:,} poses in {output}")


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})[x,](\d{1,9})", text.lower().replace(" ", ""))
    width, height = map(int, match.groups()) if match else (0, 0)
    # H.264 would pad an odd size, and the labels would then be for another picture than the video's.
    if any(side % 2 or not 16 <= side <= _LARGEST_SIDE for side in (width, height)):
        raise PasserbyError(
            f"--size should be like 1920x1080, even, from 16 to {_LARGEST_SIDE}, not {text!r}"
        )
    return width, height


def _parse_heights(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, re.split("[,-]", text))
    except ValueError:
        low = high = math.nan
    if not 5 <= low <= high <= _LARGEST_SIDE:
        raise PasserbyError(
            f"--heights should be like 40,300, from 5 to {_LARGEST_SIDE} pixels, not {text!r}"
        )
    return low, high
