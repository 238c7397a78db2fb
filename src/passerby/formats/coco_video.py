"""Tracks as a COCO data set with an image for each frame, and PoseTrack18's variant of it."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from passerby.boxes import from_ltwh, to_ltwh
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.coco import COCO_JOINTS, person_category
from passerby.formats.outside import boxes_around, gathered, joints_as, joints_from, own_ids, reading
from passerby.people import People
from passerby.skeleton import JOINTS, LIMBS
from passerby.tracks import ASSUMED_FPS, Footage, Tracks

POSETRACK_JOINTS = ["nose", "head_bottom", "head_top", *COCO_JOINTS[3:]]
_POSETRACK_IDS = 10_000


def parse_coco(content: Any, path: Path) -> Tracks:
    """From a data set or a list of results, of COCO, CrowdPose or PoseTrack."""
    with reading(path, "COCO or PoseTrack"):
        if isinstance(content, list):
            images = [{"id": image} for image in sorted({row["image_id"] for row in content})]
            content = {"images": images, "annotations": content}
        person, images = person_category(content, path), content["images"]
        names = person.get("keypoints") or COCO_JOINTS
        if len({image.get("video_id", image.get("vid_id")) for image in images}) > 1:
            raise PasserbyError(f"{path}: it holds several videos; give one at a time")
        posetrack = "head_bottom" in names
        frames = _frames(images, posetrack)
        rows = content.get("annotations", [])
        rows = [row for row in rows if row.get("category_id", 1) == person["id"] and not row.get("iscrowd")]
        count = len(rows), len(names)
        keypoints = np.array([row.get("keypoints") or [0] * 3 * len(names) for row in rows], float)
        if keypoints.size != 3 * np.prod(count):
            raise PasserbyError(f"{path}: each person should have x, y and v for {len(names)} named joints")
        keypoints = keypoints.reshape(*count, 3)
        flags = keypoints[..., 2]
        placed = np.asarray(keypoints.any(axis=2) if posetrack else flags > 0)
        points = np.where(placed[..., None], keypoints[..., :2], np.nan)
        labelled = np.isin(flags, (0, 1, 2)).all()  # else they are a result's scores
        scores = np.array([row.get("scores") or [1] * len(names) for row in rows], float).reshape(count)
        hidden = (flags == (0 if posetrack else 1)) & labelled
        boxes = from_ltwh(np.array([row.get("bbox") or [np.nan] * 4 for row in rows], float).reshape(-1, 4))
        for row, box in zip(rows, boxes, strict=True):
            if row.get("bbox") and not np.isfinite(box).all():
                raise PasserbyError(f"{path}: a bbox in image {row['image_id']} is not four finite numbers")
        ids = np.array([row.get("track_id", -1) for row in rows], np.int64)
        people = People(
            boxes=np.where(np.isnan(boxes), boxes_around(points), boxes),
            scores=np.array([row.get("score", 1) for row in rows], float),
            ids=own_ids(ids + (ids >= 0) * int(posetrack or (ids == 0).any())),
            **(joints_from(names, points, scores if labelled else flags, hidden) if placed.any() else {}),
        )
        sizes = {(image.get("width"), image.get("height")) for image in images}
        width, height = sizes.pop() if len(sizes) == 1 else (None, None)
        fps = float((content.get("info") or {}).get("fps") or 0)
        footage = Footage(
            width=width and int(width),
            height=height and int(height),
            fps=fps if fps > 0 else ASSUMED_FPS,
            frames=max(frames.values(), default=-1) + 1,
            fps_assumed=not fps > 0,
        )
        return gathered(path, [frames[row["image_id"]] for row in rows], people, footage)


def _frames(images: list[dict], posetrack: bool) -> dict[Any, int]:
    """Each image's frame: PoseTrack's is in its name, and otherwise it is its place."""
    if posetrack:
        return {image["id"]: int(re.findall(r"\d+", Path(image["file_name"]).stem)[-1]) for image in images}
    if all("frame_id" in image for image in images):
        first = int(all(image["frame_id"] > 0 for image in images))
        return {image["id"]: int(image["frame_id"]) - first for image in images}
    return {image["id"]: n for n, image in enumerate(images)}


def write_coco(tracks: Tracks, path: Path) -> None:
    """COCO's 17 joints, of which those on the face are left unlabelled."""
    points, scores, hidden = joints_as(COCO_JOINTS, tracks.people)
    flags = (scores > 0) * (2 - hidden)
    images = [
        {"id": n + 1, "frame_id": n, "file_name": f"{n + 1:06d}.jpg"} for n in range(tracks.footage.frames)
    ]
    _write(tracks, path, COCO_JOINTS, images, np.dstack([points, flags]), scores, tracks.ids)


def write_posetrack(tracks: Tracks, path: Path) -> None:
    """The file's name, such as 012834_mpii_test.json, names the video."""
    if len(tracks) and not 1 <= tracks.ids.min() <= tracks.ids.max() <= _POSETRACK_IDS:
        raise PasserbyError(f"{path}: PoseTrack holds only the ids 1 to {_POSETRACK_IDS:,}; save a part")
    named = re.match(r"(\d{1,6})_(mpii(?:new)?|bonn)(?![a-z])", path.stem)
    origin, video = (["mpii", "bonn", "mpiinew"].index(named[2]) + 1, int(named[1])) if named else (1, 0)
    first, count = origin * 10**10 + video * 10**4, tracks.footage.frames
    shared = {"vid_id": f"{video:06d}", "nframes": count, "is_labeled": True}
    images = [
        {"id": first + n, "frame_id": first + n, "file_name": f"images/{path.stem}/{n:06d}.jpg", **shared}
        for n in range(count)
    ]
    points, scores, hidden = joints_as(POSETRACK_JOINTS, tracks.people)
    keypoints = np.dstack([points, (scores > 0) & ~hidden])
    _write(tracks, path, POSETRACK_JOINTS, images, keypoints, scores, tracks.ids - 1)


def _write(
    tracks: Tracks,
    path: Path,
    names: list[str],
    images: list[dict[str, Any]],
    keypoints: np.ndarray,
    scores: np.ndarray,
    ids: np.ndarray,
) -> None:
    footage = tracks.footage
    limbs = [[JOINTS[joint] for joint in limb] for limb in LIMBS]
    skeleton = [[names.index(joint) + 1 for joint in limb] for limb in limbs if set(limb) <= set(names)]
    size = {"width": footage.width, "height": footage.height} if footage.size else {}
    head = {
        "info": {} if footage.fps_assumed else {"fps": footage.fps},
        "categories": [
            {"id": 1, "name": "person", "supercategory": "person", "keypoints": names, "skeleton": skeleton}
        ],
        "images": [image | size for image in images],
    }
    boxes = to_ltwh(tracks.people.boxes.astype(float)).round(2)
    with whole_file(path) as scratch, scratch.open("w", encoding="ascii") as file:
        file.write(json.dumps(head)[:-1] + ', "annotations": [')
        for n, frame in enumerate(tracks.frame.tolist()):
            annotation = {
                "id": n + 1,
                "image_id": images[frame]["id"],
                "category_id": 1,
                "track_id": int(ids[n]),
                "bbox": boxes[n].tolist(),
                "area": round(float(boxes[n, 2] * boxes[n, 3]), 2),
                "iscrowd": 0,
                "score": round(float(tracks.people.scores[n]), 4),
                "keypoints": [int(v) if v.is_integer() else v for v in keypoints[n].ravel().tolist()],
                "num_keypoints": int(np.count_nonzero(scores[n])),
                "scores": scores[n].tolist(),
            }
            file.write(("," if n else "") + "\n" + json.dumps(annotation))
        file.write("\n]}\n")
