"""One pass over a recording, frame by frame, which can be put aside and taken up again."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from passerby.arrays import Floats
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

LONGEST_WAIT = 0.125  # seconds between the frames that the detector sees, where others are passed over
# More than it takes the network to see a whole picture again, and then its time linker to forget.
_REMEMBERED_SECONDS, _REMEMBERED_FRAMES = 4.0, 11


class Step(NamedTuple):
    """One frame's work. `stretches` are those that it finished.

    `frame` is None where there are no pictures, and `found` where the detector did not run.
    """

    frame: Frame | None
    found: People | None
    stretches: list[Stretch]


class Recent(NamedTuple):
    """A frame that the network may still remember, and where the source and the network were before it."""

    time: float
    cut: bool
    looked: bool
    bookmark: Bookmark
    resolution: tuple[Any, ...]


class Pass:
    """Holds only plain data. A copy made between two steps goes on as the original would.

    The detector runs on one frame in `every`, and repair fills in the rest.

    Attributes:
        frames: how many are behind it, of which `read` came from the source and `damaged` were patched up.
    """

    def __init__(self, footage: Footage, camera: Camera | None, online: bool, every: int = 1) -> None:
        self.follower, self.views = follower(footage, online=online, camera=camera), ViewWatch()
        self.frames = self.read = self.damaged = 0
        self._camera, self._cutter = camera, Cutter()
        # An estimated camera comes from the whole video, which is looking ahead.
        self._survey = None if camera or online else Survey()
        self._every, self._time, self._looked = every, 0.0, -math.inf
        self._boxes: Floats = np.empty((0, 4))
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
            due = frame.index % self._every == 0 or frame.cut or frame.time > self._looked + LONGEST_WAIT
            if not isinstance(finder, Given) and not pictures.live:
                self._remember(frame, due, finder)
            people = finder(frame) if due else None
            self._bookmark, self.damaged = frame.bookmark, self.damaged + frame.damaged
            if people is not None:
                self._looked, self._boxes = float(frame.time), people.boxes
            if not frame.damaged:
                self.views.see(frame, self._boxes, jolted=self._cutter.shots.changed > JOLT)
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
            if recent.looked:
                network(frame)
        return frames

    def _remember(self, frame: Frame, looked: bool, network: Finder) -> None:
        recent = self._recent
        recent.append(Recent(float(frame.time), frame.cut, looked, self._bookmark, network.resolution()))
        while len(recent) > _REMEMBERED_FRAMES and recent[1].time < frame.time - _REMEMBERED_SECONDS:
            recent.popleft()

    def _step(self, index: int, time: float, frame: Frame | None, people: People | None) -> Step:
        stretches, dropped = [], frame.dropped if frame else ()
        if frame and not frame.cut and time - self._time <= BRIDGED:
            for n, moment in enumerate(dropped, index - len(dropped)):
                stretches += self.follower.add(n, moment, None, None)
        try:
            # From boxes alone, a crowd that sets off together can pass for a moving camera.
            image = frame.image if frame and people is not None else None
            stretches += self.follower.add(index, time, people, image)
        except PasserbyError as error:
            raise PasserbyError(f"frame {index}: {error}") from None
        self.frames, self.read, self._time = index + 1, self.read + 1 + len(dropped), float(time)
        return Step(frame, people, [self._surveyed(stretch) for stretch in stretches])

    def _surveyed(self, stretch: Stretch) -> Stretch:
        if self._survey:
            footage = replace(stretch.tracks.footage, views=self.views.views)
            self._survey.add(replace(stretch, tracks=replace(stretch.tracks, footage=footage)))
        return stretch
