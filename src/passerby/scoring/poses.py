"""Scoring boxes and joints against JTA annotations."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.boxes import DISTRACTOR, PEDESTRIAN, BoxRows
from passerby.formats.jta import FOOTAGE, read_jta
from passerby.metrics.joints import JointScores, head_lengths, score_joints
from passerby.metrics.tracking import off_distractors
from passerby.tracks import Footage, Tracks


def read_poses(path: Path, result: BoxRows | Tracks) -> tuple[BoxRows, Tracks]:
    """The truth as boxes, and as skeletons. JTA does not state the picture's size, but the result may.

    JTA's tools leave out people who are wholly occluded. Among the boxes they are distractors, so that a
    tracker which follows someone behind a wall is neither rewarded nor punished.
    """
    footage = result.footage if isinstance(result, Tracks) and result.footage.width else FOOTAGE
    poses = read_jta(path)
    shown = poses.tracks(footage)
    # With each person's state reversed, the same rule keeps just those whom it left out.
    covered = replace(poses, occluded=~np.asarray(poses.occluded.all(axis=1, keepdims=True))).tracks(footage)
    boxes = BoxRows(
        frame=np.concatenate([shown.frame, covered.frame]),
        ids=np.concatenate([shown.ids, covered.ids]),
        boxes=np.concatenate([shown.people.boxes, covered.people.boxes]).astype(np.float64),
        classes=np.repeat([PEDESTRIAN, DISTRACTOR], [len(shown), len(covered)]),
    )
    return boxes, shown


def score_poses(boxes: BoxRows, truth: Tracks, result: Tracks) -> JointScores:
    """Joints outside the picture are scored on neither side, like those in PoseTrack's ignore regions."""
    result = result[off_distractors(boxes, result)]
    footage = truth.footage
    return score_joints(_in_picture(truth, footage), _in_picture(result, footage), head_lengths(truth))


def _in_picture(tracks: Tracks, footage: Footage) -> Tracks:
    joints = tracks.people.joints
    if joints is None:
        return tracks
    inside = ((joints >= 0) & (joints < np.array([footage.width, footage.height]))).all(axis=2, keepdims=True)
    return replace(tracks, people=replace(tracks.people, joints=np.where(inside, joints, np.nan)))
