"""Loading and saving tracks in the format that a file's suffix names."""

import os
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.formats.mot import mot_writer, read_mot
from passerby.formats.sequence import footage_near
from passerby.tracks import Tracks

PARQUET_FILE = "tracks.parquet"
MOT_FILE = "tracks.txt"


def load(path: str | os.PathLike[str]) -> Tracks:
    """Read a .parquet file, MOTChallenge text (.txt or .csv), or the output folder of `passerby track`."""
    path = Path(path)
    if path.is_dir():
        path /= PARQUET_FILE
    if is_parquet(path):
        from passerby.formats.parquet import read_parquet  # Arrow is slow to import

        return read_parquet(path)
    if path.suffix.lower() in (".txt", ".csv"):
        return read_mot(path, footage_near(path))
    raise PasserbyError(f"{path}: tracks are read from .parquet, or from MOTChallenge .txt or .csv")


def save(tracks: Tracks, path: str | os.PathLike[str]) -> None:
    """Write a .parquet file, or MOTChallenge text (.txt), which keeps only the boxes."""
    path = Path(path)
    if is_parquet(path):
        from passerby.formats.parquet import parquet_writer

        writer = parquet_writer(path)
    elif path.suffix.lower() == ".txt":
        writer = mot_writer(path)
    else:
        raise PasserbyError(f"{path}: tracks are saved as .parquet, or as MOTChallenge .txt")
    with writer as write:
        write(tracks)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"
