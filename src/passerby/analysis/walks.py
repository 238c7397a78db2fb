"""Rows in the order of frames, regrouped person by person in little memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.boxes import feet
from passerby.tracks import Tracks

STATURE = 1.75  # metres, for people who have a place on the ground but no box
SPEED_WINDOW = 0.4  # seconds either side; about one step, which evens out the body's sway
LONGEST_ABSENCE = 10.0  # seconds without a row, past which nothing is assumed of the way between


@dataclass(frozen=True, eq=False)
class Rows:
    """(N, 8) time, frame, the feet's x and y, height, ground x and y, and seen.

    Pixels are those of the camera's first view; the feet are NaN while that cannot be found.
    """

    rows: Floats

    @property
    def time(self) -> Floats:
        return self.rows[:, 0]

    @property
    def feet(self) -> Floats:
        return self.rows[:, 2:4]

    @property
    def heights(self) -> Floats:
        return self.rows[:, 4]

    @property
    def ground(self) -> Floats:
        return self.rows[:, 5:7]

    @property
    def seen(self) -> Bools:
        return self.rows[:, 7] > 0


@dataclass(frozen=True, eq=False)
class Walk(Rows):
    """One person's rows."""

    id: int

    def pieces(self) -> list[Walk]:
        """Split where the person was gone for long."""
        cuts = np.flatnonzero(np.diff(self.time) > LONGEST_ABSENCE) + 1
        return [Walk(rows, self.id) for rows in np.split(self.rows, cuts)] if len(cuts) else [self]

    def lasts(self, fps: float) -> Floats:
        """(N,) the seconds for which each row stands: until the next one, or one frame at the end."""
        steps = np.diff(self.time)
        return np.append(steps, min(steps[-1], 1 / fps) if len(steps) else 1 / fps)

    @cached_property
    def speeds(self) -> Floats:
        """(N,) metres a second."""
        return np.hypot(*velocities(self.time, self.ground).T)


def velocities(time: Floats, places: Floats) -> Floats:
    """(N, 2) along one person's path: (p(t + w) - p(t - w)) / 2w, the window cut at the ends; else NaN."""
    before, after = ((time + w).clip(time[0], time[-1]) for w in (-SPEED_WINDOW, SPEED_WINDOW))
    ways = np.column_stack([np.interp(after, time, p) - np.interp(before, time, p) for p in places.T])
    return ways / np.where(after - before >= SPEED_WINDOW - 1e-6, after - before, np.nan)[:, None]


def rows_of(tracks: Tracks) -> Floats:
    """(R, 8) in the layout of `Rows`."""
    people, rows = tracks.people, np.empty((len(tracks), 8))
    rows[:, 0], rows[:, 1] = tracks.time, tracks.frame
    rows[:, 5:7] = np.nan if people.ground is None else people.ground
    rows[:, 7] = 1 if people.seen is None else people.seen
    if tracks.boxless:
        rows[:, 2:4], rows[:, 4] = rows[:, 5:7], STATURE
    else:
        steady = tracks.steady_boxes()
        boxes = np.where(np.isnan(steady), people.boxes, steady)
        rows[:, 2:4], rows[:, 4] = feet(steady), boxes[:, 3] - boxes[:, 1]
    return rows


def last_frames(chunks: Iterable[Tracks]) -> tuple[dict[int, int], int]:
    """Each person's last frame, and the number of rows."""
    last: dict[int, int] = {}
    count = 0
    for chunk in chunks:
        ids, at = np.unique(chunk.ids[::-1], return_index=True)
        last.update(zip(ids.tolist(), chunk.frame[::-1][at].tolist(), strict=True))
        count += len(chunk)
    return last, count


class Gatherer:
    """Holds a person's rows only until their last frame."""

    def __init__(self, last: dict[int, int]) -> None:
        self._last = last
        self._held: defaultdict[int, list[Floats]] = defaultdict(list)

    def add(self, ids: np.ndarray, rows: Floats) -> Iterator[Walk]:
        """The walks that these rows complete."""
        order = np.argsort(ids, kind="stable")
        people, starts = np.unique(ids[order], return_index=True)
        for person, picked in zip(people.tolist(), np.split(order, starts[1:]), strict=False):
            self._held[person].append(rows[picked])
            if rows[picked[-1], 1] == self._last[person]:
                whole = np.concatenate(self._held.pop(person))
                if len(whole := whole[np.isfinite(whole[:, 4])]):
                    yield Walk(whole, person)
