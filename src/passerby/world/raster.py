"""The z-buffer. Its points are homogeneous: (x * depth, y * depth, depth), with x and y in samples.

Triangles are tested in that form, so those that pass behind the camera need no cutting.
"""

from __future__ import annotations

from typing import NamedTuple

import numba
import numpy as np

from passerby.arrays import Floats, Ints
from passerby.compiled import FAST_MATH
from passerby.world.mesh import HOLES, START, TOP, Mesh

NEAR = 0.05  # metres
Triple = tuple[float, float, float]


class Layer(NamedTuple):
    """What one mesh covers in a window of the picture, as if nothing else were there."""

    left: int
    top: int
    nearness: Floats  # (rows, columns) 1 / depth; 0 where empty
    faces: Ints  # (rows, columns); undefined where empty


@numba.njit(cache=True, fastmath=FAST_MATH)
def project(points: Floats, matrix: Floats) -> tuple[Floats, Floats]:
    """Apply a (3, 4) camera matrix. Also gives x1, y1, x2, y2 around the points in front of the camera."""
    out = np.empty((len(points), 3))
    x1, y1, x2, y2 = 1e9, 1e9, -1e9, -1e9
    for n in range(len(points)):
        for row in range(3):
            out[n, row] = matrix[row, 3]
            for axis in range(3):
                out[n, row] += matrix[row, axis] * points[n, axis]
        if out[n, 2] > NEAR:
            x, y = out[n, 0] / out[n, 2], out[n, 1] / out[n, 2]
            x1, y1, x2, y2 = min(x1, x), min(y1, y), max(x2, x), max(y2, y)
    return out, np.array([x1, y1, x2, y2])


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def _cross(p: Floats, i: int, j: int, scale: float) -> Triple:
    return (
        (p[i, 1] * p[j, 2] - p[i, 2] * p[j, 1]) * scale,
        (p[i, 2] * p[j, 0] - p[i, 0] * p[j, 2]) * scale,
        (p[i, 0] * p[j, 1] - p[i, 1] * p[j, 0]) * scale,
    )


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def edges(p: Floats, a: int, b: int, c: int) -> tuple[Triple, Triple, Triple, float]:
    """For each corner, the linear function of (x, y, 1) that gives its barycentric weight over depth.

    The last value is negative for a triangle that faces the camera.
    """
    e = _cross(p, b, c, 1.0)
    volume = e[0] * p[a, 0] + e[1] * p[a, 1] + e[2] * p[a, 2]
    scale = 1 / volume if abs(volume) > 1e-12 else 0.0
    return (e[0] * scale, e[1] * scale, e[2] * scale), _cross(p, c, a, scale), _cross(p, a, b, scale), volume


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def _narrow(first: float, last: float, slope: float, value: float) -> tuple[float, float]:
    """The part of an interval where slope * x + value is not negative."""
    if slope > 0:
        return max(first, -value / slope), last
    if slope < 0:
        return first, min(last, -value / slope)
    return (first, last) if value >= 0 else (first, first - 1)


@numba.njit(cache=True, fastmath=FAST_MATH, error_model="numpy", nogil=True)
def draw(mesh: Mesh, p: Floats, layer: Layer) -> None:
    """Draw the mesh, whose projected points are `p`, into the layer."""
    faces, uvs, parts, sheets, texels = mesh.faces, mesh.uvs, mesh.parts, mesh.sheets, mesh.texels
    left, top, nearness, drawn = layer
    right, bottom = left + nearness.shape[1], top + nearness.shape[0]
    flat = np.empty((len(p), 2), np.float32)  # sample n has its centre at n here
    for n in range(len(p)):
        scale = 1 / max(p[n, 2], NEAR)
        flat[n, 0] = min(max(p[n, 0] * scale - 0.5, left - 1), right)
        flat[n, 1] = min(max(p[n, 1] * scale - 0.5, top - 1), bottom)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x1, y1, x2, y2 = left, top, right - 1, bottom - 1
        if min(p[a, 2], p[b, 2], p[c, 2]) > NEAR:
            x1 = max(x1, int(np.ceil(min(flat[a, 0], flat[b, 0], flat[c, 0]))))
            x2 = min(x2, int(np.floor(max(flat[a, 0], flat[b, 0], flat[c, 0]))))
            y1 = max(y1, int(np.ceil(min(flat[a, 1], flat[b, 1], flat[c, 1]))))
            y2 = min(y2, int(np.floor(max(flat[a, 1], flat[b, 1], flat[c, 1]))))
        elif max(p[a, 2], p[b, 2], p[c, 2]) <= NEAR:
            continue
        if x1 > x2 or y1 > y2:
            continue
        ea, eb, ec, _ = edges(p, a, b, c)
        part = parts[face]
        holes, size = sheets[part, HOLES], 1 << sheets[part, TOP]
        for y in range(y1, y2 + 1):
            ra = ea[0] * 0.5 + ea[1] * (y + 0.5) + ea[2]
            rb = eb[0] * 0.5 + eb[1] * (y + 0.5) + eb[2]
            rc = ec[0] * 0.5 + ec[1] * (y + 0.5) + ec[2]
            first, last = float(x1), float(x2)
            if x2 - x1 > 8:
                first, last = _narrow(first, last, ea[0], ra)
                first, last = _narrow(first, last, eb[0], rb)
                first, last = _narrow(first, last, ec[0], rc)
                if first > last:
                    continue
            row = np.uint32(y - top)
            for x in range(int(first), int(last) + 1):
                wa, wb, wc = ra + ea[0] * x, rb + eb[0] * x, rc + ec[0] * x
                near, column = wa + wb + wc, np.uint32(x - left)
                if min(wa, wb, wc) < 0 or near <= nearness[row, column]:
                    continue
                if holes:
                    u = (wa * uvs[face, 0, 0] + wb * uvs[face, 1, 0] + wc * uvs[face, 2, 0]) / near
                    v = (wa * uvs[face, 0, 1] + wb * uvs[face, 1, 1] + wc * uvs[face, 2, 1]) / near
                    texel = (int(v * size) & size - 1) * size + (int(u * size) & size - 1)
                    if texels[sheets[part, START] + (size * size - 1) // 3 + texel, 3] < 110:
                        continue
                nearness[row, column] = near
                drawn[row, column] = face


def empty_layer(left: int, top: int, right: int, bottom: int) -> Layer:
    shape = (max(bottom - top, 0), max(right - left, 0))
    return Layer(left, top, np.zeros(shape, np.float32), np.empty(shape, np.int32))


def window(layer: Layer, buffer: Floats) -> Floats:
    """The part of a whole picture's buffer that lies under the layer."""
    rows, columns = layer.nearness.shape
    return buffer[layer.top : layer.top + rows, layer.left : layer.left + columns]


@numba.njit(cache=True)
def probe(buffer: np.ndarray, left: int, top: int, samples: Ints) -> np.ndarray:
    """What a buffer, whose corner is at `left`, `top`, holds at (N, 2) samples x, y; 0 outside it."""
    found = np.zeros(len(samples), buffer.dtype)
    for n in range(len(samples)):
        column, row = samples[n, 0] - left, samples[n, 1] - top
        if 0 <= row < buffer.shape[0] and 0 <= column < buffer.shape[1]:
            found[n] = buffer[row, column]
    return found
