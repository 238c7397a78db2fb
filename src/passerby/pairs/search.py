"""Trying every component of a model at every place in a pyramid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.pairs import filtering
from passerby.pairs.model import BIAS_FEATURE, PART, Component, around, pack
from passerby.pairs.pyramid import Level


class Search:
    """Components made ready to run.

    Attributes:
        views: the components and then, if the features can be mirrored, their mirror images.
        types: (V,) how many people each view shows.
    """

    def __init__(self, components: Sequence[Component], mirror: Ints | None) -> None:
        self.components, self.mirror = components, mirror
        self.views = [*components, *(c.mirrored(mirror) for c in components if mirror is not None)]
        self.types = np.array([len(view.people) for view in self.views])
        self.bodies = np.array([view.people[[0, -1]] for view in self.views])
        self.outlines = np.array([around(view.people) for view in self.views])
        counts = [len(view.parts) for view in self.views]
        self.first_parts = np.cumsum([0, *counts])
        self.costs = filtering.shift_costs(np.concatenate([view.springs for view in self.views]))
        self._owners = np.repeat(np.arange(len(counts)), counts)
        self._anchors = np.concatenate([view.anchors for view in self.views])
        self._biases = np.array([view.bias for view in self.views], np.float32)
        self._roots = _bank([view.root for view in self.views])
        self._parts = _bank([part for view in self.views for part in view.parts])

    def __call__(self, pyramid: Sequence[Level], least: float | None = None) -> Placements:
        """Every placement that fits in its level or, given the `least` score, only the local maxima."""
        places, scores, responses = [np.empty((0, 4), np.int64)], [np.empty(0, np.float32)], []
        for n, level in enumerate(pyramid):
            grid, parts = self._scan(level)
            at = np.argwhere(grid > filtering.NOWHERE) if least is None else filtering.peaks(grid, least)
            places.append(np.column_stack([np.full(len(at), n), at]))
            scores.append(grid[tuple(at.T)])
            responses.append(parts)
        rows = np.concatenate(places)
        return Placements(
            self, pyramid, responses, rows[:, 0], rows[:, [2, 1]], rows[:, 3], np.hstack(scores)
        )

    def _scan(self, level: Level) -> tuple[Floats, Floats]:
        """(H, W, V) scores of the views by their top left corner, and (2H, 2W, N) the parts' responses."""
        scores = filtering.correlate(level.coarse, self._roots) + self._biases
        responses = filtering.correlate(level.fine, self._parts)
        # These rows are as many as a part can shift, so none reaches into another pane.
        _rule_out_overhang(responses, level.panes, PART, PART)
        best = filtering.distance_transform(responses, self.costs)
        filtering.add_parts(scores, best, self._anchors, self._owners)
        for v, view in enumerate(self.views):
            _rule_out_overhang(scores[..., v], level.panes, *view.root.shape[:2])
        return scores, responses


@dataclass(frozen=True, eq=False)
class Placements:
    """M views put somewhere in a pyramid, each with its parts at their best: the outputs y of Eq. 1.

    Attributes:
        responses: of all parts, for each level.
        level, view, scores: (M,).
        corner: (M, 2) x, y of the root's top left cell.
    """

    search: Search
    pyramid: Sequence[Level]
    responses: Sequence[Floats]
    level: Ints
    corner: Ints
    view: Ints
    scores: Floats

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Ints) -> Placements:
        columns = self.level, self.corner, self.view, self.scores
        return Placements(self.search, self.pyramid, self.responses, *(column[which] for column in columns))

    @property
    def types(self) -> Ints:
        return self.search.types[self.view]

    def outlines(self) -> Floats:
        """(M, 4) pixels around each one's people, with the parts at rest."""
        scale, offset = self._frames
        return self.search.outlines[self.view] * scale + offset

    def bodies(self, which: Ints) -> Floats:
        """(len(which), 2, 4) pixels of the people with the parts at rest; a single person is there twice."""
        scale, offset = self._frames
        return self.search.bodies[self.view[which]] * scale[which, None] + offset[which, None]

    def people(self) -> tuple[Floats, Ints]:
        """(R, 4) boxes in pixels as the parts predict them, and (R,) the placement that each comes from."""
        types, (scale, offset) = self.types, self._frames
        source, firsts = np.repeat(np.arange(len(types)), types), np.cumsum(types) - types
        boxes = np.empty((len(source), 4))
        for level, v in set(zip(self.level.tolist(), self.view.tolist(), strict=True)):
            which, view = np.flatnonzero((self.level == level) & (self.view == v)), self.search.views[v]
            moves = np.tensordot(self._shifts(level, v, self.corner[which]), view.regression)
            boxes[firsts[which, None] + np.arange(len(view.people))] = view.people + moves
        return boxes * scale[source] + offset[source], source

    def component(self, m: int) -> int:
        return int(self.view[m]) % len(self.search.components)

    def features(self, m: int) -> Floats:
        """Phi of Eq. 1: its dot product with the weights of the placement's component is the score."""
        level, view, (x, y) = self.pyramid[self.level[m]], self.search.views[self.view[m]], self.corner[m]
        shifts = self._shifts(self.level[m], self.view[m], self.corner[m : m + 1])[0]
        root = level.coarse[y : y + view.root.shape[0], x : x + view.root.shape[1]]
        corners = (2 * (self.corner[m] + view.anchors) + shifts).tolist()
        parts = np.reshape([level.fine[j : j + PART, i : i + PART] for i, j in corners], view.parts.shape)
        if self._is_mirrored(m):
            root, parts = root[:, ::-1, self.search.mirror], parts[:, :, ::-1, self.search.mirror]
            shifts = shifts * [-1, 1]
        return pack(root, parts, -np.stack([shifts, shifts**2], axis=-1), BIAS_FEATURE)

    def from_component(self, m: int, boxes: Floats) -> tuple[Ints, Floats]:
        """A placement's (P, 2) shifts, and (K, 4) boxes of pixels, as its unmirrored component sees them."""
        level = self.pyramid[self.level[m]]
        shifts = self._shifts(self.level[m], self.view[m], self.corner[m : m + 1])[0]
        cells = (boxes.reshape(-1, 2, 2) - level.origin) / level.cell - self.corner[m]
        if self._is_mirrored(m):
            cells[..., 0] = self.search.views[self.view[m]].root.shape[1] - cells[:, ::-1, 0]
            shifts = shifts * [-1, 1]
        return shifts, cells.reshape(-1, 4)

    def _is_mirrored(self, m: int) -> bool:
        return self.view[m] >= len(self.search.components)

    def _shifts(self, level: int, v: int, corners: Ints) -> Ints:
        anchors = np.ascontiguousarray(corners[:, None] + self.search.views[v].anchors)
        first = self.search.first_parts[v]
        return filtering.best_shifts(self.responses[level], self.search.costs, anchors, first)

    @cached_property
    def _frames(self) -> tuple[Floats, Floats]:
        """(M, 4) scales and offsets that take a box from a root's cells to pixels."""
        table = np.reshape([(level.cell, level.origin) for level in self.pyramid], (-1, 2, 2))
        cell, origin = (np.tile(column, 2).take(self.level, axis=0) for column in table.swapaxes(0, 1))
        return cell, origin + np.hstack([self.corner, self.corner]) * cell


def _rule_out_overhang(responses: Floats, panes: int, height: int, width: int) -> None:
    """Mark the places at which a filter of that size does not fit in its pane."""
    stack = responses.reshape(panes, -1, *responses.shape[1:])
    rows, columns = max(stack.shape[1] + 1 - height, 0), max(stack.shape[2] + 1 - width, 0)
    stack[:, rows:] = stack[:, :, columns:] = filtering.NOWHERE


def _bank(filters: Sequence[Floats]) -> Floats:
    """(H, W, C) filters in the layout of `correlate`, the smaller ones filled up with zeros."""
    height, width, channels = np.max([weights.shape for weights in filters], axis=0)
    bank = np.zeros((width, channels, height, len(filters)), np.float32)
    for n, weights in enumerate(filters):
        bank[: weights.shape[1], :, : weights.shape[0], n] = weights.transpose(1, 2, 0)
    return bank
