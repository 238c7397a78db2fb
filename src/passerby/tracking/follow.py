"""Tracking a whole recording as a stream, in memory that does not grow with its length."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from passerby.arrays import Image, Ints
from passerby.camera import Camera
from passerby.people import People
from passerby.tracking.online import Tracker
from passerby.tracking.repair import Frame, Path, repair
from passerby.tracking.settings import Settings
from passerby.tracks import Footage, Tracks

Input = tuple[int, float, People | None] | tuple[int, float, People | None, Image | None]

_ONLINE_STRETCH = 1.0  # seconds
_STRETCH = 40.0  # seconds that one repair finishes
_MARGIN = 2.0  # seconds, beyond the longest gap, that it also sees on either side
_TICK = 1e-4  # seconds
_MOST_WAITING = 200_000  # detections; in a crowd, or if time stands still, stretches are shorter
_FRAME_LOAD = 10  # detections that a frame counts for


class Link(NamedTuple):
    """The claim that person `id`, last seen in frame `before`, is the one seen in frame `after`."""

    id: int
    before: int
    after: int
    confidence: float


@dataclass(frozen=True)
class Stretch:
    """The finished results for some consecutive frames.

    Attributes:
        tracks: their rows.
        stop: one more than the last frame's index; everything before it is now finished.
        links: those of repair's links that arrive in these frames.
        moving: the indices of the frames in which the camera moved.
    """

    tracks: Tracks
    stop: int
    links: list[Link]
    moving: list[int]


def follow(
    frames: Iterable[Input],
    footage: Footage,
    *,
    online: bool = False,
    camera: Camera | None = None,
    settings: Settings | None = None,
) -> Iterator[Stretch]:
    """Track a recording, and yield its results in order, in at least one stretch.

    Args:
        frames: (index, time, people) or (index, time, people, picture). Give frames with nobody in them
            too. `people` is None where the detector did not run; such frames are filled in.
        footage: passed on to the results. Its size, if known, tells where people can come and go.
        online: never look ahead, and so do not repair.
        camera: a calibration, which gives the results `ground`.
    """
    gatherer = follower(footage, online=online, camera=camera, settings=settings)
    for index, time, people, *picture in frames:
        yield from gatherer.add(index, time, people, picture[0] if picture else None)
    yield gatherer.finish(last=True)


def follower(
    footage: Footage, *, online: bool, camera: Camera | None, settings: Settings | None = None
) -> Follower:
    """`follow`, for a caller who owns the loop."""
    return (Follower if online else Repairer)(Tracker(camera, size=footage.size, settings=settings), footage)


class Follower:
    """Gathers the online tracker's results into stretches.

    Attributes:
        shown: the people in the last frame, unless they are yet to be repaired.
    """

    def __init__(self, tracker: Tracker, footage: Footage) -> None:
        self.tracker, self.footage = tracker, footage
        self.length = _ONLINE_STRETCH
        self.indices: list[int] = []  # of the frames that are not finished
        self.times: list[float] = []
        self.moving: list[int] = []
        self.loads = [0]  # running totals of detections, before each of them and after the last
        self.stop = 0
        self.shown = self._latest = People.concatenate([])
        self._results: list[People] = []

    def add(self, index: int, time: float, people: People | None, image: Image | None) -> list[Stretch]:
        """Take in a frame, and return the stretches that it finishes."""
        self._track(people, time, image)
        finished = [self.finish(last=True)] if self.tracker.restarted and self.times else []
        self._keep(index, float(time), people)
        if people is not None and (len(people) or not len(self._latest)):
            self._latest = people
        self.indices.append(index)
        self.times.append(float(time))
        self.loads.append(self.loads[-1] + _FRAME_LOAD + (0 if people is None else len(people)))
        if self.tracker.state.scene["moving"][0]:
            self.moving.append(index)
        if self.times[-1] - self.times[0] >= self.length or self.loads[-1] - self.loads[0] >= _MOST_WAITING:
            finished.append(self.finish(last=False))
        return finished

    def finish(self, last: bool) -> Stretch:
        """`last` says that no later frame has anything to do with these."""
        moments = np.repeat(np.arange(len(self._results)), [len(people) for people in self._results])
        people, self._results = People.concatenate(self._results), []
        return self._stretch(len(self.times), moments, people, [])

    def _track(self, people: People | None, time: float, image: Image | None) -> None:
        self.shown = self.tracker.update(people, time, image)

    def _keep(self, index: int, time: float, people: People | None) -> None:
        self._results.append(self.shown)

    def _stretch(self, count: int, moments: Ints, people: People, links: list[Link]) -> Stretch:
        """Hand over the first `count` frames, given which of them each person is in."""
        if not len(people):
            people = Tracker().update(self._latest[:0], 0.0)  # has the columns that results would have
        self.stop = self.indices[count - 1] + 1 if count else self.stop
        kept = {
            name: column for name, column in people.columns().items() if name not in ("motion", "appearance")
        }
        tracks = Tracks(
            frame=np.array(self.indices, np.int64)[moments],
            time=np.array(self.times)[moments],
            people=People.adopt(kept),
            footage=replace(self.footage, frames=max(self.footage.frames, self.stop)),
        )
        moved = bisect_left(self.moving, self.stop)
        stretch = Stretch(tracks.on_ground(self.tracker.camera), self.stop, links, self.moving[:moved])
        del self.indices[:count], self.times[:count], self.loads[:count], self.moving[:moved]
        return stretch


class Repairer(Follower):
    """Repairs overlapping windows. What is finished stays so, and hands its ids on through its sightings."""

    def __init__(self, tracker: Tracker, footage: Footage) -> None:
        super().__init__(tracker, footage)
        self._overlap = float(tracker.state.settings["longest_gap"][0]) + _MARGIN
        self.length = _STRETCH + self._overlap
        self._frames: list[Frame] = []
        self._frame_indices: list[int] = []
        self._clock: list[float] = []  # the times, made to rise strictly
        self._ids = np.zeros(0, np.int64)  # of the window's first sightings; 0 where none was given
        self._last_id = 0

    def finish(self, last: bool) -> Stretch:
        count = len(self.times)
        if not last:
            count = max(bisect_left(self.times, self.times[-1] - self._overlap), count // 2)
        paths = repair(self._frames, self.tracker.state, np.array(self._clock[:count]))
        del self._clock[:count]
        sizes = [len(frame.people) for frame in self._frames]
        indices = np.repeat(np.array(self._frame_indices, np.int64), sizes)
        ids = np.zeros(len(indices), np.int64)
        moments: list[Ints] = [np.empty(0, np.int64)]
        groups, links = [], []
        for person, path in self._name([path for path in paths if len(path.moments)]):
            frames = indices[path.members]
            done = frames <= self.indices[count - 1]
            # A path that begins just after the cut is known by its first sighting.
            ids[path.members[: max(done.sum(), 1)]] = person
            groups.append(People.adopt({**path.columns, "ids": np.full(len(path.moments), person)}))
            moments.append(path.moments)
            for k in np.flatnonzero((done & (frames >= self.stop) & (path.confidence >= 0))[1:]):
                links.append(Link(person, int(frames[k]), int(frames[k + 1]), float(path.confidence[k + 1])))

        old = len(self._frames)
        if not last:
            old = bisect_left(self._frames, self._clock[0] - self._overlap, key=lambda frame: frame.time)
            old = max(old, bisect_left(self._frame_indices, self.indices[0]))  # keeps the window bounded
        self._ids = ids[sum(sizes[:old]) :]
        del self._frames[:old], self._frame_indices[:old]
        links.sort(key=lambda link: link.after)
        return self._stretch(count, np.concatenate(moments), People.concatenate(groups), links)

    def _track(self, people: People | None, time: float, image: Image | None) -> None:
        self.tracker.take(people, time, image)

    def _keep(self, index: int, time: float, people: People | None) -> None:
        time = max(time, self._clock[-1] + _TICK) if self._clock else time
        self._clock.append(time)
        if people is not None:
            self._frames.append(Frame.of(self.tracker, people, time))
            self._frame_indices.append(index)

    def _name(self, paths: list[Path]) -> list[tuple[int, Path]]:
        """Each path with the id of its latest finished sighting, or a new one, in the order of the ids."""
        claims = []
        for path in paths:
            members = path.members[path.members < len(self._ids)]
            claims.append(int(members[self._ids[members] > 0].max(initial=-1)))
        named: dict[int, Path] = {}
        for k in sorted(range(len(paths)), key=lambda k: (-claims[k], paths[k].members[0])):
            person = int(self._ids[claims[k]]) if claims[k] >= 0 else 0
            if not person or person in named:
                person = self._last_id = self._last_id + 1
            named[person] = paths[k]
        return sorted(named.items(), key=lambda item: item[0])
