"""A set of paths through a window, which takes a change only if it lowers the energy."""

import math
from collections.abc import Sequence

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.tracking.energy import Crowd, dynamics, relax, upkeep
from passerby.tracking.kalman import HEIGHT, X, Y
from passerby.tracking.records import Record
from passerby.tracking.window import Window

AROUND = 1.0  # seconds on either side of a change, over which it is judged
NOBODY: Ints = np.empty(0, np.int64)
SURE = 0.99  # the most that a link's confidence counts for


class Solution:
    """A path is the sightings that it owns, in order; a removed one is empty.

    Attributes:
        confidence: (N,) of the link that leads to each sighting; NaN where there is none.
        times: (N,) of the sightings.
        free: (N,) whether no path owns the sighting.
    """

    def __init__(self, window: Window, paths: list[Ints], confidence: Floats, settings: Record) -> None:
        self.window, self.paths, self.confidence, self.settings = window, paths, confidence, settings
        self.times = window.times[window.frames]
        self.free = np.ones(len(window.frames), bool)
        self.free[np.concatenate([NOBODY, *paths])] = False
        self._weights = dynamics(window, settings)
        self.tidy()

    def tidy(self) -> None:
        """Drop the empty paths, and note where the others are for exclusion to see."""
        self.paths = [path for path in self.paths if len(path)]
        owners = np.full(len(self.free), -1)
        for k, path in enumerate(self.paths):
            owners[path] = k
        owned = np.flatnonzero(owners >= 0)
        starts = np.searchsorted(owned, self.window.starts)
        self.crowd = Crowd(starts, owners[owned], self.stands(owned), np.ones(len(self.paths), bool))

    def stands(self, sightings: Ints) -> Floats:
        """(n, 3) the x and y of the sightings' feet, and their log heights."""
        place = self.window.sightings["place"][sightings]
        return np.column_stack([place[:, X], place[:, Y] + np.exp(place[:, HEIGHT]) / 2, place[:, HEIGHT]])

    def places(self, k: int) -> Floats:
        """Path k's place in each frame from its first to its last, at the energy's minimum."""
        self.crowd.present[k : k + 1] = False
        places, _ = relax(self.window, self.paths[k], self.crowd, self._weights, self.settings)
        self.crowd.present[k : k + 1] = True
        return places

    def attempt(
        self, change: dict[int, Ints], where: Ints, *, broken: Sequence[int] = (), made: Sequence[int] = ()
    ) -> bool:
        """Replace some paths if that lowers the energy. The number after the last adds a path.

        Args:
            where: sightings between which in time lies all that changes.
            broken, made: the sightings whose links the change breaks and makes.
        """
        old = [self.paths[k] for k in change if k < len(self.paths)]
        times, present = self.times[where], self.crowd.present
        span = self.window.starts[
            self.window.times.searchsorted((times.min() - AROUND, times.max() + AROUND))
        ]
        known = [k for k in change if k < len(present)]
        present[known] = False
        saved = sum(self._cost(path, span) for path in old) - sum(
            self._cost(p, span) for p in change.values()
        )
        # The energy knows nothing of appearance, so breaking a link must outweigh what spoke for it.
        saved += self.settings["loyalty"] * sum(
            math.log(1 - np.fmin(self.confidence[j], SURE)) for j in broken
        )
        if saved > 0:
            self.free[np.concatenate([NOBODY, *old])] = True
            for k, path in change.items():
                self.paths[k : k + 1] = [path]
                self.free[path] = False
            self.confidence[list(made)] = 1 / (1 + math.exp(-saved / self.settings["loyalty"]))
        present[known] = [len(self.paths[k]) > 0 for k in known]
        return saved > 0

    def _cost(self, path: Ints, span: Ints) -> float:
        if not len(path):
            return 0.0
        first, last = path.searchsorted(span)
        _, value = relax(self.window, path[first:last], self.crowd, self._weights, self.settings)
        return value + upkeep(self.window, path[0], path[-1], self.settings)
