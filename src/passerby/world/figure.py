"""A dressed body, as one mesh at whatever fineness its size in the picture needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numba
import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.world import rig
from passerby.world.bodies import SKIN_VERTICES, STANDARD_HEIGHT, Body
from passerby.world.mesh import Mesh, Paint, Part, pack
from passerby.world.wearable import Wearable

# Up to this many pixels per metre: the cell in which vertices merge, and the largest texture level.
_DETAIL = ((45, 0.05, 6), (130, 0.028, 8), (300, 0.012, 9), (np.inf, 0.004, 9))

Worn = tuple[Wearable, Paint]


class Rigged(NamedTuple):
    mesh: Mesh
    bones: Ints  # (V, 4), strongest first
    weights: Floats
    flesh: int  # how many of the first faces are the person; the rest are luggage


@dataclass(eq=False)
class Figure:
    body: Body
    worn: list[Worn]  # from the skin outwards
    carried: list[Worn] = field(default_factory=list)
    bulk: float = 0.0  # metres of clothing under the arms

    def __post_init__(self) -> None:
        self._scale = self.body.height / STANDARD_HEIGHT
        self.pivots = self.body.pivots * self._scale
        self.joints = rig.rest_joints(self.body) * self._scale
        self._rigged: dict[float, Rigged] = {}

    def posed(self, moves: Floats, pixels_per_metre: float) -> Rigged:
        """Moved into the world by the (bones, 3, 4) transforms."""
        cell, top = next((cell, top) for limit, cell, top in _DETAIL if pixels_per_metre <= limit)
        if cell not in self._rigged:
            self._rigged[cell] = self._dress(cell, top)
        mesh, bones, weights, flesh = self._rigged[cell]
        points, normals = rig.skin(mesh.points, mesh.normals, bones, weights, moves.astype(np.float32))
        return Rigged(mesh._replace(points=points, normals=normals), bones, weights, flesh)

    def _dress(self, cell: float, top: int) -> Rigged:
        parts, skinning = [], []
        hidden = np.zeros(SKIN_VERTICES, dtype=bool)
        for wearable, paint in reversed(self.worn + self.carried):
            coarse = wearable.coarse(cell)
            shown, used, faces = _uncovered(coarse.faces, hidden[coarse.anchors])
            points = coarse.fit(self.body, used) * self._scale
            parts.append(Part(points, faces, coarse.uvs.take(shown, axis=0), paint, coarse.shade[used]))
            skinning.append([column.take(used, axis=0) for column in coarse.skinning])
            if wearable.hides is not None:
                hidden |= wearable.hides
        parts.reverse()
        bones, weights = (np.concatenate(column[::-1]) for column in zip(*skinning, strict=True))
        return Rigged(pack(parts, top), bones, weights, sum(len(p.faces) for p in parts[: len(self.worn)]))


@numba.njit(cache=True)
def _uncovered(faces: Ints, covered: Bools) -> tuple[Ints, Ints, Ints]:
    """The faces with at most one corner covered, the vertices they use, and the faces renumbered to those."""
    shown, used, renumbered = np.empty(len(faces), np.int64), np.empty(len(covered), np.int64), faces.copy()
    number = np.full(len(covered), -1)
    face_count = vertex_count = 0
    for face in range(len(faces)):
        if int(covered[faces[face, 0]]) + int(covered[faces[face, 1]]) + int(covered[faces[face, 2]]) > 1:
            continue
        for corner in range(3):
            vertex = faces[face, corner]
            if number[vertex] < 0:
                number[vertex], used[vertex_count] = vertex_count, vertex
                vertex_count += 1
            renumbered[face_count, corner] = number[vertex]
        shown[face_count] = face
        face_count += 1
    return shown[:face_count], used[:vertex_count], renumbered[:face_count]
