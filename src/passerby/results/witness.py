"""What the tracks alone cannot tell later, noted during the one pass over the footage."""

from copy import deepcopy
from typing import Any

import numpy as np

from passerby.finders import Given
from passerby.passes import Pass, Step
from passerby.pipeline import Job
from passerby.tracking.follow import Stretch
from passerby.tracks import Footage
from passerby.video.joined import Joined
from passerby.video.source import Bookmark
from passerby.video.watch import Watch

LINKS_KEPT = 50


class Witness:
    """Is saved with the state to go on from; its `notes` are saved in a form that lasts.

    Attributes:
        tracked: tracking has reached the footage's end.
        drawn: the last frame in a finished piece of the overlay.
    """

    def __init__(self, job: Job) -> None:
        self.tracked = False
        self.drawn: Bookmark = ()
        self._watch = Watch(job.footage.fps) if job.pictures else None
        self._boxes: np.ndarray = np.empty((0, 4))
        self._links: list[list[float]] = []
        self._moving = self._lost = self._damaged = 0
        self._offsets: list[float] = []
        self._joining: list[str] = []

    def see(self, job: Job, state: Pass, step: Step) -> bool:
        """Whether the step has a frame that shows the scene from the first view."""
        self._moving += int(state.follower.tracker.state.scene["moving"][0])
        for stretch in step.stretches:
            self.add(stretch)
        if self._watch and step.frame:
            # Others' boxes may come with a stand-in for the pictures; if they move, they saw something.
            boxes = step.found.boxes if step.found else np.empty((0, 4))
            active = (
                isinstance(job.finder, Given) and len(boxes) > 0 and not np.array_equal(boxes, self._boxes)
            )
            self._boxes = boxes
            return self._watch.see(step.frame, active=active) and not state.views.displaced
        return False

    def add(self, stretch: Stretch) -> None:
        tracks = stretch.tracks
        for person, before, after, confidence in stretch.links:
            back = float(np.interp(after, tracks.frame, tracks.time))
            lost = max(back - (after - before) / tracks.footage.fps, 0)
            self._links.append([person, before, after, round(lost, 3), round(back, 3), round(confidence, 3)])
        self._links = sorted(self._links, key=lambda link: link[-1])[:LINKS_KEPT]

    def take_stock(self, job: Job, state: Pass) -> None:
        self._lost, self._damaged = state.frames - state.read, state.damaged
        if isinstance(joined := job.pictures, Joined):
            placed = f"by {joined.placed_by}" if joined.placed_by else "end to end, as they have no times"
            self._joining = [f"Joined {len(joined.parts)} files, {job.title}, placed {placed}."]
            if joined.frames_repeated:
                self._joining.append(f"They overlap, so {joined.frames_repeated:,} frames were left out.")
            self._offsets = list(joined.offsets) or self._offsets

    def notes(self, footage: Footage) -> dict[str, Any]:
        """Fields of `Run`, as they would be if the footage ended here."""
        notes = {
            "links": self._links,
            "moving": self._moving / max(footage.frames, 1),
            "lost": self._lost,
            "damaged": self._damaged,
            "offsets": self._offsets,
            "joining": self._joining,
        }
        if watch := deepcopy(self._watch):
            watch.finish(footage)
            notes |= {"duration": float(watch.duration), "gaps": watch.gaps}
        return notes
