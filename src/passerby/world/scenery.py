"""Laying out a street, a square, a hall, or a few props in front of a photo. Streets run along x."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from passerby.arrays import Floats
from passerby.world import colours, props, surfaces
from passerby.world.assets import pick
from passerby.world.mesh import Mesh, Paint, Part, pack
from passerby.world.painter import Painter, painted
from passerby.world.rotations import Z, about
from passerby.world.shapes import box, sheet
from passerby.world.textures import PLAIN

PLACES = {"street": 0.25, "square": 0.18, "hall": 0.12, "photo": 0.45}  # with their chances
_FAR = 400.0  # metres
_EVERYWHERE = (-_FAR, -_FAR, _FAR, _FAR)
_LAP = 160.0  # metres: the length of a street
_ROAD = 6.4  # metres wide


@dataclass(frozen=True, eq=False)
class Vehicle:
    """Drives along x, and comes round again after a lap."""

    mesh: Mesh
    x: float
    y: float
    speed: float

    def at(self, time: float) -> Mesh:
        x = (self.x + self.speed * time) % _LAP - _LAP / 2
        return self.mesh.moved((x, self.y, 0), about(Z, np.pi * (self.speed < 0)))


@dataclass(eq=False)
class Scenery:
    parts: list[Part]
    bounds: Floats = field(default_factory=lambda: np.array(_EVERYWHERE))  # where one may walk
    obstacles: Floats = field(default_factory=lambda: np.empty((0, 3)))  # circles: x, y, radius
    seats: list[Floats] = field(default_factory=list)  # x, y, heading
    vehicles: list[Vehicle] = field(default_factory=list)

    def clearance(self, places: Floats) -> Floats:
        """The distance from each of (N, 2) places to the nearest obstacle."""
        apart = np.linalg.norm(places[:, None] - self.obstacles[:, :2], axis=-1) - self.obstacles[:, 2]
        return apart.min(axis=1, initial=np.inf)

    def walkable(self, places: Floats) -> Floats:
        """Those of (N, 2) places that are within bounds."""
        return places[((places >= self.bounds[:2]) & (places <= self.bounds[2:])).all(axis=1)]

    def add(self, parts: list[Part], place: Floats, heading: float) -> bool:
        """Stand a prop there, unless it would be too near another. Returns whether it was."""
        points = np.concatenate([part.points for part in parts])
        length, width = np.abs(points[points[:, 2] < 2, :2]).max(axis=0)
        radius, turn = max(min(length, width), 0.25), about(Z, heading)
        reach = np.maximum(np.array([length, width]) - 0.6 * radius, 0) * (length > width, length <= width)
        steps = np.linspace(-1, 1, 1 + 2 * int(reach.max() / radius + 0.4))[:, None]
        centres = place + (steps - steps.mean()) * reach @ turn[:2, :2].T
        if (self.clearance(centres) < radius + 0.1).any():
            return False
        self.obstacles = np.r_[self.obstacles, np.c_[centres, np.full(len(centres), radius)]]
        self.parts += [part.moved((*place, 0), turn) for part in parts]
        return True


def _patch(paint: Paint, bounds: Floats, tile: float, layer: float) -> Part:
    """A rectangle of ground. Higher layers cover lower ones, and all lie just under the soles."""
    (x, y), size = bounds[:2], bounds[2:] - bounds[:2]
    return Part(*sheet((x, y, 0.002 * (layer - 5)), (size[0], 0, 0), (0, size[1], 0), size / tile), paint)


def shadow_catcher() -> Scenery:
    """Ground that shows the backdrop and takes shadows."""
    return Scenery([_patch(Paint(PLAIN, np.eye(3), clear=True), np.array(_EVERYWHERE), 1, 0)])


def _ground_paint(paint: Painter) -> Paint:
    if paint.photos and paint.rng.random() < 0.25:
        return Paint(paint.photo(), 0.6 * np.eye(3) + 0.1)
    if paint.rng.random() < 0.35:
        return paint.worn(colours.STONE, gloss=0)
    return paint(surfaces.paving, colours.STONE, colours.STONE)


def _frontage(paint: Painter, start: Floats, heading: float, length: float) -> list[Part]:
    """A row of buildings from `start` along the heading, with their backs to its right."""
    rng, parts, x = paint.rng, [], 0.0
    while x < length:
        width, height = rng.uniform((6, 5), (14, 16)) * (max(length / 90, 1), 1)
        front = paint(surfaces.facade, colours.WALLS, colours.WALLS, colours.TROUSERS)
        if paint.night and rng.random() < 0.6:
            front.matrix[:, 2] = (4.0, 3.4, 2.2)
        bays = (max(round(width / 5), 1), round(height / 3.2) / 2)
        parts += painted(front, sheet((x + width, 0, 0), (-width, 0, 0), (0, 0, height), bays))
        parts += painted(paint.worn(colours.WALLS, 0), box((x + width / 2, -4.02, 0), (width, 8, height)))
        if rng.random() < 0.75:
            shop = rng.uniform((0.4 * width, 2.2), (0.95 * width, 4.5))
            parts += painted(
                paint.picture(), sheet((x + shop[0], 0.05, 0.1), (-shop[0], 0, 0), (0, 0, shop[1]))
            )
        x += width
    return [part.moved((*start, 0), about(Z, heading)) for part in parts]


def _enclose(paint: Painter, walls: Floats, eye: Floats, ahead: Floats) -> list[Part]:
    """Buildings round a rectangle, except where they would be behind the camera."""
    corners = walls[[[0, 1], [2, 1], [2, 3], [0, 3]]]
    parts = []
    for n, (start, end) in enumerate(zip(corners, np.roll(corners, -1, axis=0), strict=True)):
        if max((start - eye) @ ahead, (end - eye) @ ahead) > 0:
            parts += _frontage(paint, start, n * np.pi / 2, float(np.linalg.norm(end - start)))
    return parts


def _road(paint: Painter, scenery: Scenery, y: float) -> None:
    """Two lanes from `y` upwards, with markings, kerbs and traffic."""
    rng, white = paint.rng, Paint.plain((0.8, 0.8, 0.76))
    tarmac = paint.worn(colours.Palette((1, "58585a")), gloss=0)
    scenery.parts.append(_patch(tarmac, np.array([-_FAR, y, _FAR, y + _ROAD]), 6, 3))
    for x in range(-40, 40, 5):
        scenery.parts.append(_patch(white, np.array([x, y + 3.14, x + 2, y + 3.26]), 1, 4))
    kerbs = [box((0, edge, -0.05), (_LAP, 0.18, 0.1)) for edge in (y, y + _ROAD)]
    scenery.parts += painted(paint.worn(colours.STONE), *kerbs)
    for lane, way in ((1.7, 1), (4.7, -1)):
        speed, first = way * rng.uniform(2, 11), rng.uniform(50, 90)
        for n in range(rng.integers(1, 4)):
            scenery.vehicles.append(Vehicle(pack(props.car(paint)), first + 22 * n, y + lane, speed))


def lay_out(paint: Painter, place: str, spots: Floats, keep_clear: Floats) -> Scenery:
    """One of `PLACES` around the (N, 2) `spots` that people should use. The camera is in `keep_clear`."""
    rng = paint.rng
    scenery = shadow_catcher()
    scenery.obstacles = keep_clear
    if place != "photo":
        _build(paint, scenery, place, spots, keep_clear[:, :2])
    low, high = scenery.bounds.reshape(2, 2)
    spots = scenery.walkable(spots)
    area = np.prod(np.ptp(spots, axis=0) + 2)
    count = min(rng.uniform(0.01, 0.08) * area + 2, 26) * (rng.uniform(0, 0.7) if place == "photo" else 1)
    choice = {"photo": [*props.LOOKALIKES, props.lamp_post, props.bench], "hall": props.INDOORS}
    # Anything close to the lens would hide the whole crowd.
    away = np.linalg.norm(spots - keep_clear[0, :2], axis=1)
    spots = spots[away >= 0.55 * np.median(away)]
    count = min(count, len(spots))
    for spot in (spots[: round(count)] + rng.normal(0, 1.2, (round(count), 2))).clip(low, high):
        prop = pick(rng, choice.get(place, props.OUTDOORS))
        heading = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.1)
        if scenery.add(prop(paint), spot, heading) and prop is props.bench:
            along = about(Z, heading)[:2, 1]
            scenery.seats += [np.append(spot + aside * along, heading) for aside in (-0.45, 0.4)]
    return scenery


def _pave(paint: Painter, spots: Floats, *, lawns: bool) -> list[Part]:
    """The ground, with patches of other surfaces, painted lines and crossings."""
    rng = paint.rng
    parts = [_patch(_ground_paint(paint), np.array(_EVERYWHERE), rng.uniform(2.5, 6), 0)]
    for _ in range(rng.integers(0, 5)):
        corner, size = rng.choice(spots), rng.uniform(0.5, 14, 2)
        cover = paint.worn(colours.LEAVES, gloss=0) if lawns and rng.random() < 0.35 else _ground_paint(paint)
        parts.append(_patch(cover, np.r_[corner, corner + size], 4, rng.uniform(0.5, 2)))
    for _ in range(rng.integers(0, 4)):
        stripe = Paint.plain(pick(rng, [(0.8, 0.8, 0.78), (0.8, 0.68, 0.25)]))
        crossing, first = rng.random() < 0.4, rng.choice(spots)
        size = np.array([0.5, 3]) if crossing else rng.permutation([0.12, 15])
        for corner in first + np.outer(range(rng.integers(3, 8) if crossing else 1), (1, 0)):
            parts.append(_patch(stripe, np.r_[corner, corner + size], 1, 2.5))
    return parts


def _build(paint: Painter, scenery: Scenery, place: str, spots: Floats, eyes: Floats) -> None:
    """The ground and the buildings."""
    rng = paint.rng
    low, high = np.percentile(spots, (4, 96), axis=0)
    low, high = low - rng.uniform(1.5, 5, 2), high + rng.uniform(1.5, 5, 2)
    scenery.parts = _pave(paint, spots, lawns=place != "hall")
    walls = np.r_[np.minimum(low, eyes.min(axis=0) - 2), np.maximum(high, eyes.max(axis=0) + 2)]
    if place == "street":
        low[0], high[0] = walls[[0, 2]] = min(walls[0], 3 - _LAP / 2), max(walls[2], _LAP / 2 - 3)
        # The road takes one edge of the view: whichever keeps the camera out of the traffic.
        first, middle, last = np.percentile(spots[:, 1], (rng.uniform(10, 35), 50, rng.uniform(65, 90)))
        edges = min(first, middle - 2.5), max(last, middle + 2.5)
        for side in rng.permutation(2):
            y = edges[1] if side else edges[0] - _ROAD
            if (np.abs(eyes[:, 1] - y - _ROAD / 2) > _ROAD / 2 + 0.5).all():
                _road(paint, scenery, y)
                (high if side else low)[1] = edges[side]
                walls[[1, 3]] = min(walls[1], y - 2), max(walls[3], y + _ROAD + 2)
                break
    elif place == "square":
        walls += rng.uniform(0, 12, 4) * (-1, -1, 1, 1)
    scenery.bounds = np.r_[low + 0.5, high - 0.5]
    scenery.parts += _enclose(paint, walls, eyes.mean(axis=0), spots.mean(axis=0) - eyes.mean(axis=0))
