"""Patterns acted out by virtual people on a camera's own background, as that camera would film them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from passerby.adapt.mining import sight_axes
from passerby.arrays import Floats, Image
from passerby.boxes import areas
from passerby.camera import Camera
from passerby.pairs.patterns import Pattern
from passerby.training.degrade import LUMA, record
from passerby.world import Truth, Walker, World
from passerby.world.filming import eye_of

_FILLED = 0.18  # share of the picture that a scene's boxes add up to
_MOST_PEOPLE = 36
_ALONE = 0.15  # the chance that a place gets one person, not a pair
_STRAYS = (0.7, 0.7, 3.0)  # metres from where somebody was tracked; others may have been missed further off
_ELBOW_ROOM = 0.5  # metres
_USUAL_LIGHT = 0.6  # the brightness of ground on which people look as the world lights them
_DARKEST, _STRONGEST = 0.5, 2.2  # the least gain, and the most power of the ground's brightness in it


class Render(NamedTuple):
    """A picture of the background's size, and the ids of the front person of each of its pairs."""

    image: Image
    truth: Truth
    fronts: list[int]


class Stage:
    """Scenes whose people stand about where the (N, 4) `boxes` of real ones did in the camera's pictures."""

    def __init__(self, world: World, camera: Camera, background: Image, boxes: Floats) -> None:
        assert camera.size is not None
        self._world, self._background = world, background
        size = background.shape[1], background.shape[0]
        zoom = np.divide(size, camera.size)
        # The world has no lens, and its sky is up. Half a turn about x rights a calibration whose z is down.
        up = np.sign(eye_of(camera)[2])
        self._camera = Camera(
            intrinsics=np.diag([*zoom, 1]) @ camera.intrinsics,
            pose=camera.pose * (1, up, up, 1),
            size=size,
            reach=camera.reach,
        )
        places = self._camera.locate(boxes * np.tile(zoom, 2))
        self.places = places[np.isfinite(places).all(axis=1)]
        self._people = int(np.clip(_FILLED * np.prod(camera.size) / areas(boxes).mean(), 2, _MOST_PEOPLE))
        brightness = background.max(axis=2).astype(np.float32) / 255
        side = round(np.median(boxes[:, 3] - boxes[:, 1]) * zoom[1]) + 1
        self._light = cv2.blur(brightness, (side, side))[..., None] / _USUAL_LIGHT
        self._grey = np.ptp(background, axis=2).mean() < 2

    def renders(
        self, patterns: Sequence[Pattern], moments: Sequence[float], random: np.random.Generator
    ) -> Iterator[Render]:
        """One new scene at each of these seconds."""
        walkers, fronts = self._cast(patterns, random)
        # People in a patch of sun are burnt out as the ground is. So that only they change, the
        # background is dimmed by the gain that the whole picture then gets.
        gain = np.maximum(self._light ** np.float32(random.uniform(0, _STRONGEST)), np.float32(_DARKEST))
        dimmed = np.rint(self._background / gain).clip(0, 255).astype(np.uint8)
        scene = self._world.stage(int(random.integers(2**31)), self._camera, walkers, backdrop=dimmed)
        for moment in moments:
            image, truth = scene.render(moment)
            across, down = random.uniform((0.5, 0.4), (1.0, 0.9))
            # The background has been through the lens already.
            people = cv2.GaussianBlur((image.astype(np.float32) - dimmed) * gain, (5, 5), across, sigmaY=down)
            people = (people @ LUMA)[..., None] if self._grey else people
            yield Render(
                record((self._background + people).clip(0, 255).astype(np.uint8), random), truth, fronts
            )

    def _cast(
        self, patterns: Sequence[Pattern], random: np.random.Generator
    ) -> tuple[list[Walker], list[int]]:
        walkers, fronts, taken = list[Walker](), [], np.empty((0, 2))
        for at in random.choice(self.places, self._people // 2):
            at += random.normal(0, random.choice(_STRAYS), 2)
            axes = sight_axes(at[None], eye_of(self._camera))[0] * [[random.choice([-1, 1])], [1]]
            pattern = patterns[int(random.integers(len(patterns)))]
            n, count = random.integers(len(pattern.places)), 1 if random.random() < _ALONE else 2
            places = at + pattern.places[n, :count] @ axes
            if np.linalg.norm(places[:, None] - taken, axis=2).min(initial=np.inf) < _ELBOW_ROOM:
                continue
            # Half go another way than the pattern's, or the heads would learn that nobody does.
            headings = pattern.headings[n, :count] + random.choice([0, random.uniform(0, 2 * np.pi)])
            ways = np.column_stack([np.cos(headings), np.sin(headings)]) @ axes
            speed = random.uniform(0.7, 1.6) if random.random() < 0.85 else 0.0
            fronts += [len(walkers) + 1] * (count - 1)
            walkers += [
                Walker(x, y, np.arctan2(v, u), speed) for (x, y), (u, v) in zip(places, ways, strict=True)
            ]
            taken = np.vstack([taken, places])
        return walkers, fronts
