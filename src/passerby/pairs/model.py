"""A mixture of deformable part models, each of one person or of two."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from passerby.arrays import Floats, Ints

PART = 4  # fine cells along a part filter
BIAS_FEATURE = 10.0  # large, so that the SVM hardly holds the bias back
_LEAST_STIFFNESS = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class Component:
    """A root filter and P parts that show K people. Places are coarse cells from the root's top left corner.

    Attributes:
        name: of the pattern that it began from.
        root: (H, W, C) weights.
        parts: (P, PART, PART, D) weights.
        anchors: (P, 2) x, y of each part's top left corner at rest.
        springs: (P, 2, 2) for x and for y, what a part's shift in fine cells costs, and what its square does.
        bias: added to the score.
        people: (K, 4) boxes with the parts at rest, the front person first. K is the detection type.
        regression: (P, 2, K, 4) how far the boxes' edges move with each part's shift.
    """

    name: str
    root: Floats
    parts: Floats
    anchors: Ints
    springs: Floats
    bias: float
    people: Floats
    regression: Floats

    def weights(self) -> Floats:
        """Its stretch of beta in Eq. 1."""
        return pack(self.root, self.parts, self.springs, self.bias / BIAS_FEATURE)

    def least_weights(self) -> Floats:
        """The lower bound of each weight: a spring must pull its part back."""
        springs = np.broadcast_to([-np.inf, _LEAST_STIFFNESS], self.springs.shape)
        return pack(np.full(self.root.shape, -np.inf), np.full(self.parts.shape, -np.inf), springs, -np.inf)

    def with_weights(self, weights: Floats) -> Component:
        sizes = np.cumsum([self.root.size, self.parts.size, self.springs.size])
        root, parts, springs, bias = np.split(weights, sizes)
        return replace(
            self,
            root=root.reshape(self.root.shape),
            parts=parts.reshape(self.parts.shape),
            springs=springs.reshape(self.springs.shape),
            bias=float(bias[0]) * BIAS_FEATURE,
        )

    def mirrored(self, channels: Ints) -> Component:
        """The component that does for a mirrored picture what this one does for the picture."""
        width, swap, turn = self.root.shape[1], [2, 1, 0, 3], np.array([-1, 1, -1, 1])
        return replace(
            self,
            root=self.root[:, ::-1, channels],
            parts=self.parts[:, :, ::-1, channels],
            anchors=self.anchors * [-1, 1] + [width - PART // 2, 0],
            springs=self.springs * [[-1, 1], [1, 1]],
            people=self.people[:, swap] * turn + [width, 0, width, 0],
            regression=self.regression[..., swap] * turn * np.reshape([-1, 1], (2, 1, 1)),
        )


@dataclass(frozen=True, eq=False)
class Model:
    """A joint detector.

    Attributes:
        features: the name of those that it was trained on.
        even: the margin that is reported as a score of 0.5. On a network's features, the lead that a pair
            needs over one person for somebody to be added.
        handicap: taken off the margins of pairs, which real crowds raise more than rendered ones do.
            A network's features need none.
        basis: for a network's features, the (C + 1, channels) affine map that they are projected with.
    """

    components: tuple[Component, ...]
    features: str
    even: float = -0.6
    handicap: float = 0.4
    basis: Floats | None = None

    @property
    def has_pairs(self) -> bool:
        return any(len(component.people) > 1 for component in self.components)

    def reads(self, channels: tuple[int, int]) -> bool:
        """Whether its filters suit a coarse and a fine map with that many channels."""
        return all((c.root.shape[2], c.parts.shape[3]) == channels for c in self.components)


def pack(root: Floats, parts: Floats, springs: Floats, bias: float) -> Floats:
    """One vector, in the order that weights and features share."""
    return np.concatenate([root.ravel(), parts.ravel(), springs.ravel(), [bias]], dtype=np.float32)


def around(boxes: Floats) -> Floats:
    """(..., 4) the box around (..., K, 4) boxes, which stands for a detection in Eq. 2."""
    return np.concatenate([boxes[..., :2].min(axis=-2), boxes[..., 2:].max(axis=-2)], axis=-1)
