"""The arithmetic of a part model: filter responses, and the distance transform that lets parts move."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.compiled import inner, kernel

REACH = 3  # fine cells that a part may shift each way
SHIFTS = np.arange(-REACH, REACH + 1)
NOWHERE = np.float32(-1e9)  # the response of a filter that does not fit
FITS = NOWHERE / 2  # and the least of one that does
_CHUNK = 256  # cells whose products stay in the processor's cache


class Bank(NamedTuple):
    """N filters, laid out so that one matrix product applies every row of every one.

    Attributes:
        weights: (width, C, height, N), with the smaller filters filled up with zeros.
        sizes: (N, 2) each one's own height and width.
        biases: (N,) added to the responses.
    """

    weights: Floats
    sizes: Ints
    biases: Floats

    @staticmethod
    def of(filters: Sequence[Floats], biases: Sequence[float]) -> "Bank":
        """From (H, W, C) filters."""
        shapes = np.array([one.shape for one in filters])
        height, width, channels = shapes.max(axis=0)
        weights = np.zeros((width, channels, height, len(filters)), np.float32)
        for n, one in enumerate(filters):
            weights[: one.shape[1], :, : one.shape[0], n] = one.transpose(1, 2, 0)
        return Bank(weights, shapes[:, :2].copy(), np.array(biases, np.float32))


@kernel
def correlate(cells: Floats, panes: int, weights: Floats, sizes: Ints, biases: Floats) -> Floats:
    """(H, W, N) responses of a `Bank`'s filters with their top left corner at each of (H, W, C) cells.

    Where a filter overhangs its pane, the response is about NOWHERE.
    """
    height, width, channels = cells.shape
    across, _, down, count = weights.shape
    rows, columns = height // panes, max(width + 1 - sizes[:, 1].min(), 0)
    responses = np.empty((height, width, count), np.float32)
    for y, x in np.ndindex(rows, width):
        for k in range(count):
            fits = y + sizes[k, 0] <= rows and x + sizes[k, 1] <= width
            responses[y, x, k] = biases[k] if fits else NOWHERE
    by_pane = responses.reshape(panes, -1)
    for pane in range(1, panes):
        for k in range(by_pane.shape[1]):
            by_pane[pane, k] = by_pane[0, k]

    step, last_top = max(_CHUNK // max(columns, 1), 1), rows - sizes[:, 0].min()
    lines, bank = cells.reshape(height, -1), weights.reshape(across * channels, down * count)
    runs = np.zeros((step * columns, across * channels), np.float32)
    products = np.empty((step * columns, down * count), np.float32)
    by_row = products.reshape(step * columns, down, count)
    for first in range(0, height if columns else 0, step):
        size = min(step, height - first)
        for y in range(size):
            for x in range(columns):
                for k in range(min(across, width - x) * channels):
                    runs[y * columns + x, k] = lines[first + y, np.uintp(x * channels + k)]
        np.dot(runs[: size * columns], bank, products[: size * columns])
        for y in range(size):
            within = (first + y) % rows
            for row in range(max(within - last_top, 0), min(down, within + 1)):
                for x in range(columns):
                    for k in range(count):
                        responses[first + y - row, x, k] += by_row[y * columns + x, row, k]
    return responses


def shift_costs(springs: Floats) -> Floats:
    """(2, shifts, N) what each shift along x and along y costs each of N parts."""
    return np.ascontiguousarray((springs @ [SHIFTS, SHIFTS**2]).transpose(1, 2, 0), np.float32)


@kernel
def distance_transform(responses: Floats, costs: Floats) -> Floats:
    """(H, W, N) each part's best response less its shift's cost, for an anchor at each coarse cell.

    The cost is a sum over the axes, so the (2H, 2W, N) responses are maximised along one and then the other.
    """
    height, width, count = responses.shape
    along = np.full((height, width // 2, count), NOWHERE, np.float32)
    for y, at in np.ndindex(height, width):
        if responses[y, at, 0] > FITS:  # all parts are of one size
            for x in _reaching(at, width):
                shift = at - 2 * x + REACH
                for k in range(count):
                    along[y, x, k] = max(along[y, x, k], responses[y, at, k] - costs[0, shift, k])
    best = np.full((height // 2, width // 2, count), NOWHERE, np.float32)
    for at, x in np.ndindex(height, width // 2):
        if along[at, x, 0] > FITS:
            for y in _reaching(at, height):
                shift = at - 2 * y + REACH
                for k in range(count):
                    best[y, x, k] = max(best[y, x, k], along[at, x, k] - costs[1, shift, k])
    return best


@inner
def _reaching(at: int, length: int) -> range:
    """The coarse cells from which a part can shift to that fine one, along an axis of `length` fine cells."""
    return range(max((at - REACH + 1) // 2, 0), min((at + REACH) // 2 + 1, length // 2))


@kernel
def add_parts(scores: Floats, best: Floats, anchors: Ints, firsts: Ints) -> None:
    """Add their parts' transformed responses to the (H, W, V) scores of the roots that fit.

    Root v owns the parts from `firsts[v]` to `firsts[v + 1]`.
    """
    height, width, _ = scores.shape
    for y, x, v in np.ndindex(scores.shape):
        if scores[y, x, v] > FITS:
            for k in range(firsts[v], firsts[v + 1]):
                if y + anchors[k, 1] < height and x + anchors[k, 0] < width:
                    scores[y, x, v] += best[y + anchors[k, 1], x + anchors[k, 0], k]


@inner
def _best_shift(responses: Floats, costs: Floats, k: int, x: int, y: int) -> tuple[int, int]:
    """The shift that the transform chose for part k, anchored at that fine cell."""
    height, width, _ = responses.shape
    best, shift = NOWHERE, (0, 0)
    for dy in range(max(-REACH, -y), min(REACH + 1, height - y)):
        for dx in range(max(-REACH, -x), min(REACH + 1, width - x)):
            value = responses[y + dy, x + dx, k] - costs[0, dx + REACH, k] - costs[1, dy + REACH, k]
            if value > best:
                best, shift = value, (dx, dy)
    return shift


@kernel
def best_shifts(responses: Floats, costs: Floats, anchors: Ints, first: int) -> Ints:
    """(P, 2) the shifts of P parts from the `first`, at (P, 2) anchors in the level."""
    shifts = np.empty(anchors.shape, np.int64)
    for p in range(len(anchors)):
        x, y = 2 * anchors[p, 0], 2 * anchors[p, 1]
        shifts[p, 0], shifts[p, 1] = _best_shift(responses, costs, first + p, x, y)
    return shifts


@kernel
def regress(
    boxes: Floats, places: Ints, responses: Floats, costs: Floats, anchors: Ints, firsts: Ints, slopes: Floats
) -> None:
    """Move the (M, 2, 4) boxes of roots at (M, 3) y, x and view by their parts' shifts times (N, 2, 2, 4)."""
    for m in range(len(places)):
        y, x, v = places[m, 0], places[m, 1], places[m, 2]
        for k in range(firsts[v], firsts[v + 1]):
            dx, dy = _best_shift(responses, costs, k, 2 * (x + anchors[k, 0]), 2 * (y + anchors[k, 1]))
            for person, edge in np.ndindex(2, 4):
                boxes[m, person, edge] += dx * slopes[k, 0, person, edge] + dy * slopes[k, 1, person, edge]


@kernel
def peaks(scores: Floats, least: float) -> Ints:
    """(M, 3) y, x and layer of the (H, W, V) scores over `least` that no neighbour in their layer beats."""
    found = [
        (y, x, v)
        for y, x, v in np.ndindex(scores.shape)
        if scores[y, x, v] > least
        and scores[y, x, v] >= scores[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2, v].max()
    ]
    return np.array(found).reshape(-1, 3) if found else np.empty((0, 3), np.int64)
