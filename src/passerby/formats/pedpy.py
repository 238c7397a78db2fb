"""PedPy's and PeTrack's trajectories: `id frame x y z` on the ground, at an even rate."""

import re
from pathlib import Path

import numpy as np

from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.outside import repeated
from passerby.formats.table import read_table
from passerby.people import People
from passerby.tracks import Footage, Tracks

LONGEST_GAP = 1.0  # seconds; a longer one is left open rather than filled with a straight line
_HEADER = "# framerate: {:.10g} fps\n# id frame x/m y/m z/m\n"
_RATE = re.compile(r"frame ?rate\W*(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_UNIT = re.compile(r"(?:\bx ?[/(\[] ?|\bin )(mm|cm|m)\b", re.IGNORECASE)


def is_pedpy(head: str) -> bool:
    """Whether the start of a file names the columns `id frame x y`, or states a rate and a unit."""
    named = re.search(r'\bid[\s,;"]+fr(ame)?[\s,;"]+x\b(?!.*\b(w|width)\b)', head, re.IGNORECASE)
    return bool(named or (_RATE.search(head) and _UNIT.search(head)))


def read_pedpy(path: Path) -> Tracks:
    """People with a place on the ground, and NaN for boxes."""
    table = read_table(path, max_columns=5)
    rate, units = _RATE.search(table.preamble), _UNIT.findall(table.preamble)
    fps = float(rate[1].replace(",", ".")) if rate else 0
    if not fps or not units:
        example = " and ".join(map(repr, _HEADER.format(25).splitlines()))
        raise PasserbyError(
            f"{path}: the frame rate or the unit is not stated; start it with lines like {example}"
        )
    values = table.values
    table.refuse(np.full(len(values), values.shape[1] < 4), "a row needs at least id, frame, x, y")
    names = [re.split(r"\W", name.lower())[0] for name in table.names[: values.shape[1]]]
    if {"id", "frame", "x", "y"} <= set(names):
        values = values[:, [names.index(name) for name in ("id", "frame", "x", "y")]]
    keys = values[:, :2]
    table.refuse(
        (keys % 1 != 0) | (keys < 0) | (keys > 2**53), "the id and the frame should be whole numbers"
    )
    ids, frame = keys.astype(np.int64).T
    table.refuse(repeated(frame, ids), "this id is already in this frame")
    ground = values[:, 2:4] / {"m": 1, "cm": 100, "mm": 1000}[units[-1].lower()]
    people = People(boxes=np.full((len(ids), 4), np.nan), scores=np.ones(len(ids)), ids=ids, ground=ground)
    return Tracks(frame=frame, time=frame / fps, people=people, footage=Footage(fps=fps))


def write_pedpy(tracks: Tracks, path: Path) -> None:
    """Frame n is the time n / fps, whatever the source's own timestamps were. z is 0: the feet."""
    ground, fps = tracks.people.ground, tracks.footage.fps
    if len(tracks) and (ground is None or (tracks.camera and tracks.camera.estimated)):
        reason = "have none" if ground is None else "have only estimates"
        raise PasserbyError(f"{path}: PedPy needs true metres, and these tracks {reason}; give --camera")
    if tracks.footage.fps_assumed:
        raise PasserbyError(f"{path}: PedPy needs the true frame rate, which is not known; give --fps")
    ground = np.empty((0, 2)) if ground is None else ground
    known = np.flatnonzero(np.isfinite(ground).all(axis=1))
    order = known[np.argsort(tracks.ids[known], kind="stable")]
    breaks = (np.diff(tracks.ids[order]) != 0) | (np.diff(tracks.time[order]) > max(LONGEST_GAP, 1.5 / fps))
    with whole_file(path) as scratch, scratch.open("w", encoding="ascii", newline="\n") as file:
        file.write(_HEADER.format(fps))
        for rows in np.split(order, np.flatnonzero(breaks) + 1) if len(order) else ():
            ticks, person = tracks.time[rows] * fps, tracks.ids[rows[0]]
            # Timestamps are often rounded to a millisecond, which must not cost the first or last frame.
            frames = np.arange(np.ceil(ticks[0] - 0.1), np.floor(ticks[-1] + 0.1) + 1)
            xs, ys = (np.interp(frames, ticks, axis).tolist() for axis in ground[rows].T)
            for frame, x, y in zip(frames.astype(int).tolist(), xs, ys, strict=True):
                file.write(f"{person}\t{frame}\t{x:.4f}\t{y:.4f}\t0\n")
