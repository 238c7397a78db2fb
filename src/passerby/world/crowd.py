"""Where people walk: parties go from stop to stop, side by side, and everyone steers round everything."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from passerby.arrays import Bools, Floats, Ints

STEP = 0.1  # seconds
LEAD_IN = 3.0  # seconds simulated before time 0; earlier than that, everyone stands at their start
ROOM = 0.26  # metres: a person's radius
_EXTENDING = threading.Lock()  # a scene may be rendered from several threads


@dataclass(frozen=True, eq=False)
class Party:
    """People who keep together.

    Attributes:
        starts: (members, 3) x, y and heading at the start of the lead-in.
        stops: (K, 3) x, y and the seconds spent there, visited round and round. With none, they go
            straight on and give way to nobody.
        speed: metres a second; with 0 they stay at their starts.
    """

    starts: Floats
    stops: Floats
    speed: float


class Crowd:
    """The paths of the parties' members, in order, simulated as far as anyone has asked."""

    def __init__(self, parties: Sequence[Party], obstacles: Floats, bounds: Floats) -> None:
        """`obstacles` are (M, 3) circles x, y, radius, and `bounds` x1, y1, x2, y2 of where one may walk."""
        sizes = [len(party.starts) for party in parties]
        self._firsts = np.cumsum([0, *sizes])
        self._stops = np.zeros((len(parties), max([1, *(len(party.stops) for party in parties)]), 3))
        for row, party in zip(self._stops, parties, strict=True):
            row[:] = np.resize(party.stops, row.shape)
        self._speeds = np.array([party.speed * (len(party.stops) > 0) for party in parties], dtype=float)
        self._obstacles, self._bounds = obstacles.astype(float), bounds.astype(float)
        self._track = np.concatenate([np.empty((0, 3)), *(party.starts for party in parties)])[None]
        headings, speeds = self._track[0, :, 2], np.repeat([party.speed for party in parties], sizes)
        self._velocity = speeds[:, None] * np.c_[np.cos(headings), np.sin(headings)]
        self._progress = np.zeros((len(parties), 3))  # stop, seconds since arriving, seconds on the way

    def at(self, times: Floats, who: Ints) -> Floats:
        """(N, K, 3) x, y and heading of those N people at their (N, K) times."""
        steps = np.maximum((times + LEAD_IN) / STEP, 0)
        before = steps.astype(int)
        with _EXTENDING:
            self._extend(before.max(initial=0) + 2)
        start, end = self._track[before, who[:, None]], self._track[before + 1, who[:, None]]
        return start + (steps - before)[..., None] * (end - start)

    def _extend(self, length: int) -> None:
        missing = length - len(self._track)
        if missing > 0:
            more = np.repeat(self._track[-1:], max(missing, len(self._track) // 4) + 1, axis=0)
            plan = (self._firsts, self._stops, self._speeds)
            _simulate(more, self._velocity, self._progress, *plan, self._obstacles, self._bounds)
            self._track = np.concatenate([self._track, more[1:]])


@numba.njit(cache=True)
def _wishes(
    now: Floats, stops: Floats, progress: Floats, speed: float, wishes: Floats, facing: Floats
) -> None:
    """Advance one party's plan, and fill in each member's wished velocity and what a waiting one faces."""
    count = len(now)
    x, y = now[:, 0].mean(), now[:, 1].mean()
    goal_x, goal_y, wait = stops[int(progress[0]) % len(stops)]
    way = np.hypot(goal_x - x, goal_y - y)
    progress[2] += STEP
    if progress[1] > 0 or way < 1.0 or progress[2] > 40:
        progress[1] += STEP
        if progress[1] > wait:
            progress[0], progress[1], progress[2] = progress[0] + 1, 0, 0
        elif progress[1] > STEP:
            wishes[:] = 0
            if count > 1:
                facing[:] = np.arctan2(y - now[:, 1], x - now[:, 0])
            return
    dx, dy = (goal_x - x) / (way + 1e-9), (goal_y - y) / (way + 1e-9)
    across = (now[:, 1] - y) * dx - (now[:, 0] - x) * dy
    for n in range(count):
        aside = ((across < across[n]).sum() - (count - 1) / 2) * (2 * ROOM + 0.08)
        wishes[n, 0] = speed * dx + 0.7 * (x - aside * dy - now[n, 0])
        wishes[n, 1] = speed * dy + 0.7 * (y + aside * dx - now[n, 1])


@numba.njit(cache=True)
def _dodge(dx: float, dy: float, vx: float, vy: float, gap: float) -> tuple[float, float]:
    """A change of velocity away from something at (dx, dy) that one nears at (vx, vy)."""
    soon = (dx * vx + dy * vy) / (vx * vx + vy * vy + 0.05)
    if not 0 < soon < 2.5:
        return 0.0, 0.0
    # The small bias to one side settles meetings that are exactly head on.
    miss_x, miss_y = vx * soon - dx + 0.02 * vy, vy * soon - dy - 0.02 * vx
    miss = np.hypot(miss_x, miss_y) + 1e-9
    push = 3 * max(gap + 0.15 - miss, 0.0) / (soon + 0.5) / miss
    return push * miss_x, push * miss_y


@numba.njit(cache=True)
def _separate(now: Floats, free: Bools, obstacles: Floats, bounds: Floats) -> None:
    """Push those who may move out of each other, out of obstacles and back within bounds."""
    for n in np.flatnonzero(free):
        for other in range(len(now) + len(obstacles)):
            thing = other >= len(now)
            there = obstacles[other - len(now)] if thing else now[other]
            dx, dy, gap = now[n, 0] - there[0], now[n, 1] - there[1], ROOM + (there[2] if thing else ROOM)
            if other != n and dx * dx + dy * dy < gap * gap:
                push = (gap / (np.hypot(dx, dy) + 1e-6) - 1) * (1.0 if thing or not free[other] else 0.6)
                now[n, 0], now[n, 1] = now[n, 0] + push * dx, now[n, 1] + push * dy
        for axis in range(2):
            now[n, axis] = min(max(now[n, axis], bounds[axis]), bounds[axis + 2])


@numba.njit(cache=True)
def _simulate(
    track: Floats,
    velocity: Floats,
    progress: Floats,
    firsts: Ints,
    stops: Floats,
    speeds: Floats,
    obstacles: Floats,
    bounds: Floats,
) -> None:
    """Fill `track[1:]` from `track[0]`."""
    count = track.shape[1]
    wishes, limits = np.zeros((count, 2)), np.zeros(count)
    for step in range(1, len(track)):
        before, now = track[step - 1], track[step]
        now[:] = before
        facing = before[:, 2].copy()
        for party in np.flatnonzero(speeds):
            a, b = firsts[party], firsts[party + 1]
            _wishes(before[a:b], stops[party], progress[party], speeds[party], wishes[a:b], facing[a:b])
            limits[a:b] = 1.12 * speeds[party]
        for n in range(count):
            if not limits[n]:
                now[n, :2] += velocity[n] * STEP
                continue
            (x, y, _), (vx, vy), (wish_x, wish_y) = before[n], velocity[n], wishes[n]
            if wish_x or wish_y:
                for other in range(count):
                    dx, dy = before[other, 0] - x, before[other, 1] - y
                    ax, ay = _dodge(dx, dy, vx - velocity[other, 0], vy - velocity[other, 1], 2 * ROOM)
                    wish_x, wish_y = wish_x + ax, wish_y + ay
                for thing in obstacles:
                    ax, ay = _dodge(thing[0] - x, thing[1] - y, vx, vy, ROOM + thing[2])
                    wish_x, wish_y = wish_x + ax, wish_y + ay
            vx, vy = vx + (wish_x - vx) * STEP / 0.45, vy + (wish_y - vy) * STEP / 0.45
            speed = np.hypot(vx, vy)
            scale = min(limits[n] / speed, 1.0) if speed > (0.0 if wish_x or wish_y else 0.08) else 0.0
            velocity[n, 0], velocity[n, 1] = vx * scale, vy * scale
            now[n, :2] += velocity[n] * STEP
            if speed * scale > 0.15:
                facing[n] = np.arctan2(vy, vx)
            turn = (facing[n] - before[n, 2] + np.pi) % (2 * np.pi) - np.pi
            if abs(turn) > 0.02:
                now[n, 2] += min(max(0.5 * turn, -0.22), 0.22)
        for _ in range(3):
            _separate(now, (limits > 0) & (velocity[:, 0] != 0), obstacles, bounds)
