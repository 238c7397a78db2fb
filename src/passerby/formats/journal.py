"""An unfinished run, in SQLite. docs/formats.md describes the file.

All but the `state` stays readable by later versions of passerby.
"""

from __future__ import annotations

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from passerby.arrow import LAYOUT
from passerby.errors import PasserbyError
from passerby.formats.parquet import facts_of, from_facts, read_parquet_chunks
from passerby.people import People
from passerby.tracks import Footage, Tracks

JOURNAL_FILE = "unfinished.sqlite"
JOURNAL_VERSION = 1
_PICTURE = "picture "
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

    def save(self, tracks: Sequence[Tracks], detections: Tracks, latest: Latest) -> None:
        """Add rows that are final, and replace the rest."""
        tail = latest.tail
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(f"PRAGMA user_version = {JOURNAL_VERSION}")
            for table in _TABLES:
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            # One part for each stretch of some length, so that reading takes little memory.
            for n, rows in enumerate(_gathered([*tracks, tail[:0]])):
                part = _packed(rows), _packed(detections[:0] if n else detections)
                database.execute("INSERT INTO parts (tracks, detections) VALUES (?, ?)", part)
            (count,) = database.execute("SELECT coalesce(max(number), 0) FROM parts").fetchone()
            facts = {**facts_of(tail), "parts": count, "notes": latest.notes}
            values = {
                "facts": json.dumps(facts, default=np.generic.item),
                "tail": _packed(tail),
                "state": latest.state,
            }
            pictures = {f"{_PICTURE}{time}": picture for time, picture in latest.pictures.items()}
            names = [*values, *pictures]
            database.execute(f"DELETE FROM latest WHERE name NOT IN ({','.join('?' * len(names))})", names)
            database.executemany("REPLACE INTO latest VALUES (?, ?)", values.items())
            database.executemany("INSERT OR IGNORE INTO latest VALUES (?, ?)", pictures.items())
            database.execute("COMMIT")

    def read(self) -> Saved | None:
        """The last save, if there has been one."""
        if not self.path.exists():
            return None
        with self._open() as database:
            database.execute("BEGIN")
            if database.execute("PRAGMA user_version").fetchone()[0] > JOURNAL_VERSION:
                raise PasserbyError(f"{self.path}: it was written by a newer passerby; upgrade")
            if not database.execute("SELECT name FROM sqlite_master").fetchall():
                return None
            values = dict(database.execute("SELECT name, value FROM latest"))
        try:
            facts = json.loads(values["facts"])
            footage, camera = from_facts(facts, self.path)
            tail = replace(_unpacked(values["tail"], footage), camera=camera)
            pictures = {float(k.removeprefix(_PICTURE)): v for k, v in values.items() if _PICTURE in k}
            latest = Latest(tail, facts.get("notes", {}), dict(sorted(pictures.items())), values["state"])
            return Saved(**vars(latest), journal=self, parts=facts["parts"])
        except (KeyError, TypeError, ValueError, EOFError):
            raise self._damaged() from None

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
            raise self._damaged() from None

    def _damaged(self) -> PasserbyError:
        return PasserbyError(f"{self.path}: damaged; give --overwrite to track again")


@dataclass(frozen=True)
class Latest:
    """What each save replaces.

    Attributes:
        tail: the tracks after the final ones, as they would be if the footage ended here. Its footage and
            camera stand for the whole.
        notes: plain values for `run.json`, under their names there.
        pictures: JPEG files of the scene, by their times.
        state: to go on from; only the version of passerby that wrote it can read it.
    """

    tail: Tracks
    notes: dict[str, Any]
    pictures: dict[float, bytes]
    state: bytes


@dataclass(frozen=True)
class Saved(Latest):
    """A journal as one save left it. Its rows come in one or more stretches that split no frame."""

    journal: Journal
    parts: int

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


def ahead_of(parquet: Path) -> Saved | None:
    """The journal beside a file of tracks, if it knows more: the run is going on, or it was killed."""
    saved = Journal(parquet.with_name(JOURNAL_FILE)).read()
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
