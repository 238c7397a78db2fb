"""The people in one picture, as columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.errors import PasserbyError
from passerby.skeleton import JOINTS

# Each column's type, and the shape of one person's entry (-1: any length).
_COLUMNS: dict[str, tuple[type, tuple[int, ...]]] = {
    "boxes": (np.float32, (4,)),
    "scores": (np.float32, ()),
    "joints": (np.float32, (len(JOINTS), 2)),
    "joint_scores": (np.float32, (len(JOINTS),)),
    "hidden": (np.bool_, (len(JOINTS),)),
    "motion": (np.float32, (len(JOINTS), 2)),
    "appearance": (np.float32, (-1,)),
    "ids": (np.int64, ()),
    "seen": (np.bool_, ()),
    "rows": (np.int64, ()),
    "ground": (np.float32, (2,)),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class People:
    """N people. Any detector can supply `boxes` and `scores`; a column that nobody filled is None.

    Pixels count from 0 at the top left corner of the upright source picture.

    Attributes:
        boxes: (N, 4) x1, y1, x2, y2 around the whole body, hidden parts included.
        scores: (N,) higher is surer.
        joints: (N, 14, 2) x, y in the order of `skeleton.JOINTS`.
        joint_scores: (N, 14) from 0 to 1.
        hidden: (N, 14) whether anything covers the joint, the person's own body included.
        motion: (N, 14, 2) how fast each joint moves across the picture, in pixels per second.
        appearance: (N, D) what the person looks like, for telling people apart; NaN for unseen parts.
        ids: (N,) identities, from 1.
        seen: (N,) false where the tracker filled in a person whom the detector did not see.
        rows: (N,) the row of the tracker's input that each person came from; -1 where there is none.
        ground: (N, 2) position on the ground in metres; NaN where unknown.
    """

    boxes: Floats
    scores: Floats
    joints: Floats | None = None
    joint_scores: Floats | None = None
    hidden: Bools | None = None
    motion: Floats | None = None
    appearance: Floats | None = None
    ids: Ints | None = None
    seen: Bools | None = None
    rows: Ints | None = None
    ground: Floats | None = None

    def __post_init__(self) -> None:
        count = len(self.boxes)
        for name, given in self.columns().items():
            dtype, entry = _COLUMNS[name]
            column: np.ndarray = np.array(given, dtype=dtype, order="C")
            shape = (count, *entry)
            if entry == (-1,) and column.ndim == 2:
                shape = (count, column.shape[1])
            elif count == column.size == 0:
                shape = tuple(max(n, 0) for n in shape)
                column = column.reshape(shape)
            if column.shape != shape:
                raise PasserbyError(f"People: {name} has shape {column.shape}, but {shape} is needed")
            column.setflags(write=False)
            self.__dict__[name] = column

    @staticmethod
    def adopt(columns: dict[str, np.ndarray]) -> People:
        """Wrap arrays that already have the right types and shapes, without copying or checking them."""
        people = object.__new__(People)
        for column in columns.values():
            column.setflags(write=False)
        people.__dict__.update(columns)
        return people

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, which: Ints | Bools | slice) -> People:
        """The people picked by a mask, indices or a slice."""
        columns = {name: np.ascontiguousarray(column[which]) for name, column in self.columns().items()}
        if columns["boxes"].ndim != 2:
            raise PasserbyError("People: pick with a mask, a list or a slice, such as people[[0]]")
        return People.adopt(columns)

    def moved(self, scale: Floats, shift: Floats | float = 0.0) -> People:
        """The same people in another picture's pixels: x and y are multiplied by `scale`, then shifted."""
        return replace(
            self,
            boxes=(self.boxes.reshape(-1, 2) * scale + shift).reshape(-1, 4),
            joints=None if self.joints is None else self.joints * scale + shift,
            motion=None if self.motion is None else self.motion * scale,
        )

    def columns(self) -> dict[str, np.ndarray]:
        """The columns that are filled, by name."""
        return {name: column for name, column in self.__dict__.items() if column is not None}

    @staticmethod
    def concatenate(groups: Sequence[People]) -> People:
        """One group after another, with the columns that all those with people in them have."""
        tables = [group.columns() for group in [g for g in groups if len(g)] or groups]
        if not tables:
            return People(boxes=np.empty((0, 4)), scores=np.empty(0))
        shared = [name for name in tables[0] if all(name in table for table in tables)]
        return People.adopt({name: np.concatenate([table[name] for table in tables]) for name in shared})
