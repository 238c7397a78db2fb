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

from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.people import People
from passerby.skeleton import JOINTS
from passerby.tracks import Footage, Tracks, View

FORMAT_VERSION = 1
_METADATA_KEY = b"passerby"
_CHUNK_ROWS = 16384

# For each column of People that is stored: its type, one person's shape, and the table's columns for it.
LAYOUT: dict[str, tuple[type, tuple[int, ...], list[str]]] = {
    "ids": (np.int64, (), ["id"]),
    "boxes": (np.float32, (4,), ["x1", "y1", "x2", "y2"]),
    "scores": (np.float32, (), ["score"]),
    "seen": (np.bool_, (), ["seen"]),
    "ground": (np.float32, (2,), ["ground_x", "ground_y"]),
    "joints": (np.float32, (len(JOINTS), 2), [f"{joint}_{axis}" for joint in JOINTS for axis in "xy"]),
    "joint_scores": (np.float32, (len(JOINTS),), [f"{joint}_score" for joint in JOINTS]),
    "hidden": (np.bool_, (len(JOINTS),), [f"{joint}_hidden" for joint in JOINTS]),
}
_ALWAYS = ["ids", "boxes", "scores"]
_SCHEMA = pa.schema(
    [("frame", pa.int64()), ("time", pa.float64())]
    + [(name, pa.from_numpy_dtype(dtype)) for dtype, _, names in LAYOUT.values() for name in names]
)


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[Tracks], None]]:
    """Yield a function that appends a stretch of tracks. The file appears when the block ends well.

    The footage and camera stored are those of the last stretch, which may have no rows.
    """
    waiting: list[pa.RecordBatch] = []
    filled = set(_ALWAYS)
    last = Tracks.from_frames([], Footage(fps_assumed=True))
    with (
        whole_file(path) as scratch,
        scratch.open("wb") as file,
        pq.ParquetWriter(file, _SCHEMA, compression="zstd", use_dictionary=False, store_schema=False) as out,
    ):

        def flush() -> None:
            out.write_table(pa.Table.from_batches(waiting, _SCHEMA), row_group_size=2 * _CHUNK_ROWS)
            waiting.clear()

        def write(tracks: Tracks) -> None:
            nonlocal last
            last = tracks
            filled.update(tracks.people.columns())
            if len(tracks):
                waiting.append(_to_batch(tracks))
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


def to_table(tracks: Tracks) -> pa.Table:
    return pa.Table.from_batches([_to_batch(tracks)] if len(tracks) else [], _SCHEMA)


def read_parquet(path: Path) -> Tracks:
    return Tracks.concatenate(list(read_parquet_chunks(path)))


def read_parquet_chunks(path: Path, rows: int = _CHUNK_ROWS, *, joints: bool = True) -> Iterator[Tracks]:
    """One or more stretches of about `rows` rows, in the order written. No frame is split between two."""
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    try:
        with path.open("rb") as file, pq.ParquetFile(file) as table:
            footage, camera, filled = _facts(table, path)
            filled = [column for column in filled if joints or LAYOUT[column][1][:1] != (len(JOINTS),)]
            held = _from_batch(pa.RecordBatch.from_pylist([], _SCHEMA), filled, footage, camera)
            columns = ["frame", "time", *(name for column in filled for name in LAYOUT[column][2])]
            for group in range(table.num_row_groups):  # one at a time, or Arrow reads far ahead
                for batch in table.iter_batches(rows, [group], columns, use_threads=False):
                    new = _from_batch(batch, filled, footage, camera)
                    cut = int(np.searchsorted(held.frame, new.frame[0]))
                    if cut:
                        yield held[:cut]
                    held = Tracks.concatenate([held[cut:], new])
            yield held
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


def _to_batch(tracks: Tracks) -> pa.RecordBatch:
    given = tracks.people.columns() | {"ids": tracks.ids}
    arrays = [pa.array(tracks.frame), pa.array(tracks.time)]
    for column, (dtype, _, names) in LAYOUT.items():
        if column in given:
            parts = np.ascontiguousarray(given[column].reshape(len(tracks), -1).T)
            arrays += [pa.array(part, from_pandas=True) for part in parts]  # NaN becomes null
        else:
            arrays += [pa.nulls(len(tracks), pa.from_numpy_dtype(dtype))] * len(names)
    return pa.RecordBatch.from_arrays(arrays, schema=_SCHEMA)


def _from_batch(batch: pa.RecordBatch, filled: list[str], footage: Footage, camera: Camera | None) -> Tracks:
    def values(name: str) -> np.ndarray:
        array = batch.column(name)
        if array.null_count and name in ("frame", "time", "id"):
            raise ValueError(f"{name} has empty cells")
        if array.null_count and pa.types.is_boolean(array.type):
            array = array.fill_null(name == "seen")
        return array.to_numpy(zero_copy_only=False)

    columns = {}
    for column in filled:
        _, shape, names = LAYOUT[column]
        columns[column] = np.stack([values(name) for name in names], axis=1).reshape(len(batch), *shape)
    people = People(**columns)
    return Tracks(frame=values("frame"), time=values("time"), people=people, footage=footage, camera=camera)
