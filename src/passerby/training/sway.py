"""Movement for clips that are made of one photo.

Were only rendered people to move by themselves, the time linker would take all such movement as a sign of the
virtual world, and see its dense crowds wherever a camera moves forward.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.arrays import Floats

STILL_SHARE, ZOOMED_SHARE = 0.3, 0.4
ZOOM = 0.02  # from one frame to the next


def sway(
    frames: NDArray[np.uint8], joints: Floats, random: np.random.Generator
) -> tuple[NDArray[np.uint8], Floats]:
    """Bend each earlier frame, as limbs, leaves and parallax would. Returns the frames and the joints.

    Args:
        frames: (frames, height, width, 3), from the newest back.
        joints: (N, 14, 2) where they are in the second of them.
    """
    if random.random() < STILL_SHARE:
        return frames, joints
    height, width = frames.shape[1:3]
    cell = random.uniform(0.12, 0.5) * height
    swing, drift = random.normal(
        0, random.uniform(0.02, 0.12) * cell, (2, 2 + int(height / cell), 2 + int(width / cell), 2)
    )
    swing[..., 1] *= 0.4
    phase, pace = random.uniform(0, 2 * np.pi, swing.shape), random.uniform(0.4, 1.1)
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    zoom = random.normal(0, ZOOM) if random.random() < ZOOMED_SHARE else 0
    outward = (zoom * (pixels - random.random(2) * (width, height))).astype(np.float32)
    result, moved = frames.copy(), joints
    for back in range(1, len(frames)):
        knots = swing * (np.sin(phase + pace * back) - np.sin(phase)) + 0.25 * back * drift * (1, 0.3)
        shifts = cv2.resize(knots.astype(np.float32), (width, height)) + back * outward
        result[back] = cv2.remap(
            frames[back], pixels - shifts, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        for _ in range(2 if back == 1 else 0):  # the shifts are given at where things end up
            columns, rows = (
                np.nan_to_num(moved).clip(0, (width - 1, height - 1)).astype(int).transpose(2, 0, 1)
            )
            moved = joints + shifts[rows, columns]
    return result, moved
