"""The bare skin with a face on it, and generated hair, hats and hoods."""

from dataclasses import replace
from functools import cache

import numpy as np

from passerby.arrays import Floats
from passerby.world import shapes
from passerby.world.bodies import SKIN_VERTICES, VERTICES, average_body, baked
from passerby.world.mesh import vertex_normals
from passerby.world.tailor import cut, shell_wearable, wrapped_uvs
from passerby.world.wearable import Wearable, nearest_skin

_CENTRE = np.array([0.036, 0, 1.6])  # of the skull
_RADII = np.array([0.102, 0.078, 0.102])


def _spot(points: Floats, centre: tuple[float, ...], radii: tuple[float, ...]) -> Floats:
    """From 1 at a place on the face, or at its mirror image, to 0 around it."""
    mirrored = np.stack([points[:, 0], np.abs(points[:, 1]), points[:, 2]], axis=1)
    return np.exp(-((((mirrored - centre) / radii) ** 2).sum(axis=1) ** 2))


@cache
def bare_skin(beard: bool) -> Wearable:
    """With brows, lips, the shade under the chin and any beard as darker vertices."""
    body = average_body()
    skin = shell_wearable(body, body.points, baked()["skin"], baked()["skin_uvs"])
    points = skin.fit(body)
    shade = 1 - 0.55 * _spot(points, (0.125, 0.032, 1.609), (0.04, 0.024, 0.006))
    shade *= 1 - 0.3 * _spot(points, (0.12, 0.03, 1.589), (0.03, 0.02, 0.012))
    shade *= 1 - 0.28 * _spot(points, (0.135, 0, 1.522), (0.03, 0.024, 0.008))
    shade *= 1 - 0.22 * _spot(points, (0.06, 0, 1.47), (0.045, 0.06, 0.03))
    shade *= 1 - 0.55 * beard * _spot(points, (0.115, 0, 1.495), (0.065, 0.08, 0.045))
    return replace(skin, shade=shade)


@cache
def eyes() -> Wearable:
    body, faces = average_body(), baked()["eyes"]
    return shell_wearable(body, body.points, faces, np.zeros((len(faces), 3, 2)))


def _angles(points: Floats) -> Floats:
    return np.arctan2(points[..., 1], points[..., 0] - _CENTRE[0])


def _on_head(shape: shapes.Shape) -> Wearable:
    """Tied to the skull, so that it grows and turns with it."""
    skull = _CENTRE + (shape[0] - _CENTRE).clip((-1, -1, 0.02), 1)
    return Wearable.tied(*shape, average_body(), nearest_skin(skull))


def short_hair(rng: np.random.Generator) -> Wearable:
    """The scalp, raised."""
    body = average_body()
    points, z = body.points, body.points[:, 2]
    around = _angles(points)
    brow = rng.uniform(1.635, 1.675)
    hairline = np.interp(np.abs(around), (0.6, 1.0, 1.25, 1.75, 2.3), (brow, 1.62, 1.597, 1.6, 1.535))
    height = rng.uniform(0.003, 0.024) * np.interp(z - hairline, (0, 0.04), (0.3, 1))
    height *= 1 + 0.2 * rng.standard_normal(VERTICES)
    points = points + vertex_normals(points, baked()["skin"]) * (height + 0.003)[:, None]
    points, faces = cut(points, baked()["skin"], z - hairline)
    hair = shell_wearable(body, points, faces, wrapped_uvs(around[faces], (1.72 - z[faces]) * 3))
    return replace(hair, hides=(z - hairline > 0.02)[:SKIN_VERTICES])


def _dome(room: float, lowest: Floats, taper: float = 0.0) -> Floats:
    """(rows, columns, 3) over the skull and straight down to `lowest`, given per column from the front."""
    around = np.arange(len(lowest)) * 2 * np.pi / len(lowest)
    radii = _RADII + room
    z = (top := _CENTRE[2] + radii[2]) - np.linspace(0, 1, 11)[:, None] ** 1.8 * (top - lowest)
    girth = (1 - ((z - _CENTRE[2]) / radii[2]).clip(0, 1) ** 2.4) ** 0.5 - taper * (_CENTRE[2] - z).clip(0)
    x, y = _CENTRE[0] + girth * radii[0] * np.cos(around), girth * radii[1] * np.sin(around)
    return np.stack([x, y, z], axis=-1)


_FROM_FRONT = np.abs((np.arange(28) * 2 * np.pi / 28 + np.pi) % (2 * np.pi) - np.pi)


def long_hair(rng: np.random.Generator) -> Wearable:
    length = rng.uniform(1.28, 1.52)
    sides = max(length, 1.45)
    lowest = np.interp(
        _FROM_FRONT, (0.3, 0.8, 1.1, 1.9, 2.4), (rng.uniform(1.62, 1.66), 1.62, sides, sides, length)
    )
    rings = _dome(rng.uniform(0.01, 0.022), lowest + rng.normal(0, 0.008, len(lowest)))
    rings[..., 0] -= np.interp(rings[..., 2], (1.35, 1.55), (0.075, 0)) * (_FROM_FRONT > 2)
    points, faces, uvs = shapes.loft(rings)
    back = nearest_skin(np.array([[-0.08, 0, 1.42]]))
    ties = np.where(points[:, 2] < 1.45, back, _on_head((points, faces, uvs)).ties[:, 0])
    return Wearable.tied(points, faces, uvs, average_body(), ties)


def ponytail(rng: np.random.Generator) -> Wearable:
    """Or a bun, when it is short."""
    length = rng.uniform(0.035, 0.12)
    return _on_head(shapes.blob((-0.088, 0, 1.67 - length), (0.035, 0.035, length), sides=8))


def hood(rng: np.random.Generator) -> Wearable:
    """Or a headscarf, when it is tight."""
    lowest = np.interp(_FROM_FRONT, (0.5, 0.85, 1.1), (1.65, 1.6, 1.42))
    x, _, z = average_body().points[:SKIN_VERTICES].T
    covered = (z > 1.66) | ((z > 1.47) & (x < 0.06))
    return replace(_on_head(shapes.loft(_dome(rng.uniform(0.016, 0.04), lowest, taper=0.8))), hides=covered)


def hat(rng: np.random.Generator) -> Wearable:
    """A woollen hat, a cap with a peak, or a hat with a brim."""
    kind = rng.choice(3, p=(0.45, 0.4, 0.15))
    rings = _dome(rng.uniform(0.014, 0.024), np.interp(_FROM_FRONT, (0, 3), (1.632, 1.6 if kind else 1.565)))
    brim = (0.002, 0.65 * np.cos(np.minimum(_FROM_FRONT * 1.3, np.pi / 2)) + 0.002, rng.uniform(0.3, 0.7))[
        kind
    ]
    edge = rings[-1] + (rings[-1] - _CENTRE) * (1, 1, 0) * np.reshape(brim, (-1, 1)) - (0, 0, 0.008)
    crown = average_body().points[:SKIN_VERTICES, 2] > 1.64
    return replace(_on_head(shapes.loft(np.concatenate([rings, edge[None]]))), hides=crown)
