"""Loading and saving tracks in any format. Arrow is slow to import, so that waits until it is needed."""

import logging
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from passerby.errors import PasserbyError
from passerby.formats import coco_video, cvat, cvml, jta_tracks, openpose, submission
from passerby.formats.mot import mot_writer, read_mot
from passerby.formats.outside import read_json, reading
from passerby.formats.pedpy import is_pedpy, read_pedpy, write_pedpy
from passerby.formats.sequence import footage_near
from passerby.tracks import Tracks

PARQUET_FILE = "tracks.parquet"
MOT_FILE = "tracks.txt"
_BY_SUFFIX = {
    ".parquet": "parquet",
    ".csv": "csv",
    ".txt": "mot",
    ".zip": "zip",
    ".json": "coco",
    ".xml": "cvat",
}
_WRITERS = {
    "coco": coco_video.write_coco,
    "posetrack": coco_video.write_posetrack,
    "jta": jta_tracks.write_jta_tracks,
    "openpose": openpose.write_openpose,
    "cvat": cvat.write_cvat,
    "pedpy": write_pedpy,
}
FORMATS = ("parquet", "csv", "mot", "zip", *_WRITERS)
_HEAD = 8192  # characters that hold any title and header


def load(path: str | os.PathLike[str]) -> Tracks:
    """Read tracks in any format, which the suffix and the content tell; or the output folder of `track`."""
    path = Path(path)
    if path.is_dir():
        if any(path.glob(openpose.PATTERN)):
            return openpose.read_openpose(path)
        path /= PARQUET_FILE
    if is_parquet(path):
        return _load_parquet(path)
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    suffix = path.suffix.lower()
    if suffix in (".txt", ".csv", ".tsv"):
        return _load_rows(path)
    if suffix == ".json":
        return _load_json(path)
    if suffix == ".xml":
        return _load_xml(path)
    if suffix == ".zip":
        return submission.read_submission(path)
    raise PasserbyError(f"{path}: tracks are read from files that end in {', '.join(_BY_SUFFIX)}")


def save(tracks: Tracks, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Write tracks, whole or not at all, in one of `FORMATS`; by default the one that the suffix names."""
    path = Path(path)
    format = format_for(path, format)
    people = tracks.people
    if format in ("jta", "openpose", "posetrack") and len(tracks) and people.joints is None:
        raise PasserbyError(f"{path}: {format} needs joints, and these tracks have none")
    if format in ("coco", "posetrack", "cvat") and not np.isfinite(people.boxes).all():
        raise PasserbyError(f"{path}: {format} needs boxes, and these tracks lack them; try csv or pedpy")
    if format == "parquet":
        from passerby.formats.parquet import parquet_writer

        with parquet_writer(path) as write:
            write(tracks)
    elif format == "csv":
        from passerby.formats.flat import write_csv

        write_csv(tracks, path)
    elif format == "mot":
        with mot_writer(path) as write:
            write(tracks)
    elif format == "zip":
        submission.write_submission([(path.stem, tracks)], path)
    else:
        _WRITERS[format](tracks, path)


def format_for(path: Path, format: str | None) -> str:
    chosen = format.lower() if format else _BY_SUFFIX.get(path.suffix.lower())
    if chosen not in FORMATS:
        raise PasserbyError(
            f"{path}: tracks are saved as {', '.join(_BY_SUFFIX)}, or in a format named with --to: "
            + ", ".join(FORMATS)
        )
    return chosen


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _load_parquet(path: Path) -> Tracks:
    from passerby.formats.journal import ahead_of
    from passerby.formats.parquet import read_parquet

    saved = ahead_of(path) if path.name == PARQUET_FILE else None
    tracks = Tracks.concatenate(list(saved.tracks())) if saved else read_parquet(path)
    if not tracks.footage.complete:
        logging.getLogger("passerby").warning(
            "%s: incomplete; tracking got to frame %d", path, tracks.footage.frames
        )
    return tracks


def _load_rows(path: Path) -> Tracks:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(_HEAD)
    # MOTChallenge counts from 1 and our own table from 0, so corners in a .txt are not taken for ours.
    if "x2" in head.lower() and (path.suffix.lower() != ".txt" or "ground_x" in head.lower()):
        from passerby.formats.flat import is_flat, read_csv

        if is_flat(head):
            return read_csv(path)
    return read_pedpy(path) if is_pedpy(head) else read_mot(path, footage_near(path))


def _load_json(path: Path) -> Tracks:
    with path.open("rb") as file:
        if re.match(rb"\W*?\[\s*\[", file.read(_HEAD)):
            return jta_tracks.read_jta_tracks(path)
    content = read_json(path)
    if isinstance(content, dict) and "people" in content:
        return openpose.read_openpose(path)
    return coco_video.parse_coco(content, path)


def _load_xml(path: Path) -> Tracks:
    with reading(path, "XML"):
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    if root.tag not in ("annotations", "dataset"):
        raise PasserbyError(f"{path}: this XML is neither CVAT's nor CVML")
    return cvat.parse_cvat(root, path) if root.tag == "annotations" else cvml.parse_cvml(root, path)
