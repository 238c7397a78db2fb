"""A live stream or camera, which stays at real time by dropping frames."""

import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import av

from passerby import stopping
from passerby.addresses import Address
from passerby.stopping import Interrupted
from passerby.tracks import ASSUMED_FPS, Footage
from passerby.video.decoded import DecodedFrame, Grid, deinterlaced
from passerby.video.feeds import Coding, Feed
from passerby.video.pictures import differ_in_shape
from passerby.video.receiver import TICKS, Receiver
from passerby.video.source import Bookmark, Frame, Source

PATIENCE = 60.0  # seconds without a picture, after which a stream counts as lost
_FIRST_PICTURE = 30.0  # seconds
_POLL = 0.1  # seconds
_MOST_THREADS = 4  # each holds a frame back
_LONGEST_STEP = 10.0  # seconds between frames that may be the camera's pace, and not an outage


class Stream(Source):
    """Gives the newest frame each time that one is asked for, and reconnects when the stream fails.

    Frames are numbered as they come in, dropped ones too. Time runs on through outages. The rate is
    measured, since a camera may state any.
    """

    live = True

    def __init__(
        self, address: Address, feed: Feed, fps: float | None, *, threads: int = 1, patience: float = PATIENCE
    ) -> None:
        self.path, self._feed, self._fps, self._patience = address, feed, fps, patience
        self._threads = min(threads or _MOST_THREADS, _MOST_THREADS)
        self._coding: Coding | None = None
        self._pending: list[float] = []  # times of the frames that have come in, but have not been given
        self._reset = False
        self._index: int = -1
        self._time: float = -1.0
        self._connect(known=False)
        try:
            first = self._newest(_FIRST_PICTURE)
            assert self._coding and first.pts
            self._grid: Grid = Grid(first, self._coding.pixel_aspect, address)
        except BaseException:
            self.close()
            raise
        self._first: av.VideoFrame | None = first
        self._began: float = first.pts / TICKS
        self.created = datetime.fromtimestamp(self._began).astimezone()
        rate = self._coding.rate if 0.1 <= self._coding.rate <= 240 else None
        super().__init__(address, [], Footage(fps=fps or rate or ASSUMED_FPS), self._grid.size)

    def frames(self, after: Bookmark = ()) -> Iterator[Frame]:
        """With a bookmark from an earlier run, numbers and times go on from that run's."""
        if after:
            self._continue(*after)
        if self._receiver.closed.is_set():
            self._connect(known=True)
        steps, seconds = 0, 0.0
        try:
            while True:
                picture, self._first = self._first or self._newest(self._patience), None
                before, frame = self._time, self._frame(picture)
                if before >= 0 and frame.time - before < _LONGEST_STEP and not self._fps:
                    steps, seconds = steps + len(frame.dropped) + 1, seconds + frame.time - before
                fps = round(steps / seconds, 2) if seconds > 1 else self.footage.fps
                self.footage = replace(self.footage, frames=frame.index + 1, fps=fps)
                self.frames_read = frame.index + 1
                yield frame
        finally:
            self.close()

    def close(self) -> None:
        self._receiver.close()

    def _connect(self, *, known: bool) -> None:
        self._receiver = Receiver(self.path, self._feed, self._fps, known=known)
        weakref.finalize(self, self._receiver.close)

    def _continue(self, began: float, index: int, seconds: float, size: tuple[int, int]) -> None:
        # The computer's clock may have been set back.
        self._began = min(began, self._began - seconds - 1)
        self._index, self._time, self._reset = index, seconds, True
        if differ_in_shape(size, self.size):
            self._grid.stored = size
        self.size = self._grid.size = size
        self.footage = replace(self.footage, width=size[0], height=size[1])

    def _newest(self, patience: float) -> av.VideoFrame:
        deadline = time.monotonic() + patience
        while True:
            stopping.check()
            backlog = self._receiver.take(_POLL)
            pictures: list[av.VideoFrame] = []
            self._pending += backlog.times
            self._reset |= backlog.reset
            if backlog.coding and backlog.coding is not self._coding:
                self._coding, self._decoder = backlog.coding, backlog.coding.decoder(self._threads)
            for packet in backlog.packets:
                with suppress(av.FFmpegError):
                    pictures = self._decoder.decode(packet)[-1:] or pictures
            if pictures and pictures[0].pts:
                return pictures[0]
            if time.monotonic() > deadline:
                raise Interrupted(f"{self.path}: no picture for {patience:g} s, so the stream counts as lost")

    def _frame(self, picture: av.VideoFrame) -> Frame:
        assert picture.pts
        stated = picture.pts / TICKS
        seconds = max(round(stated - self._began, 6), self._time + 1e-3)
        earlier = {round(moment - self._began, 6) for moment in self._pending if moment < stated}
        dropped = sorted(moment for moment in earlier if max(self._time, 0) < moment < seconds)
        self._pending = [moment for moment in self._pending if moment > stated]
        self._index, self._time = self._index + len(dropped) + 1, seconds
        [(_, picture)] = deinterlaced([(None, picture)])
        frame = DecodedFrame(self._index, seconds, picture, self._grid)
        frame.dropped, frame.cut, self._reset = dropped, self._reset, False
        frame.bookmark = self._began, self._index, seconds, self.size
        return frame
