"""A training run. The model file is its checkpoint, so a run that is killed resumes from its output."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch.utils.data import DataLoader

from passerby.detection.model import SHIPPED
from passerby.errors import PasserbyError
from passerby.training import export
from passerby.training.boxed import Boxed
from passerby.training.crops import SIDE, Batches
from passerby.training.learner import Learner
from passerby.training.loss import SCALES
from passerby.training.network import Architecture, Network
from passerby.training.pictures import Source
from passerby.training.team import Team

CROP_WORTH = (SIDE / 256) ** 2  # crops are counted as if 256 px square, the unit that the field uses
RANGE_SAMPLES = 12
BATCHES = {"cpu": 20, "cuda": 48}
PREFETCHED = 6  # batches from each worker; a batch of clips takes long to make


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to train.

    Attributes:
        minutes, crops: the run ends at whichever it reaches first.
        decay: lower the rate to nothing over the run, as the last run on a model should.
        batch: crops per step in each process; by default what suits the device.
        workers: processes that make crops, likewise; 0 makes them between steps.
        compiled: use torch.compile, which needs a C++ compiler and a minute to start.
    """

    minutes: float = 60.0
    crops: float = np.inf
    decay: bool = False
    batch: int | None = None
    workers: int | None = None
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
    file: Path | None = None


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
    origin = "the shipped model" if path == SHIPPED else str(path)
    return Start(network, record.data, record.crops_seen, origin, path)


def train(start: Start, sources: Sequence[Source], output: Path, plan: Plan, team: Team) -> Iterator[Step]:
    """Train, yielding after every step. The last step is always saved."""
    if any(isinstance(source, Boxed) for source in sources):
        start.network.freeze_occlusion()
    learner = Learner(start.network, team, compiled=plan.compiled)
    on_gpu = team.device.type == "cuda"
    workers = plan.workers
    if workers is None:
        workers = max(1, (os.cpu_count() or 1) // team.size - 1) if on_gpu else 1
    # Seeded by how far the model has come, so that a resumed run does not see the same crops again.
    batches = Batches(sources, plan.batch or BATCHES[team.device.type], seed=[start.crops_seen, team.rank])
    loader = DataLoader(
        batches, None, num_workers=workers, pin_memory=on_gpu, prefetch_factor=PREFETCHED if workers else None
    )
    data = list(dict.fromkeys([*start.data, *(source.name for source in sources)]))
    began, saved_at, done, count = time.monotonic(), -np.inf, 0.0, 0
    for batch in loader:
        if isinstance(batch, str):
            raise PasserbyError(batch)
        terms = learner.step(batch, rate=1 - done if plan.decay else 1.0)
        # The team goes by one clock, so that all its members stop at the same step.
        minutes = terms.new_tensor((time.monotonic() - began) / 60)
        team.average([terms, minutes])
        if not terms.isfinite().all():
            raise PasserbyError(f"the loss is no longer a number; {output} keeps the last good checkpoint")
        if batch[0].shape[1] > 1:
            clips = batch[0][:RANGE_SAMPLES]
        count += team.size * len(batch[0])
        crops = round(count * CROP_WORTH)
        done = min(1.0, max(crops / plan.crops, minutes.item() / plan.minutes))
        # The first step is saved too: an output that cannot be written should not cost an hour.
        due = done == 1 or time.monotonic() - saved_at >= 60 * plan.checkpoint_minutes
        if saved := due and team.rank == 0:
            export.save(learner.average, output, clips=clips, data=data, crops_seen=start.crops_seen + crops)
            saved_at = time.monotonic()
        yield Step(done, start.crops_seen + crops, dict(zip(SCALES, terms.tolist(), strict=True)), saved)
        if done == 1:
            return
