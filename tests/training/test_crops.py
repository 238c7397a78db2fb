from itertools import islice

import numpy as np
import pytest

from passerby.boxes import areas
from passerby.detection.labels import HIDDEN, UNKNOWN, VISIBLE, Labels
from passerby.formats.coco import Photo
from passerby.skeleton import JOINTS
from passerby.training import tiles
from passerby.training.crops import Packer
from passerby.training.photos import Photos, labels_of
from passerby.training.rendered import Rendered

LEFT, RIGHT = JOINTS.index("left_wrist"), JOINTS.index("right_wrist")


def test_labels_follow_the_pixels_through_every_augmentation(photo_set, monkeypatch):
    monkeypatch.setattr(tiles, "recolour", lambda image, _: image)
    packer, checked, mirrored = Packer([Photos(photo_set)], 1, np.random.default_rng(1)), 0, 0
    for _ in range(20):
        (image,), labels, _ = packer.crop()
        for n in np.flatnonzero(
            (labels.sizes > 90) & (labels.states[:, [LEFT, RIGHT]] == VISIBLE).all(axis=1)
        ):
            left, right = (image[int(y), int(x)].astype(int) for x, y in labels.joints[n, [LEFT, RIGHT]])
            # In a mirror the red wrist is a right one, but the left is always on the picture's right.
            assert labels.joints[n, LEFT, 0] > labels.joints[n, RIGHT, 0]
            assert (left[0] - left[2]) * (right[0] - right[2]) < -(100**2)
            checked, mirrored = checked + 1, mirrored + (left[2] > left[0])
    assert 10 < mirrored < checked - 10


def test_previous_joints_follow_the_simulated_movement(photo_set, monkeypatch):
    monkeypatch.setattr(tiles, "recolour", lambda image, _: image)
    random, moved = np.random.default_rng(2), 0
    picture = next(Photos(photo_set).pictures(random, 8))
    for _ in range(40):
        frames, labels, _ = tiles.cut(picture, 200, 320, 8, random)
        for (x, y), now in zip(labels.previous[:, LEFT], labels.joints[:, LEFT], strict=True):
            if 16 < x < frames.shape[2] - 16 and 16 < y < 184 and 110 < labels.sizes[0] < 220:
                around = frames[1, int(y) - 16 : int(y) + 17, int(x) - 16 : int(x) + 17].astype(int)
                dot = np.argwhere(np.abs(around[..., 0] - around[..., 2]) > 128)
                assert np.abs(dot.mean(axis=0) - 16).max() < 2.5
                moved += np.hypot(x - now[0], y - now[1]) > 5
    assert moved > 3


def test_the_world_labels_hidden_joints_whole_bodies_and_motion():
    pictures = list(islice(Rendered(1, None, []).pictures(np.random.default_rng(3), 2), 2))
    labels = Labels.concatenate([picture.labels for picture in pictures])
    assert len(pictures[0].frames) == 2 and len(labels) > 3
    assert set(np.unique(labels.states)) == {HIDDEN, VISIBLE} and np.isfinite(labels.joints).all()
    assert (areas(labels.visible) < 0.6 * areas(labels.whole)).any()
    heights_moved = np.linalg.norm(labels.joints - labels.previous, axis=2)[:, 1] / labels.sizes
    assert 0.02 < np.nanmax(heights_moved) < 1


@pytest.mark.parametrize("hide", [tiles.cover, tiles.blot])
def test_covering_hides_just_the_joints_beneath_and_keeps_the_whole_box(photo_set, hide):
    random, picture = np.random.default_rng(0), next(Photos(photo_set).pictures(np.random.default_rng(0), 1))
    tile = tiles.Tile(np.array(picture.frames), picture.labels, picture.crowds)
    hidden = 0
    for _ in range(30):
        (image,), labels, _ = hide(tile, np.zeros((4, 4, 3), np.uint8), random)
        for n, joint in np.argwhere(np.isfinite(labels.joints[..., 0])):
            x, y = labels.joints[n, joint].astype(int)
            assert (labels.states[n, joint] == HIDDEN) == (image[y, x].sum() == 0)
            hidden += labels.states[n, joint] == HIDDEN
            np.testing.assert_array_equal(labels.whole, picture.labels.whole)
    assert hidden > 10


def test_a_set_teaches_only_what_it_labels():
    names = ["right_wrist", "left_wrist", "neck"]
    keypoints = np.array([[[10, 20, 2], [0, 0, 0], [30, 60, 1]]] * 2 + [[[0, 0, 0]] * 3], float)
    boxes = np.array([[0, 0, 50, 90], [10, 20, 30, 60], [0, 0, 9, 9]], float)
    labels = labels_of(Photo(1, None, boxes, keypoints, np.zeros(3, bool)), names)
    assert labels.states[0, [RIGHT, LEFT, 1, 0]].tolist() == [VISIBLE, HIDDEN, HIDDEN, UNKNOWN]
    assert np.isnan(labels.joints[0, LEFT]).all() and labels.joints[0, 1].tolist() == [30, 60]
    assert labels.boxed.tolist() == [True, False, True]  # the second box is only the joints' extent
    assert (labels.states[2] == UNKNOWN).all() and np.isnan(labels.whole).all()
