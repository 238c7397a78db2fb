"""Footage in a video file."""

import heapq
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from pathlib import Path

import av
from av.container import InputContainer

from passerby.errors import PasserbyError
from passerby.tracks import ASSUMED_FPS, Footage
from passerby.video import container as facts
from passerby.video.container import open_video
from passerby.video.decoded import DecodedFrame, Orientation, deinterlaced
from passerby.video.pictures import check_size
from passerby.video.source import Frame, Source

_SAMPLING_PIXELS = 150e6  # how much to decode between key frames in order to spread a sample
_DURATION_SLACK = 0.3  # seconds by which a whole file may fall short of its stated duration
_SEEK_MARGIN = 2.0  # seconds; a seek goes by decoding times, which run ahead of showing times


class VideoFile(Source):
    """With `fps`, frames are evenly spaced at that rate, whatever their timestamps say.

    `frames` is the length that the footage is known to have, and `threads` how many decode it (0: all cores).
    """

    def __init__(self, path: Path, fps: float | None = None, *, frames: int = 0, threads: int = 1) -> None:
        self._threads = threads
        with open_video(path) as (container, stream):
            self._timed = facts.has_timestamps(container)
            self._evenly_spaced = fps is not None or not self._timed
            stated_rate = facts.stated_rate(container, stream)
            self._rate = stated_rate or ASSUMED_FPS
            self._count = frames or facts.stated_count(container, stream)
            self._duration = facts.stated_duration(container, stream) if self._timed else None
            _, first = next(_decode(container, stream), (0, None))
            if first is None:
                raise PasserbyError(f"{path}: no frame can be decoded; the video is empty or damaged")
            self.created = facts.stated_date(container)
            self._origin = first.pts if facts.always_rises(container) else None
            self._orientation = Orientation.of(first)
            width = max(round(first.width * float(stream.sample_aspect_ratio or 1)), 1)
            size = self._orientation.size(width, first.height)
        check_size(*size, path)
        footage = Footage(
            fps=fps or self._rate,
            frames=self._count or round((self._duration or 0) * self._rate),
            fps_assumed=fps is None and not (self._timed and stated_rate),
        )
        super().__init__(path, [path], footage, size)

    def __iter__(self) -> Iterator[Frame]:
        clock = _Clock(1 / self._rate)
        read, index = 0, -1
        with open_video(self.path, self._threads) as (container, stream):
            for (index, time), picture in deinterlaced(clock.stamp(container, stream)):
                read += 1
                yield self._frame(index, time, picture)
        total = max(index + 1, self._count or 0)
        shortfall = (self._duration or 0) - clock.end
        if not self._count and shortfall > max(_DURATION_SLACK, 2 / self._rate):
            total = max(total + round(shortfall * self._rate), self.footage.frames)
        self._end_pass(read=read, total=total)

    def sample(self, count: int) -> Iterator[Frame]:
        """Key frames and, where they are few, frames soon after them. Indices are estimates."""
        affordable = _SAMPLING_PIXELS / (self.size[0] * self.size[1])
        step = max(int(min(affordable, self.footage.frames or affordable) / count), 1)
        for start, wanted in self._starting_points(count).items():
            with open_video(self.path) as (container, stream):
                if start is not None:
                    container.seek(start, stream=stream)
                pictures = islice(
                    _decode(container, stream, sought=start is not None), 0, step * (wanted - 1) + 1, step
                )
                for index, picture in pictures:
                    time = index / self._rate
                    if self._timed and picture.pts is not None:
                        time = max(picture.pts - (stream.start_time or 0), 0) * float(stream.time_base)
                    [(_, picture)] = deinterlaced([(None, picture)])
                    yield self._frame(round(time * self._rate), time, picture)

    def frame_at(self, index: int) -> Frame | None:
        wanted = (index - 0.5) / self._rate
        affordable = _SAMPLING_PIXELS / (self.size[0] * self.size[1]) / self._rate
        for time, picture in self._sought(wanted) if self._origin is not None else ():
            if time >= wanted:
                return self._frame(index, time, picture)
            if wanted - time > affordable:
                break
        return None

    def _from(self, start: float) -> Iterator[Frame]:
        if self._origin is None or self._evenly_spaced:
            return iter(self)
        return (self._frame(round(time * self._rate), time, picture) for time, picture in self._sought(start))

    def _sought(self, start: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """Times and pictures from a key frame before `start`."""
        assert self._origin is not None
        with open_video(self.path, self._threads) as (container, stream):
            if sought := start > _SEEK_MARGIN:
                container.seek(self._origin + int((start - _SEEK_MARGIN) / stream.time_base), stream=stream)
            pictures = (picture for _, picture in _decode(container, stream, sought=sought))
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
        return DecodedFrame(index, time, self.size, picture, self._orientation)


class _Clock:
    """Turns timestamps into seconds that start at 0 and always rise, even if they are missing or reset."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self.end = 0.0  # when the latest frame stops being shown

    def stamp(
        self, container: InputContainer, stream: av.VideoStream
    ) -> Iterator[tuple[tuple[int, float], av.VideoFrame]]:
        tick, avi = float(stream.time_base), facts.is_avi(container)
        origin: float | None = None
        time = -self._interval
        for index, picture in _decode(container, stream):
            ticks = picture.dts if avi else picture.pts
            if ticks is not None and origin is not None and ticks * tick - origin > time + 1e-6:
                time = ticks * tick - origin
            else:
                time += self._interval
                origin = origin if ticks is None else ticks * tick - time
            self.end = time + max((picture.duration or 0) * tick, self._interval)
            yield (index, round(time, 9)), picture


def _decode(
    container: InputContainer, stream: av.VideoStream, *, sought: bool = False
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each picture with its index, which counts the damaged ones that had to be passed over."""
    index = 0
    failed: list[int] = []  # a heap of timestamps, since packets do not come in the order they are shown
    for packet in dropwhile(
        lambda p: sought and p is not None and not p.is_keyframe, _packets(container, stream)
    ):
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:
            if packet is not None:
                heapq.heappush(failed, packet.pts or 0)
            continue
        for picture in pictures:
            while failed and (picture.pts is None or failed[0] <= picture.pts):
                index += heapq.heappop(failed) != picture.pts
            yield index, picture
            index += 1


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | None]:
    """The packets up to the end, or to where the file stops making sense; then None, to drain the decoder."""
    with suppress(av.InvalidDataError):  # what is lost shows as a shortfall against the stated length
        yield from (packet for packet in container.demux(stream) if packet.size)
    yield None
