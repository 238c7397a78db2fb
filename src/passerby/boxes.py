"""Box arithmetic. Boxes are (..., 4) arrays of x1, y1, x2, y2 unless a name says otherwise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Bools, Floats, Ints

PEDESTRIAN, DISTRACTOR = 1, 8  # among MOTChallenge's classes

# Where each joint of someone who stands facing the camera is, as shares of the box's width and height.
_UPRIGHT = np.array(
    [
        *[(0.5, 0.02), (0.5, 0.17)],
        *[(0.33, 0.21), (0.26, 0.37), (0.26, 0.5), (0.67, 0.21), (0.74, 0.37), (0.74, 0.5)],
        *[(0.4, 0.52), (0.4, 0.73), (0.4, 0.94), (0.6, 0.52), (0.6, 0.73), (0.6, 0.94)],
    ],
    dtype=np.float32,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxRows:
    """A sequence's labelled or tracked boxes in any order, at the full precision that scoring needs.

    Attributes:
        frame: (R,) from 0.
        ids: (R,) identities.
        boxes: (R, 4).
        counted: (R,) in ground truth, false for a box that is to be ignored; None if all count.
        classes: (R,) in ground truth, MOTChallenge's classes; None if it has none.
    """

    frame: Ints
    ids: Ints
    boxes: Floats
    counted: Bools | None = None
    classes: Ints | None = None

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, which: Ints | Bools) -> BoxRows:
        return BoxRows(**{name: column[which] for name, column in vars(self).items() if column is not None})


def from_ltwh(ltwh: Floats) -> Floats:
    """Corners from left, top, width, height."""
    return np.concatenate([ltwh[..., :2], ltwh[..., :2] + ltwh[..., 2:]], axis=-1)


def to_ltwh(boxes: Floats) -> Floats:
    """Left, top, width, height from corners."""
    return np.concatenate([boxes[..., :2], boxes[..., 2:] - boxes[..., :2]], axis=-1)


def centres(boxes: Floats) -> Floats:
    """(..., 2) the middle of each box."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def feet(boxes: Floats) -> Floats:
    """(..., 2) the middle of each box's bottom edge, where a person stands."""
    return np.stack([(boxes[..., 0] + boxes[..., 2]) / 2, boxes[..., 3]], axis=-1)


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def longest_sides(boxes: Floats) -> Floats:
    """Height or width, whichever is greater: a size that serves for someone lying down too."""
    return (boxes[..., 2:] - boxes[..., :2]).max(axis=-1)


def intersections(a: Floats, b: Floats) -> Floats:
    """The area that each box of `a` shares with its counterpart in `b`; the two broadcast."""
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of each box of `a` with its counterpart in `b`; 0 for an empty box."""
    shared = intersections(a, b)
    return shared / np.where(shared > 0, areas(a) + areas(b) - shared, 1)


def iou_matrix(a: Floats, b: Floats) -> Floats:
    """(N, M) intersection over union of N boxes with M boxes."""
    return iou(a[:, None], b[None])


def coverage_matrix(a: Floats, b: Floats) -> Floats:
    """(N, M) the share of each of N boxes that each of M boxes covers."""
    shared = intersections(a[:, None], b[None])
    return shared / np.where(shared > 0, areas(a)[:, None], 1)


def upright_joints(boxes: Floats) -> Floats:
    """(N, 14, 2) the default skeleton, for people of whom only the box is known."""
    return boxes[:, None, :2] + _UPRIGHT * (boxes[:, None, 2:] - boxes[:, None, :2])
