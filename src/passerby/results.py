"""The output folder of `passerby track`."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite
from passerby.formats.files import MOT_FILE, PARQUET_FILE
from passerby.formats.mot import mot_writer
from passerby.formats.parquet import parquet_writer, read_parquet_chunks
from passerby.pipeline import Job, Progress
from passerby.tracks import Tracks
from passerby.video.overlay import write_overlay

VIDEO_FILE = "video.mp4"
OUTPUTS = (PARQUET_FILE, MOT_FILE, VIDEO_FILE)


@dataclass(frozen=True)
class Summary:
    people: int
    files: list[Path]


def write_results(job: Job, folder: Path, *, video: bool, overwrite: bool, progress: Progress) -> Summary:
    """Run a job into `folder`. The files appear together, once all of them are whole."""
    names = [name for name in OUTPUTS if name != VIDEO_FILE or (video and job.pictures)]
    for name in names:
        refuse_to_overwrite(folder / name, job.inputs)
        if (folder / name).exists() and not overwrite:
            raise PasserbyError(f"{folder / name} already exists; choose another folder, or give --overwrite")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=folder) as temporary:
        scratch, people = Path(temporary), 0
        with parquet_writer(scratch / "first.parquet") as write:
            for stretch in job.stretches(progress):
                write(stretch.tracks)
                people = max(people, int(np.max(stretch.tracks.ids, initial=0)))
        # Metres and the footage's length are known only now.
        with parquet_writer(scratch / PARQUET_FILE) as write, mot_writer(scratch / MOT_FILE) as write_text:
            for chunk in read_parquet_chunks(scratch / "first.parquet"):
                write(job.finished(chunk))
                write_text(chunk)
            write(Tracks.from_frames([], job.footage, job.camera))
        if job.pictures and video:
            write_overlay(
                job.pictures,
                read_parquet_chunks(scratch / PARQUET_FILE),
                scratch / VIDEO_FILE,
                progress=lambda done: progress("Drawing", done, job.footage.frames),
                threads=job.options.threads or 0,
            )
        return Summary(people, [(scratch / name).replace(folder / name) for name in names])
