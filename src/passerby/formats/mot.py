"""MOTChallenge text: `frame, id, left, top, width, height, score, ...`, all counted from 1."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import PEDESTRIAN, BoxRows, from_ltwh, to_ltwh
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.outside import own_ids, repeated
from passerby.formats.table import Table, read_table, read_tables
from passerby.people import People
from passerby.tracks import Footage, Tracks

_LAYOUT = "frame, id, left, top, width, height"
_HEADER_NAMES = (
    r"frame(id|no|number|index)?",
    r"(track|tracker|object|person|target)?id|identity",
    r"(bb|bbox|box)?(left|x|x1|xmin)",
    r"(bb|bbox|box)?(top|y|y1|ymin)",
    r"(bb|bbox|box)?(width|w)",
    r"(bb|bbox|box)?(height|h)",
)
_SCORE_NAME, _CLASS_NAME = r"conf|confidence|score|flag", r"(class|category)(id)?|cls"
_CORNER_NAME = r"(bb|bbox|box)?(x2|xmax|right|xbr)"
_CENTRE_NAME = r"(bb|bbox|box)?(cx|xc|xcent(er|re)|cent(er|re)x)"
_LARGEST_WHOLE = 2**53  # beyond it, neighbouring ids would be read as one
_LARGEST_PIXEL = 1e9
_LAST_CLASS = 13
_COLUMNS = 11  # one spare, for a column of row numbers


def read_truth(path: Path, frames: int | None = None) -> BoxRows:
    """Ground truth with its ignore flags and classes. `frames` is the sequence's length, if known."""
    table = _read(path, frames)
    _check_identities(table)
    classes = _classes(table)
    if classes is not None:
        table.refuse(classes == 0, f"column 8 should be a MOTChallenge class, from 1 to {_LAST_CLASS}")
    counted = _counted(table)
    if not counted.any():
        table.refuse(table.values[:, 6] != 0, "column 7 holds scores, not 0 or 1; is this a result?")
    return replace(_rows(table), counted=counted, classes=classes)


def read_result(path: Path, frames: int | None = None) -> BoxRows:
    """A tracker's output, for scoring."""
    table = _read(path, frames)
    _check_identities(table)
    return _rows(table)


def read_detections(path: Path, footage: Footage | None = None) -> Tracks:
    """Boxes and scores, without ids. Times follow from the footage's rate."""
    return Tracks.concatenate(list(read_detection_chunks(path, footage)))


def read_detection_chunks(path: Path, footage: Footage | None = None) -> Iterator[Tracks]:
    """`read_detections` in one or more parts, in the file's order, which may split a frame."""
    for table in read_tables(path, max_columns=_COLUMNS):
        yield _tracks(_checked(table, footage.frames if footage else None), None, footage)


def read_mot(path: Path, footage: Footage | None = None) -> Tracks:
    """Tracks from any MOTChallenge file.

    Each row with id -1 is a person of its own. Ground truth with classes gives the pedestrians that count.
    """
    table = _read(path, footage.frames if footage else None)
    ids = own_ids(table.values[:, 1].astype(np.int64))
    _check_unique(table, ids)
    classes = _classes(table)
    if classes is None or not np.isin(table.values[:, 6], (0, 1)).all():
        return _tracks(table, ids, footage)
    keep = _counted(table) & (classes == PEDESTRIAN)
    return _tracks(replace(table, values=table.values[keep]), ids[keep], footage)


@contextmanager
def mot_writer(path: Path) -> Iterator[Callable[[Tracks], None]]:
    """Yield a function that appends a stretch of tracks. The file appears when the block ends well."""
    with whole_file(path) as scratch, scratch.open("w", encoding="ascii", newline="\n") as file:

        def write(tracks: Tracks) -> None:
            people = tracks.people
            if not np.isfinite(people.boxes).all():
                raise PasserbyError("MOTChallenge needs boxes, and these tracks lack them; try csv or pedpy")
            ltwh = to_ltwh(people.boxes.astype(np.float64) + 1).tolist()
            rows = zip(tracks.frame.tolist(), tracks.ids.tolist(), ltwh, people.scores.tolist(), strict=True)
            # Columns 8 to 10 stay -1: TrackEval would take a position there for a class.
            file.writelines(
                f"{frame + 1},{person},{left:.2f},{top:.2f},{width:.2f},{height:.2f},{score:.4g},-1,-1,-1\n"
                for frame, person, (left, top, width, height), score in rows
            )

        yield write


def _read(path: Path, frames: int | None) -> Table:
    return _checked(read_table(path, max_columns=_COLUMNS), frames)


def _checked(table: Table, frames: int | None) -> Table:
    named = _by_header(table)
    if table.names and not table.lines and named is None:
        raise PasserbyError(f"{table.path}: found no rows of {_LAYOUT}; it should be UTF-8 text")
    if named is not None:
        table = replace(table, values=named)
    values = table.values
    table.refuse(np.full(len(values), values.shape[1] < 6), f"a row needs at least {_LAYOUT}")
    whole = (values[:, :2] == np.rint(values[:, :2])) & (np.abs(values[:, :2]) < _LARGEST_WHOLE)
    table.refuse(~whole, "the frame and the id should be whole numbers of at most 15 digits")
    table.refuse(values[:, 0] < 1, "MOTChallenge frames count from 1; add 1 to each if yours count from 0")
    table.refuse(np.abs(values[:, 2:6]) > _LARGEST_PIXEL, "the box is too large to be pixels")
    if frames:
        table.refuse(values[:, 0] > frames, f"the frame is past the last of the sequence's {frames}")
    if values.shape[1] == 6:
        table = replace(table, values=np.column_stack([values, np.ones(len(values))]))
    return table


def _by_header(table: Table) -> Floats | None:
    """The values in the usual order of columns, or None if no header names the first six."""
    values = table.values
    names = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.lower()) for name in table.names[: values.shape[1]]]
    if len(names) < 6:
        return None

    def find(pattern: str) -> list[int]:
        found = [n for n, name in enumerate(names) if re.fullmatch(pattern, name)]
        return sorted(found, key=lambda n: len(names[n]) == 1)[:1]  # a bare x or y may be the world's

    order = [n for pattern in _HEADER_NAMES for n in find(pattern)]
    if len(order) < 6 and (find(_CORNER_NAME) or find(_CENTRE_NAME)):
        raise PasserbyError(f"{table.path}: the header names box corners or centres, but {_LAYOUT} is needed")
    if len(order) < 6:
        return None
    score, kind = find(_SCORE_NAME), find(_CLASS_NAME)
    rest = [n for n in range(max(order) + 1, values.shape[1]) if n not in score + kind]
    if not score and rest[:1] == [6]:
        score, rest = rest[:1], rest[1:]
    scores = values[:, score] if score else np.ones((len(values), 1))
    return np.hstack([values[:, order], scores, values[:, kind + rest]])


def _rows(table: Table) -> BoxRows:
    frame, ids = table.values[:, :2].astype(np.int64).T
    return BoxRows(frame=frame - 1, ids=ids, boxes=from_ltwh(table.values[:, 2:6]) - 1)


def _tracks(table: Table, ids: Ints | None, footage: Footage | None) -> Tracks:
    footage = footage or Footage(fps_assumed=True)
    rows = _rows(table)
    people = People(boxes=rows.boxes, scores=table.values[:, 6], ids=ids)
    return Tracks(frame=rows.frame, time=rows.frame / footage.fps, people=people, footage=footage)


def _counted(table: Table) -> Bools:
    return np.abs(table.values[:, 6]) >= 1  # the flag is truncated, so 0.9 means ignore


def _classes(table: Table) -> Ints | None:
    """Column 8 is a class from MOT16 on (0 here if unknown), but in MOT15 it is -1 or a position."""
    if table.values.shape[1] < 8:
        return None
    column: Floats = table.values[:, 7]
    known = (column == np.rint(column)) & (column >= 1) & (column <= _LAST_CLASS)
    has_position = table.values.shape[1] > 9 and not known.all()
    return np.where(known, column, 0).astype(np.int64) if known.any() and not has_position else None


def _check_identities(table: Table) -> None:
    table.refuse(table.values[:, 1] < 0, "the id is negative, as a detection's is; scoring needs identities")
    _check_unique(table, table.values[:, 1].astype(np.int64))


def _check_unique(table: Table, ids: Ints) -> None:
    table.refuse(repeated(table.values[:, 0], ids), "this id is already in this frame")
