"""Anti-aliased, translucent strokes at fractions of a pixel.

A stroke costs OpenCV less than a call costs NumPy, so the geometry is worked out for many figures at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import cv2
import numpy as np

from passerby.arrays import Floats, Image, Ints

Colour = tuple[int, int, int]
Area = list[int]  # left, top, right, bottom

_SHIFT = 4  # OpenCV takes coordinates as integers with this many binary places
_FAR = 1e5  # pixels; farther points would overflow those integers
_STRAND_GAP = 0.8  # pixels
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def strands(lines: Floats, thickness: Floats) -> list[Ints]:
    """For `Pen.stroke`, each of N figures of (N, L, 2 ends, 2) straight lines; those with NaN are left out.

    OpenCV's own widths jump from 1 to over 3 pixels, which would flicker as a person's height wavers. Thin
    lines laid side by side give every width between.
    """
    extra = np.maximum(thickness - 1, 0)[:, None]
    gaps = np.ceil(extra / _STRAND_GAP)
    steps = np.arange(gaps.max(initial=0) + 1)
    offsets = (steps / np.maximum(gaps, 1) - 0.5) * extra  # (N, S)
    along = lines[:, :, 1] - lines[:, :, 0]
    across = along[..., ::-1] * (1, -1) / np.hypot(along[..., :1], along[..., 1:]).clip(1e-6)
    figure, strand, line = np.nonzero((steps <= gaps)[..., None] & np.isfinite(across[:, None, :, 0]))
    laid = lines[figure, line] + (offsets[figure, strand, None] * across[figure, line])[:, None]
    return _parted(_fixed(laid), figure, len(lines))


def dots(centres: Floats) -> list[Ints]:
    """For `Pen.circles`, each of N figures of (N, K, 2) centres; those with NaN are left out."""
    figure, centre = np.nonzero(np.isfinite(centres).all(axis=2))
    return _parted(_fixed(centres[figure, centre]), figure, len(centres))


def areas(points: Floats, margin: Floats) -> list[Area]:
    """For `Pen.translucent`, what lies within (N,) margins of each of N figures of (N, ..., 2) points."""
    points, reach = points.reshape(len(points), -1, 2), margin[:, None] + 3
    corners = np.hstack([np.fmin.reduce(points, 1) - reach, np.fmax.reduce(points, 1) + reach])
    return list(np.fmin(np.fmax(corners, 0), _FAR).astype(int).tolist())


class Pen:
    """Draws on an RGB picture, in place."""

    def __init__(self, image: Image) -> None:
        self.image = image

    @contextmanager
    def translucent(self, opacity: float, area: Area) -> Iterator[None]:
        """Thin out what the block draws, all of which must lie within the area."""
        left, top, right, bottom = area
        patch = self.image[top:bottom, left:right]
        before = patch.copy() if opacity < 1 and patch.size else None
        yield
        if before is not None:
            cv2.addWeighted(patch, opacity, before, 1 - opacity, 0, dst=patch)

    def stroke(self, figure: Ints, colour: Colour) -> None:
        cv2.polylines(self.image, list(figure), False, colour, 1, cv2.LINE_AA, _SHIFT)

    def circles(self, figure: Ints, radius: float, colour: Colour, thickness: int = cv2.FILLED) -> None:
        fixed_radius = round(radius * 2**_SHIFT)
        for centre in figure.tolist():
            cv2.circle(self.image, centre, fixed_radius, colour, thickness, cv2.LINE_AA, _SHIFT)

    def label(self, text: str, x: float, y: float, height: int, colour: Colour, opacity: float) -> None:
        """Dark text on a coloured pill whose bottom centre is at x, y, moved if need be to stay in view."""
        scale = cv2.getFontScaleFromHeight(_FONT, round(0.62 * height), 1)
        (text_width, _), _ = cv2.getTextSize(text, _FONT, scale, 1)
        radius = height / 2
        reach = max(text_width / 2 - 0.45 * radius, 0)
        x = round(min(max(x, reach + radius), self.image.shape[1] - reach - radius))
        y = round(min(max(y - radius, radius), _FAR))
        left, right = (round((x + side * reach) * 2**_SHIFT) for side in (-1, 1))
        around = [x - reach - height, y - height, x + reach + height, y + height]
        with self.translucent(opacity, [max(int(side), 0) for side in around]):
            level = y << _SHIFT
            cv2.line(self.image, (left, level), (right, level), colour, height - 1, cv2.LINE_AA, _SHIFT)
            origin = round(x - text_width / 2), round(y + 0.29 * height)
            cv2.putText(self.image, text, origin, _FONT, scale, (10, 12, 18), 1, cv2.LINE_AA)


def _parted(rows: Ints, owners: Ints, count: int) -> list[Ints]:
    return [rows[start:stop] for start, stop in pairwise(np.searchsorted(owners, np.arange(count + 1)))]


def _fixed(points: Floats) -> Ints:
    return np.rint(points.clip(-_FAR, _FAR) * 2**_SHIFT).astype(np.int32)
