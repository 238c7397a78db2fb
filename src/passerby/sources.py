"""Opening whatever a user names as footage, and its calibration."""

import os
import re
from functools import partial
from pathlib import Path

import numpy as np

from passerby.addresses import Address, is_address
from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.calibration import read_camera
from passerby.formats.ground_points import read_points
from passerby.formats.sequence import INFO_FILE, is_sequence, read_sequence
from passerby.timeline import Clock
from passerby.tracks import Footage
from passerby.video.dates import start_dates
from passerby.video.feeds import NotLive, camera_feed, network_feed
from passerby.video.file import VideoFile
from passerby.video.folder import FrameFolder, list_frames
from passerby.video.joined import Joined
from passerby.video.pictures import PICTURE_SUFFIXES
from passerby.video.source import Source
from passerby.video.stream import PATIENCE, Stream

AnySource = str | int | os.PathLike[str] | Address

_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "srt", "udp", "tcp")
_ACCEPTED = (
    "give a video file, a folder of frames, a MOTChallenge sequence, a stream's URL or a camera's number"
)


class NoPictures(PasserbyError):
    """A folder has neither frames nor a video, which is no fault where boxes are given in their place."""


def locate(source: AnySource) -> Path | Address:
    """Whether a source is on a disk, or else where; camera 0 is camera://0."""
    if isinstance(source, Address):
        return source
    text = str(source) if isinstance(source, int) else os.fspath(source)
    camera = re.fullmatch(r"(/dev/video)?(\d{1,3})", text)
    if camera and (
        camera[1] or isinstance(source, int) or (isinstance(source, str) and not Path(text).exists())
    ):
        return Address(f"camera://{camera[2]}")
    return Address(text) if is_address(text) else Path(text)


def read(
    source: AnySource, fps: float | None = None, *, threads: int = 1, patience: float = PATIENCE
) -> Source:
    """Open footage, to iterate over its frames.

    Args:
        source: a video file, a folder of frames, a MOTChallenge sequence folder, a URL or a camera's number.
        fps: the true frame rate, where the source states none or a wrong one.
        threads: how many threads decode a video; 0 is one for each core.
        patience: the seconds for which a live source may be away, before iterating raises an error.
    """
    unstated = Footage(fps_assumed=True).at_rate(fps)
    path = source = locate(source)  # no traceback's variables should hold a password
    if isinstance(path, Address):
        return _read_address(path, fps, threads, patience)
    if path.is_dir():
        return _read_folder(path, fps, threads)
    if not path.is_file():
        reason = f"pipes cannot be read; {_ACCEPTED}" if path.exists() else "no such file or folder"
        raise PasserbyError(f"{path}: {reason}")
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return FrameFolder(path, [path], unstated)
    return VideoFile(path, fps, threads=threads)


def clock_of(source: Source | None) -> Clock:
    """When the footage says that it began."""
    if isinstance(source, Joined):
        return source.clock
    if source and source.live:
        return Clock(source.created, "this computer's clock")
    dates, origin = start_dates([source]) if source else ([], "")
    return Clock(dates[0], origin) if dates else Clock()


def read_calibration(path: Path, footage: Footage) -> tuple[Camera, Floats]:
    """The camera, and the (N, 4) pixels and metres that it was fitted to, if the file is a table of them."""
    camera = read_camera(path, footage.size)
    knows_heights = camera.pose[:, 2].any()
    return camera, np.empty((0, 4)) if knows_heights else np.hstack(read_points(path))


def _read_address(address: Address, fps: float | None, threads: int, patience: float) -> Source:
    if address.scheme == "camera" and address.name.isdecimal() and len(address.name) < 4:
        feed = partial(camera_feed, int(address.name))
    elif address.scheme in _SCHEMES:
        feed = partial(network_feed, address)
    else:
        raise PasserbyError(
            f"{address}: no such file or camera, and a URL should begin with {', '.join(_SCHEMES)}"
        )
    try:
        return Stream(address, feed, fps, threads=threads, patience=patience)
    except NotLive:
        return VideoFile(address, fps, threads=threads)


def _read_folder(folder: Path, fps: float | None, threads: int) -> Source:
    sequence = read_sequence(folder) if is_sequence(folder) else None
    footage = (sequence.footage if sequence else Footage(fps_assumed=True)).at_rate(fps)
    inner = sequence.pictures if sequence else folder / "img1"
    videos = sorted(p for p in folder.iterdir() if p.suffix.lower() in _VIDEO_SUFFIXES and p.name[0] != ".")
    frames = list_frames(inner) if inner.is_dir() else []
    if not frames and not (sequence and videos):
        frames = list_frames(folder)

    source: Source
    if frames:
        source = FrameFolder(folder, frames, footage)
    elif sequence and len(videos) == 1:
        rate = None if footage.fps_assumed else footage.fps
        source = VideoFile(videos[0], rate, frames=footage.frames, threads=threads)
    elif videos:
        raise PasserbyError(f"{folder}: this folder holds videos, not frames; name one, such as {videos[0]}")
    else:
        raise NoPictures(f"{folder}: there are no frames in this folder; {_ACCEPTED}")
    if sequence:
        source.files.append(folder / INFO_FILE)
    return source
