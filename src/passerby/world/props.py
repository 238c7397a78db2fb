"""Street furniture, plants and vehicles: things that hide people, and things of about their size and shape.

Each stands at the origin and faces along x.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from passerby.arrays import Floats
from passerby.world import colours, surfaces
from passerby.world.assets import pick
from passerby.world.mesh import Paint, Part
from passerby.world.painter import Painter, painted
from passerby.world.posing import SEAT_HEIGHT
from passerby.world.rotations import X, about
from passerby.world.shapes import blob, box, lathe, rod, sheet


def _pole(paint: Painter, height: float, radius: float) -> list[Part]:
    profile = [(0, height), (radius, height), (radius, 0.9), (1.5 * radius, 0.85), (1.5 * radius, 0)]
    return painted(paint.worn(colours.METAL), lathe(profile, 8))


def lamp_post(paint: Painter) -> list[Part]:
    height, radius, head = paint.rng.uniform((3, 0.04, 0.15), (7, 0.09, 0.3))
    lantern = Paint.plain((0.85, 0.85, 0.8), glow=2.0 * paint.night)
    return _pole(paint, height, radius) + painted(lantern, blob((0, 0, height), (head, head, 0.2)))


def sign(paint: Painter) -> list[Part]:
    height, width, depth = paint.rng.uniform((1.2, 0.25, 0.3), (3, 0.8, 0.9))
    plate = box((0.06, 0, height - depth), (0.04, width, depth))
    if paint.rng.random() < 0.35:
        plate = blob((0.06, 0, height - width / 2), (0.02, width / 2, width / 2), sides=12)
    return _pole(paint, height, 0.03) + painted(paint.picture(), plate)


def bollard(paint: Painter) -> list[Part]:
    """Anything turned: a bollard, a hydrant, a post box or an urn, often with a knob like a head."""
    rng = paint.rng
    height, radius = rng.uniform((0.6, 0.05), (1.6, 0.24))
    levels = np.sort(rng.random(6))[::-1]
    profile = [
        (0, 1),
        (0.6 * radius, 0.98),
        *zip(radius * rng.uniform(0.55, 1.1, 6), 0.95 * levels, strict=True),
    ]
    body = lathe(np.array([*profile, (radius, 0)]) * (1, height))
    parts = painted(paint.worn(pick(rng, [colours.METAL, colours.COATS])), body)
    if rng.random() < 0.4:
        parts += painted(
            paint.worn(colours.WALLS), blob((0, 0, height + 0.08), [rng.uniform(0.07, 0.14)] * 3)
        )
    return parts


def litter_bin(paint: Painter) -> list[Part]:
    height, radius = paint.rng.uniform((0.7, 0.2), (1.2, 0.32))
    body = lathe(
        [(0.7 * radius, height), (radius, height - 0.03), (radius, height - 0.1), (0.85 * radius, 0)]
    )
    lid = blob((0, 0, height), (0.9 * radius, 0.9 * radius, paint.rng.uniform(0.02, 0.2)))
    return painted(paint.worn(colours.METAL), body) + painted(paint.worn(colours.COATS), lid)


def cone(paint: Painter) -> list[Part]:
    orange, white = Paint.plain((0.85, 0.33, 0.12)), Paint.plain((0.85, 0.85, 0.85))
    tip, band = lathe([(0.02, 0.75), (0.16, 0.03), (0.24, 0)]), lathe([(0.07, 0.52), (0.11, 0.32)])
    return painted(orange, tip) + painted(white, band)


def tripod(paint: Painter) -> list[Part]:
    height, spread, radius = paint.rng.uniform((1.0, 0.25, 0.012), (1.7, 0.5, 0.035))
    legs = [rod((0, 0, height), (spread * np.cos(a), spread * np.sin(a), 0), radius) for a in (0, 2.1, 4.2)]
    head = blob((0, 0, height + 0.08), paint.rng.uniform(0.06, 0.16, 3), 0.6)
    return painted(paint.worn(colours.METAL), *legs) + painted(paint.worn(colours.COATS), head)


def board(paint: Painter) -> list[Part]:
    """A menu board or an advertisement on two legs."""
    height, width, clearance = paint.rng.uniform((0.9, 0.45, 0.1), (2.0, 1.0, 0.7))
    legs = [rod((0, y * width, height), (0, y * width, 0), 0.03) for y in (-0.45, 0.45)]
    face = box((0, 0, clearance), (0.08, width, height - clearance))
    return painted(paint.worn(colours.METAL), *legs) + painted(paint.picture(), face)


def cabinet(paint: Painter) -> list[Part]:
    """A ticket machine, a junction box or a stack of goods."""
    size = paint.rng.uniform((0.3, 0.35, 0.7), (0.6, 0.9, 1.9))
    front = sheet(
        (size[0] / 2 + 0.01, -0.4 * size[1], 0.5 * size[2]), (0, 0.8 * size[1], 0), (0, 0, 0.4 * size[2])
    )
    return painted(paint.worn(colours.METAL), box((0, 0, 0), size)) + painted(paint.picture(), front)


def bundle(paint: Painter) -> list[Part]:
    """Sacks, a furled parasol or a covered stand: cloth, but no person."""
    rng, parts, z = paint.rng, [], 0.0
    for _ in range(rng.integers(1, 4)):
        radii = rng.uniform((0.12, 0.15, 0.15), (0.28, 0.32, 0.42))
        parts += painted(
            paint.worn(colours.COATS), blob((0, 0, z + 0.9 * radii[2]), radii, rng.uniform(0, 0.6))
        )
        z += 1.6 * radii[2]
    return parts


def bench(paint: Painter) -> list[Part]:
    wood = [box((0, 0, SEAT_HEIGHT - 0.05), (0.45, 1.8, 0.05))]
    if paint.rng.random() < 0.7:
        wood += [box((-0.27, 0, z), (0.04, 1.8, 0.13)) for z in (0.55, 0.72)]
    legs = [box((-0.03, y, 0), (0.42, 0.06, SEAT_HEIGHT - 0.05)) for y in (-0.75, 0.75)]
    return painted(paint.worn(colours.WALLS), *wood) + painted(paint.worn(colours.METAL), *legs)


def _crown(paint: Painter, centre: Floats, radii: Floats, count: int) -> list[Part]:
    clumps = [
        blob(centre + radii * paint.rng.uniform(-0.45, 0.45, 3), 0.7 * radii, sides=8) for _ in range(count)
    ]
    return painted(paint(surfaces.foliage, colours.LEAVES), *clumps)


def tree(paint: Painter) -> list[Part]:
    height, radius, spread = paint.rng.uniform((2.6, 0.07, 0.9), (4.5, 0.25, 2.0))
    trunk = lathe([(0.6 * radius, height + spread), (radius, 0.4), (1.3 * radius, 0)], 7)
    crown = _crown(paint, np.array([0, 0, height + spread]), np.full(3, spread), 4)
    return painted(paint.worn(colours.HAIR, gloss=0), trunk) + crown


def shrub(paint: Painter) -> list[Part]:
    width, height = paint.rng.uniform((0.25, 0.3), (0.6, 0.9))
    pot = lathe([(0, 0.4), (0.7 * width, 0.4), (0.5 * width, 0)])
    crown = _crown(paint, np.array([0, 0, 0.3 + 0.8 * height]), np.array([width, width, height]), 3)
    return painted(paint.worn(colours.STONE), pot) + crown


def wall(paint: Painter) -> list[Part]:
    size = paint.rng.uniform((1.5, 0.2, 0.5), (4.5, 0.5, 1.5))
    size[2] += paint.rng.random() < 0.15
    return painted(paint(surfaces.paving, colours.WALLS, colours.STONE), box((0, 0, 0), size))


def fence(paint: Painter) -> list[Part]:
    length, height = int(paint.rng.integers(2, 6)), paint.rng.uniform(0.9, 1.3)
    bars = sheet((-length / 2, 0, 0), (length, 0, 0), (0, 0, height), (length, 1))
    return painted(paint(surfaces.railing, colours.METAL), bars)


def pillar(paint: Painter) -> list[Part]:
    width = paint.rng.uniform(0.3, 0.7)
    shapes = [box((0, 0, 0), (width, width, 16)), lathe([(width / 2, 16), (width / 2, 0)], 12)]
    return painted(paint.worn(colours.WALLS), pick(paint.rng, shapes))


def _wheels(places: Sequence[tuple[float, float]], radius: float, width: float) -> list[Part]:
    rim = [(0, 1), (0.6, 1), (0.62, 1), (1, 0.8), (1, -0.8), (0.62, -1), (0.6, -1), (0, -1)]
    shade = np.repeat([4.0, 4, 1, 1, 1, 1, 4, 4], 12)
    wheel = Part(*lathe(np.array(rim) * (radius, width / 2), 12), Paint.plain((0.11, 0.11, 0.12)), shade)
    return [wheel.moved((x, y, radius), about(X, np.pi / 2)) for x, y in places]


def car(paint: Painter) -> list[Part]:
    """A car or a van."""
    van = paint.rng.random() < 0.25
    length, height = paint.rng.uniform(*(((2.3, 1.9), (2.8, 2.4)) if van else ((1.9, 1.4), (2.3, 1.65))))
    waist, cabin = 0.62 * height, length * (0.85 if van else 0.6)
    body = blob((0, 0, 0.1 + waist / 2), (length, 0.88, waist / 2 - 0.1), 0.7, 16)
    roof = blob((-0.25, 0, height - 0.08), (0.82 * cabin, 0.68, 0.09), 0.7, 16)
    glass = blob((-0.25, 0, waist - 0.1), (cabin, 0.8, height - waist + 0.06), 0.55, 16)
    lights = [(x * (length - 0.1), y, 0.75 * waist) for x in (-1, 1) for y in (-0.6, 0.6)]
    parts = painted(Paint.plain(colours.CARS(paint.rng), gloss=0.3), body, roof)
    parts += painted(Paint.plain((0.1, 0.12, 0.14), gloss=0.5), glass)
    for place in lights:
        lamp = Paint.plain((0.9, 0.9, 0.8) if place[0] > 0 else (0.6, 0.1, 0.1), glow=2.0 * paint.night)
        parts += painted(lamp, blob(place, (0.1, 0.16, 0.07), sides=6))
    return parts + _wheels([(x * length, y) for x in (-0.62, 0.62) for y in (-0.79, 0.79)], 0.32, 0.22)


def trolley(paint: Painter) -> list[Part]:
    """A load on wheels, no wider than a person, that can move with the crowd."""
    load = [
        part.moved((0, 0, 0.12), np.diag([0.8, 0.6, 0.9]))
        for part in pick(paint.rng, [bundle, cabinet])(paint)
    ]
    return load + _wheels([(x, y) for x in (-0.15, 0.15) for y in (-0.18, 0.18)], 0.09, 0.05)


Prop = Callable[[Painter], list[Part]]
LOOKALIKES: list[Prop] = [sign, sign, bollard, bollard, litter_bin, cone, tripod, board, cabinet, bundle]
LOOKALIKES += [shrub]
OUTDOORS: list[Prop] = [*LOOKALIKES, lamp_post, lamp_post, tree, bench, bench, wall, fence, car]
INDOORS: list[Prop] = [*LOOKALIKES, pillar, pillar, pillar, bench, bench, wall, fence]
