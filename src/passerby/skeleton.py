"""The 14 joints of THOPA-net and the limbs between them. Left and right are the person's own."""

import numpy as np

from passerby.arrays import Floats

JOINTS = (
    "head_top",
    "neck",
    "right_shoulder",
    "right_elbow",
    "right_wrist",
    "left_shoulder",
    "left_elbow",
    "left_wrist",
    "right_hip",
    "right_knee",
    "right_ankle",
    "left_hip",
    "left_knee",
    "left_ankle",
)

# (parent, child): a tree rooted at the neck, in which every parent is listed before its children.
LIMBS = (
    (1, 0),
    (1, 2),
    (2, 3),
    (3, 4),
    (1, 5),
    (5, 6),
    (6, 7),
    (2, 8),
    (8, 9),
    (9, 10),
    (5, 11),
    (11, 12),
    (12, 13),
)

# The joint that each one becomes in a mirror.
MIRROR = (0, 1, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10)

# Where each one is among the 22 joints of the JTA data set.
FROM_JTA = [0, 2, 4, 5, 6, 8, 9, 10, 16, 17, 18, 19, 20, 21]

# Where each joint of someone who stands facing the camera is, as shares of the box's width and height.
_UPRIGHT = np.array(
    [
        *[(0.5, 0.02), (0.5, 0.17)],
        *[(0.33, 0.21), (0.26, 0.37), (0.26, 0.5), (0.67, 0.21), (0.74, 0.37), (0.74, 0.5)],
        *[(0.4, 0.52), (0.4, 0.73), (0.4, 0.94), (0.6, 0.52), (0.6, 0.73), (0.6, 0.94)],
    ],
    dtype=np.float32,
)


def upright_joints(boxes: Floats) -> Floats:
    """(N, 14, 2) the default skeleton, for people of whom only the box is known."""
    return boxes[:, None, :2] + _UPRIGHT * (boxes[:, None, 2:] - boxes[:, None, :2])
