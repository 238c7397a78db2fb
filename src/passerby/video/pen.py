"""Anti-aliased, translucent strokes at fractions of a pixel."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from passerby.arrays import Floats, Image

Colour = tuple[int, int, int]

_SHIFT = 4  # OpenCV takes coordinates as integers with this many binary places
_FAR = 1e5  # pixels; farther points would overflow those integers
_STRAND_GAP = 0.8  # pixels
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Pen:
    """Draws on an RGB picture, in place."""

    def __init__(self, image: Image) -> None:
        self.image = image

    @contextmanager
    def translucent(self, opacity: float, points: Floats, margin: float) -> Iterator[None]:
        """Thin out what the block draws, all of which must lie within `margin` of the (N, 2) points' box."""
        corners = np.array([points.min(axis=0) - margin - 2, points.max(axis=0) + margin + 3])
        (left, top), (right, bottom) = corners.clip(0, _FAR).astype(int).tolist()
        patch = self.image[top:bottom, left:right]
        before = patch.copy() if opacity < 1 and patch.size else None
        yield
        if before is not None:
            cv2.addWeighted(patch, opacity, before, 1 - opacity, 0, dst=patch)

    def lines(self, lines: Floats, colour: Colour, thickness: float) -> None:
        """Draw (L, 2 ends, 2) straight lines."""
        if thickness > 1:
            # OpenCV's own widths jump from 1 to over 3 pixels, which would flicker as a person's height
            # wavers. Thin lines laid side by side give every width between.
            along = lines[:, 1:] - lines[:, :1]
            across = along[..., ::-1] * (1, -1) / np.hypot(along[..., :1], along[..., 1:]).clip(1e-6)
            offsets = np.linspace(-0.5, 0.5, 2 + int((thickness - 1) / _STRAND_GAP)) * (thickness - 1)
            lines = (lines + offsets[:, None, None, None] * across).reshape(-1, 2, 2)
        cv2.polylines(self.image, list(_fixed(lines)), False, colour, 1, cv2.LINE_AA, _SHIFT)

    def circles(self, centres: Floats, radius: float, colour: Colour, thickness: int = cv2.FILLED) -> None:
        fixed_radius = round(radius * 2**_SHIFT)
        for centre in _fixed(centres).tolist():
            cv2.circle(self.image, centre, fixed_radius, colour, thickness, cv2.LINE_AA, _SHIFT)

    def label(self, text: str, x: float, y: float, height: int, colour: Colour, opacity: float) -> None:
        """Dark text on a coloured pill whose bottom centre is at x, y, moved if need be to stay in view."""
        scale = cv2.getFontScaleFromHeight(_FONT, round(0.62 * height), 1)
        (text_width, _), _ = cv2.getTextSize(text, _FONT, scale, 1)
        radius = height / 2
        reach = max(text_width / 2 - 0.45 * radius, 0)
        x = round(min(max(x, reach + radius), self.image.shape[1] - reach - radius))
        y = round(max(y - radius, radius))
        spine = np.array([[x - reach, y], [x + reach, y]])
        with self.translucent(opacity, spine, radius):
            cv2.polylines(self.image, [_fixed(spine)], False, colour, height - 1, cv2.LINE_AA, _SHIFT)
            origin = round(x - text_width / 2), round(y + 0.29 * height)
            cv2.putText(self.image, text, origin, _FONT, scale, (10, 12, 18), 1, cv2.LINE_AA)


def _fixed(points: Floats) -> np.ndarray:
    return np.rint(points.clip(-_FAR, _FAR) * 2**_SHIFT).astype(np.int32)
