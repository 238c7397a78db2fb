"""OpenPose's JSON: a file for each frame."""

import json
import re
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from passerby.errors import PasserbyError
from passerby.formats.outside import (
    boxes_around,
    from_one,
    gathered,
    joints_as,
    joints_from,
    own_ids,
    read_json,
    reading,
)
from passerby.people import People
from passerby.tracks import Footage, Tracks

PATTERN = "*_keypoints.json"


def _sides(*parts: str) -> list[str]:
    return [f"{side}_{part}" for side in ("right", "left") for part in parts]


_UPPER, _LEGS = ["nose", "neck", *_sides("shoulder", "elbow", "wrist")], _sides("hip", "knee", "ankle")
BODY_25 = [*_UPPER, "mid_hip", *_LEGS, *["face"] * 4, *["foot"] * 6]
_OTHER_LISTS = [
    f"{part}_keypoints_{n}d" for n in (2, 3) for part in ("pose", "face", "hand_left", "hand_right")
]


def read_openpose(path: Path) -> Tracks:
    """One frame's file, or a folder of them. Boxes are tight around the joints."""
    frames, ids, skeletons, count = [], [], [], 0
    for place, file in enumerate(sorted(path.glob(PATTERN)) if path.is_dir() else [path]):
        number = re.search(r"(\d{12})_keypoints", file.name)
        frame = int(number[1]) if number else place
        if frame < count:
            raise PasserbyError(f"{path}: {file.name} starts another video; keep one in a folder")
        count = frame + 1
        with reading(file, "OpenPose's JSON"):
            for person in read_json(file)["people"]:
                joints = np.array(person["pose_keypoints_2d"], float).reshape(-1, 3)
                if len(joints) not in (18, 25):
                    raise PasserbyError(f"{file}: {len(joints)} joints are neither BODY_25 nor COCO-18")
                if len(joints) == 18:
                    joints = np.insert(joints, [len(_UPPER), *[18] * 6], 0, axis=0)
                frames.append(frame)
                ids.append(int(np.ravel(person.get("person_id", -1))[0]))
                skeletons.append(joints)
    keypoints = np.reshape(skeletons, (-1, len(BODY_25), 3))
    scores, given = keypoints[..., 2], np.array(ids, np.int64)
    points = np.where(scores[..., None] > 0, keypoints[..., :2], np.nan)
    people = People(
        boxes=boxes_around(points),
        scores=scores.sum(axis=1) / (scores > 0).sum(axis=1).clip(1),
        ids=own_ids(given + (given >= 0)),
        **joints_from(BODY_25, points, scores, scores == 0),
    )
    return gathered(path, frames, people, Footage(frames=count, fps_assumed=True))


def write_openpose(tracks: Tracks, folder: Path) -> None:
    """BODY_25, into a new or empty folder."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise PasserbyError(f"{folder}: OpenPose's files need a new or empty folder")
    points, scores, _ = joints_as(BODY_25, tracks.people)
    keypoints, hips = np.dstack([points, scores]), [BODY_25.index(name) for name in _sides("hip")]
    both = (scores[:, hips] > 0).all(axis=1, keepdims=True)
    keypoints[:, BODY_25.index("mid_hip")] = (keypoints[:, hips].mean(axis=1) * both).round(3)
    keypoints, ids = keypoints.reshape(-1, 3 * len(BODY_25)), from_one(tracks.ids).tolist()
    starts = np.searchsorted(tracks.frame, np.arange(tracks.footage.frames + 1)).tolist()
    others = dict.fromkeys(_OTHER_LISTS, ())
    folder.parent.mkdir(parents=True, exist_ok=True)
    name = folder.resolve().name
    with TemporaryDirectory(prefix=".unfinished-", dir=folder.parent) as temporary:
        scratch = Path(temporary, name)
        scratch.mkdir()
        for frame, (start, stop) in enumerate(pairwise(starts)):
            listed = [
                {"person_id": [person - 1], **others, "pose_keypoints_2d": joints}
                for person, joints in zip(ids[start:stop], keypoints[start:stop].tolist(), strict=True)
            ]
            content = json.dumps({"version": 1.3, "people": listed})
            (scratch / f"{name}_{frame:012d}_keypoints.json").write_text(content, encoding="ascii")
        if folder.exists():
            folder.rmdir()
        scratch.rename(folder)
