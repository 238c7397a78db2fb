"""The network's boxes touch the body. Those that people draw in video leave some air, and so do ours."""

import numpy as np

from passerby.arrays import Floats

_MARGINS = np.array([-0.025, -0.015, 0.025, 0.015])  # of the height


def loosened(boxes: Floats) -> Floats:
    return boxes + _MARGINS * (boxes[:, 3:] - boxes[:, 1:2])


def tightened(boxes: Floats) -> Floats:
    """Undo `loosened`."""
    return boxes - _MARGINS * (boxes[:, 3:] - boxes[:, 1:2]) / (1 + 2 * _MARGINS[3])
