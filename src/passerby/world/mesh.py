"""Painted triangle meshes: parts that have one paint each, and the packed whole that the renderer draws."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Floats, Image, Ints
from passerby.compiled import FAST_MATH
from passerby.world.textures import PLAIN, Texture

# Columns of `Mesh.paints`, after the nine of the colour matrix, and of `Mesh.sheets`.
GLOSS, GLOW, CLEAR = 9, 10, 11
START, TOP, HOLES = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Paint:
    """A surface's colour is `matrix @ texel`, so recolouring never touches the texture."""

    texture: Texture
    matrix: Floats
    gloss: float = 0.0
    glow: float = 0.0  # light of its own
    clear: bool = False  # shows the backdrop, darkened by the shadows that fall on it

    @staticmethod
    def dyed(texture: Texture, *dyes: ArrayLike, gloss: float = 0.0, glow: float = 0.0) -> Paint:
        """A `textures.dyeable` picture in up to three RGB colours from 0 to 1; the last one repeats."""
        return Paint(texture, 2 * np.array([*dyes, dyes[-1], dyes[-1]][:3]).T, gloss, glow)

    @staticmethod
    def plain(colour: ArrayLike, *, gloss: float = 0.0, glow: float = 0.0) -> Paint:
        return Paint.dyed(PLAIN, colour, gloss=gloss, glow=glow)


@dataclass(frozen=True, eq=False)
class Part:
    points: Floats  # (V, 3) metres
    faces: Ints  # (F, 3)
    uvs: Floats  # (F, 3, 2); the texture repeats outside 0..1
    paint: Paint
    shade: Floats | None = None  # (V,) multiplies the colour

    def moved(self, by: ArrayLike, turn: Floats | None = None) -> Part:
        """Turned about the origin, then shifted."""
        return replace(self, points=(self.points if turn is None else self.points @ turn.T) + np.asarray(by))


class Mesh(NamedTuple):
    """Plain arrays, so that compiled code can take it whole."""

    points: Floats  # (V, 3)
    normals: Floats  # (V, 3)
    shade: Floats  # (V,)
    faces: Ints  # (F, 3)
    uvs: Floats  # (F, 3, 2)
    parts: Ints  # (F,) each face's row in `paints` and `sheets`
    paints: Floats  # (P, 12)
    sheets: Ints  # (P, 3) where each part's texture lies in `texels`
    texels: Image  # (N, 4)

    def moved(self, by: ArrayLike, turn: Floats) -> Mesh:
        turn = turn.astype(np.float32)
        points = self.points @ turn.T + np.asarray(by, dtype=np.float32)
        return self._replace(points=points, normals=self.normals @ turn.T)


def pack(parts: Sequence[Part], top: int = 9) -> Mesh:
    """One mesh from many parts, with textures of at most 2**top texels a side."""
    starts: dict[Texture, int] = {}
    texels: list[Image] = []
    paints, sheets = [], []
    for paint in (part.paint for part in parts):
        level = min(paint.texture.top, top)
        if paint.texture not in starts:
            starts[paint.texture] = sum(map(len, texels))
            texels.append(paint.texture.texels[: (4 ** (level + 1) - 1) // 3])
        paints.append((*paint.matrix.ravel().tolist(), paint.gloss, paint.glow, paint.clear))
        sheets.append((starts[paint.texture], level, paint.texture.holes))
    face_counts = [len(part.faces) for part in parts]
    firsts = np.cumsum([0, *(len(part.points) for part in parts[:-1])], dtype=np.int32)
    points = np.concatenate([part.points for part in parts], dtype=np.float32)
    faces = np.concatenate([part.faces for part in parts], dtype=np.int32)
    faces += np.repeat(firsts, face_counts)[:, None]
    shade = [np.ones(len(part.points)) if part.shade is None else part.shade for part in parts]
    return Mesh(
        points=points,
        normals=vertex_normals(points, faces),
        shade=np.concatenate(shade, dtype=np.float32),
        faces=faces,
        uvs=np.concatenate([part.uvs for part in parts], dtype=np.float32),
        parts=np.repeat(np.arange(len(parts), dtype=np.int32), face_counts),
        paints=np.array(paints, dtype=np.float32),
        sheets=np.array(sheets, dtype=np.int32),
        texels=np.concatenate(texels),
    )


@numba.njit(cache=True, fastmath=FAST_MATH)
def vertex_normals(points: Floats, faces: Ints) -> Floats:
    """(V, 3) unit normals, on the side from which the faces run anticlockwise."""
    normals = np.zeros_like(points)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            area = (points[b, i] - points[a, i]) * (points[c, j] - points[a, j])
            area -= (points[b, j] - points[a, j]) * (points[c, i] - points[a, i])
            normals[a, axis] += area
            normals[b, axis] += area
            normals[c, axis] += area
    for n in range(len(normals)):
        scale = 1 / np.sqrt(normals[n, 0] ** 2 + normals[n, 1] ** 2 + normals[n, 2] ** 2 + 1e-24)
        for axis in range(3):
            normals[n, axis] *= scale
    return normals
