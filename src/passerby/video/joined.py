"""A recorder's consecutive files as one recording."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.timeline import Clock
from passerby.video.dates import rounding, start_dates
from passerby.video.pictures import numeric_order
from passerby.video.source import Bookmark, Frame, Source

LONGEST_GAP_DAYS = 7


class Joined(Source):
    """Frames are numbered on through the files. Time also runs through gaps, and an overlap is read once.

    Attributes:
        offsets: the second at which each of `parts` starts. A pass fills it in; give it, with the
            parts in their order, to open the same recording again.
        placed_by: what gave the parts' places; empty if they were put end to end.
        frames_repeated: how many the last pass left out, since an earlier part had shown their time.
    """

    frames_repeated = 0

    def __init__(self, parts: Sequence[Source], offsets: Sequence[float] = ()) -> None:
        for part in parts:
            if part.size != parts[0].size:
                raise PasserbyError(f"{part.path} and {parts[0].path} differ in size, so cannot be joined")
            if not part.files:
                raise PasserbyError(f"{part.path}: only files and folders can be joined")
        if len({part.files[0].resolve() for part in parts}) < len(parts):
            raise PasserbyError("a file is named twice, so it would be counted twice")
        self.parts, self.offsets = list(parts), list(offsets)
        self.counted = all(part.counted for part in parts)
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
            self.parts.sort(key=lambda part: [numeric_order(Path(p)) for p in Path(str(part.path)).parts])
        self.clock = Clock(min(dates), self.placed_by) if dates else Clock()
        footage = replace(
            self.parts[0].footage,
            frames=sum(part.footage.frames for part in parts),
            fps_assumed=any(part.footage.fps_assumed for part in parts),
        )
        super().__init__(
            self.parts[0].path, [f for part in parts for f in part.files], footage, parts[0].size
        )

    def frames(self, after: Bookmark = ()) -> Iterator[Frame]:
        # `first` numbers the part's first frame, and `end` is when the parts before it end.
        begin, inner, earlier, read, repeated, first, end, index, reached = after or (
            0,
            (),
            (),
            0,
            0,
            0,
            0.0,
            -1,
            0.0,
        )
        offsets = self.offsets = list(earlier)
        slack = rounding(self.parts) - 1e-3
        for n, part in enumerate(self.parts[begin:], begin):
            step = 1 / part.footage.fps
            if not inner:
                # Only a stated start that rounding cannot explain is a gap or an overlap.
                offsets.append(
                    self._stated[n] if self._stated and abs(self._stated[n] - end) >= slack else end
                )
                index, reached = -1, end
            so_far = tuple(offsets)
            for frame in part.frames(inner):
                index, time = frame.index, offsets[n] + frame.time
                if time < end - step / 2:
                    first, repeated = first - 1, repeated + 1
                    continue
                frame.index, frame.time, reached = first + index, round(time, 9), time + step
                read += 1
                frame.bookmark = n, frame.bookmark, so_far, read, repeated, first, end, index, reached
                yield frame
            inner = ()
            first += part.footage.frames
            end = reached
            if not self._stated or n + 1 == len(self.parts):
                end += (part.footage.frames - index - 1) * step  # a file that was cut off keeps its length
        self.frames_repeated = repeated
        self._end_pass(read=read, total=first)

    def between(self, start: float, end: float) -> Iterator[Frame]:
        for part, offset in zip(self.parts, self.offsets, strict=False):
            passed = offset + 2 * part.footage.frames / part.footage.fps < start and part.footage.frames
            if offset < end and not passed:
                for frame in part.between(start - offset, end - offset):
                    frame.time = round(offset + frame.time, 9)
                    start = frame.time + 0.5 / part.footage.fps
                    yield frame

    def frames_at(self, indices: Sequence[int]) -> Iterator[Frame]:
        for part in self.parts:
            yield from part.frames_at([index for index in indices if 0 <= index < part.footage.frames])
            indices = [index - part.footage.frames for index in indices]

    def sample(self, count: int) -> Iterator[Frame]:
        picks = [int((n + 0.5) * len(self.parts) / count) for n in range(count)]
        for n in sorted(set(picks)):
            yield from self.parts[n].sample(picks.count(n))
