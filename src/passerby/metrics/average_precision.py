"""COCO's average precision of boxes and of keypoints, for one category, equal to pycocotools'."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import areas, coverage_matrix, iou_matrix
from passerby.errors import PasserbyError
from passerby.metrics.counts import precision_envelope

_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
_SIZES = {"": (0, 1e10), "s": (0, 32**2), "m": (32**2, 96**2), "l": (96**2, 1e10)}  # areas in pixels
# How far annotators disagree on each kind of joint, relative to the person's size (COCO and CrowdPose).
_SIGMAS = {
    "nose": 0.026,
    "eye": 0.025,
    "ear": 0.035,
    "shoulder": 0.079,
    "elbow": 0.072,
    "wrist": 0.062,
    "hip": 0.107,
    "knee": 0.087,
    "ankle": 0.089,
    "head": 0.079,
    "neck": 0.079,
}
LIMB_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")


@dataclass(frozen=True, eq=False, kw_only=True)
class Labelled:
    """The N true people of a set of photos.

    Attributes:
        image: (N,) the id of each one's photo.
        boxes: (N, 4) x1, y1, x2, y2.
        crowd: (N,) true for a region of many people, where results are neither right nor wrong.
        areas: (N,) of the person's mask. If None, the box's area, of which keypoints take 0.53.
        keypoints: (N, K, 3) x, y, v, where v is 0 for a joint without a label.
        keypoint_counts: (N,) COCO's `num_keypoints`, 0 for a person to ignore. If None, it follows from v.
    """

    image: Ints
    boxes: Floats
    crowd: Bools
    areas: Floats | None = None
    keypoints: Floats | None = None
    keypoint_counts: Ints | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Found:
    """M results: (M,) photo ids and scores, (M, 4) corners, and (M, K, 2) keypoints in the truth's order."""

    image: Ints
    scores: Floats
    boxes: Floats | None = None
    keypoints: Floats | None = None


def box_ap(truth: Labelled, found: Found) -> dict[str, float]:
    """AP, AP50, AP75, APs, APm, APl and AR in percent; a size of which there is nobody is left out."""
    boxes = found.boxes
    if boxes is None:
        raise PasserbyError("box AP needs results with boxes")

    def overlap(results: Ints, people: Ints) -> Floats:
        pair = boxes[results], truth.boxes[people]
        crowd = truth.crowd[people]
        return (
            np.where(crowd, coverage_matrix(*pair), iou_matrix(*pair)) if crowd.any() else iou_matrix(*pair)
        )

    sizes = areas(truth.boxes) if truth.areas is None else truth.areas
    return _average_precision(truth, found, overlap, truth.crowd, sizes, areas(boxes), per_photo=100)


def keypoint_ap(
    truth: Labelled, found: Found, joint_names: Sequence[str], only: Sequence[str] | None = None
) -> dict[str, float]:
    """The same figures by object keypoint similarity.

    Args:
        joint_names: of the K keypoints, such as "left_wrist".
        only: the kinds of joint to score, such as `LIMB_JOINTS`; the others count as unlabelled.
    """
    labels, points = truth.keypoints, found.keypoints
    if labels is None or points is None:
        raise PasserbyError("keypoint AP needs keypoints in both the truth and the results")
    kinds = [_kind(name) for name in joint_names]
    spread = 8 * np.array([_SIGMAS[kind] for kind in kinds]) ** 2
    sizes = 0.53 * areas(truth.boxes) if truth.areas is None else truth.areas
    labelled = (labels[..., 2] > 0) & [only is None or kind in only for kind in kinds]
    bare = ~np.asarray(labelled.any(axis=1))
    ignored = bare if truth.keypoint_counts is None or only else truth.keypoint_counts == 0
    # A person without labels is matched by anything within their box, grown by its own size all round.
    margin = truth.boxes[:, 2:] - truth.boxes[:, :2]
    low = np.where(bare[:, None, None], (truth.boxes[:, :2] - margin)[:, None], labels[..., :2])
    high = np.where(bare[:, None, None], (truth.boxes[:, 2:] + margin)[:, None], labels[..., :2])
    used = labelled | bare[:, None]

    def similarity(results: Ints, people: Ints) -> Floats:
        at = points[results, None]
        squared = ((at - np.clip(at, low[people], high[people])) ** 2).sum(axis=-1)
        each = np.exp(-squared / spread / (sizes[people, None] + np.spacing(1)))
        return (each * used[people]).sum(axis=-1) / used[people].sum(axis=-1)

    extents = np.ptp(points, axis=1).prod(axis=1) if found.boxes is None else areas(found.boxes)
    figures = _average_precision(
        truth, found, similarity, truth.crowd | ignored, sizes, extents, per_photo=20
    )
    figures.pop("APs", None)  # COCO labels no keypoints on small people
    return figures


def _kind(name: str) -> str:
    kind = next((word for word in name.lower().replace(" ", "_").split("_") if word in _SIGMAS), None)
    if kind is None:
        raise PasserbyError(f"no tolerance is known for the joint {name!r}; known are {', '.join(_SIGMAS)}")
    return kind


def _average_precision(
    truth: Labelled,
    found: Found,
    similarity: Callable[[Ints, Ints], Floats],
    ignored: Bools,
    truth_sizes: Floats,
    found_sizes: Floats,
    per_photo: int,
) -> dict[str, float]:
    # Every size and threshold is a separate matching; they run side by side as S x T lanes.
    low, high = np.repeat(list(_SIZES.values()), len(_THRESHOLDS), axis=0).T[:, :, None]
    thresholds = np.tile(_THRESHOLDS, len(_SIZES))[:, None]
    counts = ~ignored & (truth_sizes >= low) & (truth_sizes <= high)  # (lanes, N)
    right = np.zeros((len(thresholds), len(found.scores)), bool)
    wrong = (found_sizes >= low) & (found_sizes <= high)  # unless matched below

    order = np.lexsort((-found.scores, found.image))
    images = found.image[order]
    order = order[np.arange(len(order)) - np.searchsorted(images, images) < per_photo]
    people_in = _rows_by_image(truth.image, np.argsort(truth.image, kind="stable"))
    for image, results in _rows_by_image(found.image, order).items():
        if image in people_in:
            people = people_in[image][::-1]  # so that of two equal matches, the later one is taken
            table = similarity(results, people)
            matched, counted = _match(table, thresholds, counts[:, people], truth.crowd[people])
            right[:, results] = counted
            wrong[:, results] &= ~matched

    order = order[np.argsort(-found.scores[order], kind="stable")]
    figures = {}
    for size, lanes in zip(_SIZES, np.arange(len(thresholds)).reshape(len(_SIZES), -1), strict=True):
        if total := int(counts[lanes[0]].sum()):
            curves = [_precision(right[lane, order], wrong[lane, order], total) for lane in lanes]
            figures[f"AP{size}"] = 100 * float(np.mean(curves))
            if not size:
                recall = right[lanes].sum(axis=1).mean() / total
                figures |= {"AP50": 100 * curves[0], "AP75": 100 * curves[5], "AR": 100 * float(recall)}
    return figures


def _rows_by_image(image: Ints, order: Ints) -> dict[int, Ints]:
    distinct, starts = np.unique(image[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def _match(similarity: Floats, thresholds: Floats, counts: Bools, crowd: Bools) -> tuple[Bools, Bools]:
    """Give each result in turn its best free person, taking one who counts before any who does not.

    Returns (lanes, results): whether each result has a match, and whether that match counts.
    """
    lanes = np.arange(len(thresholds))
    free = np.ones(counts.shape, bool)
    matched, counted = np.zeros((2, len(lanes), len(similarity)), bool)
    for result in np.flatnonzero(similarity.max(axis=1) >= _THRESHOLDS[0]):
        possible = free & (similarity[result] >= thresholds)
        preferred = possible & counts
        counted[:, result], matched[:, result] = preferred.any(axis=1), possible.any(axis=1)
        best = (np.where(counted[:, result, None], preferred, possible) * similarity[result]).argmax(axis=1)
        free[lanes, best] &= crowd[best] | ~matched[:, result]
    return matched, counted


def _precision(right: Bools, wrong: Bools, total: int) -> float:
    """The mean precision at 101 recalls, of results in the order of their scores."""
    envelope = precision_envelope(right[right | wrong])
    reached = np.searchsorted(np.arange(1, len(envelope) + 1) / total, _RECALLS)
    return float(np.append(envelope, 0)[reached].mean())
