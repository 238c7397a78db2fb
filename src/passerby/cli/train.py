"""`passerby train`."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from passerby.errors import PasserbyError

if TYPE_CHECKING:
    from passerby.training.loop import Step


def train(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model file. If it exists, training resumes.")
    ],
    sets: Annotated[
        list[Path] | None,
        typer.Argument(help="COCO files, folders of JTA annotations, or MOTChallenge folders."),
    ] = None,
    world: Annotated[float, typer.Option(min=0, max=1, help="The virtual world's share of the data.")] = 0.25,
    assets: Annotated[Path | None, typer.Option(help="Clothes, skins and motion for the world.")] = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="How long to train.")] = 60,
    crops: Annotated[
        int | None, typer.Option(min=1, help="Stop sooner, after this many 256 px crops.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="Start from this model, not the shipped one.")] = None,
    backbone: Annotated[
        str | None, typer.Option(help="Start afresh from this ImageNet model of timm.")
    ] = None,
    stages: Annotated[int, typer.Option(min=1, help="With --backbone, the number of stages.")] = 2,
    validate: Annotated[Path | None, typer.Option(help="A COCO file to score each checkpoint on.")] = None,
    checkpoint_minutes: Annotated[float, typer.Option(min=0, help="How often the model is written.")] = 5,
    decay: Annotated[bool, typer.Option("--decay", help="Lower the rate to zero: for a last run.")] = False,
    device: Annotated[str | None, typer.Option(help="cpu or cuda. By default cuda, if there is one.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Crops in a step: 20, or 48 on a GPU.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=0, help="Processes that make crops: 1, or for a GPU one for each core.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="For the network. By default, all cores.")
    ] = None,
    compiled: Annotated[bool, typer.Option("--compile", help="Faster; needs a C++ compiler.")] = False,
) -> None:
    """Train, resume or fine-tune the network."""
    try:
        from passerby.training import loop
    except ModuleNotFoundError as error:
        raise PasserbyError(f"training needs {error.name}; install passerby with its `train` extra") from None
    from passerby.formats.coco import read_set
    from passerby.training.mixture import mixture
    from passerby.training.network import Architecture
    from passerby.training.team import join

    if validate:
        read_set(validate)
    plan = loop.Plan(
        minutes=minutes,
        crops=crops or math.inf,
        decay=decay,
        batch=batch,
        workers=workers,
        compiled=compiled,
        checkpoint_minutes=checkpoint_minutes,
    )
    with join(device, threads) as team:
        start = loop.starting_point(output, model, Architecture(backbone, stages) if backbone else None)
        steps = loop.train(start, mixture(sets or [], world, assets, start.file), output, plan, team)
        if team.rank:
            deque(steps, maxlen=0)
            return
        place = team.device.type + (f" in {team.size} processes" if team.size > 1 else "")
        print(
            f"Training on {place} from {start.origin}, which has seen {start.crops_seen:,} crops", flush=True
        )
        for summary in _checkpoints(steps, start.crops_seen):
            print(f"Saved {output} at {summary}", flush=True)
            if validate:
                print(_validation(output, validate, threads), flush=True)


def _checkpoints(steps: Iterable["Step"], seen: int) -> Iterator[str]:
    """Show the progress, and sum up the steps that led to each checkpoint."""
    from passerby.cli.progress import progress_bar

    recent, then = [], time.monotonic()
    with progress_bar() as show:
        for step in steps:
            show(f"loss {sum(step.losses.values()):.0f}", step.done, 1)
            recent.append(step.losses)
            if step.saved:
                speed = (step.crops_seen - seen) / (time.monotonic() - then)
                losses = ", ".join(f"{name} {fmean(one[name] for one in recent):.1f}" for name in step.losses)
                yield f"{step.crops_seen:,} crops ({speed:.0f} a second): {losses}"
                recent, then, seen = [], time.monotonic(), step.crops_seen


def _validation(model: Path, labels: Path, threads: int | None) -> str:
    from passerby.detection.detector import Detector
    from passerby.photos import detect_photos
    from passerby.scoring.evaluate import evaluate

    with TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        detect_photos(labels, results, Detector(model, threads=threads))
        figures = evaluate(labels, results).pooled
    names = [name for name in ("box_AP", "box_AP50", "limb_AP", "limb_AP50") if name in figures]
    return f"  on {labels.name}: " + ", ".join(
        f"{name.replace('_', ' ')} {figures[name]:.1f}" for name in names
    )
