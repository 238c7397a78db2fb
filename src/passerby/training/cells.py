"""What the person branch should say of single cells of a frozen trunk. Most of a picture teaches nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from passerby.arrays import Floats, Ints
from passerby.detection.encode import encode
from passerby.detection.fields import STRIDE
from passerby.detection.labels import Labels
from passerby.detection.runtime import Output

SIDE = 5  # cells across and down that the branch reads for one
_SUSPECT = 0.01  # a cell that scores less, with nobody near, is plain background
_PLAIN_SHARE = 0.015  # of those that are kept, each standing for the others


@dataclass(frozen=True, eq=False)
class Cells:
    """N cells to learn from, in half precision.

    Attributes:
        trunk: (M, channels) the features of every cell that one of them reads.
        reads: (N, SIDE²) rows of `trunk`: the square around each cell, row by row.
        targets: (N, 1 + BODY_CHANNELS) the centre field, then the body field.
        weights: the same, for the loss.
    """

    trunk: Floats
    reads: Ints
    targets: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.reads)

    @staticmethod
    def of(output: Output, labels: Labels, unlabelled: Floats, random: np.random.Generator) -> Cells:
        """From a pass that kept its trunk. `unlabelled` boxes may hold anyone, and teach no background."""
        assert output.trunk is not None
        rows, columns, channels = output.trunk.shape
        targets, weights = encode(labels, (STRIDE * columns, STRIDE * rows), unlabelled)
        chance = np.where((targets.centre[0] > 0) | (output.fields.centre[0] > _SUSPECT), 1, _PLAIN_SHARE)
        kept = (random.random(chance.shape) < chance) & (weights.centre[0] > 0)
        # Past the edge the convolution reads zeros, which are row 0 here.
        numbers = np.pad(np.arange(1, rows * columns + 1).reshape(rows, columns), SIDE // 2)
        used, reads = np.unique(sliding_window_view(numbers, (SIDE, SIDE))[kept], return_inverse=True)
        trunk = output.trunk.reshape(-1, channels)[used - 1] * (used > 0)[:, None]
        return Cells(
            trunk.astype(np.float16),
            reads.reshape(-1, SIDE**2).astype(np.int32),
            np.vstack([targets.centre[:, kept], targets.body[:, kept]]).T.astype(np.float16),
            np.vstack([(weights.centre / chance)[:, kept], weights.body[:, kept]]).T.astype(np.float16),
        )

    @staticmethod
    def concatenate(groups: Sequence[Cells]) -> Cells:
        starts = np.cumsum([0, *(len(group.trunk) for group in groups)]).tolist()
        groups = [replace(g, reads=g.reads + start) for g, start in zip(groups, starts, strict=False)]
        return Cells(*(np.concatenate([getattr(g, c.name) for g in groups]) for c in fields(Cells)))
