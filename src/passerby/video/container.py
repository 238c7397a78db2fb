"""Opening a video file, and what its container says about rate and length."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer

from passerby.addresses import Address
from passerby.errors import PasserbyError
from passerby.video.pictures import MAX_PIXELS, check_size

_PLAYLISTS = {"concat", "dash", "hls", "imf", "sdp"}
_TEXT_ART = {"adf", "bin", "idf", "tty", "xbin"}  # FFmpeg would play a text file as a terminal shows it
_NETWORK = (
    "crypto,data,http,httpproxy,https,rtmp,rtmps,rtp,rtsp,rtsps,srt,srtp,tcp,tls,udp"  # and so no local file
)
# Left to itself, FFmpeg takes a reset of MPEG-TS timestamps for a wrap, and so for a leap of a day.
_OPTIONS = {"max_pixels": str(MAX_PIXELS), "correct_ts_overflow": "0"}
_CONNECTING = 10.0  # seconds
_PATIENCE = 30.0  # seconds


@contextmanager
def open_video(
    path: Path | Address, threads: int = 1, *, patience: float = _PATIENCE
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The container and its main video stream. A host may be silent for `patience` seconds."""
    with _connect(path, patience) if isinstance(path, Address) else _open_file(path) as container:
        if container.format.name in _PLAYLISTS and isinstance(path, Path):
            raise PasserbyError(f"{path}: this is a playlist; give the video files that it lists")
        streams = [
            stream
            for stream in container.streams.video
            if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
        ]
        if not streams or container.format.name in _TEXT_ART:
            raise PasserbyError(f"{path}: there is no video in this that can be decoded")
        stream = max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)
        check_size(stream.codec_context.width, stream.codec_context.height, path)
        limit(stream.codec_context, threads)
        yield container, stream


def limit(decoder: av.VideoCodecContext, threads: int) -> None:
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    decoder.thread_type, decoder.thread_count = "AUTO", threads


def _open_file(path: Path) -> InputContainer:
    if path.stat().st_size == 0:
        raise PasserbyError(f"{path}: the file is empty")
    # With no protocol but `file`, nothing that a file refers to can make FFmpeg contact a host.
    options = {**_OPTIONS, "protocol_whitelist": "file"}
    try:
        return av.open(f"file:{path.absolute()}", "r", options=options)
    except av.PermissionError:
        raise PasserbyError(f"{path}: permission denied") from None
    except av.FFmpegError:
        raise PasserbyError(
            f"{path}: cannot be opened; it is not a video, or is damaged or cut off"
        ) from None


def _connect(address: Address, patience: float) -> InputContainer:
    options = {
        **_OPTIONS,
        "protocol_whitelist": _NETWORK,
        "live_start_index": "-1",
        "rtsp_flags": "prefer_tcp",
        "allowed_media_types": "video",
        "fpsprobesize": "0",  # or frames pile up while FFmpeg measures their rate
    }
    try:
        timeout = max(_CONNECTING, patience), patience
        return av.open(address.url(), "r", options=options, timeout=timeout)
    except av.FFmpegError as error:
        reason = "no answer" if isinstance(error, av.ExitError) else error.strerror
    # Outside the handler, or FFmpeg's error, which quotes the password, would be attached to ours.
    raise PasserbyError(f"{address}: cannot be opened: {reason}")


def is_recording(container: InputContainer) -> bool:
    """Whether a web server is sending a finished file, which can be read at any pace."""
    sized = (container.size or 0) > 0 and container.format.name not in (*_PLAYLISTS, "mpjpeg")
    return sized or (bool(container.duration) and is_segmented(container))


def is_segmented(container: InputContainer) -> bool:
    """Whether the video comes in files of some seconds each, with silence between them."""
    return container.format.name in ("hls", "dash")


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
