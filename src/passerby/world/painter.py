"""Choosing paints for scenery."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from passerby.video.pictures import read_photo
from passerby.world import colours, surfaces
from passerby.world.assets import pick
from passerby.world.colours import Palette
from passerby.world.mesh import Paint, Part
from passerby.world.shapes import Shape
from passerby.world.stock import Stock
from passerby.world.textures import Texture


@lru_cache(maxsize=256)
def _photo_texture(path: Path) -> Texture:
    return Texture.of(read_photo(path))


@dataclass(frozen=True)
class Painter:
    """Random paints for one scene."""

    rng: np.random.Generator
    stock: Stock
    photos: Sequence[Path]
    night: bool = False

    def __call__(self, make: Callable[..., Texture], *palettes: Palette, gloss: float = 0.0) -> Paint:
        dyes = [palette(self.rng) for palette in palettes]
        return Paint.dyed(self.stock.draw(self.rng, 12, make), *dyes, gloss=gloss)

    def worn(self, palette: Palette, gloss: float = 0.05) -> Paint:
        colour = palette(self.rng)
        return Paint.dyed(self.stock.draw(self.rng, 12, surfaces.rough), colour, 0.8 * colour, gloss=gloss)

    def photo(self) -> Texture:
        return _photo_texture(pick(self.rng, self.photos))

    def picture(self) -> Paint:
        """A photo, or else a poster. At night it may be lit from within."""
        glow = 0.7 * (self.night and self.rng.random() < 0.6)
        if self.photos and self.rng.random() < 0.7:
            return Paint(self.photo(), np.eye(3), glow=glow)
        paint = self(surfaces.poster, colours.SHIRTS, colours.BRIGHT, colours.SHIRTS)
        return Paint(paint.texture, paint.matrix, glow=glow)


def painted(paint: Paint, *shapes: Shape) -> list[Part]:
    return [Part(*shape, paint) for shape in shapes]
