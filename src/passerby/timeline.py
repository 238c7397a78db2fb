"""When a recording was made, and which parts of it show anything."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.errors import PasserbyError

MOST_INTERVALS = 100_000
NO_DATE = date(1900, 1, 1)  # stands in where only the time of day is known
BRIDGED = 1.0  # seconds; across a shorter gap a person's path is still plain
_NUMBER = r"(\d+(?:\.\d+)?)"


class Moment(float):
    """A frame's time, which knows its shot, so that a tracker that is given no picture notices a cut."""

    shot: int

    @staticmethod
    def of(seconds: float, shot: int) -> Moment:
        moment = Moment(seconds)
        moment.shot = shot
        return moment


class Gap(NamedTuple):
    """Unobserved seconds. The reason is missing, corrupt, frozen or black; for a line or zone, also moved."""

    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Clock:
    """The time of the first frame, if it is known, and what said so."""

    start: datetime | None = None
    origin: str = ""

    @staticmethod
    def parse(text: str) -> Clock:
        padded = re.sub(r"(^|[ T])(\d:)", r"\g<1>0\2", text.strip())
        try:
            if re.match(r"\d\d:", padded):
                return Clock(datetime.combine(NO_DATE, time.fromisoformat(padded)), "--start")
            return Clock(datetime.fromisoformat(padded), "--start")
        except ValueError:
            raise PasserbyError(
                f"{text!r} should be a time such as 2026-05-04T07:52:10 or 07:52:10"
            ) from None

    def label(self, seconds: float, *, exact: bool = False) -> str:
        """A moment as tables give it: in ISO 8601 or, without a clock, in seconds."""
        if self.start is None:
            return f"{seconds:.3f}".rstrip("0").rstrip(".")
        moment = self.start + timedelta(seconds=seconds + 0.0005)  # isoformat truncates
        shown = moment.timetz() if self.start.date() == NO_DATE else moment
        return shown.isoformat(timespec="milliseconds" if exact else "seconds")

    def seconds(self, text: str) -> float:
        """A moment that a user typed. With colons it is clock time, where there is a clock."""
        if ":" not in text:
            return parse_duration(text)
        if self.start is None:
            if not (parts := re.fullmatch(rf"(?:(\d+):)?(\d+):{_NUMBER}", text.strip())):
                raise PasserbyError(f"{text!r} should be seconds or MM:SS; for clock time, give --start")
            return 3600 * int(parts[1] or 0) + 60 * int(parts[2]) + float(parts[3])
        moment = Clock.parse(text).start
        assert moment
        if not (moment.tzinfo and self.start.tzinfo):
            moment = moment.replace(tzinfo=self.start.tzinfo)
        seconds = (moment - self.start).total_seconds()
        return seconds % 86400 if NO_DATE in (moment.date(), self.start.date()) else seconds

    def __str__(self) -> str:
        if self.start is None:
            return "Times are seconds from the first frame; give --start for clock time."
        return f"The recording starts at {self.label(0)}, according to {self.origin}."


def parse_duration(text: str) -> float:
    """Seconds, from 90, 90s, 15m, 15min or 1h30m."""
    pattern = rf"(?:{_NUMBER}h)?(?:{_NUMBER}m(?:in)?)?(?:{_NUMBER}s?)?"
    parts = re.fullmatch(pattern, text.replace(" ", "").lower())
    if not parts or not parts[0]:
        raise PasserbyError(f"{text!r} should be a length of time such as 30s, 15m or 1h")
    return sum(float(part or 0) * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True))


def interval_edges(duration: float, interval: float, clock: Clock) -> Floats:
    """The bounds, in seconds, of whole intervals that cover the recording and are counted from midnight."""
    if interval < 1 or interval % 1:
        raise PasserbyError(f"the interval should be a whole number of seconds, not {interval:g}")
    offset = 0.0
    if clock.start:
        midnight = clock.start.replace(hour=0, minute=0, second=0, microsecond=0)
        offset = (clock.start - midnight).total_seconds() % interval
    count = max(int(np.ceil((duration + offset - 1e-3) / interval)), 1)
    if count > MOST_INTERVALS:
        raise PasserbyError(f"that makes {count:,} intervals, over {MOST_INTERVALS:,}; raise --interval")
    return np.arange(count + 1) * interval - offset


def unread(frames: int, lost: int, damaged: int) -> str:
    """What to say of frames that are missing or were patched up; nothing if there are none."""
    faults = [f"only {frames - lost:,} of {frames:,} frames could be read"] if lost else []
    return ", and ".join(faults + [f"{damaged:,} of the frames read are damaged"] * bool(damaged))


class Timeline:
    """A recording's length and its gaps, which are in order and do not overlap."""

    def __init__(self, duration: float, gaps: Sequence[Gap] = ()) -> None:
        self.duration, self.gaps = duration, list(gaps)
        bounds = np.array([0, *(bound for gap in gaps for bound in gap[:2]), duration], float)
        self._bounds = np.maximum.accumulate(bounds)
        self._watched = np.r_[0, np.cumsum(np.diff(self._bounds) * (np.arange(len(bounds) - 1) % 2 == 0))]

    def without(self, more: Sequence[Gap]) -> Timeline:
        """With more gaps, which may overlap the others."""
        gaps: list[Gap] = []
        for start, end, reason in sorted([*self.gaps, *more]):
            start, end = max(start, gaps[-1].end if gaps else 0), min(end, self.duration)
            if end > start:
                gaps.append(Gap(start, end, reason))
        return Timeline(self.duration, gaps)

    def observed(self, start: Floats | float, end: Floats | float) -> Floats:
        """How many of the seconds between each start and end were observed."""
        before, after = (np.interp(moment, self._bounds, self._watched) for moment in (start, end))
        return np.asarray(after - before)

    def shows(self, times: Floats) -> Bools:
        """Whether what happened at each time could be seen."""
        return self.observed(times - BRIDGED / 2, times + BRIDGED / 2) > 1e-6
