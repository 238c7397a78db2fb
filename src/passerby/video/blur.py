"""Hiding heads."""

from collections import deque
from collections.abc import Iterable

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.people import People
from passerby.skeleton import JOINTS
from passerby.tracks import Tracks

HOLD_SECONDS = 0.5  # a head is hidden for this long before and after, in case the detector misses it
_CELLS = 2.5  # at most, across a hidden region; a face is smaller than one
_HEAD = [JOINTS.index("head_top"), JOINTS.index("neck")]


def head_regions(people: People) -> Floats:
    """(N, 4) boxes that hold each head with room to spare, whether its joints or its box are right."""
    x1, y1, x2, y2 = people.boxes.T
    width, height = x2 - x1, y2 - y1
    # A squat box is someone sitting, lying or cut off, whose head may be anywhere in it.
    depth = np.where(width > 0.75 * height, height, np.maximum(0.28 * height, 0.65 * width))
    margin = 0.06 * np.maximum(width, height)
    regions = np.column_stack([x1 - margin, y1 - margin, x2 + margin, y1 + depth])
    if people.joints is not None:
        top, neck = people.joints[:, _HEAD].transpose(1, 0, 2)
        middle, reach = (top + neck) / 2, 0.9 * np.linalg.norm(top - neck, axis=1, keepdims=True)
        regions = np.hstack(
            [np.fmin(regions[:, :2], middle - reach), np.fmax(regions[:, 2:], middle + reach)]
        )
    return regions


def covered(regions: Floats, shape: tuple[int, ...]) -> np.ndarray:
    """A picture of this height and width with 1 inside the regions and 0 elsewhere."""
    mask = np.zeros(shape[:2], np.uint8)
    for x1, y1, x2, y2 in regions.clip(0, max(shape)).astype(int).tolist():
        mask[y1 : y2 + 1, x1 : x2 + 1] = 1
    return mask


def hide(image: Image, regions: Floats, only: np.ndarray | None = None) -> None:
    """Wash out the regions, in place; with a mask, `only` where that is set too."""
    height, width = image.shape[:2]
    regions = regions[np.isfinite(regions).all(axis=1)]
    sides = (regions[:, 2:] - regions[:, :2]).max(axis=1, initial=0)
    # Regions of about one size share a coarse copy of the picture, so a crowd costs little more than one.
    levels = np.ceil(np.log2(np.maximum(sides / _CELLS, 4)))
    for level in np.unique(levels):
        coarse = max(int(width / 2**level), 1), max(int(height / 2**level), 1)
        washed = cv2.resize(cv2.resize(image, coarse, interpolation=cv2.INTER_AREA), (width, height))
        mask = covered(regions[levels == level], image.shape)
        cv2.copyTo(washed, mask if only is None else mask & only, image)


class Heads:
    """The regions to hide at each moment, which are asked for in the order of time.

    Each stream is successive stretches of people, such as all detections or all tracks.
    """

    def __init__(self, *streams: Iterable[Tracks]) -> None:
        self._streams = [(iter(stream), deque[tuple[Floats, Floats]]()) for stream in streams]

    def at(self, time: float) -> Floats:
        start, end = time - HOLD_SECONDS - 1e-6, time + HOLD_SECONDS + 1e-6
        found: list[Floats] = [np.empty((0, 4))]
        for stream, held in self._streams:
            while held and held[0][0][-1] < start:
                held.popleft()
            while (not held or held[-1][0][-1] <= end) and (chunk := next(stream, None)) is not None:
                if len(chunk) and chunk.time[-1] >= start:
                    held.append((chunk.time, head_regions(chunk.people)))
            found += [regions[slice(*np.searchsorted(times, [start, end]))] for times, regions in held]
        return np.concatenate(found)
