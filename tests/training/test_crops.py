import numpy as np

from passerby.detection.labels import HIDDEN, UNKNOWN, VISIBLE
from passerby.formats.coco import Photo
from passerby.skeleton import JOINTS
from passerby.training import tiles
from passerby.training.crops import Packer
from passerby.training.photos import Photos, labels_of

LEFT, RIGHT = JOINTS.index("left_wrist"), JOINTS.index("right_wrist")


def test_labels_follow_the_pixels_through_every_augmentation(photo_set, monkeypatch):
    monkeypatch.setattr(tiles, "recolour", lambda image, _: image)
    packer, checked, mirrored = Packer([Photos(photo_set)], np.random.default_rng(1)), 0, 0
    for _ in range(20):
        image, labels, _ = packer.crop()
        for n in np.flatnonzero(
            (labels.sizes > 90) & (labels.states[:, [LEFT, RIGHT]] == VISIBLE).all(axis=1)
        ):
            left, right = (image[int(y), int(x)].astype(int) for x, y in labels.joints[n, [LEFT, RIGHT]])
            # In a mirror the red wrist is a right one, but the left is always on the picture's right.
            assert labels.joints[n, LEFT, 0] > labels.joints[n, RIGHT, 0]
            assert (left[0] - left[2]) * (right[0] - right[2]) < -(100**2)
            checked, mirrored = checked + 1, mirrored + (left[2] > left[0])
    assert 10 < mirrored < checked - 10


def test_covering_hides_joints_and_shrinks_only_the_visible_box(photo_set):
    random, picture = np.random.default_rng(0), Photos(photo_set).picture(np.random.default_rng(0))
    tile = tiles.Tile(picture.image, picture.labels, picture.crowds)
    hidden = 0
    for _ in range(30):
        image, labels, _ = tiles.cover(tile, np.zeros((4, 4, 3), np.uint8), random)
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
