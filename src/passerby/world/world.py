"""The source of scenes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, get_args

import numpy as np

from passerby.arrays import Floats, Image
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.world import backdrops, props
from passerby.world.assets import Assets, Split, pick, share
from passerby.world.casting import Casting
from passerby.world.crowd import LEAD_IN, Crowd, Party
from passerby.world.daylight import HOURS, Light, choose_light
from passerby.world.directing import direct
from passerby.world.filming import Movement, Shot, choose_camera, spots
from passerby.world.mesh import Mesh, Part, pack
from passerby.world.painter import Painter
from passerby.world.renderer import Renderer
from passerby.world.scene import Scene
from passerby.world.scenery import PLACES, Scenery, lay_out, shadow_catcher
from passerby.world.stock import Stock

T = TypeVar("T")

MOST_PEOPLE = 60
_MOVEMENTS: dict[Movement, float] = {"fixed": 0.64, "shaking": 0.12, "panning": 0.12, "carried": 0.12}


@dataclass(frozen=True)
class Walker:
    """Someone who passes `x`, `y` (metres) at time 0, going straight on; with no speed, they stand there."""

    x: float
    y: float
    heading: float  # radians from the x axis
    speed: float = 0.0  # metres a second


class World:
    """Seeded scenes. Keep one for many scenes: it holds on to the clothes and textures it has made.

    Args:
        assets: a folder with MakeHuman wearables, skins and BVH motion, used beside the generated ones.
        photos: pictures without people, for backdrops and textures.
        split: the two splits share no scene, body, garment, motion, texture or photo.
    """

    def __init__(
        self, assets: Path | None = None, photos: Sequence[Path] = (), split: Split = "train"
    ) -> None:
        if split not in get_args(Split):
            raise PasserbyError(f"split must be train or test, not {split!r}")
        self._split, self._stock = split, Stock(split)
        self._photos = share(sorted(photos), split)
        self._casting = Casting(Assets(assets, split), self._stock, split)

    def scene(
        self,
        seed: int,
        size: tuple[int, int] = (768, 576),
        *,
        heights: tuple[float, float] | None = None,
        people: int | None = None,
        movement: Movement | None = None,
        place: str | None = None,
        hour: str | None = None,
    ) -> Scene:
        """A random scene of that width and height. Whatever is not given is drawn from the seed.

        Args:
            heights: the range of pixels in which most people's heights lie at time 0.
            people: how many there are; most are in view at time 0.
            movement: the camera is "fixed", "shaking", "panning" or, except before a photo, "carried".
            place: "street", "square", "hall", or "photo" for a photo as the backdrop.
            hour: "sun", "cloud", "dusk" or "night"; a hall has its own light.
        """
        if min(size) < 16 or (people or 0) < 0 or (heights and not 0 < heights[0] <= heights[1]):
            raise PasserbyError(
                "a scene needs 16 pixels each way, 0 people or more, and heights from low to high"
            )
        rng = self._random(seed)
        # A hall has no hour, and a flat backdrop cannot be walked into.
        places = {**PLACES, "hall": 0} if hour else dict(PLACES)
        if not self._photos:
            del places["photo"]
        elif movement == "carried":
            places["photo"] = 0
        place = _choose(rng, "place", place, places)
        hour = _choose(rng, "hour", hour, HOURS)
        movements = {
            kind: chance for kind, chance in _MOVEMENTS.items() if (place, kind) != ("photo", "carried")
        }
        movement = _choose(rng, "movement", movement, movements)
        if people is None:
            people = int((MOST_PEOPLE + 1) * rng.beta(1.3, 2.5))
        if heights is None:
            smallest = max(size[1] * np.exp(rng.uniform(np.log(0.03), np.log(0.3))), 20)
            heights = smallest, max(min(smallest * rng.uniform(4, 12), 1.05 * size[1]), smallest)

        low = movement == "carried" or rng.random() < (0.5 if place == "photo" else 0.35)
        camera = choose_camera(rng, size, heights, low=low, looking_up=place == "photo")
        shot, ground = Shot(camera, movement, int(rng.integers(2**31))), spots(rng, camera, heights)
        light = choose_light(rng, "indoors" if place == "hall" else hour, ground[-4:])
        paint = Painter(rng, self._stock, self._photos, night=len(light.lamps) > 0)
        scenery = lay_out(paint, place, ground, shot.keep_clear())
        trolleys = [pack(props.trolley(paint)) for _ in range(rng.poisson(0.5))]
        parties = direct(rng, people + len(trolleys), ground, scenery)
        if place == "photo":
            backdrop, light = backdrops.photo(rng, size, light, pick(rng, self._photos))
        else:
            backdrop = (backdrops.ceiling if place == "hall" else backdrops.sky)(rng, size, light)
        return self._assemble(rng, shot, light, scenery, ground, backdrop, parties, trolleys)

    def stage(
        self,
        seed: int,
        camera: Camera,
        walkers: Sequence[Walker],
        *,
        backdrop: Image | None = None,
        things: Sequence[Part] = (),
    ) -> Scene:
        """Random people exactly where they are told to be, with IDs in that order, seen by a given camera.

        Nobody gives way. The camera needs its `size`, and the `backdrop` is a picture of that size.
        `things` stand in the scene too.
        """
        if camera.size is None or camera.distortion.any() or not camera.pose[:, 2].any():
            raise PasserbyError(
                "the world needs a camera with a picture size, heights and no lens distortion"
            )
        if backdrop is not None and backdrop.shape != (*camera.size[::-1], 3):
            raise PasserbyError(
                f"the backdrop must be RGB and {camera.size[0]}x{camera.size[1]}, like the camera"
            )
        rng = self._random(seed)
        ground = np.array([(walker.x, walker.y) for walker in walkers] or [(0, 0)], dtype=float)
        light = choose_light(rng, pick(rng, ["cloud", "cloud", "sun"]), ground)
        scenery = shadow_catcher()
        scenery.parts += things
        parties = []
        for walker, place in zip(walkers, ground, strict=False):
            velocity = walker.speed * np.array([np.cos(walker.heading), np.sin(walker.heading)])
            start = np.append(place - LEAD_IN * velocity, walker.heading)
            parties.append((Party(start[None], np.zeros((0, 3)), walker.speed), "stand"))
        backdrop = backdrops.sky(rng, camera.size, light) if backdrop is None else backdrop
        return self._assemble(rng, Shot(camera), light, scenery, ground, backdrop, parties, [])

    def _random(self, seed: int) -> np.random.Generator:
        if seed < 0:
            raise PasserbyError(f"the seed must be 0 or more, not {seed}")
        return np.random.default_rng([seed, self._split == "test"])

    def _assemble(
        self,
        rng: np.random.Generator,
        shot: Shot,
        light: Light,
        scenery: Scenery,
        ground: Floats,
        backdrop: Image,
        parties: list[tuple[Party, str]],
        trolleys: list[Mesh],
    ) -> Scene:
        cold = rng.beta(1.1, 0.8)
        roles = [(party.speed, idle) for party, idle in parties for _ in party.starts]
        people = [
            self._casting.person(rng, speed=speed, idle=idle, cold=cold)
            for speed, idle in roles[: len(roles) - len(trolleys)]
        ]
        centre = np.median(ground, axis=0)
        radius = np.clip(1.5 * np.percentile(np.linalg.norm(ground - centre, axis=1), 90) + 4, 6, 40)
        renderer = Renderer(pack(scenery.parts), light, centre, float(radius))
        crowd = Crowd([party for party, _ in parties], scenery.obstacles, scenery.bounds)
        return Scene(shot, renderer, backdrop, crowd, people, trolleys, scenery.vehicles)


def _choose(rng: np.random.Generator, name: str, given: T | None, chances: Mapping[T, float]) -> T:
    """The option that was given, if it is one, or else a random one."""
    options, weights = list(chances), np.array(list(chances.values()))
    if given is not None and given not in options:
        raise PasserbyError(f"{name} must be one of {', '.join(map(str, options))} here, not {given!r}")
    drawn = options[int(rng.choice(len(options), p=weights / weights.sum()))]
    return drawn if given is None else given
