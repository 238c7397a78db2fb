"""Scripted people, and reading what is written about them."""

import csv
from pathlib import Path

import numpy as np

from passerby import People, Tracks
from passerby.analysis.marks import parse_marks
from passerby.analysis.measure import Measures
from passerby.timeline import Clock, Timeline, interval_edges
from passerby.tracks import Footage


def walkers(paths, fps=10, height=100, frames=0):
    """`paths` has each id's feet in successive frames: x alone, or x and y. NaN is a frame without them."""
    rows = []
    for person, feet in paths.items():
        feet = np.asarray(feet, float)
        feet = np.column_stack([feet, np.full(len(feet), 300)]) if feet.ndim == 1 else feet
        rows += [(frame, person, x, y) for frame, (x, y) in enumerate(feet) if np.isfinite(x)]
    frame, ids, x, y = np.reshape(rows, (-1, 4)).T
    boxes = np.column_stack([x - 0.2 * height, y - height, x + 0.2 * height, y])
    people = People(boxes=boxes, scores=np.ones(len(x)), ids=ids)
    footage = Footage(width=640, height=480, fps=fps, frames=frames)
    return Tracks(frame=frame, time=frame / fps, people=people, footage=footage)


def later(frames, feet):
    return np.r_[np.full(frames, np.nan), feet]


def measured(tracks, lines=(), zones=(), *, gaps=(), interval=900, stretch=10**9):
    """`stretch` is the number of frames that are measured at a time."""
    timeline = Timeline(tracks.footage.frames / tracks.footage.fps, gaps)
    chunks = [tracks[tracks.frame // stretch == n] for n in range(tracks.footage.frames // stretch + 1)]
    edges = interval_edges(timeline.duration, interval, Clock())
    return Measures(lambda: chunks, parse_marks(lines, zones), timeline, edges)


def rows_of(path, *columns):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]
