"""How well the hidden joints of people in photos are placed and flagged, beside the visible ones."""

from collections.abc import Sequence

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.metrics.average_precision import Found, Labelled
from passerby.metrics.joints import score_joints
from passerby.people import People
from passerby.skeleton import JOINTS
from passerby.tracks import Footage, Tracks

REACH = 0.1  # of the height of the person's box


def hidden_joints(
    truth: Labelled, found: Found, flags: Bools | None, names: Sequence[str]
) -> dict[str, float]:
    """Percentages over those of the named joints that passerby has. A set without any gives none."""
    assert truth.keypoints is not None and found.keypoints is not None
    labelled = truth.keypoints[..., 2] > 0
    true_joints = np.where(labelled[..., None], truth.keypoints[..., :2], np.nan)
    rows = np.flatnonzero(~truth.crowd & labelled[:, [name in JOINTS for name in names]].any(axis=1))
    if not len(rows):
        return {}
    rows = rows[np.argsort(truth.image[rows], kind="stable")]
    figures = score_joints(
        _as_video(truth.image[rows], true_joints[rows], truth.keypoints[rows, :, 2] == 1, names),
        _as_video(found.image, found.keypoints, flags, names),
        head_sizes=2 * REACH * (truth.boxes[rows, 3] - truth.boxes[rows, 1]),  # a hit is within half a head
    ).figures()
    return {
        name.removesuffix("h"): figures[name] for name in figures if name.startswith(("visible", "hidden"))
    }


def _as_video(photos: Ints, joints: Floats, hidden: Bools | None, names: Sequence[str]) -> Tracks:
    """Each photo as a frame, on our skeleton; a joint that the set lacks is NaN."""
    columns = [names.index(joint) if joint in names else 0 for joint in JOINTS]
    people = People(
        boxes=np.zeros((len(photos), 4)),
        scores=np.ones(len(photos)),
        ids=np.arange(len(photos)),
        joints=np.where(np.isin(JOINTS, names)[:, None], joints[:, columns], np.nan),
        hidden=None if hidden is None else hidden[:, columns],
    )
    return Tracks(frame=photos, time=photos.astype(float), people=people, footage=Footage())
