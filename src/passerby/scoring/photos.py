"""Scoring COCO results against a COCO data set."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.boxes import from_ltwh
from passerby.errors import PasserbyError
from passerby.formats.coco import PhotoSet, read_set
from passerby.metrics.average_precision import LIMB_JOINTS, Found, Labelled, box_ap, keypoint_ap
from passerby.metrics.hidden import hidden_joints
from passerby.scoring.report import Scores


def score_photos(truth: Path, result: Path) -> Scores:
    photos = read_set(truth)
    labelled, (found, hidden) = _read_labels(truth, photos), _read_results(result, photos)
    parts = {}
    if found.boxes is not None:
        parts["box"] = box_ap(labelled, found)
    if found.keypoints is not None:
        parts["keypoint"] = keypoint_ap(labelled, found, photos.joint_names)
        parts["limb"] = keypoint_ap(labelled, found, photos.joint_names, only=LIMB_JOINTS)
    figures = {f"{part}_{name}": value for part, values in parts.items() for name, value in values.items()}
    if not figures:
        raise PasserbyError(f"{truth}: nobody in it has the kind of label that {result} could be scored on")
    if found.keypoints is not None:
        figures |= hidden_joints(labelled, found, hidden, photos.joint_names)
    partial = [] if photos.everyone_labelled else ["not everyone is labelled in this set, which lowers AP"]
    return Scores(figures, notes=partial)


def _read_labels(path: Path, photos: PhotoSet) -> Labelled:
    numbers = _numbers(photos)
    people = [
        row
        for row in json.loads(path.read_bytes()).get("annotations", [])
        if row["category_id"] == photos.category and row["image_id"] in numbers
    ]
    joints = len(photos.joint_names)
    for row in people:
        row["keypoints"] = row.get("keypoints") or [0] * 3 * joints
        row.setdefault("num_keypoints", np.count_nonzero(row["keypoints"][2::3]))
    return Labelled(
        image=np.array([numbers[row["image_id"]] for row in people], np.int64),
        boxes=from_ltwh(_column(path, people, "bbox", (4,))),
        crowd=np.array([row.get("iscrowd", 0) for row in people], bool),
        areas=_column(path, people, "area", ()) if all("area" in row for row in people) else None,
        keypoints=_column(path, people, "keypoints", (3 * joints,)).reshape(len(people), joints, 3),
        keypoint_counts=_column(path, people, "num_keypoints", ()).astype(np.int64),
    )


def _read_results(path: Path, photos: PhotoSet) -> tuple[Found, Bools | None]:
    """The results, and their (M, K) hidden flags if they have any."""
    try:
        rows = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise PasserbyError(f"{path}: not COCO results, which are JSON: {error}") from None
    if not isinstance(rows, list) or not all(isinstance(row, dict) and "image_id" in row for row in rows):
        raise PasserbyError(f"{path}: COCO results are a list of objects with image_id, score and bbox")
    numbers = _numbers(photos)
    for row in rows:
        if isinstance(row["image_id"], list | dict) or row["image_id"] not in numbers:
            raise PasserbyError(f"{path}: the truth has no image with the id {row['image_id']!r}")
    people = [row for row in rows if row.get("category_id", photos.category) == photos.category]
    if rows and not people:
        raise PasserbyError(
            f"{path}: no result has category_id {photos.category}, which is the truth's person"
        )

    def given(key: str) -> bool:
        return not people or any(row.get(key) for row in people)

    joints = len(photos.joint_names)
    keypoints = None
    if joints and given("keypoints"):
        keypoints = _column(path, people, "keypoints", (3 * joints,)).reshape(len(people), joints, 3)[..., :2]
    flagged = all("hidden" in row for row in people)
    found = Found(
        image=np.array([numbers[row["image_id"]] for row in people], np.int64),
        scores=_column(path, people, "score", ()),
        boxes=from_ltwh(_column(path, people, "bbox", (4,))) if given("bbox") else None,
        keypoints=keypoints,
    )
    return found, _column(path, people, "hidden", (joints,)) > 0 if flagged else None


def _numbers(photos: PhotoSet) -> dict[Any, int]:
    """A number for each photo's id, which may be text. Their order breaks ties between scores."""
    ids = sorted((photo.id for photo in photos.photos), key=lambda key: (isinstance(key, str), key))
    return {key: number for number, key in enumerate(ids)}


def _column(path: Path, rows: list[dict[str, Any]], key: str, shape: tuple[int, ...]) -> Floats:
    try:
        column = np.array([row[key] for row in rows], np.float64).reshape(len(rows), *shape)
        if np.isfinite(column).all():
            return column
    except (KeyError, TypeError, ValueError):
        pass
    needed = f"{shape[0]} numbers" if shape else "a number"
    raise PasserbyError(f"{path}: every entry's {key} should be {needed}")
