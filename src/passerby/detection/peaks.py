"""The candidates for one person's joint: the peaks of its heatmaps near the person branch's guess."""

import math

import numpy as np

from passerby.arrays import Floats
from passerby.compiled import inner
from passerby.detection.fields import HEAT_STRIDE, JOINT_COUNT

PEAKS = 4  # at most
BACKGROUND_HEAT = 0.005  # where the heatmaps show less than this, the guess decides
SHARP_HEAT = 0.8  # a peak this high needs no settling
WIDEST = 0.065  # of the person's size: how far around a peak of no height the heat has a say
SETTLING_STEPS = 3

# Grouping fills in the last three.
CANDIDATE = np.dtype(
    [("x", "f8"), ("y", "f8"), ("strength", "f8"), ("worth", "f8"), ("origin", "i8"), ("reply", "i8")]
)


@inner
def _summit(before: float, at: float, after: float) -> float:
    """Where a Gaussian through three samples peaks, in cells from the middle one."""
    curve = math.log(at * at / (before * after))
    return 0.5 * math.log(after / before) / curve if curve > 1e-9 else 0.0


@inner
def find_peaks(heat: Floats, joint: int, x: float, y: float, error: float, peaks: np.ndarray) -> None:
    """Fill `peaks`, best first, with those of the heat weighted by closeness to the guess x, y.

    There is always one: without any heat, it is the guess itself. Slots left over have a strength of 0.
    """
    x, y, error = x / HEAT_STRIDE, y / HEAT_STRIDE, max(1.0, error / HEAT_STRIDE)
    reach = min(math.ceil(2.8 * error), 48)
    side, top, left = 2 * reach + 1, math.floor(y) - reach, math.floor(x) - reach
    near_x = np.empty(side)
    for c in range(side):
        near_x[c] = math.exp(-0.5 * ((left + c + 0.5 - x) / error) ** 2)
    window = np.empty((side, side))
    for r in range(side):
        near_y = math.exp(-0.5 * ((top + r + 0.5 - y) / error) ** 2)
        for c in range(side):
            value = BACKGROUND_HEAT
            if 0 <= top + r < heat.shape[0] and 0 <= left + c < heat.shape[1]:
                value += heat[top + r, left + c, joint] + heat[top + r, left + c, JOINT_COUNT + joint]
            window[r, c] = value * near_x[c] * near_y
    for slot in range(PEAKS):
        peaks[slot].strength = 0
    for r in range(1, side - 1):
        for c in range(1, side - 1):
            at = window[r, c]
            if at <= max(window[r, c - 1], window[r - 1, c]) or at < max(window[r, c + 1], window[r + 1, c]):
                continue
            slot = PEAKS
            while slot and peaks[slot - 1].strength < at:
                slot -= 1
                if slot + 1 < PEAKS:
                    peaks[slot + 1] = peaks[slot]
            if slot < PEAKS:
                peaks[slot].x = (
                    left + c + 0.5 + _summit(window[r, c - 1], at, window[r, c + 1])
                ) * HEAT_STRIDE
                peaks[slot].y = (
                    top + r + 0.5 + _summit(window[r - 1, c], at, window[r + 1, c])
                ) * HEAT_STRIDE
                peaks[slot].strength = at
    if not peaks[0].strength:
        peaks[0].x, peaks[0].y, peaks[0].strength = x * HEAT_STRIDE, y * HEAT_STRIDE, BACKGROUND_HEAT


@inner
def settled(heat: Floats, joint: int, x: float, y: float, size: float) -> tuple[float, float, float, float]:
    """Move a peak to the middle of the heat around it, since the top of a low, broad peak is mostly chance.

    Returns x, y, the heat at the peak, and the occluded heatmap's share of the heat around it.
    """
    rows, columns = heat.shape[:2]
    x, y = x / HEAT_STRIDE, y / HEAT_STRIDE
    if not (0 <= y < rows and 0 <= x < columns):
        return x * HEAT_STRIDE, y * HEAT_STRIDE, 0.0, 1.0
    shown, covered = float(heat[int(y), int(x), joint]), float(heat[int(y), int(x), JOINT_COUNT + joint])
    height = min(1.0, shown + covered)
    spread = WIDEST * size / HEAT_STRIDE * (1 - height / SHARP_HEAT)
    if spread > 0.6:  # cells; anything narrower would only pull towards a cell's middle
        reach = min(math.ceil(2.5 * spread), 16)
        top, left = int(y) - reach, int(x) - reach
        near_x = np.empty(2 * reach + 1)
        for _ in range(SETTLING_STEPS):
            for c in range(len(near_x)):
                near_x[c] = math.exp(-0.5 * ((left + c + 0.5 - x) / spread) ** 2)
            shown = covered = across = down = 0.0
            for r in range(max(0, top), min(rows, top + len(near_x))):
                near_y = math.exp(-0.5 * ((r + 0.5 - y) / spread) ** 2)
                for c in range(max(0, left), min(columns, left + len(near_x))):
                    near = near_y * near_x[c - left]
                    one, other = near * heat[r, c, joint], near * heat[r, c, JOINT_COUNT + joint]
                    shown, covered = shown + one, covered + other
                    across, down = (
                        across + (one + other) * (c + 0.5 - x),
                        down + (one + other) * (r + 0.5 - y),
                    )
            total = shown + covered + BACKGROUND_HEAT * 2 * math.pi * spread**2
            x, y = x + across / total, y + down / total
    return x * HEAT_STRIDE, y * HEAT_STRIDE, height, covered / (shown + covered + 1e-9)
