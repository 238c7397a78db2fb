"""Keeping a run's progress on the disk."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from passerby.formats.journal import Journal, Latest, Saved
from passerby.passes import Pass, Step
from passerby.people import People
from passerby.pipeline import Job
from passerby.results.checkpoints import frozen, thawed
from passerby.results.witness import Witness
from passerby.tracks import Tracks
from passerby.video.scene import sample

FIRST_SAVE, SAVE_EVERY = 2.0, 15.0  # seconds of work; the wait doubles from the one to the other


class Recorder:
    """Tracks a job into a journal, from where that left off. `prepare` is called before the first save."""

    def __init__(self, job: Job, journal: Journal, saved: Saved | None, prepare: Callable[[], None]) -> None:
        self._job, self._journal, self._prepare = job, journal, prepare
        self.state: Pass
        self.witness: Witness
        self.state, self.witness = thawed(saved.state) if saved else (job.begin(), Witness(job))
        self._pictures = dict(saved.pictures) if saved else {}
        self.has_saved = saved is not None  # whether the folder's results are this run's
        self.prepared = False  # whether the folder has been made ready for them
        self._tail = saved.tail if saved else None
        self._tracks: list[Tracks] = []
        self._found: list[tuple[int, float, People]] = []

    def steps(self) -> Iterator[Step]:
        """To the footage's end, saving on the way."""
        if self.witness.tracked:
            return
        wait = FIRST_SAVE
        due = time.monotonic() + (0 if self._job.live else wait)  # a live overlay needs the folder at once
        for step in self._job.steps(self.state):
            if self.witness.see(self._job, self.state, step) and step.frame:
                sample(self._pictures, step.frame, self._job.footage)
            self._tracks += [stretch.tracks for stretch in step.stretches]
            if step.frame and step.found:
                self._found.append((step.frame.index, step.frame.time, step.found))
            if time.monotonic() >= due:
                self.save()
                wait = min(2 * wait, SAVE_EVERY)
                due = time.monotonic() + wait
            yield step
        self.witness.take_stock(self._job, self.state)
        ending = self.state.tail(self._job.footage)
        self.witness.add(ending)
        self._tail, self.witness.tracked = ending.tracks, True

    def save(self) -> None:
        if not self.witness.tracked:
            self.witness.take_stock(self._job, self.state)
            self._tail = thawed(frozen(self.state)).tail(self._job.footage).tracks  # which uses a pass up
        latest = self._latest([], frozen((self.state, self.witness)))
        found = Tracks.from_frames(self._found, latest.tail.footage)
        found = replace(found, people=replace(found.people, ids=np.zeros(len(found), int)))
        if not self.prepared:
            self._prepare()
            self.prepared = True
        self._journal.save(self._tracks, found, latest)
        self._tracks, self._found, self.has_saved = [], [], True

    def unsaved(self) -> Saved | None:
        """After a save that failed: the tracks that it would have left, without a state to go on from."""
        if not self.prepared:
            return None
        saved = self._journal.read()
        latest = self._latest(self._tracks, b"")
        return Saved(**vars(latest), journal=self._journal, parts=saved.parts if saved else 0)

    def _latest(self, before: list[Tracks], state: bytes) -> Latest:
        assert self._tail is not None
        footage = replace(self._tail.footage, complete=False)
        tail = replace(Tracks.concatenate([*before, self._tail]), footage=footage)
        return Latest(tail, self.witness.notes(footage), self._pictures, state)
