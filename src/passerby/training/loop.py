"""A training run. The model file is its checkpoint, so a run that is killed resumes from its output."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

from passerby.detection.model import SHIPPED
from passerby.errors import PasserbyError
from passerby.training import export
from passerby.training.crops import CLIP_EVERY, SIDE, Batches
from passerby.training.learner import Learner
from passerby.training.loss import SCALES
from passerby.training.network import Architecture, Network
from passerby.training.photos import Photos
from passerby.training.pictures import Source
from passerby.training.recorded import Recorded
from passerby.training.rendered import Rendered

CROP_WORTH = (SIDE / 256) ** 2  # crops are counted as if 256 px square, the unit that the field uses
RANGE_SAMPLES = 12


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to train.

    Attributes:
        minutes, crops: the run ends at whichever it reaches first.
        decay: lower the rate to nothing over the run, as the last run on a model should.
        batch: crops per step.
        workers: processes that make crops; 0 makes them between steps.
        compiled: use torch.compile, which needs a C++ compiler and a minute to start.
    """

    minutes: float = 60.0
    crops: float = np.inf
    decay: bool = False
    batch: int = 14
    workers: int = 1
    device: str = "cpu"
    compiled: bool = False
    checkpoint_minutes: float = 5.0


@dataclass(frozen=True)
class Step:
    """`done` is the share of the run behind us; `saved` says that the model file has just been written."""

    done: float
    crops_seen: int
    losses: dict[str, float]
    saved: bool


@dataclass(frozen=True)
class Start:
    """The network that a run begins with, what it has learned so far, and where it came from."""

    network: Network
    data: list[str]
    crops_seen: int
    origin: str


def starting_point(
    output: Path, model: Path | None = None, architecture: Architecture | None = None
) -> Start:
    """`output` if it exists, so that nothing is lost; else a new `architecture`, `model` or the shipped."""
    if model and architecture:
        raise PasserbyError("start either from a model or from a bare backbone, not from both")
    if architecture and not output.exists():
        return Start(
            Network(architecture, pretrained=True), [], 0, f"the ImageNet weights of {architecture.backbone}"
        )
    path = output if output.exists() else model or SHIPPED
    network, record = export.load(path)
    if architecture and architecture != network.architecture:
        raise PasserbyError(f"{output} already holds another architecture; name a new file")
    return Start(
        network, record.data, record.crops_seen, "the shipped model" if path == SHIPPED else str(path)
    )


def mixture(sets: Sequence[Path], world: float, assets: Path | None) -> list[Source]:
    """The sources of a run, in which the virtual world makes the share `world` of all tiles."""
    photos = [Photos(path) for path in sets if not path.is_dir()]
    sources: list[Source] = [*photos, *(Recorded(path) for path in sets if path.is_dir())]
    if not world:
        if not sources:
            raise PasserbyError("there is nothing to train on; name a data set, or leave out --world 0")
        return sources
    total = sum(source.share for source in sources)
    for source in sources:
        source.share *= (1 - world) / total
    return [*sources, Rendered(world, assets, [path for source in photos for path in source.backdrops()])]


def train(start: Start, sources: Sequence[Source], output: Path, plan: Plan) -> Iterator[Step]:
    """Train, yielding after every step. The last step is always saved."""
    if plan.device.startswith("cuda") and not torch.cuda.is_available():
        raise PasserbyError("torch finds no CUDA device; use --device cpu")
    learner = Learner(start.network, torch.device(plan.device), compiled=plan.compiled)
    # Seeded by how far the model has come, so that a resumed run does not see the same crops again.
    batches = Batches(sources, plan.batch, seed=start.crops_seen)
    loader = DataLoader(
        batches,
        batch_size=None,
        num_workers=plan.workers,
        pin_memory=plan.device != "cpu",
        prefetch_factor=CLIP_EVERY if plan.workers else None,
    )
    data = list(dict.fromkeys([*start.data, *(source.name for source in sources)]))
    began, saved_at, done, count = time.monotonic(), -np.inf, 0.0, 0
    for batch in loader:
        if isinstance(batch, str):
            raise PasserbyError(batch)
        terms = learner.step(batch, rate=1 - done if plan.decay else 1.0)
        if not terms.isfinite().all():
            raise PasserbyError(f"the loss is no longer a number; {output} keeps the last good checkpoint")
        if batch[0].shape[1] > 1:
            clips = batch[0][:RANGE_SAMPLES]
        count += len(batch[0])
        crops = round(count * CROP_WORTH)
        done = min(1.0, max(crops / plan.crops, (time.monotonic() - began) / 60 / plan.minutes))
        # The first step is saved too: an output that cannot be written should not cost an hour.
        if saved := done == 1 or time.monotonic() - saved_at >= 60 * plan.checkpoint_minutes:
            export.save(learner.average, output, clips=clips, data=data, crops_seen=start.crops_seen + crops)
            saved_at = time.monotonic()
        yield Step(done, start.crops_seen + crops, dict(zip(SCALES, terms.tolist(), strict=True)), saved)
        if done == 1:
            return
