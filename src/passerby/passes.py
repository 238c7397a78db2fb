"""One pass over a recording, frame by frame, which can be put aside and taken up again."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.finders import Finder, Given
from passerby.people import People
from passerby.timeline import BRIDGED
from passerby.tracking.follow import Stretch, follower
from passerby.tracking.ground import Survey
from passerby.tracks import Footage
from passerby.video.shots import JOLT
from passerby.video.source import Bookmark, Cutter, Frame, Source
from passerby.video.views import ViewWatch

_REMEMBERED_SECONDS, _REMEMBERED_FRAMES = 2.5, 9  # more than the network's time linker looks back


class Step(NamedTuple):
    """One frame's work. `frame` is None where there are no pictures; `stretches` are those it finished."""

    frame: Frame | None
    found: People
    stretches: list[Stretch]


class Recent(NamedTuple):
    """A frame that the network may still remember, and where the source and the network were before it."""

    time: float
    cut: bool
    bookmark: Bookmark
    resolution: tuple[Any, ...]


class Pass:
    """Holds only plain data. A copy made between two steps goes on as the original would.

    Attributes:
        frames: how many are behind it, of which `read` came from the source and `damaged` were patched up.
    """

    def __init__(self, footage: Footage, camera: Camera | None, online: bool) -> None:
        self.follower, self.views = follower(footage, online=online, camera=camera), ViewWatch()
        self.frames = self.read = self.damaged = 0
        self._camera, self._cutter = camera, Cutter()
        # An estimated camera comes from the whole video, which is looking ahead.
        self._survey = None if camera or online else Survey()
        self._time = 0.0
        self._bookmark: Bookmark = ()
        self._recent: deque[Recent] = deque()

    def over_boxes(self, footage: Footage, boxes: Given) -> Iterator[Step]:
        for index in range(self.frames, footage.frames):
            yield self._step(index, index / footage.fps, None, boxes.at(index))

    def over_pictures(self, pictures: Source, finder: Finder | Given) -> Iterator[Step]:
        frames = (
            pictures.frames(self._bookmark) if isinstance(finder, Given) else self._resumed(pictures, finder)
        )
        for frame in map(self._cutter.mark, frames):
            if not isinstance(finder, Given) and not pictures.live:
                self._remember(frame, finder)
            people = finder(frame)
            self._bookmark, self.damaged = frame.bookmark, self.damaged + frame.damaged
            if not frame.damaged:
                self.views.see(frame, people.boxes, jolted=self._cutter.shots.changed > JOLT)
            yield self._step(frame.index, frame.time, frame, people)

    def tail(self, footage: Footage) -> Stretch:
        """The last stretch, with the footage and the camera of the whole. This uses the pass up."""
        stretch = self._surveyed(self.follower.finish(last=True))
        camera = self._survey.camera() if self._survey else self._camera
        footage = replace(footage, frames=self.frames, views=self.views.views)
        return replace(stretch, tracks=replace(stretch.tracks, footage=footage, camera=camera))

    def _resumed(self, pictures: Source, network: Finder) -> Iterator[Frame]:
        """The frames to come. The network is shown the last few again, so it goes on as it would have."""
        if not self._recent:
            return pictures.frames(self._bookmark)
        network.restore(self._recent[0].resolution)
        frames = pictures.frames(self._recent[0].bookmark)
        for recent, frame in zip(self._recent, frames, strict=False):
            frame.cut = recent.cut
            network(frame)
        return frames

    def _remember(self, frame: Frame, network: Finder) -> None:
        recent = self._recent
        recent.append(Recent(float(frame.time), frame.cut, self._bookmark, network.resolution()))
        while len(recent) > _REMEMBERED_FRAMES and recent[1].time < frame.time - _REMEMBERED_SECONDS:
            recent.popleft()

    def _step(self, index: int, time: float, frame: Frame | None, people: People) -> Step:
        stretches, dropped = [], frame.dropped if frame else ()
        if frame and not frame.cut and time - self._time <= BRIDGED:
            for n, moment in enumerate(dropped, index - len(dropped)):
                stretches += self.follower.add(n, moment, None, None)
        try:
            # From boxes alone, a crowd that sets off together can pass for a moving camera.
            stretches += self.follower.add(index, time, people, frame.image if frame else None)
        except PasserbyError as error:
            raise PasserbyError(f"frame {index}: {error}") from None
        self.frames, self.read, self._time = index + 1, self.read + 1 + len(dropped), float(time)
        return Step(frame, people, [self._surveyed(stretch) for stretch in stretches])

    def _surveyed(self, stretch: Stretch) -> Stretch:
        if self._survey:
            footage = replace(stretch.tracks.footage, views=self.views.views)
            self._survey.add(replace(stretch, tracks=replace(stretch.tracks, footage=footage)))
        return stretch
