"""Trying every component of a model at every place in a pyramid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.pairs import filtering
from passerby.pairs.filtering import Bank
from passerby.pairs.model import BIAS_FEATURE, PART, Component, around, pack
from passerby.pairs.pyramid import Level


class Search:
    """Components made ready to run.

    Attributes:
        views: the components and then, if the features can be mirrored, their mirror images.
        types: (V,) how many people each view shows.
        bodies: (V, 2, 4) its people with the parts at rest, in cells; a single person is there twice.
        outlines: (V, 4) around them.
    """

    def __init__(self, components: Sequence[Component], mirror: Ints | None) -> None:
        self.components, self.mirror = components, mirror
        self.views = [*components, *(c.mirrored(mirror) for c in components if mirror is not None)]
        self.types = np.array([len(view.people) for view in self.views])
        self.bodies = np.array([view.people[[0, -1]] for view in self.views], float)
        self.outlines = np.array([around(view.people) for view in self.views])
        self._firsts = np.cumsum([0, *(len(view.parts) for view in self.views)])
        self._costs = filtering.shift_costs(np.concatenate([view.springs for view in self.views]))
        self._anchors = np.concatenate([view.anchors for view in self.views], dtype=np.int64)
        self._slopes = np.concatenate(
            [view.regression[:, :, [0, -1]] for view in self.views], dtype=float
        ).copy()
        self._roots = Bank.of([view.root for view in self.views], [view.bias for view in self.views])
        self._parts = Bank.of([part for view in self.views for part in view.parts], [0] * self._firsts[-1])

    def __call__(self, pyramid: Sequence[Level], least: float | None = None) -> Placements:
        """Every placement that fits in its level or, given the `least` score, only the local maxima."""
        places, scores, responses = [np.empty((0, 4), np.int64)], [np.empty(0, np.float32)], []
        for n, level in enumerate(pyramid):
            grid, parts = self.scan(level)
            at = np.argwhere(grid > filtering.FITS) if least is None else filtering.peaks(grid, least)
            places.append(np.column_stack([np.full(len(at), n), at]))
            scores.append(grid[tuple(at.T)])
            responses.append(parts)
        rows = np.concatenate(places)
        return Placements(
            self, pyramid, responses, rows[:, 0], rows[:, [2, 1]], rows[:, 3], np.hstack(scores)
        )

    def scan(self, level: Level) -> tuple[Floats, Floats]:
        """(H, W, V) scores of the views by their top left corner, and (2H, 2W, N) the parts' responses."""
        scores = filtering.correlate(level.coarse, level.panes, *self._roots)
        # The rows in which a part overhangs its pane are as many as it can shift, so it reaches no other.
        responses = filtering.correlate(level.fine, level.panes, *self._parts)
        best = filtering.distance_transform(responses, self._costs)
        filtering.add_parts(scores, best, self._anchors, self._firsts)
        return scores, responses

    def regressed(self, responses: Floats, places: Ints) -> Floats:
        """(M, 2, 4) `bodies` as the parts predict them, for roots at (M, 3) y, x and view in one level."""
        boxes = self.bodies[places[:, 2]]
        filtering.regress(boxes, places, responses, self._costs, self._anchors, self._firsts, self._slopes)
        return boxes

    def shifts(self, responses: Floats, view: int, corner: Ints) -> Ints:
        """(P, 2) fine cells by which a view's parts shift, with its root's top left corner at x, y."""
        anchors = corner + self.views[view].anchors
        return filtering.best_shifts(responses, self._costs, anchors, self._firsts[view])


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
        boxes, (scale, offset) = np.empty((len(self), 2, 4)), self._frames
        places = np.column_stack([self.corner[:, ::-1], self.view])
        for level, responses in enumerate(self.responses):
            boxes[self.level == level] = self.search.regressed(responses, places[self.level == level])
        source, person = np.nonzero(np.arange(2) < self.types[:, None])
        return boxes[source, person] * scale[source] + offset[source], source

    def component(self, m: int) -> int:
        return int(self.view[m]) % len(self.search.components)

    def features(self, m: int) -> Floats:
        """Phi of Eq. 1: its dot product with the weights of the placement's component is the score."""
        level, view, (x, y) = self.pyramid[self.level[m]], self.search.views[self.view[m]], self.corner[m]
        shifts = self._shifts(m)
        root = level.coarse[y : y + view.root.shape[0], x : x + view.root.shape[1]]
        corners = (2 * (self.corner[m] + view.anchors) + shifts).tolist()
        parts = np.reshape([level.fine[j : j + PART, i : i + PART] for i, j in corners], view.parts.shape)
        if self._is_mirrored(m):
            root, parts = root[:, ::-1, self.search.mirror], parts[:, :, ::-1, self.search.mirror]
            shifts[:, 0] *= -1
        return pack(root, parts, -np.stack([shifts, shifts**2], axis=-1, dtype=float), BIAS_FEATURE)

    def from_component(self, m: int, boxes: Floats) -> tuple[Ints, Floats]:
        """A placement's (P, 2) shifts, and (K, 4) boxes of pixels, as its unmirrored component sees them."""
        level = self.pyramid[self.level[m]]
        shifts = self._shifts(m)
        cells = (boxes.reshape(-1, 2, 2) - level.origin) / level.cell - self.corner[m]
        if self._is_mirrored(m):
            cells[..., 0] = self.search.views[self.view[m]].root.shape[1] - cells[:, ::-1, 0]
            shifts[:, 0] *= -1
        return shifts, cells.reshape(-1, 4)

    def _is_mirrored(self, m: int) -> bool:
        return self.view[m] >= len(self.search.components)

    def _shifts(self, m: int) -> Ints:
        return self.search.shifts(self.responses[self.level[m]], self.view[m], self.corner[m])

    @cached_property
    def _frames(self) -> tuple[Floats, Floats]:
        """(M, 4) scales and offsets that take a box from a root's cells to pixels."""
        table = np.reshape([(level.cell, level.origin) for level in self.pyramid], (-1, 2, 2))
        cell, origin = (np.tile(column, 2).take(self.level, axis=0) for column in table.swapaxes(0, 1))
        return cell, origin + np.hstack([self.corner, self.corner]) * cell
