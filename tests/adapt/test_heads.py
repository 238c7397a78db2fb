import numpy as np
import pytest
import torch

from passerby.detection.labels import Labels
from passerby.detection.model import SHIPPED
from passerby.detection.runtime import Runner
from passerby.training.cells import Cells
from passerby.training.heads import Branch


def test_the_branch_says_of_loose_cells_what_the_network_says_of_the_picture(street, monkeypatch):

    monkeypatch.setattr("passerby.training.cells._PLAIN_SHARE", 1)  # every cell, those at the edges too
    run, nobody = Runner(SHIPPED, 1, exact=True, trunk=True), np.empty((0, 4))
    outputs = [run(street[0][130:258, left : left + 160]) for left in (220, 440)]
    random = np.random.default_rng(0)
    cells = Cells.concatenate(
        [Cells.of(output, Labels.of_boxes(nobody), nobody, random) for output in outputs]
    )
    with torch.no_grad():
        said = Branch(SHIPPED)(torch.from_numpy(cells.trunk[cells.reads]).float())
    said[:, 0] = said[:, 0].sigmoid()
    fields = np.hstack(
        [np.vstack([o.fields.centre, o.fields.body]).reshape(said.shape[1], -1) for o in outputs]
    )
    assert fields[0].max() > 0.5 and pytest.approx(fields, abs=0.01) == said.numpy().T
