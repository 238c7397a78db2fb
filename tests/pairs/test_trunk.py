"""Windows on the network's features, against scipy's interpolation."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from passerby.detection.fields import STRIDE
from passerby.pairs.trunk import BASIS, CHANNELS, LAYOUT, WINDOW, windows


def test_each_pane_is_the_projected_trunk_around_its_person(random):
    trunk = random.normal(size=(20, 30, BASIS[0] - 1)).astype(np.float32)
    basis = random.normal(size=BASIS).astype(np.float32)
    boxes = np.array([[100.0, 50, 130, 133], [-9, -20, 20, 60], [180, 10, 250, 230]])  # two reach beyond it
    level, cells, origins = windows(trunk, basis, boxes)
    assert cells[:, 1] * LAYOUT.person == pytest.approx(boxes[:, 3] - boxes[:, 1])
    assert ((origins < boxes[:, :2]) & (boxes[:, 2:] < origins + WINDOW * cells)).all()

    projected = (trunk @ basis[:-1] + basis[-1]).transpose(2, 0, 1)
    panes = zip(np.split(level.coarse, level.panes), np.split(level.fine, level.panes), strict=True)
    for (coarse, fine), cell, origin in zip(panes, cells, origins, strict=True):
        pixels = (np.moveaxis(np.indices(fine.shape[:2]), 0, -1) + 0.5) * cell[::-1] / 2 + origin[::-1]
        places = np.moveaxis(pixels / STRIDE - 0.5, -1, 0)
        wanted = np.dstack([map_coordinates(one, places, order=1, mode="nearest") for one in projected])
        assert fine == pytest.approx(wanted[..., : CHANNELS[1]], abs=1e-3)
        assert coarse == pytest.approx(wanted.reshape(WINDOW[1], 2, WINDOW[0], 2, -1).mean((1, 3)), abs=1e-3)
