"""Non-maximum suppression of single and pair detections together."""

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.boxes import coverage_matrix, iou_matrix

_COVERED = 0.5  # share of a box that a better one may cover
_SAME = 0.5  # overlap at which two boxes claim the same person


def suppress(boxes: Floats, source: Ints, scores: Floats) -> Ints:
    """The rows to keep, best first, of (R, 4) boxes that each come from one of M scored detections.

    The two people of a pair never suppress each other. A pair is dropped whole when a better single
    detection claims one of its people, since that decides the detection type.
    """
    alone = np.bincount(source)[source] == 1
    firsts = np.searchsorted(source, np.arange(len(scores) + 1))
    free, kept = np.ones(len(boxes), bool), []
    for detection in np.argsort(-scores, kind="stable").tolist():
        rows = [row for row in range(firsts[detection], firsts[detection + 1]) if free[row]]
        if rows:
            kept += rows
            free &= coverage_matrix(boxes, boxes[rows]).max(axis=1) < _COVERED
            if alone[rows[0]]:
                free &= ~np.isin(source, source[iou_matrix(boxes, boxes[rows])[:, 0] > _SAME])
    return np.array(kept, np.int64)
