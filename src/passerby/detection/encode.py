"""Labels to the fields that the network should predict (Fabbri et al., section 4.3); `decode` undoes it."""

import math

import numba
import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.detection.fields import (
    BODY_CHANNELS,
    HEAT_CHANNELS,
    HEAT_STRIDE,
    JOINT_COUNT,
    LIMB_CHANNELS,
    MOTION_CHANNELS,
    MOTION_UNIT,
    OFFSETS,
    STRIDE,
    TYPICAL_SIDE,
    VISIBLE_BOX,
    WHOLE_BOX,
    Fields,
)
from passerby.detection.labels import HIDDEN, UNKNOWN, VISIBLE, Labels
from passerby.skeleton import LIMBS

ALPHA = 20.0  # metres, in Eq. 3
PIXEL_METRES = 1200.0  # a person's distance times their size in pixels, for an ordinary lens
FINEST_SIZE = 80.0  # pixels; the joints of smaller people count for less, since they are a blur


def encode(labels: Labels, size: tuple[int, int], unlabelled: Floats | None = None) -> tuple[Fields, Fields]:
    """Return the target fields and their loss weights (the mask M of Eq. 1).

    Args:
        labels: the people.
        size: the picture's width and height, multiples of the stride.
        unlabelled: (K, 4) boxes that may hold people who are not in `labels`; they teach no negatives.
    """
    rows, columns = size[1] // STRIDE, size[0] // STRIDE
    shapes = (
        (HEAT_CHANNELS, 2 * rows, 2 * columns),
        (LIMB_CHANNELS, rows, columns),
        (1, rows, columns),
        (BODY_CHANNELS, rows, columns),
        (MOTION_CHANNELS, rows, columns),
    )
    targets = Fields(*(np.zeros(shape, np.float32) for shape in shapes))
    # The last two fields are read only where there is a person, so they are taught only there.
    weights = Fields(*(np.full(shape, k < 3, np.float32) for k, shape in enumerate(shapes)))
    for box in () if unlabelled is None else unlabelled:
        _mask(weights.heat, box, 0.0, HEAT_STRIDE)
        _mask(weights.limbs, box, 0.0, STRIDE)
        _mask(weights.centre, box, 0.0, STRIDE)
    arrays = labels.visible, labels.whole, labels.joints, labels.previous, labels.sizes
    visible, whole, joints, previous, sizes = (np.ascontiguousarray(a, np.float64) for a in arrays)
    states = labels.states.astype(np.int64)
    _encode_joints(visible, joints, states, sizes, peak_widths(sizes), targets.heat, weights.heat)
    _encode_limbs(visible, joints, sizes, targets.limbs, weights.limbs)
    _encode_people(
        visible,
        whole,
        joints,
        sizes,
        labels.boxed,
        targets.centre,
        weights.centre,
        targets.body,
        weights.body,
    )
    _encode_motion(joints, previous, sizes, targets.motion, weights.motion)
    return targets, weights


def peak_widths(sizes: Floats) -> Floats:
    """Eq. 3, in cells. A peak much narrower than a cell could fall between them."""
    return np.maximum(1.1, np.exp(1 - PIXEL_METRES / sizes / ALPHA))


@numba.njit(cache=True)
def _cells(low: float, high: float, count: int) -> range:
    """The cells that touch low..high, given in cells."""
    return range(max(0, math.floor(low)), min(count, math.ceil(high)))


@numba.njit(cache=True)
def _mask(weights: Floats, box: Floats, margin: float, stride: int) -> None:
    for channel in range(len(weights)):
        for row in _cells((box[1] - margin) / stride, (box[3] + margin) / stride, weights.shape[1]):
            for column in _cells((box[0] - margin) / stride, (box[2] + margin) / stride, weights.shape[2]):
                weights[channel, row, column] = 0


@numba.njit(cache=True)
def _encode_joints(
    boxes: Floats, joints: Floats, states: Ints, sizes: Floats, widths: Floats, heat: Floats, weights: Floats
) -> None:
    for n in range(len(boxes)):
        for j in range(JOINT_COUNT):
            if states[n, j] == UNKNOWN:
                _mask(weights[j : j + 1], boxes[n], 0.04 * sizes[n], HEAT_STRIDE)
            if np.isnan(joints[n, j, 0]):
                _mask(weights[JOINT_COUNT + j : JOINT_COUNT + j + 1], boxes[n], 0.3 * sizes[n], HEAT_STRIDE)
    for n in range(len(boxes)):
        for j in range(JOINT_COUNT):
            if np.isnan(joints[n, j, 0]):
                continue
            channel = j if states[n, j] == VISIBLE else JOINT_COUNT + j
            # A guess at a hidden joint is never sharp, and a narrow target would only teach a zero.
            spread = widths[n] * (1.3 if states[n, j] == HIDDEN else 1)
            x, y = joints[n, j] / HEAT_STRIDE
            for row in _cells(y - 2.2 * spread, y + 2.2 * spread, heat.shape[1]):
                for column in _cells(x - 2.2 * spread, x + 2.2 * spread, heat.shape[2]):
                    value = math.exp(-((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2) / spread**2)
                    heat[channel, row, column] = max(heat[channel, row, column], value)
                    weights[j, row, column] = weights[JOINT_COUNT + j, row, column] = 1


@numba.njit(cache=True)
def _encode_limbs(boxes: Floats, joints: Floats, sizes: Floats, limbs: Floats, weights: Floats) -> None:
    for limb in range(len(LIMBS)):
        parent, child = LIMBS[limb]
        pair, pair_weights = limbs[2 * limb : 2 * limb + 2], weights[2 * limb : 2 * limb + 2]
        for n in range(len(boxes)):
            if np.isnan(joints[n, parent, 0] + joints[n, child, 0]):
                _mask(pair_weights, boxes[n], 0.04 * sizes[n], STRIDE)
        people_here = np.zeros(limbs.shape[1:], np.float32)
        for n in range(len(boxes)):
            x, y = joints[n, parent] / STRIDE
            dx, dy = (joints[n, child] - joints[n, parent]) / STRIDE
            length = math.hypot(dx, dy)
            if not length > 0:
                continue
            for row, column in _along(x, y, dx, dy, max(0.8, 0.04 * sizes[n] / STRIDE), people_here):
                # Where limbs cross, the field is their average.
                people_here[row, column] += 1
                pair[0, row, column] += (dx / length - pair[0, row, column]) / people_here[row, column]
                pair[1, row, column] += (dy / length - pair[1, row, column]) / people_here[row, column]
                pair_weights[:, row, column] = 1


@numba.njit(cache=True)
def _encode_motion(joints: Floats, previous: Floats, sizes: Floats, motion: Floats, weights: Floats) -> None:
    """Eq. 2's targets. Where paths cross, a cell goes to the joint that is nearest now."""
    for j in range(JOINT_COUNT):
        nearest = np.full(motion.shape[1:], np.inf, np.float32)
        for n in range(len(joints)):
            x, y = joints[n, j] / STRIDE
            dx, dy = (previous[n, j] - joints[n, j]) / STRIDE
            if np.isnan(dx):
                continue
            cells = _along(x, y, dx, dy, max(1.0, 0.04 * sizes[n] / STRIDE), nearest)
            for row, column in cells:
                distance = math.hypot(column + 0.5 - x, row + 0.5 - y)
                if distance < nearest[row, column]:
                    nearest[row, column] = distance
                    motion[2 * j, row, column] = dx * STRIDE / MOTION_UNIT
                    motion[2 * j + 1, row, column] = dy * STRIDE / MOTION_UNIT
                    weights[2 * j : 2 * j + 2, row, column] = 1 / len(cells)


@numba.njit(cache=True)
def _along(x: float, y: float, dx: float, dy: float, reach: float, grid: Floats) -> list[tuple[int, int]]:
    """The cells of `grid` within `reach` of the segment from x, y to x + dx, y + dy."""
    cells = []
    for row in _cells(min(y, y + dy) - reach, max(y, y + dy) + reach, grid.shape[0]):
        for column in _cells(min(x, x + dx) - reach, max(x, x + dx) + reach, grid.shape[1]):
            u, v = column + 0.5 - x, row + 0.5 - y
            along = min(1.0, max(0.0, (u * dx + v * dy) / (dx * dx + dy * dy + 1e-9)))
            if math.hypot(u - along * dx, v - along * dy) <= reach:
                cells.append((row, column))
    return cells


@numba.njit(cache=True)
def _encode_box(box: Floats, x: float, y: float, channels: Floats) -> None:
    width, height = box[2] - box[0], box[3] - box[1]
    channels[0] = ((box[0] + box[2]) / 2 - x) / width
    channels[1] = ((box[1] + box[3]) / 2 - y) / height
    channels[2] = math.log(width / TYPICAL_SIDE)
    channels[3] = math.log(height / TYPICAL_SIDE)


@numba.njit(cache=True)
def _encode_people(
    visible: Floats,
    whole: Floats,
    joints: Floats,
    sizes: Floats,
    boxed: Bools,
    centre: Floats,
    centre_weights: Floats,
    body: Floats,
    body_weights: Floats,
) -> None:
    owners = np.full(centre.shape[1:], -1)
    claims = np.zeros(centre.shape[1:])
    for n in range(len(visible)):
        if not boxed[n]:
            _mask(centre_weights, visible[n], 0.0, STRIDE)
    for n in range(len(visible)):
        x1, y1, x2, y2 = visible[n] / STRIDE
        x, y = (x1 + x2) / 2, (y1 + y2) / 2
        spread_x, spread_y = 0.7 + 0.1 * (x2 - x1), 0.7 + 0.09 * (y2 - y1)
        nearest = ((x % 1 - 0.5) / spread_x) ** 2 + ((y % 1 - 0.5) / spread_y) ** 2
        for row in _cells(y - 2 * spread_y, y + 2 * spread_y, centre.shape[1]):
            for column in _cells(x - 2 * spread_x, x + 2 * spread_x, centre.shape[2]):
                distance = ((column + 0.5 - x) / spread_x) ** 2 + ((row + 0.5 - y) / spread_y) ** 2
                value = math.exp(nearest - distance)  # the nearest cell gets exactly 1
                if value > max(0.03, claims[row, column]):
                    owners[row, column], claims[row, column] = n, value
                    if boxed[n]:
                        centre[0, row, column], centre_weights[0, row, column] = value, 1

    mass = np.zeros(len(visible))
    for (row, column), n in np.ndenumerate(owners):
        if n >= 0:
            mass[n] += claims[row, column]
    for (row, column), n in np.ndenumerate(owners):
        if n < 0:
            continue
        x, y = (column + 0.5) * STRIDE, (row + 0.5) * STRIDE
        cell, cell_weights = body[:, row, column], body_weights[:, row, column]
        share = claims[row, column] / mass[n]  # every person counts the same, whatever their size
        _encode_box(visible[n], x, y, cell[VISIBLE_BOX:])
        cell_weights[VISIBLE_BOX:WHOLE_BOX] = share * boxed[n]
        if not np.isnan(whole[n, 0]):
            _encode_box(whole[n], x, y, cell[WHOLE_BOX:])
            cell_weights[WHOLE_BOX:OFFSETS] = share
        unit = math.sqrt((visible[n, 2] - visible[n, 0]) * (visible[n, 3] - visible[n, 1]))
        for j in range(JOINT_COUNT):
            if not np.isnan(joints[n, j, 0]):
                cell[OFFSETS + 2 * j] = (joints[n, j, 0] - x) / unit
                cell[OFFSETS + 2 * j + 1] = (joints[n, j, 1] - y) / unit
                cell_weights[OFFSETS + 2 * j : OFFSETS + 2 * j + 2] = (
                    share * unit / max(sizes[n], FINEST_SIZE)
                )
