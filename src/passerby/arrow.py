"""Rows of people as Arrow columns: those of `tracks.parquet`."""

import numpy as np
import pyarrow as pa

from passerby.arrays import Floats, Ints
from passerby.people import People
from passerby.skeleton import JOINTS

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
SCHEMA = pa.schema(
    [("frame", pa.int64()), ("time", pa.float64())]
    + [(name, pa.from_numpy_dtype(dtype)) for dtype, _, names in LAYOUT.values() for name in names]
)


def to_table(frame: Ints, time: Floats, ids: Ints, people: People) -> pa.Table:
    """NaN becomes null, as do the columns that nobody filled."""
    given = people.columns() | {"ids": ids}
    arrays = [_to_arrow(frame), _to_arrow(time)]
    for column, (dtype, _, names) in LAYOUT.items():
        if column in given:
            arrays += map(_to_arrow, given[column].reshape(len(frame), len(names)).T.astype(dtype, "C"))
        else:
            arrays += [pa.nulls(len(frame), pa.from_numpy_dtype(dtype))] * len(names)
    return pa.Table.from_arrays(arrays, schema=SCHEMA)


def from_batch(batch: pa.RecordBatch, filled: list[str]) -> tuple[Ints, Floats, People]:
    """Frames, times, and people with the `filled` columns."""
    columns = {}
    for column in filled:
        _, shape, names = LAYOUT[column]
        parts = [_to_numpy(batch, name) for name in names]
        columns[column] = np.stack(parts, axis=1).reshape(len(batch), *shape)
    return _to_numpy(batch, "frame"), _to_numpy(batch, "time"), People(**columns)


# Both ways go by the buffers, because Arrow's own conversions import pandas wherever that is installed,
# which takes longer than writing the tracks of a short video.


def _to_arrow(values: np.ndarray) -> pa.Array:
    def bits(flags: np.ndarray) -> pa.Buffer:
        return pa.py_buffer(np.packbits(flags, bitorder="little"))

    known = bits(~np.isnan(values)) if values.dtype.kind == "f" else None
    data = bits(values) if values.dtype == bool else pa.py_buffer(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [known, data])


def _to_numpy(batch: pa.RecordBatch, name: str) -> np.ndarray:
    array, kind = batch.column(name), SCHEMA.field(name).type
    if array.null_count and name in ("frame", "time", "id"):
        raise ValueError(f"{name} has empty cells")
    if array.type != kind:  # another tool has saved the table again
        array = array.cast(kind, safe=not pa.types.is_floating(kind))
    known, data = array.buffers()
    end = array.offset + len(array)

    def bits(buffer: pa.Buffer) -> np.ndarray:
        return np.unpackbits(np.frombuffer(buffer, np.uint8), count=end, bitorder="little").view(bool)

    if pa.types.is_boolean(kind):
        values, unknown = bits(data), float(name == "seen")
    else:
        number = "f" if pa.types.is_floating(kind) else "i"
        values, unknown = np.frombuffer(data, f"{number}{kind.byte_width}", end), np.nan
    if array.null_count:
        values = np.where(bits(known), values, values.dtype.type(unknown))
    return values[array.offset :]
