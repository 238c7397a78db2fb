"""Textures as the renderer stores them, and the noise that generated ones are made of."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from passerby.arrays import Floats, Image


@dataclass(frozen=True, eq=False)
class Texture:
    """A square RGBA picture at the sizes 1, 2, 4 ... 2**top, smallest first, so a prefix is a texture too."""

    texels: Image  # (N, 4)
    top: int
    holes: bool  # whether alpha cuts parts away

    @staticmethod
    def of(picture: Image | Floats, top: int = 8) -> Texture:
        """From an RGB or RGBA picture of bytes, or of floats from 0 to 1."""
        level: np.ndarray = picture
        if level.dtype != np.uint8:
            level = (np.clip(level, 0, 1) * 255).astype(np.uint8)
        if level.shape[2] == 3:
            level = cv2.cvtColor(level, cv2.COLOR_RGB2RGBA)
        levels: list[np.ndarray] = [cv2.resize(level, (2**top, 2**top), interpolation=cv2.INTER_LINEAR)]
        for n in reversed(range(top)):
            levels.append(cv2.resize(levels[-1], (2**n, 2**n), interpolation=cv2.INTER_AREA))
        texels = np.concatenate([level.reshape(-1, 4) for level in reversed(levels)])
        return Texture(texels, top, bool(levels[0][..., 3].min() < 128))

    def level(self, n: int) -> Image:
        """The (2**n, 2**n, 4) picture."""
        return self.texels[(4**n - 1) // 3 :][: 4**n].reshape(2**n, 2**n, 4)


PLAIN = Texture.of(np.array([[[128, 0, 0]]], dtype=np.uint8), top=0)


def noise(rng: np.random.Generator, across: int, down: int, size: int = 256) -> Floats:
    """(size, size) smooth noise that tiles, with that many bumps each way and a spread of about 1."""
    grid = rng.standard_normal((down, across), dtype=np.float32)
    scale = np.array([[across / size, 0, 0], [0, down / size, 0]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(grid, scale, (size, size), flags=flags, borderMode=cv2.BORDER_WRAP))


def grain(rng: np.random.Generator, coarsest: int = 4) -> Floats:
    """(256, 256) noise with detail at every scale, like dirt or stone."""
    bumps = [coarsest * 3**n for n in range(4)]
    return np.sum([noise(rng, n, n) * 0.5 for n in bumps], axis=0)


def dyeable(shade: Floats, second: Floats | float = 0.0, third: Floats | float = 0.0) -> Floats:
    """A picture whose channels say how much of each of three dyes shows; see `Paint.dyed`.

    `second` and `third` are masks from 0 to 1, the third lying on top. A `shade` of 1 is stored as a half.
    """
    shares = np.broadcast_arrays((1.0 - second) * (1.0 - third), second * (1.0 - third), third, shade)[:3]
    return (np.stack(shares, axis=-1) * shade[..., None] / 2).astype(np.float32)
