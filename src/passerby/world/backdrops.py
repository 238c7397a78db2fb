"""What lies behind everything: the sky, a ceiling or a photo."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.video.pictures import read_photo
from passerby.world.daylight import Light
from passerby.world.textures import noise

_USUAL_GREY = 115


def photo(rng: np.random.Generator, size: tuple[int, int], light: Light, path: Path) -> tuple[Image, Light]:
    """A crop of the photo, perhaps mirrored, and the light, each brought nearer to the other.

    People who are brighter than their backdrop, or of another tint, could be found by that alone.
    """
    picture = read_photo(path)[:, :: rng.choice([-1, 1])]
    whole = np.array(picture.shape[1::-1])
    crop = np.maximum(np.array(size) * (whole / size).min() * rng.uniform(0.8, 1), 1).astype(int)
    x, y = rng.integers(whole - crop + 1)
    scaled = cv2.resize(picture[y : y + crop[1], x : x + crop[0]], size, interpolation=cv2.INTER_CUBIC)
    gain = np.clip(np.array(cv2.mean(scaled[size[1] // 3 :])[:3]) / _USUAL_GREY, 0.4, 1.2)
    exposure = min(np.sqrt(light.sky[1] + 0.5 * light.sun[1]) + 0.1, 1)
    dimmed = np.asarray(cv2.convertScaleAbs(scaled, alpha=exposure), dtype=np.uint8)
    return dimmed, replace(light, sun=light.sun * gain, sky=light.sky * gain)


def sky(rng: np.random.Generator, size: tuple[int, int], light: Light) -> Image:
    clouds = np.clip(0.5 + 0.3 * noise(rng, 3, 8, size=64), 0, 1)[..., None]
    colour = np.sqrt(light.sky) * (np.array([0.75, 0.87, 1.05]) * (1 - clouds) + clouds)
    return _stretched(colour, size)


def ceiling(rng: np.random.Generator, size: tuple[int, int], light: Light) -> Image:
    rows, columns = np.mgrid[:96, :96]
    lit = (rows % rng.integers(5, 10) == 0) & (columns % rng.integers(8, 16) < 4)
    return _stretched(np.sqrt(light.sky) * np.where(lit, 1.3, rng.uniform(0.3, 0.7))[..., None], size)


def _stretched(colour: Floats, size: tuple[int, int]) -> Image:
    return np.asarray(cv2.resize((255 * colour.clip(0, 1)).astype(np.uint8), size), dtype=np.uint8)
