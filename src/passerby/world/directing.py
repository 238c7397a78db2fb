"""Who goes where: parties that are in view at time 0 and cross the view again and again."""

from __future__ import annotations

import numpy as np

from passerby.arrays import Floats
from passerby.world.assets import pick
from passerby.world.crowd import LEAD_IN, ROOM, Party
from passerby.world.scenery import Scenery

_STOPS = 12


def _direction(angle: Floats | float) -> Floats:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def abreast(place: Floats, heading: float, count: int) -> Floats:
    """(count, 3) starts for people side by side."""
    aside = (np.arange(count) - (count - 1) / 2) * (2 * ROOM + 0.08)
    return np.c_[place + aside[:, None] * _direction(heading + np.pi / 2), np.full(count, heading)]


def _in_a_ring(rng: np.random.Generator, place: Floats, count: int) -> Floats:
    angles = rng.uniform(0, 7) + (np.arange(count) + rng.normal(0, 0.05, count)) * 2 * np.pi / count
    return np.c_[place - (count > 1) * (0.25 + 0.1 * count) * _direction(angles), angles]


def _route(rng: np.random.Generator, first: Floats, spots: Floats, bounds: Floats) -> Floats:
    """Stops that are in view, with a wait, or a few metres beyond a place in view, which may be outside."""
    stops = [(*first.clip(bounds[:2], bounds[2:]), 0.0)]
    for spot in spots[rng.integers(len(spots), size=_STOPS - 1)]:
        waits = rng.random() < 0.25
        way = spot - stops[-1][:2]
        beyond = 0 if waits else rng.uniform(1, 7) * way / (np.linalg.norm(way) + 1e-6)
        stops.append((*(spot + beyond).clip(bounds[:2], bounds[2:]), waits * rng.uniform(2, 9)))
    return np.array(stops)


def direct(rng: np.random.Generator, count: int, spots: Floats, scenery: Scenery) -> list[tuple[Party, str]]:
    """Parties of `count` people in all, each with what its members do at rest: stand, talk or sit."""
    bounds = scenery.bounds
    spots = scenery.walkable(spots)
    standing, huddle, order = rng.uniform(0.05, 0.45), rng.uniform(0, 0.85), rng.random()
    flow = rng.normal(0, 0.15) if rng.random() < 0.5 else rng.uniform(0, np.pi)
    seats = [seat for seat in scenery.seats if rng.random() < 0.45][: count // 3]
    parties = [(Party(seat[None], np.zeros((1, 3)), 0.0), "sit") for seat in seats]
    taken, places = np.array(seats).reshape(-1, 3)[:, :2], [rng.choice(spots)]
    while len(taken) < count:
        size = min(int(rng.choice(4, p=(0.55, 0.3, 0.1, 0.05))) + 1, count - len(taken))
        speed = np.clip(rng.normal(1.3, 0.2), 0.7, 1.8) - 0.05 * size if rng.random() > standing else 0.0
        if speed and size == 1 and rng.random() < 0.06:
            speed = rng.uniform(2.4, 3.4)
        heading = flow + np.pi * (rng.random() < 0.35) + rng.normal(0, 0.15)
        heading = heading if rng.random() < order else rng.uniform(0, 7)
        # Each failure looks further afield, so that even a packed view finds room.
        for attempt in range(1000):
            near = rng.random() < huddle
            place = (pick(rng, places) if near else rng.choice(spots)) + rng.normal(0, near + attempt / 10, 2)
            starts = _in_a_ring(rng, place, size)
            if speed:
                starts = abreast(place - speed * LEAD_IN * _direction(heading), heading, size)
                heading += 0.3 * (attempt > 3)
            apart = np.linalg.norm(starts[:, None, :2] - taken, axis=-1).min(initial=np.inf)
            within = len(scenery.walkable(starts[:, :2])) == size
            if within and apart > 2 * ROOM and scenery.clearance(starts[:, :2]).min() > ROOM:
                break
        stops = _route(rng, place + rng.uniform(3, 12) * _direction(starts[0, 2]), spots, bounds)
        parties.append((Party(starts, stops, float(speed)), "talk" if size > 1 else "stand"))
        taken = np.r_[taken, starts[:, :2]]
        places.append(place)
    return parties
