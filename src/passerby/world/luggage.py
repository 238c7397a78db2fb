"""Generated things that people carry or wear loosely. Each is a few rigid shapes tied to one place."""

from functools import cache

import numpy as np

from passerby.arrays import Floats
from passerby.world import rig, shapes
from passerby.world.bodies import average_body
from passerby.world.wearable import Wearable, nearest_skin


def _at(shape: shapes.Shape, place: tuple[float, ...] | Floats) -> Wearable:
    return Wearable.tied(*shape, average_body(), nearest_skin(np.array([place])))


def _strap(path: list[tuple[float, float, float]]) -> Wearable:
    """A band along the path, which follows the body under it."""
    across = np.array([(0, 0.018, 0), (0, -0.018, 0)])
    points, faces, uvs = shapes.loft(np.array(path)[:, None] + across, closed=False)
    return Wearable.tied(points, faces, uvs, average_body(), nearest_skin(points * (1, 0.8, 1)))


def backpack(rng: np.random.Generator) -> list[Wearable]:
    depth, width, height = rng.uniform((0.06, 0.13, 0.17), (0.11, 0.17, 0.25))
    centre = np.array([-0.1 - depth, 0, rng.uniform(1.35, 1.42) - height])
    back = (-0.11, 0, 1.25)
    pocket = shapes.blob(centre - (0.7 * depth, 0, 0.3 * height), (0.05, 0.75 * width, 0.5 * height), 0.5)
    over = [
        (-0.13, 0.08, 1.36),
        (-0.06, 0.1, 1.45),
        (0.03, 0.11, 1.455),
        (0.115, 0.11, 1.37),
        (0.175, 0.12, 1.24),
    ]
    straps = [_strap([(x, y * side, z) for x, y, z in [*over, (0.11, 0.18, 1.12)]]) for side in rig.SIDES]
    return [_at(shapes.blob(centre, (depth, width, height), 0.45, 14), back), _at(pocket, back), *straps]


def shoulder_bag(rng: np.random.Generator) -> list[Wearable]:
    side = rng.choice(rig.SIDES)
    radii, z = rng.uniform((0.1, 0.035, 0.08), (0.19, 0.06, 0.16)), rng.uniform(0.85, 1.02)
    bag = shapes.blob((rng.uniform(-0.1, 0.04), side * (0.2 + radii[1]), z), radii, 0.6, 12)
    path = [(0.07, 0.22, z + 0.05), (0.175, 0.05, 1.2), (0.125, -0.06, 1.36), (0.01, -0.1, 1.46)]
    path += [(-0.11, -0.06, 1.38), (-0.135, 0.05, 1.2), (-0.09, 0.22, z + 0.05)]
    return [_at(bag, (0, side * 0.15, 1.0)), _strap([(x, y * side, z) for x, y, z in path])]


def _in_hand(shape: shapes.Shape, side: int) -> Wearable:
    """From a shape modelled at the wrist of a hanging arm."""
    elbow, wrist = average_body().pivots[[rig.FOREARMS[side], rig.WRISTS[side]]]
    turn = rig.arm_frames(average_body().pivots)[1][side]
    return _at((shape[0] @ turn.T + wrist, shape[1], shape[2]), 0.8 * wrist + 0.2 * elbow)


def hand_bag(rng: np.random.Generator, side: int) -> list[Wearable]:
    """A shopping bag or a briefcase."""
    radii, drop = rng.uniform((0.12, 0.04, 0.12), (0.22, 0.08, 0.18)), rng.uniform(0.14, 0.22)
    bag = shapes.blob((0, 0.03 * rig.SIDES[side], -drop - radii[2]), radii, rng.uniform(0.4, 0.8), 12)
    handles = [shapes.rod((0, 0, -0.09), (x, 0, -drop - 0.03), 0.008, 4) for x in (-0.07, 0.07)]
    return [_in_hand(shape, side) for shape in (bag, *handles)]


@cache
def phone(side: int) -> Wearable:
    return _in_hand(shapes.box((0.02, -0.03 * rig.SIDES[side], -0.19), (0.07, 0.012, 0.14)), side)


def lowered_hood(rng: np.random.Generator) -> Wearable:
    radii = rng.uniform((0.06, 0.11, 0.06), (0.08, 0.135, 0.1))
    return _at(shapes.blob((-0.085, 0, 1.51 - radii[2]), radii, 0.1), (-0.08, 0, 1.42))


def scarf(rng: np.random.Generator) -> list[Wearable]:
    loop = shapes.blob((0.015, 0, 1.45), rng.uniform((0.1, 0.09, 0.045), (0.115, 0.105, 0.06)), 0.3)
    end = shapes.blob((0.15, rng.uniform(-0.05, 0.05), 1.28), (0.025, 0.05, 0.17), 0.5, 8)
    return [_at(loop, (-0.06, 0, 1.44)), _at(end, (0.12, 0, 1.3))]
