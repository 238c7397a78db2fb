"""Footage in a video file."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av

from passerby.addresses import Address
from passerby.errors import PasserbyError
from passerby.tracks import ASSUMED_FPS, Footage
from passerby.video import container as facts
from passerby.video.container import open_video
from passerby.video.decoded import DecodedFrame, Grid, deinterlaced
from passerby.video.pictures import OVER_LIMIT
from passerby.video.source import Bookmark, Frame, Source
from passerby.video.stamps import Stamp, decode, timed

_SAMPLING_PIXELS = 150e6  # how much to decode between key frames in order to spread a sample
_READ_ON = 200  # frames that are quicker to decode than to seek past, as key frames are often 250 apart
_DURATION_SLACK = 0.3  # seconds by which a whole file may fall short of its stated duration
_SEEK_MARGIN = 2.0  # seconds; a seek goes by decoding times, which run ahead of showing times


class VideoFile(Source):
    """With `fps`, frames are evenly spaced at that rate, whatever their timestamps say.

    `frames` is the length that the footage is known to have, and `threads` how many decode it (0: all cores).
    """

    def __init__(
        self, path: Path | Address, fps: float | None = None, *, frames: int = 0, threads: int = 1
    ) -> None:
        self._threads = threads
        with open_video(path) as (container, stream):
            self._timed = facts.has_timestamps(container)
            self._evenly_spaced = fps is not None or not self._timed
            stated_rate = facts.stated_rate(container, stream)
            self._rate = stated_rate or ASSUMED_FPS
            self._count = frames or facts.stated_count(container, stream)
            self.counted = not frames and bool(self._count)
            self._duration = facts.stated_duration(container, stream) if self._timed else None
            _, first = next(decode(container, stream), (0, None))
            if first is None:
                # FFmpeg forgets a size that is over the limit, so that cannot be told from damage.
                raise PasserbyError(f"{path}: no frame can be decoded; it is empty, damaged, or {OVER_LIMIT}")
            self.created = facts.stated_date(container)
            self._origin = first.pts if facts.always_rises(container) else None
            self._grid = Grid(first, float(stream.sample_aspect_ratio or 1), path)
        footage = Footage(
            fps=fps or self._rate,
            frames=self._count or round((self._duration or 0) * self._rate),
            fps_assumed=fps is None and not (self._timed and stated_rate),
        )
        super().__init__(path, [path] if isinstance(path, Path) else [], footage, self._grid.size)

    def frames(self, after: Bookmark = ()) -> Iterator[Frame]:
        read, resets = after[:2] or (0, 0)
        last = Stamp(*after[2:]) if after else None
        with open_video(self.path, self._threads) as (container, stream):
            for stamp, picture in timed(container, stream, 1 / self._rate, last):
                read, resets, last = read + 1, resets + stamp.reset, stamp
                frame = self._frame(stamp.index + stamp.missed, stamp.time, picture)
                frame.cut, frame.bookmark = stamp.reset, (read, resets, *stamp)
                yield frame
        index, end = (last.index + last.missed, last.time + last.length) if last else (-1, 0.0)
        total = max(index + 1, self._count or 0)
        shortfall = 0 if resets else (self._duration or 0) - end  # a reset makes nonsense of the duration
        if not self._count and shortfall > max(_DURATION_SLACK, 2 / self._rate):
            total = max(total + round(shortfall * self._rate), self.footage.frames)
        self._end_pass(read=read, total=total)

    def survey(self, count: int) -> Iterator[Frame]:
        with suppress(av.FFmpegError):  # a damaged index is no reason not to read the video
            return iter(list(super().survey(count)) if self.files else ())  # a server may not seek
        return iter(())

    def sample(self, count: int) -> Iterator[Frame]:
        """Key frames and, where they are few, frames soon after them. Indices are estimates."""
        affordable = _SAMPLING_PIXELS / (self.size[0] * self.size[1])
        step = max(int(min(affordable, self.footage.frames or affordable) / count), 1)
        for start, wanted in self._starting_points(count).items():
            with open_video(self.path) as (container, stream):
                if start is not None:
                    container.seek(start, stream=stream)
                pictures = islice(
                    decode(container, stream, sought=start is not None), 0, step * (wanted - 1) + 1, step
                )
                for stamp, picture in pictures:
                    time = stamp.index / self._rate
                    if self._timed and picture.pts is not None:
                        time = max(picture.pts - (stream.start_time or 0), 0) * float(stream.time_base)
                    [(_, picture)] = deinterlaced([(None, picture)])
                    yield self._frame(round(time * self._rate), time, picture)

    def frames_at(self, indices: Sequence[int]) -> Iterator[Frame]:
        affordable = _SAMPLING_PIXELS / (self.size[0] * self.size[1]) / self._rate
        time, pictures = -math.inf, self._sought(0)
        for index in indices if self._origin is not None else ():
            wanted = (index - 0.5) / self._rate
            if wanted - time > min(_READ_ON / self._rate, affordable):
                pictures = self._sought(wanted)
            found = next((pair for pair in pictures if not 0 < wanted - pair[0] <= affordable), None)
            if found is None or found[0] < wanted:
                return
            time, picture = found
            yield self._frame(index, time, picture)

    def from_before(self, start: float) -> Iterator[Frame]:
        if self._origin is None or self._evenly_spaced:
            return self.frames()
        return (self._frame(round(time * self._rate), time, picture) for time, picture in self._sought(start))

    def _sought(self, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """Times and pictures from a key frame before `start`."""
        assert self._origin is not None
        with open_video(self.path, self._threads) as (container, stream):
            if sought := start > _SEEK_MARGIN:
                container.seek(self._origin + int((start - _SEEK_MARGIN) / stream.time_base), stream=stream)
            pictures = (picture for _, picture in decode(container, stream, sought=sought))
            for ticks, picture in deinterlaced((p.pts, p) for p in pictures if p.pts is not None):
                yield float((ticks - self._origin) * stream.time_base), picture

    def _starting_points(self, count: int) -> Counter[int | None]:
        """Where to seek to (None: nowhere), and how many frames of the sample to take from there."""
        starts: dict[int | None, int | None] = {}  # by the timestamp of the key frame that a seek finds
        wanted: Counter[int | None] = Counter()
        start = None
        with open_video(self.path) as (container, stream):
            duration = self._duration or (container.duration or 0) / av.time_base
            for n in range(count if self._timed and duration else 0):
                target = (stream.start_time or 0) + int((n + 0.5) / count * duration / stream.time_base)
                try:
                    container.seek(target, stream=stream)
                    packets = islice(container.demux(stream), 1000)
                    key = next((packet for packet in packets if packet.is_keyframe), None)
                except av.FFmpegError:
                    key = None
                # Some containers seek to any packet, so no key frame may follow; then stay with the last.
                start = start if key is None else starts.setdefault(key.pts, target)
                wanted[start] += 1
        return wanted or Counter({None: count})

    def _frame(self, index: int, time: float, picture: av.VideoFrame) -> Frame:
        time = index / self.footage.fps if self._evenly_spaced else time
        return DecodedFrame(index, time, picture, self._grid)
