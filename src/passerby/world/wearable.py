"""Surfaces tied to the body's vertices, so that they fit any shape: the skin itself, clothes, hair, bags."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from passerby.arrays import Bools, Floats, Ints
from passerby.world.bodies import SKIN_VERTICES, Body, average_body, baked
from passerby.world.mesh import vertex_normals


@dataclass(frozen=True, eq=False)
class Wearable:
    """A vertex lies at `sum(shares * body[ties]) + offsets`, as in MakeHuman's .mhclo files."""

    ties: Ints  # (V, 3) vertices of the body
    shares: Floats  # (V, 3)
    offsets: Floats  # (V, 3) metres
    faces: Ints  # (F, 3)
    uvs: Floats  # (F, 3, 2)
    shade: Floats  # (V,)
    hides: Bools | None = None  # (SKIN_VERTICES,) the skin it covers; whatever is worn there goes too
    _coarser: dict[float, Wearable] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def tied(points: Floats, faces: Ints, uvs: Floats, body: Body, ties: Ints) -> Wearable:
        """From `points` modelled on `body`, each following one of its vertices (or all the same one)."""
        ties = np.broadcast_to(ties, len(points))
        shares = np.tile(np.array([1, 0, 0], dtype=np.float32), (len(points), 1))
        offsets = (points - body.points[ties]).astype(np.float32)
        whole = Wearable(np.stack([ties] * 3, axis=1), shares, offsets, faces, uvs, np.ones(len(points)))
        return whole.with_faces(faces, uvs)

    def fit(self, body: Body, which: Ints | slice = slice(None)) -> Floats:
        """(V, 3) on that body, or only the vertices picked."""
        corners = body.points.take(self.ties[which], axis=0)
        return np.einsum("vk,vkd->vd", self.shares[which], corners) + self.offsets[which]

    def with_faces(self, faces: Ints, uvs: Floats) -> Wearable:
        """Other faces over the same vertices, without the vertices left unused."""
        used, renumbered = np.unique(faces, return_inverse=True)
        columns = {name: getattr(self, name)[used] for name in ("ties", "shares", "offsets", "shade")}
        faces = renumbered.reshape(-1, 3).astype(np.int32)
        return replace(self, faces=faces, uvs=uvs.astype(np.float32), **columns)

    @cached_property
    def anchors(self) -> Ints:
        """(V,) the nearest vertex of the skin."""
        return nearest_skin(self.fit(average_body()))

    @cached_property
    def skinning(self) -> tuple[Ints, Floats]:
        """(V, 4) bones, strongest first, and their weights."""
        weights = np.einsum("vk,vkb->vb", np.maximum(self.shares, 0), baked()["weights"][self.ties])
        bones = np.argsort(-weights, axis=1)[:, :4]
        weights = np.take_along_axis(weights, bones, axis=1)
        weights[weights < 0.02] = 0
        return bones.astype(np.int32), (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def covering(self, reach: float = 0.06, margin: float = 0.035) -> Wearable:
        """The same, hiding too the skin that is within `reach` of it and `margin` away from its openings."""
        points = self.fit(average_body())
        skin = average_body().points[:SKIN_VERTICES]
        sides = np.sort(self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1).astype(np.int64)
        keys, uses = np.unique(sides[:, 0] * len(points) + sides[:, 1], return_counts=True)
        rim = points[np.stack(np.divmod(keys[uses == 1], len(points)))]
        gap = KDTree(points).query(skin, distance_upper_bound=reach)[0]
        to_rim = KDTree(np.concatenate([*rim, rim.mean(axis=0)])).query(skin)[0]
        covered = to_rim > np.hypot(gap, margin)
        return replace(self, hides=covered if self.hides is None else covered | self.hides)

    def islands(self) -> Ints:
        """(F,) which connected patch of the texture each face uses."""
        cells = np.round(self.uvs * 4096).astype(np.int64) & 0xFFFF
        keys = (self.faces.astype(np.int64) << 32) + (cells[..., 0] << 16) + cells[..., 1]
        corners = np.unique(keys, return_inverse=True)[1].reshape(-1, 3)
        links = (corners[:, :2].ravel(), corners[:, 1:].ravel())
        graph = coo_array((np.ones(len(links[0])), links), shape=(corners.max() + 1,) * 2)
        return connected_components(graph, directed=False)[1][corners[:, 0]]

    def coarse(self, cell: float) -> Wearable:
        """Fewer faces: vertices within a cell of that many metres merge, unless they face different ways."""
        if cell not in self._coarser:
            self._coarser[cell] = self._merged(cell)
        return self._coarser[cell]

    def _merged(self, cell: float) -> Wearable:
        points = self.fit(average_body())
        normals = vertex_normals(points, self.faces)
        axis = np.abs(normals).argmax(axis=1)
        way = 2 * axis + (normals[np.arange(len(axis)), axis] > 0)
        keys = np.floor(points / cell).astype(np.int64) @ (1 << 44, 1 << 24, 1 << 4) + way
        cluster = np.unique(keys, return_inverse=True)[1]
        spread = np.linalg.norm(points - _means(points, cluster)[cluster], axis=1)
        order = np.lexsort((spread, cluster))
        keeper = order[np.unique(cluster[order], return_index=True)[1]][cluster]
        # A merged corner takes its texture position from its own side of any seam.
        patches = self.islands()[:, None] * len(points) + keeper[self.faces]
        corners, uvs = np.unique(patches, return_inverse=True)[1].ravel(), self.uvs.reshape(-1, 2)
        order = np.lexsort((spread[self.faces].ravel(), corners))
        shift = uvs[order[np.unique(corners[order], return_index=True)[1]][corners]] - uvs
        merged = (uvs + shift - np.round(shift)).reshape(-1, 3, 2)
        faces = keeper[self.faces]
        alive = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        shade = _means(self.shade[:, None], cluster)[cluster, 0]
        return replace(self, shade=shade).with_faces(faces[alive], merged[alive])


def _means(values: Floats, groups: Ints) -> Floats:
    return (
        np.stack([np.bincount(groups, column) for column in values.T], axis=1) / np.bincount(groups)[:, None]
    )


@cache
def _skin_tree() -> KDTree:
    return KDTree(average_body().points[:SKIN_VERTICES])


def nearest_skin(points: Floats) -> Ints:
    """The vertex of the average body's skin that is nearest to each point."""
    return _skin_tree().query(points)[1]
