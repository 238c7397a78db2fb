"""Generated textures for what people wear, to be dyed per person.

A top's texture has the torso in its upper part (the front in the middle) and a sleeve below that.
"""

import cv2
import numpy as np

from passerby.arrays import Floats
from passerby.world.textures import Texture, dyeable, noise

TORSO_SHARE = 0.6
_V, _U = (np.mgrid[:256, :256].astype(np.float32) + 0.5) / 256
_TORSO = _V < TORSO_SHARE
_FROM_FRONT = np.abs(_U - 0.5)


def _folds(rng: np.random.Generator, across: int, down: int) -> Floats:
    """Creases with a lit side and a dark side, bent, and in patches."""
    ridges = -np.abs(noise(rng, across, down))
    x, y = _U * 256 + 5 * noise(rng, 4, 5), _V * 256 + 7 * noise(rng, 6, 4)
    ridges = cv2.remap(ridges, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    slope = ridges - np.roll(ridges, (2, 2), axis=(0, 1))
    return (slope / slope.std() + ridges + 0.6) * np.clip(0.7 + 0.5 * noise(rng, 4, 6), 0.1, 1.5)


def _print(rng: np.random.Generator, plain: float) -> Floats:
    """Where the second dye goes: nowhere (with chance `plain`), in stripes, checks or a scattered print."""
    kind = -1 if rng.random() < plain else rng.integers(4)
    count = int(rng.integers(8, 26))
    across, down = (1.0 * (t * count % 1 < rng.uniform(0.25, 0.5)) for t in (_U, _V))
    if kind == 0:
        return down
    if kind == 1:
        return (across + down) / 2
    if kind >= 2:
        return np.clip(3 * (noise(rng, 2 * count, 2 * count) - rng.uniform(0, 0.8)), 0, 1)
    return np.zeros_like(_U)


def top_fabric(rng: np.random.Generator, *, outer: bool) -> Texture:
    """Dyes: the cloth, its pattern, and what shows in front (a shirt under an open jacket, or a logo)."""
    folds = np.where(_TORSO, 0.7 * _folds(rng, 14, 4) + 0.5 * _folds(rng, 5, 12), _folds(rng, 4, 24))
    shade = 1 + rng.uniform(0.06, 0.14) * folds + 0.04 * noise(rng, 5, 5) + 0.025 * noise(rng, 90, 90)
    second, third = _print(rng, 0.93 if outer else 0.68), np.zeros_like(_U)
    panel = rng.random()
    if panel < 0.08:
        second[rng.uniform(0.15, 0.25) > _V] = 1
    elif panel < 0.15:
        second[~_TORSO] = 1
    elif panel < 0.2:
        second[np.abs(_V - rng.uniform(0.2, 0.4)) < rng.uniform(0.01, 0.05)] = 1
    if outer:
        if rng.random() < 0.3:  # quilting
            shade *= 0.72 + 0.38 * np.abs(np.sin(_V * np.pi * rng.integers(10, 22))) ** 0.5
        zipped, undone, lapels = 0.003, rng.uniform(0.02, 0.07), 0.09 * (1 - _V / rng.uniform(0.25, 0.4))
        gap = np.asarray((zipped, zipped, undone, lapels)[rng.integers(4)])
        third[_TORSO & (gap > _FROM_FRONT)] = 1
        shade[_TORSO & (np.abs(_FROM_FRONT - np.maximum(gap, 0)) < 0.006)] *= 0.6
        shade[(np.abs(_FROM_FRONT - 0.13) < 0.04) & (np.abs(_V - rng.uniform(0.42, 0.5)) < 0.005)] *= 0.55
    elif rng.random() < 0.4:
        patch = np.abs(_U - rng.choice([0.5, 0.5, 0.0])) < rng.uniform(0.04, 0.1)
        third[patch & (np.abs(_V - 0.27) < rng.uniform(0.02, 0.09)) & (noise(rng, 50, 40) > -0.2)] = 1
    return Texture.of(dyeable(shade, second, third))


def leg_fabric(rng: np.random.Generator) -> Texture:
    """Trousers: creased at the hip, knee and ankle, and sometimes faded in front like jeans."""
    bunched = 0.45 + sum(np.exp(-(((_V - at) / 0.08) ** 2)) for at in (0.2, 0.55, 0.92))
    folds = _folds(rng, 4, 22) * bunched + 0.6 * _folds(rng, 9, 3)
    faded = rng.choice([0, 0.15, 0.3]) * np.cos(4 * np.pi * _U) * np.exp(-(((_V - 0.38) / 0.25) ** 2))
    shade = 1 + rng.uniform(0.06, 0.12) * folds + faded + 0.03 * noise(rng, 100, 100)
    stripe = 1.0 * ((np.abs(_FROM_FRONT - 0.25) < 0.015) & (rng.random() < 0.08))
    return Texture.of(dyeable(shade, _print(rng, 0.94), stripe))


def loose_fabric(rng: np.random.Generator, *, plain: float) -> Texture:
    """Cloth that hangs: skirts, coat tails, hoods and bags."""
    shade = 1 + rng.uniform(0.06, 0.13) * _folds(rng, 18, 2) + 0.05 * noise(rng, 6, 6)
    return Texture.of(dyeable(shade, _print(rng, plain)), top=7)


def hair_fabric(rng: np.random.Generator) -> Texture:
    return Texture.of(dyeable(1 + 0.2 * noise(rng, 70, 5) + 0.13 * noise(rng, 14, 4)), top=7)


def shoe_fabric(rng: np.random.Generator) -> Texture:
    """The second dye is the sole."""
    return Texture.of(dyeable(1 + 0.12 * noise(rng, 12, 8), 1.0 * (_V > 0.9)), top=6)
