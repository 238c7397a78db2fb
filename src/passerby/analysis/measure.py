"""Everything that the tables and the page say, from two passes over the tracks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from passerby.analysis.crossings import NARROWEST_BAND, Crossing, cross
from passerby.analysis.marks import Mark, Zone, signed_area
from passerby.analysis.walks import Gatherer, Rows, Walk, last_frames, rows_of
from passerby.arrays import Bools, Floats, Ints
from passerby.timeline import Gap, Timeline
from passerby.tracks import Footage, Tracks

_CHART_POINTS = 600
_SAMPLED_ROWS = 300_000
_IN_VIEW = 0.9  # the share of a mark that has to stay in the picture when the camera moves
_SAMPLED_PATHS, _PATH_POINTS = 400, 80


class Person(NamedTuple):
    """`seen` is the share of the rows that the detector saw. Metres and speed are NaN where unknown."""

    id: int
    start: float
    end: float
    seen: float
    metres: float
    speed: float


class Visit(NamedTuple):
    """`whole` is false if the person appeared or vanished in the zone, or part of the stay is unobserved."""

    start: float
    end: float
    id: int
    whole: bool


class Occupancy:
    """How many people are somewhere, and how fast they go, in each interval between `edges`."""

    def __init__(self, edges: Floats, timeline: Timeline) -> None:
        self.edges, self.timeline = edges, timeline
        self.observed = timeline.observed(edges[:-1], edges[1:]).round(3)
        self.most = np.zeros(len(self.observed), int)
        self._sums = np.zeros((3, len(self.observed)))  # person-seconds, those with a speed, metres

    def bins(self, times: Floats) -> Ints:
        return (np.searchsorted(self.edges, times + 1e-9, "right") - 1).clip(0, len(self.observed) - 1)

    def add_frames(self, times: Floats) -> None:
        """The times of rows from whole frames."""
        moments, counts = np.unique(times, return_counts=True)
        np.maximum.at(self.most, self.bins(moments), counts * self.timeline.shows(moments))

    def add_rows(self, times: Floats, lasts: Floats, speeds: Floats) -> None:
        """One person's rows, each spread over the intervals that it lasts into."""
        if len(times):
            first, last = self.bins(np.array([times[0], times[-1] + lasts[-1]]))
            seconds, known = self.timeline.observed(times, times + lasts), np.isfinite(speeds)
            moments = np.maximum.accumulate(np.column_stack([times, times + lasts]).ravel())
            amounts = seconds, seconds * known, np.where(known, seconds * speeds, 0)
            for sums, amount in zip(self._sums, amounts, strict=True):
                so_far = np.r_[0, np.cumsum(amount)].repeat(2)[1:-1]
                sums[first : last + 1] += np.diff(np.interp(self.edges[first : last + 2], moments, so_far))

    @property
    def mean(self) -> Floats:
        return self._sums[0] / np.where(self.observed > 0, self.observed, np.nan)

    @property
    def speed(self) -> Floats:
        return self._sums[2] / np.where(self._sums[1] > 1e-9, self._sums[1], np.nan)


@dataclass(eq=False)
class Counted:
    """One line's or zone's results. A line has no visits, no people in it, and NaN for its area in m²."""

    mark: Mark
    directions: tuple[str, str]
    occupancy: Occupancy
    area: float
    crossings: list[Crossing] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)

    def times(self, forward: bool) -> Floats:
        return np.array([crossing.time for crossing in self.crossings if crossing.forward == forward])

    def counts(self, forward: bool) -> Floats:
        """For each interval; NaN if none of it was observed."""
        observed = self.occupancy.observed
        counts = np.bincount(self.occupancy.bins(self.times(forward)), minlength=len(observed))
        return np.where(observed > 0, counts, np.nan)


def out_of_view(mark: Mark | None, footage: Footage) -> list[Gap]:
    """When the camera had moved so that its first view cannot be found, or the mark has left the picture."""
    if not (footage.views and footage.size):
        return []

    def visible(points: Floats) -> Bools:
        return np.asarray(((points >= 0) & (points <= np.array(footage.size))).all(axis=1))

    points = np.linspace(mark.outline[:-1], mark.outline[1:], 32).reshape(-1, 2) if mark else np.empty((0, 2))
    if isinstance(mark, Zone):  # a side may run along the picture's edge; what counts is the inside
        points = np.linspace(points, points.mean(axis=0), 8).reshape(-1, 2)
    points = points[visible(points)]
    ends = [*(view.time for view in footage.views[1:]), np.inf]
    return [
        Gap(view.time, end, "moved")
        for view, end in zip(footage.views, ends, strict=True)
        if view.to_first is None or visible(view.show(points)).sum() < _IN_VIEW * len(points)
    ]


class Measures:
    """Measure the tracks that `chunks` gives each time it is called, in stretches that split no frame.

    Attributes:
        counted: one for each mark, in the intervals between `edges`.
        presence: the people in the whole picture, in steps fine enough for a chart.
        sample: an even sample of the rows.
        paths: an even sample of the people, with few rows each.
    """

    def __init__(
        self, chunks: Callable[[], Iterable[Tracks]], marks: Sequence[Mark], timeline: Timeline, edges: Floats
    ) -> None:
        first = next(iter(chunks()))
        self.footage, self.camera, self.boxless = first.footage, first.camera, first.boxless
        self.timeline = timeline
        steps = max(min(_CHART_POINTS, self.footage.frames), 1)
        self.presence = Occupancy(np.linspace(0, timeline.duration, steps + 1), timeline)
        self.counted = [
            Counted(
                mark,
                mark.directions(y_up=self.boxless),
                Occupancy(edges, timeline.without(out_of_view(mark, self.footage))),
                self._area(mark),
            )
            for mark in marks
        ]
        self.people: list[Person] = []
        self.paths: list[Walk] = []

        last, total = last_frames(chunks())
        self._path_stride = len(last) // _SAMPLED_PATHS + 1
        gatherer, random, samples = Gatherer(last), np.random.default_rng(0), []
        for chunk in chunks():
            rows = rows_of(chunk)
            lucky = random.random(len(rows)) * total < _SAMPLED_ROWS
            samples.append(rows[lucky & np.isfinite(rows[:, 2:5]).all(axis=1) & timeline.shows(chunk.time)])
            self.presence.add_frames(chunk.time)
            for counted in self.counted:
                if isinstance(counted.mark, Zone):
                    counted.occupancy.add_frames(chunk.time[counted.mark.contains(rows[:, 2:4])])
            for walk in gatherer.add(chunk.ids, rows):
                self._add(walk)
        self.sample = Rows(np.concatenate(samples))
        self.people.sort()
        for counted in self.counted:
            counted.crossings.sort()
            counted.visits.sort()

    def _area(self, mark: Mark) -> float:
        if not isinstance(mark, Zone) or not (self.camera or self.boxless):
            return np.nan
        # A lens bends the sides, so they are followed in short steps.
        border = np.linspace(mark.points, mark.outline[1:], 16, endpoint=False, axis=1).reshape(-1, 2)
        return abs(signed_area(self.camera.to_ground(border) if self.camera else border))

    def _add(self, walk: Walk) -> None:
        metres = timed = 0.0
        for piece in walk.pieces():
            lasts = piece.lasts(self.footage.fps)
            speeds = np.full(len(lasts), np.nan) if self.footage.fps_assumed else piece.speeds
            seconds = self.timeline.observed(piece.time, piece.time + lasts) * np.isfinite(speeds)
            metres, timed = metres + float(np.nansum(seconds * speeds)), timed + float(seconds.sum())
            self.presence.add_rows(piece.time, lasts, speeds)
            placed = np.isfinite(piece.feet).all(axis=1)
            for counted in self.counted if placed.any() else ():
                self._count(counted, Walk(piece.rows[placed], piece.id), lasts[placed], speeds[placed])
        if len(self.people) % self._path_stride == 0:
            picks = np.linspace(0, len(walk.rows) - 1, min(len(walk.rows), _PATH_POINTS)).round().astype(int)
            self.paths.append(Walk(walk.rows[picks], walk.id))
        travel = (metres, metres / timed) if timed else (np.nan, np.nan)
        self.people.append(Person(walk.id, walk.time[0], walk.time[-1], float(walk.seen.mean()), *travel))

    def _count(self, counted: Counted, walk: Walk, lasts: Floats, speeds: Floats) -> None:
        timeline = counted.occupancy.timeline
        begins_inside, crossings = cross(walk, counted.mark, 0 if self.boxless else NARROWEST_BAND)
        if crossings:
            times = np.array([crossing.time for crossing in crossings])
            shown = timeline.shows(times) & (counted.occupancy.observed[counted.occupancy.bins(times)] > 0)
            counted.crossings += [crossing for crossing, keep in zip(crossings, shown, strict=True) if keep]
        if isinstance(counted.mark, Zone):
            inside = counted.mark.contains(walk.feet)
            counted.occupancy.add_rows(walk.time[inside], lasts[inside], speeds[inside])
            moments = [(walk.time[0], False)] * begins_inside + [(c.time, True) for c in crossings]
            moments.append((walk.time[-1] + lasts[-1], False))
            for (start, entered), (end, left) in zip(moments[::2], moments[1::2], strict=False):
                if observed := float(timeline.observed(start, end)):
                    whole = entered and left and observed > end - start - 1
                    counted.visits.append(Visit(float(start), float(end), walk.id, bool(whole)))
