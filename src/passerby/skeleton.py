"""The 14 joints of THOPA-net and the limbs between them. Left and right are the person's own."""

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
