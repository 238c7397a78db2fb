"""Decoding a file's pictures, and giving each its number and a time that always rises."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

import av
from av.container import InputContainer

from passerby import stopping
from passerby.errors import PasserbyError
from passerby.video.container import is_avi
from passerby.video.decoded import deinterlaced

_JITTER = 2.5  # frames by which a timestamp may go back without being a reset
_LONGEST_LOSS = 60.0  # seconds; a longer leap is a pause in the recording
_IN_DECODER = 40  # frames by which a packet may be ahead of the pictures


class Stamp(NamedTuple):
    """What is known of a decoded picture; enough to go on from it later.

    Attributes:
        index: its number, which counts the damaged pictures that had to be passed over.
        stated: its timestamp in seconds, if it has one.
        length: the seconds for which it is shown.
        packet: the number of a packet from which decoding reaches it with all its neighbours whole.
        suspect: for how many more pictures a leap in time may be due to a broken packet.
        missed: how many pictures so far were lost in such leaps; they are not in `index`.
        time: seconds from the first picture.
        origin: the timestamp that now stands for time 0.
        reset: the timestamps start again with it.
    """

    index: int  # type: ignore[assignment]
    stated: float | None
    length: float
    packet: int
    suspect: int
    missed: int = 0
    time: float = 0.0
    origin: float | None = None
    reset: bool = False


Stamped = Iterator[tuple[Stamp, av.VideoFrame]]


def timed(container: InputContainer, stream: av.VideoStream, interval: float, last: Stamp | None) -> Stamped:
    """Progressive pictures with their times, from the start or from after `last`."""
    pictures = deinterlaced(decode(container, stream, skip=last.packet if last else 0))
    shift = _pass_over(pictures, last) if last else 0
    for stamp, picture in _without_strays(pictures, interval, last.stated if last else None):
        time, origin, reset = (last.time + interval, last.origin, False) if last else (0.0, None, False)
        if stamp.stated is not None:
            reset = bool(last and last.stated is not None and stamp.stated < last.stated - _JITTER * interval)
            if origin is None or reset:
                origin = stamp.stated - time
            elif last and stamp.stated - origin > last.time + 1e-6:
                time = stamp.stated - origin
        # Files that were put end to end have a broken packet too, so one counts only with a leap.
        suspect, missed = max(stamp.suspect, last.suspect - 1 if last else 0), last.missed if last else 0
        if last and suspect and time < last.time + _LONGEST_LOSS:
            missed += max(round((time - last.time) / interval) - (stamp.index + shift - last.index), 0)
        last = stamp._replace(
            suspect=suspect,
            missed=missed,
            index=stamp.index + shift,
            length=max(stamp.length, interval),
            time=round(time, 9),
            origin=origin,
            reset=reset,
        )
        yield last, picture


def decode(
    container: InputContainer, stream: av.VideoStream, *, skip: int = 0, sought: bool = False
) -> Stamped:
    """Each picture, after `skip` packets; or, if a place has been `sought`, from the next key frame."""
    tick, avi = float(stream.time_base), is_avi(container)
    index, latest, suspect = 0, None, 0
    failed: list[int] = []  # a heap of timestamps, since packets do not come in the order they are shown
    waiting: dict[int | None, int] = {}  # the numbers of key frames in the decoder, by their timestamps
    keys: deque[int] = deque(maxlen=2)
    packets = islice(enumerate(_packets(container, stream)), skip, None)
    for number, packet in dropwhile(lambda p: sought and p[1] is not None and not p[1].is_keyframe, packets):
        stopping.check()
        if packet is not None:
            suspect = _IN_DECODER if packet.is_corrupt else suspect
            if packet.is_keyframe and not avi:
                waiting.setdefault(packet.pts, number)
        try:
            pictures = stream.decode(packet)
        except av.FFmpegError:
            if packet is not None:
                heapq.heappush(failed, packet.pts or 0)
            continue
        for picture in pictures:
            while failed and (picture.pts is None or failed[0] <= picture.pts):
                index += heapq.heappop(failed) != picture.pts
            ticks = picture.dts if avi else picture.pts
            # A picture can be found again by its timestamp only while they rise.
            if ticks is None or (latest is not None and ticks <= latest):
                keys.clear()
            if (key := waiting.pop(picture.pts, None)) is not None and ticks is not None:
                keys.append(key)
            stated, start = None if ticks is None else ticks * tick, keys[0] if len(keys) == 2 else 0
            yield Stamp(index, stated, (picture.duration or 0) * tick, start, suspect), picture
            index, latest, suspect = index + 1, ticks, 0


def _pass_over(pictures: Stamped, last: Stamp) -> int:
    """Use up the pictures to `last`, and return what to add to the later ones' numbers."""
    for stamp, _ in pictures:
        if stamp.stated == last.stated if last.packet else stamp.index == last.index:
            return last.index - stamp.index
    raise PasserbyError(f"frame {last.index} is no longer in the video; give --overwrite to start again")


def _without_strays(pictures: Stamped, interval: float, before: float | None) -> Stamped:
    """One timestamp far from both of its neighbours is damage, and neither a gap nor a reset."""
    current = next(pictures, None)
    while current:
        following, (stamp, picture) = next(pictures, None), current
        after = following[0].stated if following else None
        if before is not None and after is not None and stamp.stated is not None:
            slack = _JITTER * interval
            if 0 < after - before < 2 * slack and not before - slack < stamp.stated < after + slack:
                stamp = stamp._replace(stated=None, packet=0)
        yield stamp, picture
        before, current = stamp.stated, following


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet | None]:
    """The packets up to the end, or to where the file stops making sense; then None, to drain the decoder."""
    number = None
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.InvalidDataError:
        pass  # what is lost shows as a shortfall against the stated length
    except av.FFmpegError as error:
        number, reason = error.errno, error.strerror
    if number is not None:  # outside the handler, as FFmpeg's error would quote an address with its password
        raise OSError(number, f"the video cannot be read to its end: {reason}")
    yield None
