"""`passerby train`."""

import math
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from passerby.errors import PasserbyError


def train(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The model file. If it exists, training resumes.")
    ],
    sets: Annotated[
        list[Path] | None, typer.Argument(help="COCO files, or folders of JTA annotations.")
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
    batch: Annotated[int, typer.Option(min=1, help="Crops in a step.")] = 14,
    workers: Annotated[int, typer.Option(min=0, help="Processes that make crops.")] = 1,
    threads: Annotated[
        int | None, typer.Option(min=1, help="For the network. By default, all cores.")
    ] = None,
    compiled: Annotated[bool, typer.Option("--compile", help="Faster; needs a C++ compiler.")] = False,
) -> None:
    """Train, resume or fine-tune the network."""
    try:
        import torch

        from passerby.training import loop
    except ModuleNotFoundError as error:
        raise PasserbyError(f"training needs {error.name}; install passerby with its `train` extra") from None
    from passerby.cli.progress import progress_bar
    from passerby.formats.coco import read_set
    from passerby.training.network import Architecture

    sources = loop.mixture(sets or [], world, assets)
    if validate:
        read_set(validate)
    if threads:
        torch.set_num_threads(threads)
    start = loop.starting_point(output, model, Architecture(backbone, stages) if backbone else None)
    plan = loop.Plan(
        minutes=minutes,
        crops=crops or math.inf,
        decay=decay,
        batch=batch,
        workers=workers,
        device=device or ("cuda" if torch.cuda.is_available() else "cpu"),
        compiled=compiled,
        checkpoint_minutes=checkpoint_minutes,
    )
    print(
        f"Training on {plan.device} from {start.origin}, which has seen {start.crops_seen:,} crops",
        flush=True,
    )
    steps: list[loop.Step] = []
    then, seen_then = time.monotonic(), start.crops_seen
    with progress_bar() as show:
        for step in loop.train(start, sources, output, plan):
            show(f"loss {sum(step.losses.values()):.0f}", step.done, 1)
            steps.append(step)
            if step.saved:
                speed = (step.crops_seen - seen_then) / (time.monotonic() - then)
                losses = ", ".join(
                    f"{name} {fmean(s.losses[name] for s in steps):.1f}" for name in step.losses
                )
                print(
                    f"Saved {output} at {step.crops_seen:,} crops ({speed:.0f} a second): {losses}",
                    flush=True,
                )
                if validate:
                    print(_validation(output, validate, threads), flush=True)
                steps, then, seen_then = [], time.monotonic(), step.crops_seen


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
