"""What is known about the people in one picture, for training."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import longest_sides
from passerby.people import People
from passerby.skeleton import JOINTS, MIRROR

# What a label says of a joint. One that is HIDDEN may have no position.
UNKNOWN, HIDDEN, VISIBLE = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Labels:
    """N people, in pixels; NaN marks what is not known.

    Attributes:
        visible: (N, 4) x1, y1, x2, y2 around the part that shows.
        whole: (N, 4) around the whole body.
        joints: (N, 14, 2).
        previous: (N, 14, 2) where the joints were in the clip's previous frame.
        states: (N, 14) UNKNOWN, HIDDEN or VISIBLE.
        sizes: (N,) roughly how tall the person would stand.
        boxed: (N,) whether `visible` is exact enough to learn from.
    """

    visible: Floats
    whole: Floats
    joints: Floats
    previous: Floats
    states: Ints
    sizes: Floats
    boxed: Bools

    def __len__(self) -> int:
        return len(self.visible)

    def __getitem__(self, which: Ints | Bools) -> Labels:
        return Labels(*(getattr(self, column.name)[which] for column in fields(self)))

    def worth(self) -> Floats:
        """How much each person can teach: 1 with every joint placed, less with fewer or when tiny."""
        placed = np.isfinite(self.joints[..., 0]).mean(axis=1)
        return (0.15 + 0.85 * placed**2) * np.minimum(1, self.sizes / 80)

    @staticmethod
    def of_boxes(boxes: Floats) -> Labels:
        """People of whom only the visible box is known."""
        count = len(boxes)
        return Labels(
            visible=boxes,
            whole=np.full((count, 4), np.nan),
            joints=np.full((count, len(JOINTS), 2), np.nan),
            previous=np.full((count, len(JOINTS), 2), np.nan),
            states=np.full((count, len(JOINTS)), UNKNOWN),
            sizes=longest_sides(boxes),
            boxed=np.ones(count, bool),
        )

    @staticmethod
    def of_people(people: People, before: People | None, visible: Floats, size: tuple[int, int]) -> Labels:
        """People of whom all is known, in a picture of this size. `before` is the clip's previous frame."""
        assert people.joints is not None and people.hidden is not None and people.ids is not None
        previous = np.full(people.joints.shape, np.nan)
        if before and before.joints is not None and before.ids is not None:
            _, rows, rows_before = np.intersect1d(people.ids, before.ids, return_indices=True)
            previous[rows] = before.joints[rows_before]
        outside = ((people.joints < 0) | (people.joints > size)).any(axis=2)
        return replace(
            Labels.of_boxes(people.boxes),
            visible=visible,
            whole=people.boxes,
            joints=people.joints,
            previous=previous,
            states=np.where(people.hidden | outside, HIDDEN, VISIBLE),
        )

    @staticmethod
    def concatenate(groups: Sequence[Labels]) -> Labels:
        return Labels(*(np.concatenate([getattr(g, c.name) for g in groups]) for c in fields(Labels)))

    def moved(self, matrix: Floats) -> Labels:
        """The labels after a 2x3 affine map that turns little; a mirror swaps left and right."""
        linear, shift = matrix[:, :2], matrix[:, 2]
        order = list(MIRROR) if linear[0, 0] < 0 else slice(None)

        def box(boxes: Floats) -> Floats:
            # People fill their boxes like an ellipse; the box of the turned corners would be too loose.
            middle = (boxes[:, :2] + boxes[:, 2:]) / 2 @ linear.T + shift
            half = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (linear**2).T)
            return np.hstack([middle - half, middle + half])

        return replace(
            self,
            visible=box(self.visible),
            whole=box(self.whole),
            joints=self.joints[:, order] @ linear.T + shift,
            previous=self.previous[:, order] @ linear.T + shift,
            states=self.states[:, order],
            sizes=self.sizes * abs(linear[1, 1]),
        )
