"""A recorder's consecutive files as one recording."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from passerby.errors import PasserbyError
from passerby.timeline import Clock
from passerby.video.dates import rounding, start_dates
from passerby.video.pictures import numeric_order
from passerby.video.source import Frame, Source

LONGEST_GAP_DAYS = 7


class Joined(Source):
    """Frames are numbered on through the files. Time also runs through gaps, and an overlap is read once.

    Attributes:
        offsets: the second at which each of `parts` starts. It is known after a pass; give it, with the
            parts in their order, to open the same recording again.
        placed_by: what gave the parts' places; empty if they were put end to end.
        frames_repeated: how many the last pass left out, since an earlier part had shown their time.
    """

    frames_repeated = 0

    def __init__(self, parts: Sequence[Source], offsets: Sequence[float] = ()) -> None:
        for part in parts:
            if part.size != parts[0].size:
                raise PasserbyError(f"{part.path} and {parts[0].path} differ in size, so cannot be joined")
        if len({part.path.resolve() for part in parts}) < len(parts):
            raise PasserbyError("a file is named twice, so it would be counted twice")
        self.parts, self.offsets = list(parts), list(offsets)
        self._stated: list[float] = []
        dates, self.placed_by = start_dates(parts)
        if offsets:
            self._stated = self.offsets
        elif dates:
            self.parts = [parts[n] for n in sorted(range(len(parts)), key=dates.__getitem__)]
            self._stated = [(date - min(dates)).total_seconds() for date in sorted(dates)]
            for part, start, before in zip(self.parts[1:], self._stated[1:], self._stated, strict=False):
                if start - before > LONGEST_GAP_DAYS * 86400:
                    raise PasserbyError(
                        f"{part.path} starts over {LONGEST_GAP_DAYS} days after the file before it, "
                        f"according to {self.placed_by}; track it separately"
                    )
        elif len({re.sub(r"\d+", "", str(part.path)) for part in parts}) == 1:  # a shell puts 10 before 2
            self.parts.sort(key=lambda part: (part.path.parent, numeric_order(part.path)))
        self.clock = Clock(min(dates), self.placed_by) if dates else Clock()
        footage = replace(
            self.parts[0].footage,
            frames=sum(part.footage.frames for part in parts),
            fps_assumed=any(part.footage.fps_assumed for part in parts),
        )
        super().__init__(
            self.parts[0].path, [f for part in parts for f in part.files], footage, parts[0].size
        )

    def __iter__(self) -> Iterator[Frame]:
        offsets, read, first, end = [], 0, 0, 0.0  # `first` numbers the part's first frame
        slack, self.frames_repeated = rounding(self.parts) - 1e-3, 0
        for n, part in enumerate(self.parts):
            step = 1 / part.footage.fps
            # Only a stated start that rounding cannot explain is a gap or an overlap.
            offset = self._stated[n] if self._stated and abs(self._stated[n] - end) >= slack else end
            offsets.append(offset)
            index, reached = -1, end
            for frame in part:
                index, time = frame.index, offset + frame.time
                if time < end - step / 2:
                    first -= 1
                    self.frames_repeated += 1
                    continue
                frame.index, frame.time, reached = first + index, round(time, 9), time + step
                read += 1
                yield frame
            first += part.footage.frames
            end = reached
            if not self._stated or n + 1 == len(self.parts):
                end += (part.footage.frames - index - 1) * step  # a file that was cut off keeps its length
        self.offsets = offsets
        self._end_pass(read=read, total=first)

    def between(self, start: float, end: float) -> Iterator[Frame]:
        for part, offset in zip(self.parts, self.offsets, strict=True):
            passed = offset + 2 * part.footage.frames / part.footage.fps < start and part.footage.frames
            if offset < end and not passed:
                for frame in part.between(start - offset, end - offset):
                    frame.time = round(offset + frame.time, 9)
                    start = frame.time + 0.5 / part.footage.fps
                    yield frame

    def frame_at(self, index: int) -> Frame | None:
        for part in self.parts:
            if index < part.footage.frames:
                return part.frame_at(index)
            index -= part.footage.frames
        return None

    def sample(self, count: int) -> Iterator[Frame]:
        picks = [int((n + 0.5) * len(self.parts) / count) for n in range(count)]
        for n in sorted(set(picks)):
            yield from self.parts[n].sample(picks.count(n))
