"""The energy's jump moves: remove, shrink, split, merge, swap, grow and add.

Each is tried only near a gap, an end or a close pass, which keeps the work linear.
"""

import math

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.compiled import kernel
from passerby.tracking.kalman import HEIGHT, SWAY, WIDTH
from passerby.tracking.solution import AROUND, NOBODY, SURE, Solution
from passerby.tracking.window import Window, runs

_GAP = 0.3  # seconds without a sighting that count as a gap
_CLOSE = 1.0  # metres
_LONGEST_END = 2.0  # seconds that one shrink may drop
_SAFE = 1.0  # a path that earns this much is not worth trying to remove


def improve(solution: Solution) -> None:
    """One sweep of each kind of jump; a second finds next to nothing."""
    for jump in (remove, shrink, split, merge, swap, grow, add):
        jump(solution)
    solution.tidy()


def remove(solution: Solution) -> None:
    """The weakest go first, so that of two paths on one person the better stays."""
    earnings = _earnings(solution)
    totals = [earnings[path].sum() for path in solution.paths]
    for k in np.argsort(totals):
        if totals[k] < _SAFE:
            solution.attempt({k: NOBODY}, solution.paths[k])


def shrink(solution: Solution) -> None:
    """Drop an end: up to a gap, or as far as its sightings do not pay their way."""
    earnings = _earnings(solution)
    for k in range(len(solution.paths)):
        for way in (1, -1):
            path = solution.paths[k][::way]
            if len(path) < 2:
                break
            elapsed = np.abs(solution.times[path] - solution.times[path[0]])
            totals = np.cumsum(earnings[path[:-1]])
            lasts = {
                *np.flatnonzero(np.diff(elapsed) > _GAP)[:1],
                *([totals.argmin()] if totals.min() < 0 else []),
            }
            for last in sorted((last for last in lasts if elapsed[last] < _LONGEST_END), reverse=True):
                if solution.attempt({k: path[last + 1 :][::way].copy()}, path[[0, int(last) + 1]]):
                    break


def split(solution: Solution) -> None:
    for k in range(len(solution.paths)):
        for cut in np.flatnonzero(np.diff(solution.times[solution.paths[k]]) > _GAP)[::-1] + 1:
            path = solution.paths[k]
            halves = {k: path[:cut], len(solution.paths): path[cut:]}
            solution.attempt(halves, path[cut - 1 : cut + 1], broken=[path[cut]])


def merge(solution: Solution) -> None:
    paths = solution.paths
    alive = [k for k, path in enumerate(paths) if len(path)]
    later = np.array(sorted(alive, key=lambda k: paths[k][0]), np.int64)
    heads = np.array([paths[k][0] for k in later], np.int64)
    begun, stands = solution.times[heads], solution.stands(heads)
    for a in sorted(alive, key=lambda k: -paths[k][-1]):
        tail = paths[a][-1]
        soon = slice(*np.searchsorted(begun, solution.times[tail] + np.array([0, AROUND]), "right"))
        for b in later[soon][_close(solution, tail, stands[soon])]:
            if len(paths[b]):
                joined, head = {a: np.concatenate([paths[a], paths[b]]), b: NOBODY}, paths[b][0]
                if solution.attempt(joined, np.array([tail, head]), made=[head]):
                    break


def swap(solution: Solution) -> None:
    """Exchange two paths' tails, where they pass close by and one has a link that is not sure."""
    window, crowd, paths = solution.window, solution.crowd, solution.paths
    doubtful = [
        (a, j) for a, path in enumerate(paths) for j in path[1:][solution.confidence[path[1:]] < SURE]
    ]
    for a, j in doubtful:
        frame = window.frames[j]
        there = slice(crowd.starts[frame], crowd.starts[frame + 1])
        for b in crowd.paths[there][_close(solution, j, crowd.stands[there])]:
            one, two = paths[a], paths[b]
            m, n = one.searchsorted(window.starts[frame]), two.searchsorted(window.starts[frame])
            if a != b and 0 < m < len(one) and 0 < n < len(two):
                swapped = {a: np.concatenate([one[:m], two[n:]]), b: np.concatenate([two[:n], one[m:]])}
                links = [one[m], two[n]]
                solution.attempt(
                    swapped, np.array([one[m - 1], two[n - 1], *links]), broken=links, made=links
                )


def grow(solution: Solution) -> None:
    """Take up free sightings, mostly weak ones: in a path's gaps, and beyond its ends."""
    paths, reach = solution.paths, solution.settings["reach"]
    for k in sorted((k for k, path in enumerate(paths) if len(path)), key=lambda k: -len(paths[k])):
        found = _nearest_free(solution.window, paths[k], solution.places(k), solution.free, reach)
        # What is found between the same two sightings stands or falls together.
        for group in runs(found, np.diff(paths[k].searchsorted(found)) > 0):
            at = paths[k].searchsorted(group[0])
            grown = np.concatenate([paths[k][:at], group, paths[k][at:]])
            solution.attempt({k: grown}, grown[max(at - 1, 0) : at + len(group) + 1])


def add(solution: Solution) -> None:
    """Make a path of the free sightings that the online tracker followed as one."""
    serials, worths = solution.window.sightings["serial"], solution.window.sightings["worth"]
    free = np.flatnonzero(solution.free & (serials > 0))
    free = free[np.argsort(serials[free], kind="stable")]
    for path in runs(free, (np.diff(serials[free]) != 0) | (np.diff(solution.times[free]) > 2 * _GAP)):
        if len(path) > 2 and worths[path].mean() > solution.settings["existence"] / 2:
            solution.attempt({len(solution.paths): path}, path)


def _earnings(solution: Solution) -> Floats:
    """(N,) roughly what each sighting takes off E_det."""
    window = solution.window
    return (window.sightings["worth"] - solution.settings["existence"]) * window.spans[window.frames]


def _close(solution: Solution, j: int, stands: Floats) -> Bools:
    apart = (stands - solution.stands(np.array([j])))[:, :2] * solution.window.sightings["metres"][j]
    return np.hypot(*apart.T) < _CLOSE


@kernel
def _nearest_free(window: Window, path: Ints, places: Floats, free: Bools, reach: float) -> Ints:
    """The nearest free sighting in each frame in which a path lacks one, up to a second beyond its ends."""
    first, last = window.frames[path[0]], window.frames[path[-1]]
    start, stop = first, last
    while start > 0 and window.times[first] - window.times[start - 1] <= AROUND:
        start -= 1
    while stop + 1 < len(window.times) and window.times[stop + 1] - window.times[last] <= AROUND:
        stop += 1
    found, count, k = np.empty(stop - start + 1, np.int64), 0, 0
    for frame in range(start, stop + 1):
        if k < len(path) and window.frames[path[k]] == frame:
            k += 1
            continue
        # Beyond an end, the path goes on at the speed that it has there.
        t = min(max(frame - first, 0), last - first)
        inward = max(t - 1, 0) if frame > last else min(t + 1, last - first)
        elapsed = window.times[first + t] - window.times[first + inward]
        onward = (window.times[frame] - window.times[first + t]) / elapsed if elapsed else 0.0
        size = math.exp(max(places[t, WIDTH], places[t, HEIGHT]))
        best, least = -1, reach**2.0
        for j in range(window.starts[frame], window.starts[frame + 1]):
            if free[j] and window.sightings[j].worth > 0.01:
                s, far = window.sightings[j], 0.0
                for axis in range(4):
                    expected = places[t, axis] + onward * (places[t, axis] - places[inward, axis])
                    off = (s.place[axis] - expected) / (size if axis < WIDTH else 1.0)
                    far += off * off / (window.noise[axis, SWAY] * (1 + s.blur))
                if far < least:
                    best, least = j, far
        if best >= 0:
            found[count] = best
            count += 1
    return found[:count]
