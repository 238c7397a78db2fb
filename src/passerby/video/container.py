"""Opening a video file, and what its container says about rate and length."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer

from passerby.errors import PasserbyError
from passerby.video.pictures import MAX_PIXELS, check_size

_PLAYLISTS = {"concat", "dash", "hls", "imf", "sdp"}
_TEXT_ART = {"adf", "bin", "idf", "tty", "xbin"}  # FFmpeg would play a text file as a terminal shows it


@contextmanager
def open_video(path: Path, threads: int = 1) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The file and its main video stream."""
    if path.stat().st_size == 0:
        raise PasserbyError(f"{path}: the file is empty")
    # With no protocol but `file`, nothing that a file refers to can make FFmpeg contact a host.
    options = {"protocol_whitelist": "file", "max_pixels": str(MAX_PIXELS)}
    try:
        container = av.open(f"file:{path.absolute()}", "r", options=options)
    except av.PermissionError:
        raise PasserbyError(f"{path}: permission denied") from None
    except av.FFmpegError:
        raise PasserbyError(
            f"{path}: cannot be opened; it is not a video, or is damaged or cut off"
        ) from None
    with container:
        if container.format.name in _PLAYLISTS:
            raise PasserbyError(f"{path}: this is a playlist; give the video files that it lists")
        streams = [
            stream
            for stream in container.streams.video
            if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams or container.format.name in _TEXT_ART:
            raise PasserbyError(f"{path}: there is no video in this file that can be decoded")
        stream = max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)
        codec = stream.codec_context
        check_size(codec.width, codec.height, path)
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        codec.thread_type, codec.thread_count = "AUTO", threads
        yield container, stream


def has_timestamps(container: InputContainer) -> bool:
    """False of a bare stream, such as raw H.264 or JPEGs end to end, whose rate FFmpeg makes up."""
    bare = container.format.flags & av.format.Flags.no_timestamps.value
    return not bare and not container.format.name.endswith(("_pipe", "image2", "mpjpeg"))


def is_avi(container: InputContainer) -> bool:
    """AVI has only decoding times, and pads gaps with empty frames that count towards its rate and length."""
    return container.format.name == "avi"


def always_rises(container: InputContainer) -> bool:
    """Whether timestamps cannot start again, so that a time can be sought."""
    return "mp4" in container.format.name or "matroska" in container.format.name


def stated_date(container: InputContainer) -> datetime | None:
    """When the recording began. A camera whose clock was never set says 1904, 1970 or 2000."""
    tags = {key.lower(): value for key, value in container.metadata.items()}
    try:
        date = datetime.fromisoformat(tags.get("com.apple.quicktime.creationdate") or tags["creation_time"])
    except (KeyError, ValueError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC) if date.year > 2000 else None


def stated_rate(container: InputContainer, stream: av.VideoStream) -> float | None:
    rate = (not is_avi(container) and stream.average_rate) or stream.guessed_rate
    return float(rate) if rate else None


def stated_count(container: InputContainer, stream: av.VideoStream) -> int | None:
    """The exact number of frames, which only a whole MP4 index gives. Trimming hides some of them."""
    if "mp4" not in container.format.name or not stream.frames:
        return None
    return sum(not entry.is_discard for entry in stream.index_entries)


def stated_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    """How many seconds the video stream lasts; its sound may go on for longer."""
    tick = float(stream.time_base)
    if ticks := stream.frames if is_avi(container) else stream.duration:
        return ticks * tick
    start = (stream.start_time or 0) * tick
    if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        return max(3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3]) - start, 0)
    if container.duration and len(container.streams) == 1:
        return max(container.duration / av.time_base - start, 0)
    return None
