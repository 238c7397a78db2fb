"""COCO data sets, with any order of joints, and COCO results."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.boxes import from_ltwh, to_ltwh
from passerby.errors import PasserbyError
from passerby.formats.outside import reading
from passerby.people import People
from passerby.skeleton import JOINTS

PERSON_NAMES = ("person", "people", "pedestrian", "human")
COCO_JOINTS = [
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
]


def _on_face(up: float, left: float) -> dict[str, float]:
    """A point part of the way from the neck to the top of the head, and along the shoulders to the left."""
    return {"neck": 1 - up, "head_top": up, "left_shoulder": left, "right_shoulder": -left}


# The network has no face joints, so those are placed on the head where they usually are.
_BLENDS = {
    **{joint: {joint: 1.0} for joint in JOINTS},
    "head_bottom": {"neck": 1.0},
    "nose": _on_face(0.42, 0.0),
    "left_eye": _on_face(0.56, 0.09),
    "right_eye": _on_face(0.56, -0.09),
    "left_ear": _on_face(0.5, 0.22),
    "right_ear": _on_face(0.5, -0.22),
}


@dataclass(frozen=True, eq=False)
class Photo:
    """One photo and its N labelled people: x1, y1, x2, y2 boxes, and x, y, v for each of the set's joints."""

    id: int
    path: Path
    boxes: Floats
    keypoints: Floats
    crowd: Bools


@dataclass(frozen=True, eq=False)
class PhotoSet:
    name: str
    photos: list[Photo]
    joint_names: list[str]
    category: int
    everyone_labelled: bool


def read_set(path: Path) -> PhotoSet:
    """Read the people of a COCO file. Its photos' paths are relative to the file."""
    with reading(path, "a COCO data set"):
        return _parse(json.loads(path.read_bytes()), path)


def person_category(content: dict, path: Path) -> dict:
    categories = content.get("categories") or [{"id": 1, "name": "person"}]
    people = [c for c in categories if c["name"].lower() in PERSON_NAMES]
    if not people and len(categories) > 1:
        raise PasserbyError(f"{path} has several categories, and none is named person")
    return (people or categories)[0]


def _parse(content: dict, path: Path) -> PhotoSet:
    person = person_category(content, path)
    names = [name.lower().replace(" ", "_") for name in person.get("keypoints", [])]
    names = ["head_top" if name == "head" else name for name in names]  # CrowdPose's name for it
    by_photo = defaultdict(list)
    for annotation in content.get("annotations", []):
        if annotation["category_id"] == person["id"]:
            by_photo[annotation["image_id"]].append(annotation)
    photos = []
    for image in content["images"]:
        rows = by_photo[image["id"]]
        boxes = from_ltwh(np.array([row["bbox"] for row in rows], float).reshape(len(rows), 4))
        keypoints = np.array([row.get("keypoints") or [0] * 3 * len(names) for row in rows], float)
        crowd = np.array([row.get("iscrowd", 0) for row in rows], bool)
        file = path.parent / image["file_name"].replace("\\", "/")
        photos.append(Photo(image["id"], file, boxes, keypoints.reshape(len(rows), len(names), 3), crowd))
    everyone = (content.get("info") or {}).get("everyone_labelled", True)
    return PhotoSet(path.stem, photos, names, person["id"], everyone)


def results(
    people: People, photo: int, size: tuple[int, int], joint_names: Sequence[str], category: int
) -> list[dict]:
    """One photo's people as COCO results, with the joints that `joint_names` asks for."""
    assert people.joints is not None and people.joint_scores is not None and people.hidden is not None
    blends = np.array([_blend(name) for name in joint_names])
    shares = blends.clip(0).T / blends.clip(0).sum(axis=1)
    keypoints = np.dstack([blends @ people.joints, people.joint_scores @ shares])
    keypoints[:, [name not in _BLENDS for name in joint_names], 2] = 0
    boxes = to_ltwh(people.boxes.clip(0, np.tile(size, 2)))
    # One score ranks both the box and the skeleton, so it speaks for both.
    scores = people.scores * np.sqrt(people.joint_scores.mean(axis=1))
    return [
        {
            "image_id": photo,
            "category_id": category,
            "bbox": boxes[n].astype(float).round(2).tolist(),
            "score": round(float(scores[n]), 4),
            "keypoints": keypoints[n].round(2).ravel().tolist(),
            "hidden": (people.hidden[n] @ shares > 0.5).tolist(),
        }
        for n in np.argsort(-scores, kind="stable")
    ]


def _blend(name: str) -> list[float]:
    """A named joint as a weighted sum of ours; one that we do not know goes in the middle of the torso."""
    weights = _BLENDS.get(
        name, dict.fromkeys(["left_shoulder", "right_shoulder", "left_hip", "right_hip"], 0.25)
    )
    return [weights.get(joint, 0.0) for joint in JOINTS]
