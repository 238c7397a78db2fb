"""CSV with the columns of `tracks.parquet`."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from passerby.arrow import LAYOUT
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.outside import own_ids, repeated
from passerby.formats.table import read_table
from passerby.people import People
from passerby.tracks import ASSUMED_FPS, Footage, Tracks

_NEEDED = ["frame", "id", "x1", "y1", "x2", "y2"]


def is_flat(head: str) -> bool:
    return any(set(_NEEDED) <= set(re.findall(r"\w+", line)) for line in head.lower().splitlines())


def write_csv(tracks: Tracks, path: Path) -> None:
    """Unknown values are empty. So are times at an assumed rate, which would be read back as true."""
    table = tracks.to_arrow()
    if tracks.footage.fps_assumed:
        table = table.set_column(1, "time", pa.nulls(len(table), pa.float64()))
    with whole_file(path) as scratch, scratch.open("wb") as file:
        file.write(f"{','.join(table.column_names)}\n".encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def read_csv(path: Path) -> Tracks:
    """The columns may be in any order, and all but frame, id and the corners may be missing."""
    table = read_table(path, max_columns=1000, blanks=True)
    names = [re.sub(r"[\s-]+", "_", name.lower()) for name in table.names]
    named = dict(zip(names, table.values.T, strict=False))
    if missing := [name for name in _NEEDED if name not in named]:
        raise PasserbyError(f"{path}: the row above the numbers should name the columns {', '.join(missing)}")
    keys = np.column_stack([named["frame"], named["id"]])
    whole = (keys % 1 == 0) & (np.abs(keys) < 2**53) & (keys[:, :1] >= 0)
    table.refuse(~whole, "the frame, from 0, and the id should be whole numbers")
    frame, ids = keys[:, 0].astype(np.int64), own_ids(keys[:, 1].astype(np.int64))
    table.refuse(repeated(frame, ids), "this id is already in this frame")

    columns: dict[str, np.ndarray] = {"scores": np.ones(len(frame))}
    for column, (dtype, shape, names) in LAYOUT.items():
        if set(names) <= set(named):
            values = np.column_stack([named[name] for name in names]).reshape(len(frame), *shape)
            if column == "boxes" or not np.isnan(values).all():
                columns[column] = np.nan_to_num(values, nan=column == "seen") if dtype is np.bool_ else values
    if "ground" not in columns or np.isfinite(columns["boxes"]).any():
        table.refuse(np.isnan(columns["boxes"]), "a corner of the box is empty")

    time, footage = frame / ASSUMED_FPS, Footage(fps_assumed=True)
    if "time" in named and not np.isnan(named["time"]).all():
        time, order = named["time"], np.argsort(frame, kind="stable")
        frames, seconds = np.diff(frame[order]), np.diff(time[order])
        wrong = np.isnan(time)
        wrong[order[1:]] |= np.sign(frames) != np.sign(seconds)
        table.refuse(wrong, "the time should be seconds that rise with the frame")
        if frames.any():
            footage = Footage(fps=round(float(np.median(frames[frames > 0] / seconds[frames > 0])), 3))
    columns["ids"] = ids
    return Tracks(frame=frame, time=time, people=People(**columns), footage=footage)
