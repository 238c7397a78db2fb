"""Stacks of rotation matrices. The world's axes, and a person's own: x forward, y left, z up."""

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Floats

X, Y, Z = 0, 1, 2


def about(axis: int, angle: ArrayLike) -> Floats:
    """(..., 3, 3) turns by radians. About Y, a positive angle tips the front down."""
    cos, sin = np.cos(angle), np.sin(angle)
    turn = np.zeros((*cos.shape, 3, 3))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    turn[..., axis, axis] = 1
    turn[..., i, i] = turn[..., j, j] = cos
    turn[..., j, i], turn[..., i, j] = sin, -sin
    return turn


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def frame(up: Floats, left: Floats) -> Floats:
    """The turns that take z to `up`, and y as near to `left` as that allows."""
    up = unit(up)
    forward = unit(np.cross(left, up))
    return np.stack([forward, np.cross(up, forward), up], axis=-1)


def mended(blend: Floats) -> Floats:
    """Weighted sums of rotations, made rotations again."""
    return frame(blend[..., Z], blend[..., Y])


def inverse(turns: Floats) -> Floats:
    return turns.swapaxes(-1, -2)


def apply(turns: Floats, vectors: Floats) -> Floats:
    return (turns @ vectors[..., None])[..., 0]
