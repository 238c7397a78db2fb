"""Generated textures for the ground, buildings, plants and signs."""

import cv2
import numpy as np

from passerby.arrays import Floats
from passerby.world.textures import Texture, dyeable, grain, noise

_V, _U = (np.mgrid[:256, :256].astype(np.float32) + 0.5) / 256


def rough(rng: np.random.Generator) -> Texture:
    """Asphalt, grass, plaster or worn paint, with patches of the second dye."""
    patches = np.clip(grain(rng, 2) - rng.uniform(0, 1), 0, 1)
    return Texture.of(dyeable(1 + rng.uniform(0.03, 0.11) * grain(rng), patches))


def _blocks(rng: np.random.Generator, across: int, down: int) -> tuple[Floats, Floats]:
    """A random number per block, in courses that may be staggered, and a mask of the joints."""
    row = (_V * down).astype(int)
    u = _U * across + rng.choice([0, 0.5]) * row
    joints = (u % 1 < across / 200) | (_V * down % 1 < down / 200)
    return rng.standard_normal((down, across))[row, u.astype(int) % across], joints.astype(np.float32)


def paving(rng: np.random.Generator) -> Texture:
    across = int(rng.choice([4, 6, 8, 12, 16]))
    tones, joints = _blocks(rng, across, across * int(rng.integers(1, 3)))
    shade = (1 + rng.uniform(0.01, 0.09) * tones + 0.04 * grain(rng)) * (1 - rng.uniform(0.1, 0.45) * joints)
    return Texture.of(dyeable(shade, (tones > rng.uniform(0, 3)).astype(np.float32)))


def facade(rng: np.random.Generator) -> Texture:
    """Two storeys of two bays. Dyes: the wall, the frames and the glass."""
    tones, joints = _blocks(rng, 16, 40)
    shade = 1 + 0.05 * grain(rng) + rng.choice([0, 1]) * (0.07 * tones - 0.15 * joints)
    u, v = np.abs(_U * 2 % 1 - 0.5), np.abs(_V * 2 % 1 - 0.5)
    width, height = rng.uniform((0.15, 0.2), (0.46, 0.4))
    frames = ((u < width + 0.03) & (v < height + 0.03)) | (v > rng.uniform(0.46, 0.52))
    glass = (u < width) & (v < height) & (u > rng.choice([0, 0.012])) & (np.abs(v - rng.random()) > 0.01)
    shade = np.where(glass, 1 + 0.4 * noise(rng, 14, 8), shade)
    return Texture.of(dyeable(shade, frames.astype(np.float32), glass.astype(np.float32)))


def poster(rng: np.random.Generator) -> Texture:
    """Shapes and lettering in three dyes, for signs, shop windows and goods."""
    masks = np.zeros((2, 256, 256), np.uint8)
    for _ in range(rng.integers(3, 22)):
        mask, (x, y), size = (
            masks[rng.integers(2)],
            rng.integers(0, 230, 2).tolist(),
            int(rng.integers(8, 70)),
        )
        kind = rng.integers(3)
        if kind == 0:
            cv2.circle(mask, (x, y), size // 2, 255, int(rng.choice([-1, 6])))
        elif kind == 1:
            cv2.rectangle(mask, (x, y), (x + size, y + int(rng.integers(8, 120))), 255, -1)
        else:
            word = "".join(map(chr, rng.integers(65, 91, 6)))
            cv2.putText(
                mask, word, (x // 3, y + 20), cv2.FONT_HERSHEY_SIMPLEX, size / 35, 255, 1 + size // 14
            )
    return Texture.of(dyeable(1 + 0.06 * grain(rng), masks[0] / 255, masks[1] / 255), top=7)


def _cut_out(shade: Floats, solid: Floats) -> Texture:
    return Texture.of(np.dstack([dyeable(shade), solid]))


def foliage(rng: np.random.Generator) -> Texture:
    leaves = noise(rng, 60, 50)
    clumps = noise(rng, 14, 10)
    return _cut_out(1 + 0.25 * leaves + 0.2 * clumps, (leaves + 0.7 * clumps > rng.uniform(-1, 0)) * 1.0)


def railing(rng: np.random.Generator) -> Texture:
    bars = (_U * rng.integers(4, 14) % 1 < 0.2) | (_V < 0.06) | (np.abs(_V - rng.uniform(0.5, 0.9)) < 0.025)
    return _cut_out(1 + 0.05 * grain(rng), bars * 1.0)
