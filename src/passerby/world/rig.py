"""The bones that move a body, and where JTA's 22 joints sit on them."""

import numba
import numpy as np

from passerby.arrays import Floats, Ints
from passerby.compiled import FAST_MATH
from passerby.world.bodies import STANDARD_HEIGHT, Body
from passerby.world.rotations import frame, unit

# Named as in the CMU captures. Pairs are left, then right.
BONES = (
    *("Hips", "LowerBack", "Spine", "Spine1", "Neck", "Head"),
    *("LeftShoulder", "LeftArm", "LeftForeArm", "RightShoulder", "RightArm", "RightForeArm"),
    *("LeftUpLeg", "LeftLeg", "LeftFoot", "RightUpLeg", "RightLeg", "RightFoot"),
)
PARENTS = (-1, 0, 1, 2, 3, 4, 3, 6, 7, 3, 9, 10, 0, 12, 13, 0, 15, 16)
PELVIS, WAIST, BACK, CHEST, NECK, HEAD = range(6)
TRUNK = 6
COLLARS, ARMS, FOREARMS = [6, 9], [7, 10], [8, 11]
THIGHS, SHINS, FEET = [12, 15], [13, 16], [14, 17]
WRISTS = [18, 19]  # rows of `Body.pivots` that start no bone
SIDES = np.array([1.0, -1.0])  # the sign of y

_TORSO = (PELVIS, WAIST, BACK, CHEST, NECK, *COLLARS)


def _limb(side: int) -> tuple[list[tuple], list[tuple]]:
    collar, arm, forearm, thigh, shin, foot = (
        bones[side] for bones in (COLLARS, ARMS, FOREARMS, THIGHS, SHINS, FEET)
    )
    out = SIDES[side]
    return [
        (collar, collar, (0, 0.06 * out, 0.025), 0.17, (*_TORSO, arm)),
        (arm, collar, (0, -0.006 * out, 0.022), 0.17, (*_TORSO, arm)),
        (forearm, arm, (0, 0, 0), 0.17, (arm, forearm)),
        (WRISTS[side], forearm, (0, 0, 0), 0.17, (forearm,)),
    ], [
        (thigh, PELVIS, (0.015, -0.008 * out, -0.015), 0.22, (*_TORSO, thigh)),
        (shin, thigh, (0, 0, -0.012), 0.17, (thigh, shin)),
        (foot, shin, (0, 0, 0.015), 0.17, (shin, foot)),
    ]


# Per JTA joint: the pivot it is measured from, the bone that carries it, its offset in metres, how deep
# under the surface it may lie and still count as seen, and the bones whose flesh surrounds it. The offsets
# move the anatomical centres to where COCO's and LSP's labels are.
_JOINTS = [
    (HEAD, HEAD, (0, 0, 0), 0.3, (HEAD, NECK)),
    (HEAD, HEAD, (0.005, 0, 0.045), 0.3, (HEAD, NECK)),
    (NECK, NECK, (0.012, 0, -0.005), 0.19, (*_TORSO, HEAD)),
    *_limb(1)[0],
    *_limb(0)[0],
    (CHEST, CHEST, (0.04, 0, 0.09), 0.35, _TORSO),
    (CHEST, CHEST, (0.045, 0, -0.02), 0.35, _TORSO),
    (BACK, BACK, (0.04, 0, 0), 0.35, _TORSO),
    (WAIST, WAIST, (0.05, 0, 0.04), 0.35, _TORSO),
    (PELVIS, PELVIS, (0.005, 0, 0.01), 0.35, (*_TORSO, *THIGHS)),
    *_limb(1)[1],
    *_limb(0)[1],
]
HIP_JOINTS = [16, 19]
JOINT_BONES = np.array([joint[1] for joint in _JOINTS])
JOINT_DEPTHS = np.array([joint[3] for joint in _JOINTS])
JOINT_FLESH = np.array([[bone in joint[4] for bone in range(len(BONES))] for joint in _JOINTS])
_PIVOTS, _OFFSETS = [joint[0] for joint in _JOINTS], np.array([joint[2] for joint in _JOINTS])


def rest_joints(body: Body) -> Floats:
    """(22, 3) on the unposed body."""
    joints = body.pivots[_PIVOTS] + _OFFSETS
    joints[0, 2] = STANDARD_HEIGHT + 0.005
    return joints


def limb_frames(root: Floats, middle: Floats, end: Floats, hinge: Floats) -> tuple[Floats, Floats]:
    """Frames for the two bones of an arm or a leg, with z back up the bone and y along the `hinge`."""
    return frame(root - middle, hinge), frame(middle - end, hinge)


def arm_frames(pivots: Floats, left: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """`limb_frames` of both arms. An arm that is nearly straight hinges about the direction `left`."""
    shoulder, elbow, wrist = (pivots[..., rows, :] for rows in (ARMS, FOREARMS, WRISTS))
    hinge = np.cross(unit(wrist - elbow), unit(elbow - shoulder)) + 0.25 * left
    return limb_frames(shoulder, elbow, wrist, hinge)


@numba.njit(cache=True, fastmath=FAST_MATH, nogil=True)
def skin(
    points: Floats, normals: Floats, bones: Ints, weights: Floats, moves: Floats
) -> tuple[Floats, Floats]:
    """Linear blend skinning: each vertex follows its (V, K) bones, strongest first, by (B, 3, 4) `moves`."""
    posed, turned = np.zeros_like(points), np.zeros_like(normals)
    for n in range(len(points)):
        for k in range(bones.shape[1]):
            bone, weight = np.uint32(bones[n, k]), weights[n, k]
            if weight == 0:
                break
            for row in range(3):
                a, b, c = moves[bone, row, 0], moves[bone, row, 1], moves[bone, row, 2]
                posed[n, row] += weight * (
                    a * points[n, 0] + b * points[n, 1] + c * points[n, 2] + moves[bone, row, 3]
                )
                turned[n, row] += weight * (a * normals[n, 0] + b * normals[n, 1] + c * normals[n, 2])
    return posed, turned
