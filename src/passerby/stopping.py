"""Stopping long work when asked to, at a point where what has been done can be saved."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from passerby.errors import PasserbyError

_IMPATIENT = 1.0  # seconds; a quicker second Ctrl-C is the same one, passed on by a parent process
_thread = threading.local()


class Interrupted(PasserbyError):
    """Work ended early, between two frames."""

    exit_code = 1


class Stopped(Interrupted):
    """Someone asked for the work to end."""

    def __init__(self, number: int = signal.SIGTERM) -> None:
        super().__init__(number)
        self.exit_code = 128 + number

    def __str__(self) -> str:
        return "stopped"


def check() -> None:
    """Raise `Stopped` if this thread's work has been asked to end."""
    for asked in getattr(_thread, "reasons", ()):
        if number := asked():
            raise Stopped(number)


@contextmanager
def when(asked: Callable[[], int]) -> Iterator[None]:
    """Within the block, `check` raises once `asked` gives a signal's number in place of 0."""
    before = getattr(_thread, "reasons", ())
    _thread.reasons = (*before, asked)
    try:
        yield
    finally:
        _thread.reasons = before


@contextmanager
def on_signals() -> Iterator[None]:
    """Within the block, Ctrl-C and SIGTERM make `check` raise. Another Ctrl-C ends the work at once."""
    received: list[tuple[int, float]] = []

    def note(number: int, _: object) -> None:
        received.append((number, time.monotonic()))
        if number == signal.SIGINT and received[-1][1] > received[0][1] + _IMPATIENT:
            raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        with when(lambda: received[0][0] if received else 0):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
