"""Corrections by hand: merging, splitting, swapping and deleting tracks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby.arrays import Bools, Ints
from passerby.boxes import iou
from passerby.errors import PasserbyError
from passerby.people import People
from passerby.tracks import Tracks

_FORMS = "merge ID ID..., split ID FRAME, swap ID ID FRAME or delete ID..."
_FEWEST = {"merge": 2, "split": 2, "swap": 3, "delete": 1}
_GONE = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Edit:
    """`where` names its file and line. A split's second id is the new one."""

    where: str
    action: str
    ids: tuple[int, ...]
    frame: int = 0

    def __str__(self) -> str:
        if self.action == "split":
            return f"split {self.ids[0]} at frame {self.frame}, where it becomes {self.ids[1]}"
        since = f" from frame {self.frame}" if self.action == "swap" else ""
        return f"{self.action} {', '.join(map(str, self.ids))}{since}"


def read_edits(path: Path) -> list[Edit]:
    """One edit a line. Lines above the first edit that do not end in a number are a title or a header."""
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    edits: list[Edit] = []
    skipped = ""
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        words = re.findall(r'[^\s,;"]+', line.partition("#")[0].lower())
        if not words:
            continue
        where, action, values = f"{path}, line {number}", words[0], words[1:]
        whole = [int(v.partition(".")[0]) for v in values if re.fullmatch(r"[0-9]{1,15}(\.0*)?", v)]
        fault = f"{where}: this should be {_FORMS}"
        if action not in _FEWEST and not edits and not (whole and words[-1].isdecimal()):
            skipped = skipped or fault
            continue
        timed = action in ("split", "swap")
        fewest = _FEWEST.get(action, np.inf)
        if len(whole) < max(len(values), fewest) or (timed and len(whole) > fewest):
            raise PasserbyError(fault)
        ids = tuple(whole[:-1] if timed else whole)
        if len(set(ids)) < len(ids):
            raise PasserbyError(f"{where}: the same person is named twice")
        edits.append(Edit(where, action, ids, whole[-1] if timed else 0))
    if skipped and not edits:
        raise PasserbyError(skipped)
    return edits


def checked(edits: list[Edit], chunks: Iterable[Tracks]) -> list[Edit]:
    """Try the edits in turn on the rows that they touch, and give each split its new id."""
    named, parts, highest = [person for edit in edits for person in edit.ids], [], 0
    for chunk in chunks:
        parts.append(chunk[np.isin(chunk.ids, named)])
        highest = max(highest, int(chunk.ids.max(initial=0)))
    tracks, done = Tracks.concatenate(parts), []
    ids = tracks.ids.copy()
    for edit in edits:
        for person in edit.ids:
            if not (ids == person).any():
                raise PasserbyError(f"{edit.where}: there is no person {person}")
        frames = tracks.frame[np.isin(ids, edit.ids)]
        if edit.action in ("split", "swap") and not frames[0] < edit.frame <= frames[-1]:
            raise PasserbyError(f"{edit.where}: the frame should be from {frames[0] + 1} to {frames[-1]}")
        if edit.action == "split":
            highest += 1
            edit = replace(edit, ids=(*edit.ids, highest))
        if edit.action == "merge":
            _check_merge(edit, tracks, ids)
        _apply(edit, tracks, ids)
        done.append(edit)
    return done


def edited(tracks: Tracks, edits: list[Edit]) -> Tracks:
    """A stretch that splits no frame, after edits that were `checked`."""
    ids = tracks.ids.copy()
    for edit in edits:
        _apply(edit, tracks, ids)
    return replace(tracks, people=People.adopt({**tracks.people.columns(), "ids": ids}))[ids != _GONE]


def _apply(edit: Edit, tracks: Tracks, ids: Ints) -> None:
    touched: Bools = np.isin(ids, edit.ids) & (tracks.frame >= edit.frame)
    if edit.action == "delete":
        ids[touched] = _GONE
    elif edit.action == "merge":
        rows, again = _by_frame(tracks, ids, touched)
        ids[rows] = np.where(again, _GONE, edit.ids[0])
    else:  # a split is a swap with someone who has no rows
        ids[touched] = sum(edit.ids) - ids[touched]


def _by_frame(tracks: Tracks, ids: Ints, picked: Bools) -> tuple[Ints, Bools]:
    """The picked rows with each frame's best first, and which of them are not the first of their frame."""
    rows = np.flatnonzero(picked)
    unseen = np.zeros(len(rows)) if tracks.people.seen is None else ~tracks.people.seen[rows]
    rows = rows[np.lexsort((ids[rows], -tracks.people.scores[rows], unseen, tracks.frame[rows]))]
    return rows, np.diff(tracks.frame[rows], prepend=-1) == 0


def _check_merge(edit: Edit, tracks: Tracks, ids: Ints) -> None:
    seen = True if tracks.people.seen is None else tracks.people.seen
    rows, again = _by_frame(tracks, ids, np.isin(ids, edit.ids) & seen)
    second, first = rows[again], rows[np.flatnonzero(again) - 1]
    apart = second[iou(tracks.people.boxes[first], tracks.people.boxes[second]) == 0]
    if len(apart):
        raise PasserbyError(
            f"{edit.where}: they are seen apart in frame {tracks.frame[apart[0]]}; split one of them first"
        )
