"""`tracks.parquet`: everything that is known of the tracks, as one flat table."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from passerby.arrow import LAYOUT, SCHEMA, from_batch
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.skeleton import JOINTS
from passerby.tracks import Footage, Tracks, View

FORMAT_VERSION = 1
_METADATA_KEY = b"passerby"
_CHUNK_ROWS = 16384
_ALWAYS = ["ids", "boxes", "scores"]


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[Tracks], None]]:
    """Yield a function that appends a stretch of tracks. The file appears when the block ends well.

    The footage and camera stored are those of the last stretch, which may have no rows.
    """
    waiting: list[pa.Table] = []
    filled = set(_ALWAYS)
    last = Tracks.from_frames([], Footage(fps_assumed=True))
    with (
        whole_file(path) as scratch,
        scratch.open("wb") as file,
        pq.ParquetWriter(file, SCHEMA, compression="zstd", use_dictionary=False, store_schema=False) as out,
    ):

        def flush() -> None:
            if waiting:
                out.write_table(pa.concat_tables(waiting), row_group_size=2 * _CHUNK_ROWS)
            waiting.clear()

        def write(tracks: Tracks) -> None:
            nonlocal last
            last = tracks
            filled.update(tracks.people.columns())
            if len(tracks):
                waiting.append(tracks.to_arrow())
            # Each batch costs kilobytes however few its rows, so their number is bounded too.
            if len(waiting) >= 512 or sum(map(len, waiting)) >= _CHUNK_ROWS:
                flush()

        yield write
        flush()
        facts = {**facts_of(last), "filled": [name for name in LAYOUT if name in filled]}
        out.add_key_value_metadata({_METADATA_KEY: json.dumps(facts, default=np.generic.item)})


def facts_of(tracks: Tracks) -> dict[str, Any]:
    """What is stored beside the rows, as values that JSON can hold."""
    camera = tracks.camera and tracks.camera.to_dict()
    return {"format_version": FORMAT_VERSION, **asdict(tracks.footage), "camera": camera}


def from_facts(facts: dict[str, Any], path: Path) -> tuple[Footage, Camera | None]:
    if facts["format_version"] > FORMAT_VERSION:
        raise PasserbyError(
            f"{path}: format version {facts['format_version']} is newer than this passerby reads "
            f"({FORMAT_VERSION}); upgrade passerby"
        )
    footage = Footage(**{name: facts[name] for name in asdict(Footage()) if name in facts})
    views = tuple(View(frame, time, matrix and tuple(matrix)) for frame, time, matrix in footage.views)
    return replace(footage, views=views), facts["camera"] and Camera.from_dict(facts["camera"])


def read_parquet(path: Path) -> Tracks:
    return Tracks.concatenate(list(_batches(path, _CHUNK_ROWS, joints=True)))


def read_parquet_chunks(path: Path, rows: int = _CHUNK_ROWS, *, joints: bool = True) -> Iterator[Tracks]:
    """One or more stretches of about `rows` rows, in the order of time. No frame is split between two."""
    batches = _batches(path, rows, joints=joints)
    held, given = next(batches), -1
    for new in batches:
        if new.frame[0] <= given:
            raise PasserbyError(f"{path}: the rows are not in the order of frames; `convert` sorts them")
        if cut := int(np.searchsorted(held.frame, new.frame[0])):
            given = held.frame[cut - 1]
            yield held[:cut]
        held = Tracks.concatenate([held[cut:], new])
    yield held


def _batches(path: Path, rows: int, *, joints: bool) -> Iterator[Tracks]:
    """An empty one, and then the rows as they are stored."""
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    try:
        with path.open("rb") as file, pq.ParquetFile(file) as table:
            footage, camera, filled = _facts(table, path)
            filled = [column for column in filled if joints or LAYOUT[column][1][:1] != (len(JOINTS),)]
            nothing = pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in SCHEMA], schema=SCHEMA)
            yield _from_batch(nothing, filled, footage, camera)
            columns = ["frame", "time", *(name for column in filled for name in LAYOUT[column][2])]
            for group in range(table.num_row_groups):  # one at a time, or Arrow reads far ahead
                for batch in table.iter_batches(rows, [group], columns, use_threads=False):
                    yield _from_batch(batch, filled, footage, camera)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        if isinstance(error, PermissionError):
            raise
        raise PasserbyError(f"{path}: not a Parquet file of tracks, or damaged") from error


def _facts(table: pq.ParquetFile, path: Path) -> tuple[Footage, Camera | None, list[str]]:
    """The footage, the camera, and the columns of People that hold values."""
    stored = (table.metadata.metadata or {}).get(_METADATA_KEY)
    names = set(table.schema_arrow.names)
    facts = json.loads(stored) if stored else None
    footage, camera = from_facts(facts, path) if facts else (Footage(fps_assumed=True), None)
    needed = ["frame", "time", *(name for column in _ALWAYS for name in LAYOUT[column][2])]
    if missing := [name for name in needed if name not in names]:
        raise PasserbyError(f"{path}: not a table of tracks; it lacks the columns {', '.join(missing)}")
    present = [column for column, (_, _, parts) in LAYOUT.items() if names.issuperset(parts)]
    if facts is None:  # saved again by a tool that drops metadata, such as pandas
        firsts = {column: table.read([LAYOUT[column][2][0]]).column(0) for column in present}
        filled = [c for c, values in firsts.items() if c in _ALWAYS or values.null_count < len(values)]
        return footage, camera, filled
    return footage, camera, [column for column in facts["filled"] if column in present]


def _from_batch(batch: pa.RecordBatch, filled: list[str], footage: Footage, camera: Camera | None) -> Tracks:
    frame, time, people = from_batch(batch, filled)
    return Tracks(frame=frame, time=time, people=people, footage=footage, camera=camera)
