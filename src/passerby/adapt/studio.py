"""Training pictures of patterns: people of the virtual world in front of photos."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from passerby import stopping
from passerby.arrays import Floats, Image
from passerby.errors import PasserbyError
from passerby.pairs.model import around
from passerby.pairs.patterns import Pattern, Viewpoint
from passerby.training.degrade import recolour, record, soften
from passerby.video.pictures import read_photo, resize
from passerby.world import Truth, Walker, World
from passerby.world.bodies import STANDARD_HEIGHT
from passerby.world.filming import aimed

_HEIGHTS = (60, 110)  # pixels of a person
_STAGE = np.array([1.7, 2.3])  # width and height of a render, in body heights
_CROP = np.array([1.2, 1.7])  # and of the picture that is cut from it
_PHOTO_PIXELS = 90_000
_UNEQUAL = 1.2  # a ratio of two people's heights that is too rare to spend a component's pictures on
_TRIES = 4
_BYSTANDERS = (0, 0, 1, 2, 3, 4)  # places that are tried
_AROUND = np.array([1.0, 4.5])  # metres across and along the line of sight, within which they stand
_ELBOW_ROOM = 0.45  # metres
_DAYLIGHT = 125  # the least mean grey of a backdrop


class Studio:
    """Makes seeded pictures.

    Args:
        photos: pictures without people, as backdrops and as negative examples.
        assets: more clothes and motion for the virtual world.
    """

    def __init__(self, photos: Sequence[Path], assets: Path | None = None) -> None:
        if not photos:
            raise PasserbyError("training needs photos without people; a few hundred are best")
        self._photos = [_shrunk(read_photo(Path(path))) for path in photos]
        self.world = World(assets)

    def empty(self) -> Iterator[Image]:
        """The photos, as degraded as the pictures of people are, so that sharpness tells nothing."""
        random = np.random.default_rng(0)
        return (_filmed(photo, random) for photo in self._photos)

    def pictures(self, pattern: Pattern) -> Iterator[tuple[Image, Floats, Floats]]:
        """A picture of each arrangement, with its (K, 4) people and (B, 4) bystanders."""
        random = np.random.default_rng(crc32(pattern.name.encode()))
        for places, headings in zip(pattern.places, pattern.headings, strict=True):
            stopping.check()
            for _ in range(_TRIES):
                image, truth = self._render(pattern.viewpoint, places, headings, random)
                boxes, others = np.split(truth.boxes, [np.count_nonzero(truth.ids <= len(places))])
                heights = boxes[:, 3] - boxes[:, 1]
                if len(boxes) == len(places) and heights.max() < _UNEQUAL * heights.min():
                    break
            if len(boxes) != len(places):
                raise PasserbyError(
                    f"the people of the pattern {pattern.name!r} are too far apart for a picture"
                )
            outline = around(boxes)
            size = np.maximum(_CROP * heights[0], outline[2:] - outline[:2] + 0.3 * heights[0])
            # Off centre by up to half a cell, as people are in real pictures.
            corner = (outline[:2] + outline[2:] - size) / 2 + random.uniform(-0.05, 0.05, 2) * heights[0]
            left, top, right, bottom = np.concatenate([corner, corner + size]).clip(0).astype(int)
            shift = np.array([left, top, left, top])
            yield _filmed(image[top:bottom, left:right], random), boxes - shift, others - shift

    def _render(
        self, viewpoint: Viewpoint, places: Floats, headings: Floats, random: np.random.Generator
    ) -> tuple[Image, Truth]:
        height, pitch = random.uniform(*_HEIGHTS), viewpoint.pitch * random.uniform(0.8, 1.2)
        width, rows = (int(side) for side in _STAGE * height)
        middle = np.append(places.mean(axis=0), STANDARD_HEIGHT / 2)
        eye = middle + viewpoint.distance * np.array([0, -np.cos(pitch), np.sin(pitch)])
        camera = aimed((width, rows), height * viewpoint.distance / STANDARD_HEIGHT, eye, np.pi / 2, pitch)
        speed = random.uniform(0.7, 1.6) if random.random() < 0.85 else 0.0
        walkers = [Walker(x, y, heading, speed) for (x, y), heading in zip(places, headings, strict=True)]
        walkers += _bystanders(walkers, pitch, random)
        backdrop = self._backdrop(width, rows, random)
        return self.world.stage(int(random.integers(2**31)), camera, walkers, backdrop=backdrop).render(0)

    def _backdrop(self, width: int, height: int, random: np.random.Generator) -> Image:
        photo = self._photos[random.integers(len(self._photos))]
        whole = np.array(photo.shape[1::-1])
        size = np.minimum(np.multiply((width, height), random.uniform(0.5, 1)).astype(int), whole)
        x, y = random.integers(whole - size + 1)
        crop = resize(np.ascontiguousarray(photo[y : y + size[1], x : x + size[0]]), width, height)
        # The world lights people by day. Before a dark photo, those in dark coats would be invisible.
        grey = np.clip(crop.mean(), 10, _DAYLIGHT) / 255
        curve = 255 * np.linspace(0, 1, 256) ** (np.log(_DAYLIGHT / 255) / np.log(grey))
        return curve.astype(np.uint8)[crop]


def _bystanders(walkers: Sequence[Walker], pitch: float, random: np.random.Generator) -> list[Walker]:
    """People close by, who hide little of the walkers. Without them, any crowd would pass for a pair."""
    taken, others = np.array([(walker.x, walker.y) for walker in walkers]), []
    for place in taken.mean(axis=0) + random.uniform(-_AROUND, _AROUND, (random.choice(_BYSTANDERS), 2)):
        across, along = (place - taken).T
        hides = (np.abs(across) < _ELBOW_ROOM) & (along < 0) & (-along * np.tan(pitch) < STANDARD_HEIGHT / 2)
        if not hides[: len(walkers)].any() and np.hypot(across, along).min() > _ELBOW_ROOM:
            taken = np.vstack([taken, place])
            others.append(Walker(place[0], place[1], random.uniform(-np.pi, np.pi), walkers[0].speed))
    return others


def _shrunk(photo: Image) -> Image:
    scale = np.sqrt(_PHOTO_PIXELS / (photo.shape[0] * photo.shape[1]))
    return resize(photo, *(max(round(side * scale), 1) for side in photo.shape[1::-1]))


def _filmed(image: Image, random: np.random.Generator) -> Image:
    image = recolour(image, random)
    return record(soften(image, random) if random.random() < 0.3 else image, random)
