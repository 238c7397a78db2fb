"""Tracks to and from JTA's annotations, which have more joints than ours and a third dimension."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.errors import PasserbyError
from passerby.formats.jta import FOOTAGE, JOINT_COUNT, Poses, jta_writer, read_jta
from passerby.skeleton import FROM_JTA, JOINTS
from passerby.tracks import Footage, Tracks

_FOCAL = 1158  # pixels, in the real data set
# JTA's other joints, as weighted sums of ours: the head's centre, the clavicles and the spine.
_BETWEEN = {
    1: {"head_top": 0.5, "neck": 0.5},
    3: {"neck": 0.5, "right_shoulder": 0.5},
    7: {"neck": 0.5, "left_shoulder": 0.5},
    **{10 + n: {"neck": 1 - n / 5, "left_hip": n / 10, "right_hip": n / 10} for n in range(1, 6)},
}


def read_jta_tracks(path: Path) -> Tracks:
    """The size and rate are the real data set's only if its camera fits the file."""
    poses = read_jta(path)
    ahead = poses.joints_3d[..., 2] > 0.1
    rays, pixels = poses.joints_3d[ahead], poses.joints[ahead]
    real = ahead.any() and np.median(np.abs(_FOCAL * rays[:, :2] / rays[:, 2:] + (960, 540) - pixels)) < 3
    if not poses.joints_3d.any():  # no depth is known, so nobody is behind the camera
        poses = replace(poses, joints_3d=np.ones_like(poses.joints_3d))
    return poses.tracks(FOOTAGE if real else Footage(fps=FOOTAGE.fps, fps_assumed=True))


def write_jta_tracks(tracks: Tracks, path: Path) -> None:
    """3D is 0, and a hidden joint is `occluded`, whatever covers it."""
    people, shape = tracks.people, (len(tracks), len(JOINTS))
    joints = np.zeros((*shape, 2)) if people.joints is None else people.joints
    if not np.isfinite(joints).all():
        raise PasserbyError(f"{path}: JTA cannot mark a joint as missing, as some are here; try COCO")
    weights = np.zeros((JOINT_COUNT, len(JOINTS)))
    weights[FROM_JTA, range(len(JOINTS))] = 1
    for joint, parts in _BETWEEN.items():
        weights[joint, [JOINTS.index(name) for name in parts]] = list(parts.values())
    hidden = (np.zeros(shape) if people.hidden is None else people.hidden) @ weights.T > 0.5
    poses = Poses(
        frame=tracks.frame,
        ids=tracks.ids,
        joints=weights @ joints,
        joints_3d=np.zeros((len(tracks), JOINT_COUNT, 3)),
        occluded=hidden,
        self_occluded=np.zeros_like(hidden),
    )
    with jta_writer(path) as write:
        write(poses)
