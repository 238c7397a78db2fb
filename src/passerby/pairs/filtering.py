"""The arithmetic of a part model: filter responses, and the distance transform that lets parts move."""

import numpy as np
from numba import njit

from passerby.arrays import Floats, Ints
from passerby.compiled import FAST_MATH

REACH = 3  # fine cells that a part may shift each way
SHIFTS = np.arange(-REACH, REACH + 1)
NOWHERE = np.float32(-1e9)  # the response of a filter that does not fit
_CHUNK = 256  # cells whose products stay in the processor's cache


@njit(cache=True, fastmath=FAST_MATH)
def correlate(cells: Floats, filters: Floats) -> Floats:
    """(H, W, N) responses of N filters with their top left corner at each of (H, W, C) cells.

    `filters` is (width, C, height, N), so that one matrix product applies every row of every filter.
    Where a filter overhangs the right or bottom edge, its response means nothing.
    """
    height, width, channels = cells.shape
    across, _, down, count = filters.shape
    flat, bank = cells.reshape(-1), filters.reshape(across * channels, down * count)
    responses = np.zeros((height * width, count), np.float32)
    runs = np.zeros((_CHUNK, across * channels), np.float32)
    products = np.empty((_CHUNK, down * count), np.float32)
    for start in range(0, height * width, _CHUNK):
        size = min(_CHUNK, height * width - start)
        for n in range(size):
            run = flat[(start + n) * channels : (start + n + across) * channels]
            for k in range(len(run)):
                runs[n, k] = run[k]
        np.dot(runs[:size], bank, products[:size])
        for n in range(size):
            for row in range(min(down, (start + n) // width + 1)):
                total, product = responses[start + n - row * width], products[n, row * count :]
                for k in range(count):
                    total[k] += product[k]
    return responses.reshape(height, width, count)


def shift_costs(springs: Floats) -> Floats:
    """(2, shifts, N) what each shift along x and along y costs each of N parts."""
    return np.ascontiguousarray((springs @ [SHIFTS, SHIFTS**2]).transpose(1, 2, 0), np.float32)


@njit(cache=True, fastmath=FAST_MATH)
def distance_transform(responses: Floats, costs: Floats) -> Floats:
    """(H, W, N) each part's best response less its shift's cost, for an anchor at each coarse cell.

    The cost is a sum over the axes, so the (2H, 2W, N) responses are maximised along one and then the other.
    """
    height, width, count = responses.shape
    along = np.full((height, width // 2, count), NOWHERE, np.float32)
    for y in range(height):
        for x in range(width // 2):
            for to in range(max(2 * x - REACH, 0), min(2 * x + REACH + 1, width)):
                _raise(along[y, x], responses[y, to], costs[0, to - 2 * x + REACH])
    best = np.full((height // 2, width // 2, count), NOWHERE, np.float32)
    for y in range(height // 2):
        for x in range(width // 2):
            for to in range(max(2 * y - REACH, 0), min(2 * y + REACH + 1, height)):
                _raise(best[y, x], along[to, x], costs[1, to - 2 * y + REACH])
    return best


@njit(fastmath=FAST_MATH, inline="always")
def _raise(best: Floats, responses: Floats, costs: Floats) -> None:
    for k in range(len(best)):
        best[k] = max(best[k], responses[k] - costs[k])


@njit(cache=True)
def add_parts(scores: Floats, best: Floats, anchors: Ints, owners: Ints) -> None:
    """Add to (H, W, V) root scores the transformed responses of N parts, each of which one root owns."""
    height, width, _ = scores.shape
    for y in range(height):
        for x in range(width):
            for k in range(len(owners)):
                if y + anchors[k, 1] < height and x + anchors[k, 0] < width:
                    scores[y, x, owners[k]] += best[y + anchors[k, 1], x + anchors[k, 0], k]


@njit(cache=True)
def best_shifts(responses: Floats, costs: Floats, anchors: Ints, first: int) -> Ints:
    """(M, P, 2) the shifts that the transform chose for P parts from the `first`, at (M, P, 2) anchors."""
    height, width, _ = responses.shape
    shifts = np.zeros(anchors.shape, np.int64)
    for m in range(anchors.shape[0]):
        for p in range(anchors.shape[1]):
            x, y, k, best = 2 * anchors[m, p, 0], 2 * anchors[m, p, 1], first + p, NOWHERE
            for dy in range(max(-REACH, -y), min(REACH + 1, height - y)):
                for dx in range(max(-REACH, -x), min(REACH + 1, width - x)):
                    value = responses[y + dy, x + dx, k] - costs[0, dx + REACH, k] - costs[1, dy + REACH, k]
                    if value > best:
                        best, shifts[m, p, 0], shifts[m, p, 1] = value, dx, dy
    return shifts


@njit(cache=True)
def peaks(scores: Floats, least: float) -> Ints:
    """(M, 3) y, x and layer of the (H, W, V) scores over `least` that no neighbour in their layer beats."""
    found = [
        (y, x, v)
        for y, x, v in np.ndindex(scores.shape)
        if scores[y, x, v] > least
        and scores[y, x, v] >= scores[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2, v].max()
    ]
    return np.array(found).reshape(-1, 3) if found else np.empty((0, 3), np.int64)
