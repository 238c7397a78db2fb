"""The energy's jump moves: remove, shrink, split, merge, swap, grow and add. Each stays if it lowers E.

A path is the sightings that it owns, in order. Jumps are tried only near a gap, an end or a close pass,
and are judged on the seconds around it.
"""

import math

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.tracking.compiled import Record, kernel
from passerby.tracking.energy import PERSON, Crowd, dynamics, relax, upkeep
from passerby.tracking.kalman import HEIGHT, SWAY, WIDTH, X, Y
from passerby.tracking.window import Window

_AROUND = 1.0  # seconds on either side of a jump
_GAP = 0.3  # seconds without a sighting that count as a gap
_NOBODY = np.empty(0, np.int64)


class Solution:
    """Paths through a window, with (N,) the confidence of the link that leads to each sighting."""

    def __init__(self, window: Window, paths: list[Ints], confidence: Floats, settings: Record) -> None:
        self.window, self.paths, self.confidence, self.settings = window, paths, confidence, settings
        self._times = window.times[window.frames]
        self._weights = dynamics(window, settings)
        self._free = np.ones(len(window.frames), bool)
        for path in paths:
            self._free[path] = False
        self._survey(
            [window.sightings["place"][path] for path in paths], [window.frames[path] for path in paths]
        )

    def improve(self) -> None:
        """One sweep of each kind of jump."""
        for jump in (self.remove, self.shrink, self.split, self.merge, self.swap, self.grow, self.add):
            jump()
        self.paths = [path for path in self.paths if len(path)]
        self._survey(
            [self.window.sightings["place"][path] for path in self.paths],
            [self.window.frames[path] for path in self.paths],
        )

    def places(self, k: int) -> Floats:
        """Path k's place in each frame from its first to its last, at the energy's minimum."""
        self._crowd.present[k : k + 1] = False
        places, _ = relax(self.window, self.paths[k], self._crowd, self._weights, self.settings)
        self._crowd.present[k : k + 1] = True
        return places

    def remove(self) -> None:
        """The weakest go first, so that of two paths on one person the better stays."""
        profit = (self.window.sightings["worth"] - self.settings["existence"]) * self.window.spans[
            self.window.frames
        ]
        profits = [profit[path].sum() for path in self.paths]
        for k in np.argsort(profits):
            if profits[k] < 1:
                self._try({k: _NOBODY}, -np.inf, np.inf)

    def shrink(self) -> None:
        """Drop an end: up to a gap, or as far as its sightings do not pay their way."""
        loss = self.settings["existence"] - self.window.sightings["worth"]
        for k in range(len(self.paths)):
            for way in (1, -1):
                path = self.paths[k][::way]
                if len(path) < 2:
                    continue
                times = self._times[path]
                gaps = np.flatnonzero(np.abs(np.diff(times)) > _GAP)[:1] + 1
                losses = np.cumsum(loss[path[:-1]])
                cuts = {*gaps.tolist(), int(losses.argmax()) + 1 if losses.max() > 0 else 0} - {0}
                for cut in sorted(cuts, reverse=True):
                    if abs(times[cut - 1] - times[0]) < 2 and self._try(
                        {k: path[cut:][::way].copy()}, *sorted(times[[0, cut]])
                    ):
                        break

    def split(self) -> None:
        for k in range(len(self.paths)):
            for cut in np.flatnonzero(np.diff(self._times[self.paths[k]]) > _GAP)[::-1] + 1:
                path = self.paths[k]
                self._try(
                    {k: path[:cut], len(self.paths): path[cut:]},
                    *self._times[path[cut - 1 : cut + 1]],
                    broken=(path[cut],),
                )

    def merge(self) -> None:
        alive = [k for k, path in enumerate(self.paths) if len(path)]
        heads = sorted((self.paths[k][0], k) for k in alive)
        begun = self._times[[j for j, _ in heads]]
        sightings = self.window.sightings
        for i, a in sorted(((self.paths[k][-1], k) for k in alive), reverse=True):
            first, last = np.searchsorted(begun, [self._times[i], self._times[i] + _AROUND], "right")
            for j, b in heads[first:last]:
                close = (
                    np.abs(sightings["place"][i, :2] - sightings["place"][j, :2]).max()
                    < sightings["size"][i] / 2
                )
                joined = {a: np.concatenate([self.paths[a], self.paths[b]]), b: _NOBODY}
                if (
                    close
                    and len(self.paths[b])
                    and self._try(joined, self._times[i], self._times[j], made=(j,))
                ):
                    break

    def swap(self) -> None:
        """Exchange two paths' tails, where they pass close by and one has a link."""
        window, crowd = self.window, self._crowd
        links = [
            (j, a) for a, path in enumerate(self.paths) for j in path[1:][self.confidence[path[1:]] < 0.99]
        ]
        for j, a in links:
            frame, (x, y, _, log_height) = window.frames[j], window.sightings["place"][j]
            rows = slice(crowd.starts[frame], crowd.starts[frame + 1])
            apart = (crowd.stands[rows, :2] - (x, y + math.exp(log_height) / 2)) * window.metres[j]
            for b in crowd.paths[rows][np.hypot(*apart.T) < 3 * PERSON]:
                one, two = self.paths[a], self.paths[b]
                m, n = (np.searchsorted(path, window.starts[frame]) for path in (one, two))
                if a != b and 0 < m < len(one) and 0 < n < len(two):
                    swapped = {a: np.concatenate([one[:m], two[n:]]), b: np.concatenate([two[:n], one[m:]])}
                    times, links_to = self._times[[one[m - 1], two[n - 1], one[m], two[n]]], (one[m], two[n])
                    self._try(swapped, times.min(), times.max(), broken=links_to, made=links_to)

    def grow(self) -> None:
        """Take up free sightings, mostly weak ones: in a path's gaps, and beyond its ends."""
        for k in sorted(range(len(self.paths)), key=lambda k: -len(self.paths[k])):
            if not len(path := self.paths[k]):
                continue
            found = _gather(self.window, path, self.places(k), self._free, self.settings)
            if not len(found):
                continue
            # What is found between the same two sightings stands or falls together.
            for group in np.split(found, np.flatnonzero(np.diff(np.searchsorted(path, found))) + 1):
                path = self.paths[k]
                at = np.searchsorted(path, group[0])
                grown = np.concatenate([path[:at], group, path[at:]])
                times = self._times[grown[max(at - 1, 0) : at + len(group) + 1]]
                self._try({k: grown}, times[0], times[-1])

    def add(self) -> None:
        """Make a path of the free sightings that the online tracker followed as one."""
        sightings = self.window.sightings
        free = np.flatnonzero(self._free & (sightings["serial"] > 0))
        free = free[np.argsort(sightings["serial"][free], kind="stable")]
        breaks = (np.diff(sightings["serial"][free]) != 0) | (np.diff(self._times[free]) > 2 * _GAP)
        for path in np.split(free, np.flatnonzero(breaks) + 1):
            if len(path) > 2 and sightings["worth"][path].mean() > self.settings["existence"] / 2:
                self._try({len(self.paths): path}, -np.inf, np.inf)

    def _try(
        self,
        change: dict[int, Ints],
        start: float,
        end: float,
        *,
        broken: tuple[int, ...] = (),
        made: tuple[int, ...] = (),
    ) -> bool:
        """Replace some paths, which differ only from `start` to `end`, if that lowers the energy."""
        old = {k: self.paths[k] for k in change if k < len(self.paths)}
        present = self._crowd.present
        known = [k for k in change if k < len(present)]
        present[known] = False
        saved = sum(self._cost(path, start, end) for path in old.values())
        saved -= sum(self._cost(path, start, end) for path in change.values())
        # The energy knows nothing of appearance, so breaking a link must outweigh what spoke for it.
        sure = [min(0.99, self.confidence[j]) if self.confidence[j] > 0 else 0.99 for j in broken]
        saved -= self.settings["loyalty"] * sum(-math.log(1 - p) for p in sure)
        if saved > 0:
            for path in old.values():
                self._free[path] = True
            for k, path in change.items():
                self.paths[k : k + 1] = [path]
                self._free[path] = False
            self.confidence[list(made)] = 1 / (1 + math.exp(-saved / self.settings["loyalty"]))
        present[known] = [len(self.paths[k]) > 0 for k in known if k < len(self.paths)]
        return saved > 0

    def _cost(self, path: Ints, start: float, end: float) -> float:
        if not len(path):
            return 0.0
        frames = self.window.times.searchsorted((start - _AROUND, end + _AROUND))
        first, last = path.searchsorted(self.window.starts[frames])
        _, value = relax(self.window, path[first:last], self._crowd, self._weights, self.settings)
        return value + upkeep(self.window, path, self.settings)

    def _survey(self, places: list[Floats], frames: list[Ints]) -> None:
        """Note where every path's sightings are, for exclusion."""
        place, frame = np.concatenate([np.empty((0, 4)), *places]), np.concatenate([_NOBODY, *frames])
        paths = np.repeat(np.arange(len(frames)), [len(f) for f in frames]).astype(np.int64)
        stands = np.column_stack([place[:, X], place[:, Y] + np.exp(place[:, HEIGHT]) / 2, place[:, HEIGHT]])
        order = np.argsort(frame, kind="stable")
        starts = np.searchsorted(frame[order], np.arange(len(self.window.starts)))
        self._crowd = Crowd(starts, paths[order], stands[order], np.ones(len(frames), bool))


@kernel
def _gather(window: Window, path: Ints, places: Floats, free: Bools, settings: Record) -> Ints:
    """The nearest free sighting in each frame that a path lacks one, and on from its ends while they last."""
    first, last = window.frames[path[0]], window.frames[path[-1]]
    start, stop = first, last
    while start > 0 and window.times[first] - window.times[start] < _AROUND:
        start -= 1
    while stop + 1 < len(window.times) and window.times[stop] - window.times[last] < _AROUND:
        stop += 1
    found, count, k = np.empty(stop - start + 1, np.int64), 0, 0
    for frame in range(start, stop + 1):
        if k < len(path) and window.frames[path[k]] == frame:
            k += 1
            continue
        t = min(max(frame - first, 0), last - first)
        inward = max(t - 1, 0) if frame > last else min(t + 1, last - first)
        elapsed = window.times[first + t] - window.times[first + inward]
        onward = (window.times[frame] - window.times[first + t]) / elapsed if elapsed else 0.0
        size, best, least = (
            math.exp(max(places[t, WIDTH], places[t, HEIGHT])),
            -1,
            settings.claim * settings.reach**2,
        )
        for j in range(window.starts[frame], window.starts[frame + 1]):
            if free[j] and window.sightings[j].worth > 0.01:
                far = 0.0
                for axis in range(4):
                    expected = places[t, axis] + onward * (places[t, axis] - places[inward, axis])
                    off = (window.sightings[j].place[axis] - expected) / (size if axis < WIDTH else 1.0)
                    far += off * off / window.noise[axis, SWAY]
                if far < least * (1 + window.sightings[j].blur):
                    best, least = j, far / (1 + window.sightings[j].blur)
        if best >= 0:
            found[count] = best
            count += 1
    return found[:count]
