"""Fine-tuning the person branch alone, on cells of a trunk that stays as it is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from passerby.detection.fields import BODY_CHANNELS, OFFSETS, WHOLE_BOX
from passerby.detection.model import STORED, read_model, write_model
from passerby.training import export
from passerby.training.cells import SIDE, Cells
from passerby.training.loss import SCALES

RATE = 3e-3
WARM_UP_STEPS = 30
_RANGE_CELLS = 10_000  # of each set
_BODY_SCALES = np.repeat(
    [SCALES["visible"], SCALES["whole"], SCALES["offsets"]], np.diff([0, WHOLE_BOX, OFFSETS, BODY_CHANNELS])
)


class Branch(nn.Module):
    """A model file's person branch, which runs on loose cells. Its batch norms keep their statistics."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        network, _ = export.load(path)
        self.person, self.centre, self.offsets = network.person, network.centre, network.offsets
        self.visible_box, self.beyond = network.visible_box, network.beyond
        self.eval()

    def forward(self, squares: Tensor) -> Tensor:
        """(N, SIDE², channels) of the trunk to (N, 1 + BODY_CHANNELS): the centre's logit, then the body."""
        person = self.hidden(squares)[-1]
        visible = self.visible_box(person)
        fields = [self.centre(person), visible, visible + self.beyond(person), self.offsets(person)]
        return torch.cat(fields, 1)[0, :, :, 0].T

    def hidden(self, squares: Tensor) -> list[Tensor]:
        """The tensors that run in 8 bits, in the graph's order. The cells are one column of one picture."""
        layer = self.person.get_submodule
        kernel = self.person.get_parameter("0.look.0.weight").flatten(1).T.contiguous()
        looked = layer("0.look.1")(_column((squares * kernel).sum(1)))
        wide = layer("0.widen")(looked)
        narrow = layer("0.narrow")(wide)
        summed = narrow + _column(squares[:, SIDE**2 // 2])
        return [looked, wide, narrow, summed, layer("1")(summed)]


class Tuner:
    """Trains a model's branch. Each step takes the given number of cells from each set."""

    def __init__(self, model: Path, sets: Sequence[tuple[Cells, int]], seed: int) -> None:
        self._model, self._sets, self._branch = model, sets, Branch(model)
        self._random, self._steps = np.random.default_rng(seed), 0
        self._optimiser = torch.optim.Adam(self._branch.parameters(), betas=(0.9, 0.99), fused=True)

    def step(self, done: float) -> None:
        """`done` is the share of the run behind us. The rate falls to nothing over the second half."""
        self._steps += 1
        squares, targets, weights = self._batch(self._sets)
        predicted = self._branch(squares)
        centre = functional.binary_cross_entropy_with_logits(
            predicted[:, 0], targets[:, 0], weights[:, 0], reduction="sum"
        )
        body = ((predicted - targets).abs() * weights).sum(0)[1:]
        self._optimiser.zero_grad()
        (SCALES["centre"] * centre + body @ body.new_tensor(_BODY_SCALES)).backward()
        self._optimiser.param_groups[0]["lr"] = RATE * min(1, self._steps / WARM_UP_STEPS, 2 * (1 - done))
        self._optimiser.step()

    @torch.no_grad()
    def save(self, path: Path, data: str) -> None:
        """Write the model with the new branch and its 8-bit ranges. `data` names what it learned from."""
        model, record = read_model(self._model)
        learned = {f"network.{name}": weight for name, weight in self._branch.named_parameters()}
        for tensor in model.graph.initializer:
            if (weight := learned.get(tensor.name.removesuffix(STORED))) is not None:
                values = weight.numpy().astype(numpy_helper.to_array(tensor).dtype)
                tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))

        squares = self._batch([(cells, _RANGE_CELLS) for cells, _ in self._sets])[0]
        ranges, shares = dict(record.ranges), [export.CLIPPED_SHARE, 1 - export.CLIPPED_SHARE]
        names = [name for name in ranges if name.startswith("/network/person/")]
        for name, hidden in zip(names, self._branch.hidden(squares), strict=True):
            low, high = np.quantile(hidden.numpy(), shares, method="nearest").tolist()
            ranges[name] = [min(0.0, low), max(0.0, high)]
        write_model(path, model, replace(record, ranges=ranges, data=[*dict.fromkeys([*record.data, data])]))

    def _batch(self, sets: Sequence[tuple[Cells, int]]) -> list[Tensor]:
        parts = []
        for cells, count in sets:
            rows = self._random.integers(len(cells), size=count)
            parts.append((cells.trunk.take(cells.reads[rows], 0), cells.targets[rows], cells.weights[rows]))
        return [torch.from_numpy(np.concatenate(column)).float() for column in zip(*parts, strict=True)]


def use_threads(threads: int) -> None:
    torch.set_num_threads(threads)


def _column(cells: Tensor) -> Tensor:
    return cells[None, :, None].permute(0, 3, 1, 2)
