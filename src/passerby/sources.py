"""Opening whatever a user names as footage, and its calibration."""

import os
import re
from pathlib import Path

import numpy as np

from passerby.arrays import Floats
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.calibration import read_camera, read_points
from passerby.formats.sequence import INFO_FILE, is_sequence, read_sequence
from passerby.timeline import Clock
from passerby.tracks import Footage
from passerby.video.dates import start_dates
from passerby.video.file import VideoFile
from passerby.video.folder import FrameFolder, list_frames
from passerby.video.joined import Joined
from passerby.video.pictures import PICTURE_SUFFIXES
from passerby.video.source import Source

_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
_ACCEPTED = "give a video file, a folder of frames or a MOTChallenge sequence folder"


class NoPictures(PasserbyError):
    """A folder has neither frames nor a video, which is no fault where boxes are given in their place."""


def read(source: str | os.PathLike[str], fps: float | None = None, *, threads: int = 1) -> Source:
    """Open a video file, a folder of frames or a MOTChallenge sequence folder, to iterate over its frames.

    Args:
        fps: the true frame rate, where the source states none or a wrong one.
        threads: how many threads decode a video; 0 is one for each core.
    """
    unstated = Footage(fps_assumed=True).at_rate(fps)
    path = Path(source)
    if scheme := re.match(r"([a-zA-Z][\w+.-]+):[/\\]", os.fspath(source)):
        # The rest of a URL is left out, since it may hold a password.
        raise PasserbyError(f"{scheme[1]}:// addresses cannot be read; {_ACCEPTED}")
    if path.is_dir():
        return _read_folder(path, fps, threads)
    if not path.is_file():
        camera = path.exists() or os.fspath(source).isdecimal()
        reason = f"cameras and pipes cannot be read; {_ACCEPTED}" if camera else "no such file or folder"
        raise PasserbyError(f"{path}: {reason}")
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return FrameFolder(path, [path], unstated)
    return VideoFile(path, fps, threads=threads)


def clock_of(source: Source | None) -> Clock:
    """When the footage says that it began."""
    if isinstance(source, Joined):
        return source.clock
    dates, origin = start_dates([source]) if source else ([], "")
    return Clock(dates[0], origin) if dates else Clock()


def read_calibration(path: Path, footage: Footage) -> tuple[Camera, Floats]:
    """The camera, and the (N, 4) pixels and metres that it was fitted to, if the file is a table of them."""
    camera = read_camera(path, footage.size)
    knows_heights = camera.pose[:, 2].any()
    return camera, np.empty((0, 4)) if knows_heights else np.hstack(read_points(path))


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
