"""CVAT for video 1.1. A person is a box track and, in the same group, a skeleton track."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.coco import PERSON_NAMES
from passerby.formats.outside import boxes_around, from_one, gathered, joints_as, joints_from, reading
from passerby.people import People
from passerby.skeleton import JOINTS, LIMBS
from passerby.tracks import Footage, Tracks

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
# Where CVAT's editor shows each joint, in a square of 100.
_TEMPLATE = [(50, 5), (50, 20), (40, 23), (35, 38), (32, 52), (60, 23), (65, 38), (68, 52)]
_TEMPLATE += [(44, 52), (43, 73), (42, 95), (56, 52), (57, 73), (58, 95)]


def parse_cvat(root: Element, path: Path) -> Tracks:
    """Box tracks labelled as people, or all of them if none is; and skeleton tracks."""
    if root.find("image") is not None:
        raise PasserbyError(f"{path}: this is CVAT for images, which has no tracks; export CVAT for video")
    with reading(path, "CVAT for video"):
        boxed = [track for track in root.findall("track") if track.find("box") is not None]
        boxed = [track for track in boxed if track.get("label", "").lower() in PERSON_NAMES] or boxed
        posed = [track for track in root.findall("track") if track.find("skeleton/points") is not None]
        names = list({p.attrib["label"]: 0 for track in posed for p in track.iterfind("skeleton/points")})
        person_of = _identities(boxed, posed)
        boxes, skeletons = {}, {}
        for track in boxed:
            for box in track.iterfind("box"):
                if box.get("outside") != "1":
                    corners = [float(box.attrib[corner]) for corner in _CORNERS]
                    boxes[int(box.attrib["frame"]), person_of[track]] = [*corners, box.get("occluded") == "1"]
        for track in posed:
            for shape in track.iterfind("skeleton"):
                skeleton = np.full((len(names), 3), np.nan)
                for point in shape.iterfind("points"):
                    if point.get("outside") != "1":
                        x, y = map(float, point.attrib["points"].split(","))
                        skeleton[names.index(point.attrib["label"])] = x, y, point.get("occluded") == "1"
                skeletons[int(shape.attrib["frame"]), person_of[track]] = skeleton
        keys = sorted({*boxes, *skeletons})
        given = np.reshape([boxes.get(key, [np.nan] * 5) for key in keys], (len(keys), 5))
        absent = np.full((len(names), 3), np.nan)
        joints = np.reshape([skeletons.get(key, absent) for key in keys], (len(keys), len(names), 3))
        people = People(
            boxes=np.where(np.isnan(given[:, :4]), boxes_around(joints[..., :2]), given[:, :4]),
            scores=np.ones(len(keys)),
            ids=np.array([person for _, person in keys]),
            seen=given[:, 4] != 1,
            **joints_from(names, joints[..., :2], np.ones(joints.shape[:2]), joints[..., 2] == 1),
        )
        width, height, size, stop = (
            int(root.findtext(f"meta//{tag}") or 0)
            for tag in ("original_size/width", "original_size/height", "size", "stop_frame")
        )
        frames = max(size, stop and stop + 1)
        footage = Footage(width=width or None, height=height or None, frames=frames, fps_assumed=True)
        return gathered(path, [frame for frame, _ in keys], people, footage)


def _identities(boxed: list[Element], posed: list[Element]) -> dict[Element, int]:
    """A group is one person only if it has at most one track of each kind; else it is a party."""
    groups = {track: int(track.get("group_id", 0)) for track in boxed + posed}
    sizes = Counter(groups[track] for track in boxed) | Counter(groups[track] for track in posed)
    if all(group and sizes[group] == 1 for group in groups.values()):
        return groups
    first: dict[object, int] = {}
    return {
        track: first.setdefault(group if group and sizes[group] == 1 else track, int(track.attrib["id"]) + 1)
        for track, group in groups.items()
    }


def write_cvat(tracks: Tracks, path: Path) -> None:
    order = np.argsort(tracks.ids, kind="stable")
    people, starts = np.unique(from_one(tracks.ids)[order], return_index=True)
    posed = tracks.people.joints is not None
    with whole_file(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(_head(tracks.footage, posed))
        for n, (person, rows) in enumerate(zip(people, np.split(order, starts[1:]), strict=False)):
            for k, kind in enumerate(("person", "skeleton")[: 1 + posed]):
                file.write(
                    f'<track id="{(1 + posed) * n + k}" label="{kind}" source="auto" group_id="{person}">\n'
                )
                file.writelines((_skeletons if k else _boxes)(tracks[rows]))
                file.write("</track>\n")
        file.write("</annotations>\n")


def _keyframes(track: Tracks) -> Iterator[tuple[int, int, bool]]:
    """(row, frame, outside). Without an outside shape, CVAT would carry the person on."""
    frames = [*track.frame.tolist(), track.footage.frames]
    for row, frame in enumerate(frames[:-1]):
        yield row, frame, False
        if frames[row + 1] > frame + 1:
            yield row, frame + 1, True


def _boxes(track: Tracks) -> Iterator[str]:
    people, boxes = track.people, track.people.boxes.tolist()
    for row, frame, outside in _keyframes(track):
        corners = " ".join(f'{name}="{at:.2f}"' for name, at in zip(_CORNERS, boxes[row], strict=True))
        flags = f'outside="{outside:d}" occluded="{people.seen is not None and not people.seen[row]:d}"'
        yield f'<box frame="{frame}" keyframe="1" {flags} {corners} z_order="0"/>\n'


def _skeletons(track: Tracks) -> Iterator[str]:
    points, scores, hidden = (column.tolist() for column in joints_as(JOINTS, track.people))
    for row, frame, outside in _keyframes(track):
        yield f'<skeleton frame="{frame}" keyframe="1" z_order="0">\n'
        for name, (x, y), score, covered in zip(JOINTS, points[row], scores[row], hidden[row], strict=True):
            flags = f'outside="{outside or not score:d}" occluded="{covered:d}"'
            yield f'<points label="{name}" keyframe="1" {flags} points="{x:.2f},{y:.2f}"/>\n'
        yield "</skeleton>\n"


def _head(footage: Footage, posed: bool) -> str:
    labels = ["<name>person</name><type>rectangle</type>"]
    if posed:
        limbs = (
            '&lt;line x1="{}" y1="{}" x2="{}" y2="{}" '.format(*_TEMPLATE[a], *_TEMPLATE[b])
            + f'data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"&gt;&lt;/line&gt;'
            for a, b in LIMBS
        )
        nodes = (
            f'&lt;circle r="1.5" cx="{x}" cy="{y}" data-type="element node" data-element-id="{n}" '
            f'data-node-id="{n}" data-label-name="{name}"&gt;&lt;/circle&gt;'
            for n, (name, (x, y)) in enumerate(zip(JOINTS, _TEMPLATE, strict=True), 1)
        )
        labels.append(f"<name>skeleton</name><type>skeleton</type><svg>{''.join([*limbs, *nodes])}</svg>")
        labels += [f"<name>{name}</name><type>points</type><parent>skeleton</parent>" for name in JOINTS]
    size = f"<original_size><width>{footage.width}</width><height>{footage.height}</height></original_size>\n"
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n<meta><task>\n'
        f"<size>{footage.frames}</size><mode>interpolation</mode>\n"
        f"<start_frame>0</start_frame><stop_frame>{max(footage.frames - 1, 0)}</stop_frame>\n<labels>\n"
        + "".join(f"<label>{label}<attributes></attributes></label>\n" for label in labels)
        + f"</labels>\n{size if footage.size else ''}</task></meta>\n"
    )
