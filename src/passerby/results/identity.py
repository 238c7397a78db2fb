"""What makes two runs the same, so that one may go on from the other."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from passerby import stopping
from passerby.addresses import Address
from passerby.finders import Given
from passerby.pipeline import Job
from passerby.results.run import Request
from passerby.sources import clock_of
from passerby.video.joined import Joined

VERSION = "version of passerby"
_BLOCK = 1 << 22  # bytes


def identity(job: Job, request: Request, *, video: bool) -> dict[str, str]:
    """Digests of all that the results depend on, under the names that a user knows them by."""
    options = job.options
    values = {
        "source": _source(job),
        "--detections" if isinstance(job.finder, Given) else "model": _digest([job.finder_file]),
        "--camera": job.camera and job.camera.to_dict(),
        "--online": job.online,
        "--fps": options.fps,
        "--exact": options.exact,
        "--no-video": not video,
        **{f"--{name.removesuffix('s').replace('_', '-')}": value for name, value in asdict(request).items()},
        VERSION: version("passerby"),
    }
    return {
        name: hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16] for name, value in values.items()
    }


def _source(job: Job) -> object:
    """Not where the footage is, but what it holds, and the times that its names give."""
    pictures = job.pictures
    if pictures is None:
        return asdict(job.footage)
    if isinstance(pictures.path, Address):
        return pictures.path.identity(), 0 if pictures.live else pictures.footage.frames
    parts = pictures.parts if isinstance(pictures, Joined) else [pictures]
    numbering = [file.name for part in parts if part.files[1:] for file in part.files]
    return _digest(pictures.files), numbering, [str(clock_of(part)) for part in parts]


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in filter(Path.is_file, files):  # a broken link is a lost frame
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                stopping.check()
                digest.update(block)
            digest.update(b"%d" % file.tell())
    return digest.hexdigest()
