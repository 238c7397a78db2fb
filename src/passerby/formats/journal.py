"""An unfinished run, in SQLite: rows that are only ever added to, and values that are replaced."""

from __future__ import annotations

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from passerby.arrow import LAYOUT
from passerby.errors import PasserbyError
from passerby.formats.parquet import facts_of, from_facts, read_parquet_chunks
from passerby.people import People
from passerby.tracks import Footage, Tracks

JOURNAL_FILE = "unfinished.sqlite"
_TABLES = (
    "parts (number INTEGER PRIMARY KEY, tracks BLOB, detections BLOB)",
    "latest (name TEXT PRIMARY KEY, value BLOB)",
)
_CHUNK_ROWS, _MOST_WAITING = 16384, 256  # rows, stretches
_WAIT = 60.0  # seconds for which a reader and the writer wait for each other


class Journal:
    """Whatever befalls the process or the disk, the file holds all of one `save` or none of it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def save(
        self, tracks: Sequence[Tracks], detections: Tracks, tail: Tracks, values: Mapping[str, bytes]
    ) -> None:
        """Add rows that are final, and replace the values.

        `tail` has the tracks after all those, as they would be if the footage ended here. Its footage and
        camera stand for the whole.
        """
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            # One part for each stretch of some length, so that reading takes little memory.
            for n, rows in enumerate(_gathered([*tracks, tail[:0]])):
                part = _packed(rows), _packed(detections[:0] if n else detections)
                database.execute("INSERT INTO parts (tracks, detections) VALUES (?, ?)", part)
            (count,) = database.execute("SELECT coalesce(max(number), 0) FROM parts").fetchone()
            facts = json.dumps({**facts_of(tail), "parts": count}, default=np.generic.item)
            latest = {**values, "tail": _packed(tail), "facts": facts}
            database.executemany("REPLACE INTO latest VALUES (?, ?)", latest.items())
            database.execute("COMMIT")

    def read(self, *names: str) -> Saved | None:
        """The last save with the named values, if there has been one."""
        if not self.path.exists():
            return None
        with self._open() as database:
            database.execute("BEGIN")
            if not database.execute("SELECT name FROM sqlite_master").fetchall():
                return None
            query = "SELECT value FROM latest WHERE name = ?"
            values = {
                name: database.execute(query, [name]).fetchone()[0] for name in ("facts", "tail", *names)
            }
        facts = json.loads(values.pop("facts"))
        footage, camera = from_facts(facts, self.path)
        return Saved(
            self, facts["parts"], replace(_unpacked(values.pop("tail"), footage), camera=camera), values
        )

    def part(self, number: int, column: str) -> bytes:
        with self._open() as database:  # briefly, so that a run can go on saving meanwhile
            return bytes(
                database.execute(f"SELECT {column} FROM parts WHERE number = ?", [number]).fetchone()[0]
            )

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self.path.with_name(f"{self.path.name}-journal").unlink(missing_ok=True)  # SQLite's, after a crash

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _WAIT, isolation_level=None)) as database:
                yield database
        except sqlite3.OperationalError as error:
            raise OSError(f"{self.path}: {error}") from None
        except sqlite3.DatabaseError:
            raise PasserbyError(f"{self.path}: damaged; give --overwrite to track again") from None


@dataclass(frozen=True)
class Saved:
    """A journal as one save left it. Its rows come in one or more stretches that split no frame."""

    journal: Journal
    parts: int
    tail: Tracks
    values: dict[str, bytes]

    def tracks(self) -> Iterator[Tracks]:
        return (rows.on_ground(self.tail.camera) for rows in self._rows("tracks", self.tail))

    def detections(self) -> Iterator[Tracks]:
        return self._rows("detections", self.tail[:0])

    def _rows(self, column: str, last: Tracks) -> Iterator[Tracks]:
        parts = (_unpacked(self.journal.part(n + 1, column), last.footage) for n in range(self.parts))
        return _gathered(chain(parts, [last]))


def _gathered(stretches: Iterable[Tracks]) -> Iterator[Tracks]:
    """Short stretches, joined into longer ones."""
    waiting: list[Tracks] = []
    rows = 0
    for stretch in stretches:
        if rows >= _CHUNK_ROWS or len(waiting) >= _MOST_WAITING:
            yield Tracks.concatenate(waiting)
            waiting, rows = [], 0
        waiting.append(stretch)
        rows += len(stretch)
    yield Tracks.concatenate(waiting)


def ahead_of(parquet: Path, *names: str) -> Saved | None:
    """The journal beside a file of tracks, if it knows more: the run is going on, or it was killed."""
    saved = Journal(parquet.with_name(JOURNAL_FILE)).read(*names)
    if saved and parquet.exists():
        published = next(read_parquet_chunks(parquet, 1, joints=False)).footage
        return saved if published.frames < saved.tail.footage.frames else None
    return saved


def _packed(tracks: Tracks) -> bytes:
    """Metres are left out, as the camera that they come from may yet change."""
    columns = {
        name: column
        for name, column in tracks.people.columns().items()
        if name in LAYOUT and name != "ground"
    }
    columns |= {"frame": tracks.frame, "time": tracks.time}
    table = np.empty(
        len(tracks), [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    )
    for name, column in columns.items():
        table[name] = column
    np.save(file := io.BytesIO(), table)
    return file.getvalue()


def _unpacked(packed: bytes, footage: Footage) -> Tracks:
    table = np.load(io.BytesIO(packed))
    people = People(**{name: table[name] for name in table.dtype.names if name in LAYOUT})
    return Tracks(frame=table["frame"], time=table["time"], people=people, footage=footage)
