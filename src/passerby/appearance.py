"""What people look like: the colours of their body parts, taken where nothing covers them."""

import math

import numpy as np

from passerby.arrays import Bools, Floats, Image
from passerby.boxes import upright_joints
from passerby.compiled import kernel
from passerby.skeleton import JOINTS

# Strips of the body: part, the joints that it runs between, and the tenths of the way that it spans.
# Left and right share a part, so that turning round changes little.
_STRIPS = np.array(
    [
        (0, 0, 1, 1, 8),  # head
        *[(1, 2, 8, 0, 5), (1, 5, 11, 0, 5), (1, 1, 8, 1, 5), (1, 1, 11, 1, 5)],  # chest
        *[(2, 2, 8, 5, 10), (2, 5, 11, 5, 10), (2, 1, 8, 5, 10), (2, 1, 11, 5, 10)],  # belly
        *[(3, 2, 3, 0, 10), (3, 5, 6, 0, 10)],  # upper arms
        *[(4, 8, 9, 1, 10), (4, 11, 12, 1, 10)],  # thighs
        *[(5, 9, 10, 0, 9), (5, 12, 13, 0, 9)],  # shins
    ]
)
_PARTS = 6
_CHANNELS = 4  # lightness, its spread, red against green, yellow against blue
_SAMPLES = 6  # along a strip, each three abreast
_ROOTS = np.sqrt(np.arange(256) / 255)  # of each byte; roots spread out the dark colours that most coats have


def describe(
    image: Image, boxes: Floats, joints: Floats | None = None, hidden: Bools | None = None
) -> Floats:
    """(N, 24) colours of each person's head, chest, belly, arms, thighs and shins; NaN for unseen parts.

    Args:
        image: the RGB picture whose pixels the boxes and joints are in.
        boxes: (N, 4) x1, y1, x2, y2.
        joints: (N, 14, 2); without them, people are taken to stand upright in their boxes.
        hidden: (N, 14) joints to stay away from.
    """
    boxes = np.asarray(boxes, dtype=np.float32).reshape(-1, 4)
    if joints is None:
        joints = upright_joints(boxes)
    if hidden is None:
        hidden = np.zeros((len(boxes), len(JOINTS)), dtype=np.bool_)
    pixels = np.ascontiguousarray(image).view()
    pixels.setflags(write=False)  # one compiled version serves read-only pictures too
    sums = np.zeros((len(boxes), _PARTS, 1 + _CHANNELS))
    heights = boxes[:, 3] - boxes[:, 1]
    _sample(pixels, heights, np.array(joints, np.float32, order="C"), np.array(hidden, order="C"), sums)
    with np.errstate(invalid="ignore"):
        colours = sums[..., 1:] / sums[..., :1]
    colours[..., 1] = np.sqrt(np.maximum(colours[..., 1] - colours[..., 0] ** 2, 0))
    return colours.astype(np.float32).reshape(len(boxes), _PARTS * _CHANNELS)


@kernel
def _sample(image: Image, heights: Floats, joints: Floats, hidden: Bools, sums: Floats) -> None:
    """Add up each part's samples: their number, lightness, its square, and the two hues."""
    for person in range(len(joints)):
        for strip in range(len(_STRIPS)):
            a, b, start, end = _STRIPS[strip, 1], _STRIPS[strip, 2], _STRIPS[strip, 3], _STRIPS[strip, 4]
            count = light = square = red = yellow = 0.0
            for k in range(_SAMPLES):
                along = (start + (end - start) * (k + 0.5) / _SAMPLES) / 10
                middle = (1 - along) * joints[person, a, 0] + along * joints[person, b, 0]
                y = (1 - along) * joints[person, a, 1] + along * joints[person, b, 1]
                if hidden[person, a if along < 0.5 else b] or not 0 <= y < image.shape[0]:
                    continue
                for side in range(-1, 2):
                    x = middle + side * 0.02 * heights[person]
                    if 0 <= x < image.shape[1]:
                        row, column = math.floor(y), math.floor(x)
                        r, g = _ROOTS[image[row, column, 0]], _ROOTS[image[row, column, 1]]
                        blue = _ROOTS[image[row, column, 2]]
                        grey = (r + g + blue) / 3
                        count += 1
                        light += grey
                        square += grey * grey
                        red += r - g
                        yellow += (r + g) / 2 - blue
            for k, total in enumerate((count, light, square, red, yellow)):
                sums[person, _STRIPS[strip, 0], k] += total
