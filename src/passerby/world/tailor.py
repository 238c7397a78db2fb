"""Generated clothes, cut from the shells around the body and let out so that they hang.

Heights are metres on a body of the standard height.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.sparse import coo_array

from passerby.arrays import Floats, Ints
from passerby.world import rig
from passerby.world.bodies import SKIN_VERTICES, VERTICES, Body, average_body, baked
from passerby.world.fabrics import TORSO_SHARE
from passerby.world.mesh import vertex_normals
from passerby.world.rotations import frame
from passerby.world.wearable import Wearable


def cut(points: Floats, faces: Ints, inside: Floats) -> tuple[Floats, Ints]:
    """Keep the surface where `inside` is positive, pulling the vertices just outside onto a clean edge."""
    faces = faces[(inside[faces] > 0).any(axis=1)]
    pairs = faces[:, [0, 1, 1, 2, 2, 0, 1, 0, 2, 1, 0, 2]].reshape(-1, 2)
    outer, inner = pairs[(inside[pairs[:, 0]] <= 0) & (inside[pairs[:, 1]] > 0)].T
    step = (points[inner] - points[outer]) * (inside[outer] / (inside[outer] - inside[inner]))[:, None]
    order = np.argsort(-np.linalg.norm(step, axis=1))  # the shortest step is written last
    moved = points.copy()
    moved[outer[order]] = points[outer[order]] + step[order]
    return moved, faces


def wrapped_uvs(around: Floats, down: Floats) -> Floats:
    """(F, 3, 2) from each corner's angle and v, with no face going the long way round."""
    u = around / (2 * np.pi) + 0.5
    return np.stack([u - np.round(u - u[:, :1]), down], axis=-1)


def shell_wearable(body: Body, points: Floats, faces: Ints, uvs: Floats) -> Wearable:
    """From a moved copy of all the body's vertices."""
    return Wearable.tied(points, faces, uvs, body, np.arange(VERTICES))


@cache
def _tights(female: bool) -> tuple[Floats, Floats]:
    """The normals of the skin-tight shell, and how far cloth that bridges its hollows stands off."""
    points, faces = average_body(female).points, baked()["tights"]
    normals = vertex_normals(points, faces)
    links = (faces.ravel(), np.roll(faces, 1, axis=1).ravel())
    neighbours = coo_array((np.ones(faces.size), links), shape=(VERTICES, VERTICES)).tocsr()
    counts = np.maximum(neighbours.sum(axis=1), 1)[:, None]
    slack = np.zeros(VERTICES)
    for _ in range(25):
        smooth = neighbours @ (points + slack[:, None] * normals) / counts
        slack = np.clip(((smooth - points) * normals).sum(axis=1), 0, 0.02)
    return normals, slack


def _let_out(rng: np.random.Generator, female: bool, thickness: Floats | float, rumple: float) -> Floats:
    points = average_body(female).points
    normals, slack = _tights(female)
    waves = np.sin(points @ rng.normal(0, (25, 25, 45), (6, 3)).T + rng.uniform(0, 6, 6)).mean(axis=1)
    return points + normals * (slack + thickness + rumple * (1 + 2.5 * waves).clip(0))[:, None]


def _share(bones: list[int]) -> Floats:
    return baked()["weights"][:, bones].sum(axis=1)


def _along_limb(points: Floats, ends: Floats) -> tuple[Floats, Floats, Floats]:
    """Each point's place on the limb of its own side, whose left one has the three joints `ends`.

    Returns how far along it is (0 to 1), its offset from the bone, and its angle around the bone.
    """
    mirror = np.where(points[:, 1:2] < 0, (1, -1, 1), 1)
    axes = frame(ends[0] - ends[2], np.array([0.0, 1, 0]))
    local, (_, middle, end) = (points * mirror - ends[0]) @ axes, (ends - ends[0]) @ axes
    along = local[:, 2] / end[2]
    bend = np.interp(along, (0, middle[2] / end[2], 1), (0, 1, 0))[:, None]
    offset = (local - bend * middle) * (1, 1, 0)
    return along, offset @ axes.T * mirror, np.arctan2(offset[:, 1], offset[:, 0])


def _widened(offset: Floats, radius: Floats) -> Floats:
    """The step that takes a point out to at least that radius."""
    return offset * np.maximum(radius / (np.linalg.norm(offset, axis=1) + 1e-6) - 1, 0)[:, None]


def _hang(points: Floats, body: Body, ease: float) -> Floats:
    """The step out to a tube that falls straight from the chest to the hips."""
    trunk = body.points[:SKIN_VERTICES][_share(rig.ARMS + rig.FOREARMS)[:SKIN_VERTICES] < 0.1]
    levels = (0.87, 1.24)
    slices = [trunk[np.abs(trunk[:, 2] - z) < 0.04] for z in levels]
    back, front, side = (
        np.interp(points[:, 2], levels, sizes)
        for sizes in zip(*((s[:, 0].min(), s[:, 0].max(), s[:, 1].max()) for s in slices), strict=True)
    )
    offset = np.stack([points[:, 0] - (back + front) / 2, points[:, 1], 0 * side], axis=1)
    reach = (
        np.abs(offset[:, 0] / ((front - back) / 2 + ease)) ** 2.5
        + np.abs(offset[:, 1] / (side + ease)) ** 2.5
    )
    return offset * np.maximum((reach + 1e-6) ** -0.4 - 1, 0)[:, None]


# The least and the most of: thickness, height of the hem, share of the arm covered, height of the collar.
_TOPS = {
    "tee": ((0.002, 0.86, 0.2, 1.43), (0.008, 0.95, 0.4, 1.455)),
    "vest": ((0.0, 0.88, -0.02, 1.39), (0.004, 0.98, 0.04, 1.43)),
    "jumper": ((0.004, 0.86, 0.85, 1.44), (0.014, 0.95, 1.0, 1.475)),
    "jacket": ((0.013, 0.82, 0.98, 1.47), (0.03, 0.92, 1.04, 1.53)),
}


def top(rng: np.random.Generator, female: bool, kind: str) -> Wearable:
    thickness, hem, sleeve, collar = rng.uniform(*_TOPS[kind])
    body = average_body(female)
    z, arm = body.points[:, 2], _share(rig.ARMS + rig.FOREARMS)
    ends = body.pivots[[rig.ARMS[0], rig.FOREARMS[0], rig.WRISTS[0]]]
    along = _along_limb(body.points, ends)[0]
    over_trousers = np.interp(z, (1.0, 1.1), (0.016, 0)) * (1 - arm)
    padding = thickness * np.interp(z, (1.2, 1.38), (1, 0.4)) * np.interp(along * arm, (0.6, 1), (1, 0.5))
    points = _let_out(rng, female, np.maximum(padding, over_trousers), 0.002 + thickness / 8)
    loose = rng.uniform(0.3, 0.9) if female else rng.uniform(0.75, 1)
    falling = np.interp(z, (0.9, 1.0, 1.2, 1.3), (1, loose, loose, 0)) * (1 - arm) ** 2
    points += _hang(points, body, max(thickness, 0.02)) * falling[:, None]
    _, offset, around = _along_limb(points, ends)
    width = np.interp(along, (0.2, 0.6, 1), (0.044, 0.042, 0.03)) + 0.8 * thickness * np.interp(
        along, (0.7, 1), (1, 0.4)
    )
    points += _widened(offset, width) * arm[:, None]

    neckline = collar - z - 0.45 * body.points[:, 0] + 3 * np.maximum(np.abs(body.points[:, 1]) - 0.075, 0)
    inside = np.minimum(neckline, np.where(arm > 0.5, (sleeve - along) / 2, z - hem))
    points, faces = cut(points, baked()["tights"], inside)
    on_arm = (arm[faces].mean(axis=1) > 0.5)[:, None]
    uvs = wrapped_uvs(
        np.where(on_arm, around[faces], np.arctan2(points[:, 1], points[:, 0] - 0.015)[faces]),
        np.where(
            on_arm,
            np.interp(along, (-0.15, 1.05), (TORSO_SHARE + 0.01, 0.99))[faces],
            np.interp(z, (0.8, 1.52), (TORSO_SHARE - 0.01, 0.01))[faces],
        ),
    )
    return shell_wearable(body, points, faces, uvs).covering(reach=0.1, margin=0.025)


def trousers(rng: np.random.Generator, female: bool, *, short: bool, tight: bool = False) -> Wearable:
    hem = rng.uniform(0.45, 0.72 if female else 0.58) if short else rng.uniform(0.065, 0.11)
    # The least radius of a leg at the knee.
    width = 0.0 if tight else rng.uniform(0.035 if female else 0.066, 0.088)
    body = average_body(female)
    z = body.points[:, 2]
    points = _let_out(rng, female, np.interp(z, (0.75, 0.9), (0.004, 0)), 0.002)
    _, offset, around = _along_limb(points, body.pivots[[rig.THIGHS[0], rig.SHINS[0], rig.FEET[0]]])
    points += _widened(
        offset, width * np.interp(z, (0.1, 0.5, 0.72, 0.85), (rng.uniform(0.7, 0.95), 1, 1.2, 0))
    )
    inside = np.minimum(z - hem, 1.02 - z) - _share(rig.FOREARMS)
    points, faces = cut(points, baked()["tights"], inside)
    uvs = wrapped_uvs(around[faces], np.interp(z, (0.05, 1.05), (1, 0))[faces])
    return shell_wearable(body, points, faces, uvs).covering(reach=0.08)


def skirt(rng: np.random.Generator, female: bool, *, coat: bool) -> Wearable:
    """A skirt, or the tail of a coat."""
    hem, ease = (rng.uniform(0.45, 0.74), 0.034) if coat else (rng.uniform(0.25, 0.68), 0.008)
    body = average_body(female)
    z = body.points[:, 2]
    points: Floats = body.points + _hang(body.points, body, ease) * np.interp(z, (0.9, 1.02), (1, 0))[:, None]
    around = np.arctan2(points[:, 1], points[:, 0] - 0.015)
    flare = np.maximum(0.92 - z, 0) * (rng.uniform(0.04, 0.14) + 0.025 * np.sin(rng.integers(5, 9) * around))
    points[:, :2] += flare[:, None] * np.stack([np.cos(around), 0.5 * np.sin(around)], axis=1)
    points, faces = cut(points, baked()["skirt"], z - hem)
    uvs = wrapped_uvs(around[faces], 1.02 - z[faces])
    hides = (z > max(hem + 0.1, 0.58)) & (z < 0.98) & (_share(rig.FOREARMS) < 0.1)
    return replace(shell_wearable(body, points, faces, uvs), hides=hides[:SKIN_VERTICES])


def shoes(rng: np.random.Generator, female: bool, *, boots: bool) -> Wearable:
    height = rng.uniform(0.2, 0.42) if boots else rng.uniform(0.09, 0.12)
    body = average_body(female)
    z = body.points[:, 2]
    points = _let_out(rng, female, np.interp(z, (0.05, 0.1, 0.16), (0.007, 0.002, 0.008)), 0.0)
    points[:, 2] = np.maximum(points[:, 2], 0)
    points, faces = cut(points, baked()["tights"], height - z)
    uvs = np.stack([points[:, 0] * 3, np.interp(points[:, 2], (0, 0.2), (0.98, 0.05))], axis=1)[faces]
    return replace(shell_wearable(body, points, faces, uvs), hides=z[:SKIN_VERTICES] < height - 0.025)
