"""Everyone in a video: one row per person per frame."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from passerby import saving
from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import feet
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.people import People

if TYPE_CHECKING:
    import pyarrow

ASSUMED_FPS = 25.0
UNMOVED = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)


class View(NamedTuple):
    """Where a fixed camera points from one frame on.

    `to_first` is the affine matrix, row by row, from its pixels to those of the first view, in which lines
    and calibrations are given. It is None where that could not be found.
    """

    frame: int
    time: float
    to_first: tuple[float, ...] | None

    @property
    def matrix(self) -> Floats:
        """(2, 3); NaN if unknown."""
        return np.reshape(self.to_first or [np.nan] * 6, (2, 3))

    def show(self, points: Floats) -> Floats:
        """Where (N, 2) pixels of the first view are in this one; NaN if unknown."""
        if self.to_first is None:
            return points * np.nan
        return (points - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T


@dataclass(frozen=True, kw_only=True)
class Footage:
    """What is known of the pictures that tracks come from.

    Attributes:
        width, height: of the upright picture in pixels; None where only boxes were given.
        fps: frames per second, on average.
        frames: how many there are, with or without people.
        fps_assumed: nothing stated the rate, so times are a guess and speeds must not be reported.
        complete: false if tracking ended early; `frames` is then how far it got.
        views: in order from frame 0, if a fixed camera has moved.
    """

    width: int | None = None
    height: int | None = None
    fps: float = ASSUMED_FPS
    frames: int = 0
    fps_assumed: bool = False
    complete: bool = True
    views: tuple[View, ...] = field(default=(), repr=False)

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None

    def at_rate(self, fps: float | None) -> Footage:
        """With the rate that a user gave, if they gave one."""
        if fps is not None and not 0 < fps < math.inf:
            raise PasserbyError(f"the frame rate should be a positive number, not {fps}")
        return self if fps is None else replace(self, fps=fps, fps_assumed=False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks:
    """R rows, kept in the order of their frames. It may be a stretch of a longer video.

    Attributes:
        frame: (R,) index of the source frame, from 0.
        time: (R,) that frame's timestamp in seconds, from 0.
        people: R rows. They have `ids`, unless they are detections that are yet to be tracked.
        footage: the size, rate and length of the video.
        camera: how pixels map to the ground, where that is known.
    """

    frame: Ints
    time: Floats
    people: People
    footage: Footage
    camera: Camera | None = None

    def __post_init__(self) -> None:
        frame, time = np.asarray(self.frame, np.int64), np.asarray(self.time, np.float64)
        if not frame.shape == time.shape == (len(self.people),):
            raise PasserbyError(
                f"Tracks: frame has shape {frame.shape} and time {time.shape}, "
                f"but both need one entry for each of the {len(self.people)} people"
            )
        order = np.argsort(frame, kind="stable")
        if (frame[1:] < frame[:-1]).any():
            object.__setattr__(self, "people", self.people[order])
        for name, column in (("frame", frame[order]), ("time", time[order])):
            column.flags.writeable = False
            object.__setattr__(self, name, column)
        if len(frame) and self.footage.frames <= self.frame[-1]:
            object.__setattr__(self, "footage", replace(self.footage, frames=int(self.frame[-1]) + 1))

    @staticmethod
    def from_frames(
        frames: Iterable[tuple[int, float, People]], footage: Footage, camera: Camera | None = None
    ) -> Tracks:
        """Gather (frame index, time, people) triples, such as a tracker gives one at a time."""
        triples = list(frames)
        indices = np.array([index for index, _, _ in triples], np.int64)
        counts = np.array([len(people) for _, _, people in triples], np.int64)
        return Tracks(
            frame=np.repeat(indices, counts),
            time=np.repeat([time for _, time, _ in triples], counts),
            people=People.concatenate([people for _, _, people in triples]),
            footage=replace(footage, frames=max(footage.frames, int(indices.max(initial=-1)) + 1)),
            camera=camera,
        )

    @staticmethod
    def concatenate(chunks: Sequence[Tracks]) -> Tracks:
        """Join one or more stretches of a video. The last one knows the footage and the camera best."""
        return replace(
            chunks[-1],
            frame=np.concatenate([chunk.frame for chunk in chunks]),
            time=np.concatenate([chunk.time for chunk in chunks]),
            people=People.concatenate([chunk.people for chunk in chunks]),
        )

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, which: Ints | Bools | slice) -> Tracks:
        """The rows picked by a mask, indices or a slice."""
        return replace(self, frame=self.frame[which], time=self.time[which], people=self.people[which])

    def __repr__(self) -> str:
        return f"Tracks({len(self)} rows, {self.footage})"

    @property
    def ids(self) -> Ints:
        """(R,) the identities, for uses that cannot do without them."""
        if self.people.ids is not None:
            return self.people.ids
        if len(self):
            raise PasserbyError("these people have no ids; pass them through a Tracker first")
        return np.empty(0, np.int64)

    def at(self, frame: int) -> People:
        """The people in one frame."""
        start, stop = np.searchsorted(self.frame, [frame, frame + 1])
        return self.people[start:stop]

    def by_frame(self) -> Iterator[tuple[int, float, People]]:
        """(frame index, time, people) for each frame that has someone in it."""
        starts = np.flatnonzero(np.diff(self.frame, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(self)], strict=False):
            yield int(self.frame[start]), float(self.time[start]), self.people[start:stop]

    @property
    def boxless(self) -> bool:
        """True of trajectories, such as PedPy's, which have metres but no pixels."""
        return bool(len(self) and self.people.ground is not None and np.isnan(self.people.boxes).all())

    def steady_boxes(self) -> Floats:
        """(R, 4) the boxes in the camera's first view, standing on the same ground; NaN where unknown."""
        boxes, views = self.people.boxes, self.footage.views
        if not views:
            return boxes
        used, which = np.unique(
            np.searchsorted([v.frame for v in views], self.frame, "right"), return_inverse=True
        )
        matrices = np.reshape([views[n - 1].matrix for n in used], (-1, 2, 3))[which]
        places = np.einsum("rij,rj->ri", matrices[..., :2], feet(boxes)) + matrices[..., 2]
        sides = (boxes[:, 2:] - boxes[:, :2]) * np.linalg.norm(matrices[..., :2], axis=1)
        return np.hstack([places - sides * (0.5, 1), places + sides * (0.5, 0)])

    def on_ground(self, camera: Camera | None) -> Tracks:
        """The same tracks with everyone's position in metres, if there is a camera."""
        if camera is None:
            return self
        ground = camera.locate(self.steady_boxes()).astype(np.float32)
        return replace(self, people=People.adopt({**self.people.columns(), "ground": ground}), camera=camera)

    def with_boxes(self) -> Tracks:
        """The rows whose box is known."""
        return self[np.flatnonzero(np.isfinite(self.people.boxes).all(axis=1))]

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write a file in the named format, such as "pedpy", or else in the one that its suffix names."""
        saving.save(self, path, format)

    def to_arrow(self) -> pyarrow.Table:
        """The columns of `tracks.parquet`."""
        from passerby.arrow import to_table  # slow to import

        return to_table(self.frame, self.time, self.ids, self.people)

    def to_pandas(self) -> Any:
        """A pandas DataFrame, for those who have installed pandas."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """A polars DataFrame, for those who have installed polars."""
        return import_module("polars").from_arrow(self.to_arrow())
