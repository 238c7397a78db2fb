"""Fine-tuning on video that has only boxes."""

from itertools import islice

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from passerby import People
from passerby.boxes import iou_matrix, upright_joints
from passerby.cli.app import app
from passerby.detection.margin import loosened
from passerby.detection.model import SHIPPED
from passerby.errors import PasserbyError
from passerby.skeleton import JOINTS
from passerby.training import export
from passerby.training.boxed import with_joints
from passerby.training.mixture import mixture

WALKER, LAWN, CAR, POSTER = [253, 218, 33, 92], [100, 400, 40, 110], [500, 20, 90, 50], [600, 400, 30, 80]


@pytest.fixture
def sequence(street, tmp_path):
    """A still video. Its truth has a real walker, someone on the empty lawn, a car, and a box to ignore."""
    folder = tmp_path / "train" / "street"
    (folder / "gt").mkdir(parents=True)
    (folder / "img1").mkdir()
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=7\nseqLength=3\n")
    rows = []
    for n in range(1, 4):
        cv2.imwrite(str(folder / "img1" / f"{n}.jpg"), street[0][..., ::-1])
        for k, (box, *flags) in enumerate([(WALKER, 1, 1), (LAWN, 1, 1), (CAR, 0, 3), (POSTER, 0, 8)], 1):
            rows.append([n, k, box[0] + 1, box[1] + 1, *box[2:], *flags, 1])
    np.savetxt(folder / "gt" / "gt.txt", rows, "%d", ",")
    return folder


def test_found_people_keep_their_joints_and_missed_ones_get_the_default(sequence):
    (source,) = mixture([sequence.parent], 0, None)
    picture = next(p for p in islice(source.pictures(np.random.default_rng(0), 8), 50) if len(p.frames) > 1)
    labels = picture.labels
    np.testing.assert_allclose(
        loosened(labels.whole), [[253, 218, 286, 310], [100, 400, 140, 510]], atol=1e-3
    )
    off_default = np.abs(labels.joints - upright_joints(labels.whole)).max(axis=(1, 2))
    assert 1 < off_default[0] < 25 and off_default[1] < 1e-3
    assert np.abs(labels.previous - labels.joints).mean() < 2
    np.testing.assert_allclose(picture.crowds, [[600, 400, 630, 480]])
    assert (iou_matrix(labels.visible, labels.whole).diagonal() > 0.6).all()


def test_a_default_skeleton_is_hidden_where_someone_nearer_covers_it():
    boxes = np.array([[0, 0, 40, 100], [0, 60, 40, 170.0]])
    nobody = People(boxes=[], scores=[], joints=[], hidden=[])
    behind, front = with_joints(boxes, np.array([1, 2]), nobody).hidden
    assert list(behind) == [name.endswith(("knee", "ankle")) for name in JOINTS] and not front.any()


def test_the_occlusion_branch_stays_frozen(sequence, tmp_path):
    options = ["--crops", "4", "--batch", "2", "--workers", "0", "--threads", "1", "--world", "0"]
    CliRunner().invoke(
        app, ["train", str(sequence), "-o", str(tmp_path / "m"), *options], catch_exceptions=False
    )
    (before, _), (after, record) = export.load(SHIPPED), export.load(tmp_path / "m")
    visible, occluded = (after.heat.bias - before.heat.bias).chunk(2)
    assert visible.any() and not occluded.any() and record.data[-1] == "boxes of street"
    assert torch.equal(after.heat.weight.chunk(2)[1], before.heat.weight.chunk(2)[1])


def test_a_sequence_without_truth_is_refused(sequence):
    (sequence / "gt" / "gt.txt").write_text("")
    with pytest.raises(PasserbyError, match=r"gt\.txt"):
        mixture([sequence], 0, None)
