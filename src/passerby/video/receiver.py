"""The thread that keeps a live connection drained, and makes a new one when it fails."""

import logging
import math
import threading
import time
from collections import deque
from dataclasses import dataclass, field

import av

from passerby.errors import PasserbyError
from passerby.video.feeds import Coding, Feed

TICKS = 1_000_000  # in a second of the timestamps that packets are given
_STALL, _LONGEST_STALL = 2.0, 32.0  # seconds of silence that end a connection
_FEW = 4  # packets before a stall, which suggest that the camera is merely slow
_RETRY = 0.5  # seconds
_BACK, _AHEAD = 1.0, 5.0  # seconds by which timestamps may stray before they count as reset
_PACE = 0.75  # of real time, in which a burst is let through
_MOST_WAITING = 3000  # packets

log = logging.getLogger("passerby")


@dataclass
class Backlog:
    """What has come in and not been taken.

    Attributes:
        times: of every frame, in seconds since 1970.
        packets: those since the last key frame, which are all that the newest picture needs.
        reset: the timestamps started again.
    """

    coding: Coding | None = None
    times: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING))
    packets: deque[av.Packet] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING))
    reset: bool = False


class Receiver:
    """`fps` spaces the frames of a stream without timestamps, which otherwise get their time of arrival."""

    def __init__(self, name: object, feed: Feed, fps: float | None, *, known: bool) -> None:
        """Unless the stream is `known` to have worked, the first failure is final."""
        self._name, self._feed, self._fps, self._known = name, feed, fps, known
        self._backlog, self._changed = Backlog(), threading.Condition()
        self._failure: Exception | None = None
        self._latest = -math.inf
        self._count = 0  # of this connection's packets
        self._broken = False
        self.closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def take(self, timeout: float) -> Backlog:
        with self._changed:
            if not self._changed.wait_for(lambda: self._backlog.packets, timeout) and self._failure:
                raise self._failure
            backlog, self._backlog = self._backlog, Backlog()
        return backlog

    def close(self) -> None:
        self.closed.set()
        if threading.current_thread() is not self._thread:  # garbage is collected in any thread
            self._thread.join(_STALL + 1)

    def _run(self) -> None:
        stall = _STALL
        while not self.closed.is_set():
            self._count, began = 0, time.monotonic()
            try:
                self._receive(stall)
                reason = "the stream has ended"
            except av.FFmpegError as error:  # whose text would quote the password
                reason = "the stream has stalled" if isinstance(error, av.ExitError) else str(error.strerror)
            except Exception as error:
                if not (self._known and isinstance(error, PasserbyError)):
                    self._failure = error
                    return
                reason = str(error)
            if 0 < self._count < _FEW and time.monotonic() > began + stall:
                stall = min(2 * stall, _LONGEST_STALL)
            if not self._broken and not self.closed.is_set():
                self._broken = True
                log.warning("%s: %s; reconnecting", self._name, reason)
            self.closed.wait(_RETRY)

    def _receive(self, stall: float) -> None:
        with self._feed(stall) as (coding, packets):
            self._known = True
            origin, due, heard = None, -math.inf, time.monotonic()
            for packet in packets:
                silence, heard = time.monotonic() - heard, time.monotonic()
                stated = packet.pts * coding.tick if coding.tick and packet.pts is not None else None
                if self._fps and not coding.tick:
                    stated = self._count / self._fps
                seconds, reset = max(time.time() if origin is None else 0, self._latest + 1e-3), False
                if stated is not None:
                    reset = (
                        origin is not None and not -_BACK < origin + stated - self._latest < silence + _AHEAD
                    )
                    if origin is None or reset:
                        origin = max(time.time(), seconds) - stated
                    seconds = origin + stated
                    due = max(due + _PACE * min(max(seconds - self._latest, 0), _STALL), heard)
                if self.closed.wait(max(due - heard, 0)):
                    return
                self._add(coding, packet, seconds, reset)

    def _add(self, coding: Coding, packet: av.Packet, seconds: float, reset: bool) -> None:
        if self._broken:
            log.warning("%s: the stream is back", self._name)
        self._broken, self._count, self._latest = False, self._count + 1, max(seconds, self._latest)
        packet.pts, packet.dts = round(seconds * TICKS), None
        with self._changed:
            backlog = self._backlog
            if packet.is_keyframe or coding is not backlog.coding:
                backlog.packets.clear()
            backlog.coding, backlog.reset = coding, backlog.reset or reset
            backlog.times.append(packet.pts / TICKS)
            backlog.packets.append(packet)
            self._changed.notify()
