"""When a person has crossed a line, or the border of a zone.

A person has *settled* on a side after staying on it for a moment and getting clear of a band along the mark.
Only a change of the settled side is a crossing, so wobbling and a box that jumps for an instant are not.
"""

from typing import NamedTuple

import numpy as np

from passerby.analysis.marks import Mark
from passerby.analysis.walks import Walk
from passerby.arrays import Bools

# The band, as a share of the person's height, and the seconds: 20 cm for a moment, or 10 cm for longer.
SETTLING = ((0.125, 0.2), (0.06, 1.0))
NARROWEST_BAND = 4.0  # pixels


class Crossing(NamedTuple):
    """`forward` is the mark's first direction; `frame` is the first on the new side."""

    time: float
    frame: int
    id: int
    forward: bool
    x: float
    y: float


def cross(walk: Walk, mark: Mark, narrowest: float = NARROWEST_BAND) -> tuple[bool, list[Crossing]]:
    """Whether the person first settles on the positive side, and their crossings in order."""
    distance = mark.distance(walk.feet)
    positive = distance > 0
    starts = np.flatnonzero(np.r_[True, positive[1:] != positive[:-1]])  # of runs on one side
    if len(starts) == 1:
        return bool(positive[0]) and len(positive) > 1, []
    ends = np.r_[starts[1:], len(positive)] - 1

    def settles(share: float, seconds: float) -> Bools:
        band = np.minimum(np.maximum(share * walk.heights, narrowest), mark.widest_band)
        clear = np.add.reduceat((np.abs(distance) >= band).astype(int), starts)
        return (clear >= 2) & (walk.time[ends] - walk.time[starts] >= seconds - 1e-6)

    settled = np.flatnonzero(np.any([settles(*way) for way in SETTLING], axis=0))
    if not len(settled):
        return False, []

    after = starts[1:]  # change n leads from run n to run n + 1
    share = (distance[after - 1] / (distance[after - 1] - distance[after]))[:, None]
    at = walk.rows[after - 1, :4] * (1 - share) + walk.rows[after, :4] * share
    passes = np.where(positive[after], 1, -1) * mark.spans(at[:, 2:4])
    crossings = []
    for old, new in zip(settled.tolist(), settled[1:].tolist(), strict=False):
        forward = bool(positive[starts[new]])
        sign = 1 if forward else -1
        # Wobbles cancel, and going round the line's end is no pass.
        if forward != positive[starts[old]] and sign * passes[old:new].sum() > 0:
            n = old + int(np.flatnonzero(passes[old:new] == sign)[-1])
            time, _, x, y = at[n].tolist()
            crossings.append(Crossing(time, int(walk.rows[after[n], 1]), walk.id, forward, x, y))
    return bool(positive[starts[settled[0]]]), crossings
