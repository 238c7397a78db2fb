"""From patterns to tracks, with a model that is small enough to train in seconds."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from clips import write_clip
from stopped import resumed_and_whole

import passerby
from passerby.adapt.rounds import rounds, until_converged
from passerby.adapt.studio import Studio
from passerby.adapt.trainer import Trainer
from passerby.adapt.trial import Trial
from passerby.boxes import BoxRows, iou_matrix
from passerby.pairs.detector import PairDetector
from passerby.pairs.model_file import write_model
from passerby.pairs.patterns import OVERLOOKING, designed, pair, single
from passerby.video.source import Frame
from passerby.world import Walker, World
from passerby.world.filming import aimed

ALONE = single(count=40)
BEHIND = pair("behind", OVERLOOKING, np.tile([0.25, 1.0], (40, 1)), np.zeros((40, 2)))


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for n in range(12):
        blotches = cv2.resize(random.integers(110, 220, (12, 16, 3), np.uint8), (160, 120))
        cv2.imwrite(str(folder / f"{n}.png"), blotches)
    return Studio(sorted(folder.iterdir()))


@pytest.fixture(scope="module")
def trainer(studio):
    return Trainer(studio)


@pytest.fixture(scope="module")
def model(trainer):
    return replace(trainer.train([ALONE, BEHIND]), handicap=0.0)


def test_a_joint_model_finds_both_of_a_new_pair_and_one_of_one(studio, model):
    detector = PairDetector(model)
    for pattern in (ALONE, BEHIND):
        fresh = replace(pattern, name="new", places=pattern.places[::2], headings=pattern.headings[::2])
        right = []
        for image, boxes, bystanders in studio.pictures(fresh):
            if not len(bystanders):
                people = detector(image[:, ::-1])  # it has seen pairs from one side only
                best = people.boxes[people.scores == people.scores.max(initial=0)]
                mirrored = [image.shape[1], 0] * 2 + boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1]
                right.append(len(best) == len(boxes) and iou_matrix(mirrored, best).max(axis=1).min() > 0.5)
        assert len(right) > 4 and np.mean(right) > 0.6, pattern.name


@pytest.mark.parametrize("shape", [(1, 1), (30, 400), (400, 3), (120, 160, 3)])
def test_a_blank_or_tiny_picture_has_nobody(model, shape):
    detector, picture = PairDetector(model), np.full(shape, 128, np.uint8)
    assert not (detector(picture).scores > 0.5).any()
    assert not (detector(Frame.of(np.full((*shape[:2], 3), 128, np.uint8))).scores > 0.5).any()


def test_a_stopped_track_resumes_with_a_part_model(cli, model, street):
    write_model("street.model", replace(model, even=-0.5))
    write_clip("a.mp4", [image[128:320, 448:704] for image in street], fps=2)  # long enough for a new survey
    resumed, whole = resumed_and_whole(cli, "a.mp4", "--model", "street.model", frames=6)
    assert len(whole)
    np.testing.assert_equal(resumed.columns(), whole.columns())


def test_a_round_mines_the_pair_that_the_tracker_loses(trainer, tmp_path):
    camera = aimed((240, 160), 1200, np.array([0.0, -24, 7]), np.pi / 2, 0.24)
    walkers = [Walker(-1, 0, 0, 1.0), Walker(-0.88, 0.8, 0, 1.0)]
    scene = World().stage(1, camera, walkers, backdrop=np.full((160, 240, 3), 170, np.uint8))
    images, truths = zip(*(scene.render(n / 7) for n in range(14)), strict=True)
    for n, image in enumerate(images):
        cv2.imwrite(str(tmp_path / f"{n}.png"), image[..., ::-1])
    boxes = np.concatenate([truth.boxes for truth in truths])
    truth = BoxRows(frame=np.arange(28) // 2, ids=np.arange(28) % 2, boxes=boxes)

    loop = rounds(trainer, [ALONE], passerby.read(tmp_path, fps=7), truth, camera, pictures=40)
    (_, before), ((_, mined), after) = next(loop), next(loop)
    assert mined.places[:, 1].mean(axis=0) == pytest.approx([0.12, 0.8], abs=0.4)
    assert [len(component.people) for component in after.model.components] == [1, 2]
    assert after.mota > before.mota


@pytest.mark.parametrize(
    ("motas", "best", "left"), [([50, 55, 55, 70], 1, 1), ([50, 40], 0, 0), ([1, 2], 1, 0)]
)
def test_learning_stops_as_soon_as_mota_does_not_rise(motas, best, left):
    trials = [Trial(None, None, mota) for mota in motas]
    loop = (([], trial) for trial in trials)
    assert until_converged(loop) is trials[best] and len(list(loop)) == left


def test_designed_pairs_stand_in_their_sectors_without_touching():
    for pattern, sector in zip(designed(), (0, 0, 1), strict=True):
        across, along = pattern.places[:, 1].T
        assert (np.degrees(np.arctan2(across, along)) // 30 == sector).all()
        assert np.hypot(across, along).min() >= 0.5 and across.max() <= 0.6


def test_what_cannot_be_learned_from_is_refused(trainer):
    with pytest.raises(passerby.PasserbyError, match="photos without people"):
        Studio([])
    with pytest.raises(passerby.PasserbyError, match="patterns"):
        trainer.train([])
    with pytest.raises(passerby.PasserbyError, match="alpha"):
        trainer.train([ALONE], alpha=2)
    with pytest.raises(passerby.PasserbyError, match="same name"):
        trainer.train([ALONE, single(count=3)])
