"""JTA's annotations: a JSON list with one row for each of a person's 22 joints in each frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.outside import read_json
from passerby.people import People
from passerby.skeleton import FROM_JTA
from passerby.tracks import Footage, Tracks

JOINT_COUNT = 22
FOOTAGE = Footage(width=1920, height=1080, fps=30)  # of the real data set
_LAYOUT = "frame, person, joint, x, y, 3D x, y, z, occluded, self-occluded"
# One pose's rows, with @ for its frame and person.
_POSE = ",".join(f"\n[@,{joint},%.2f,%.2f,%.4f,%.4f,%.4f,%d,%d]" for joint in range(JOINT_COUNT))
_MARGINS = (0.06, 0.02, 0.06, 0.05)  # from the joints out to a box, as shares of the skeleton's extent


@dataclass(frozen=True, eq=False, kw_only=True)
class Poses:
    """R rows, one per person per frame.

    Attributes:
        frame: (R,) from 0.
        ids: (R,) as in the file.
        joints: (R, 22, 2) pixels; they may lie outside the picture.
        joints_3d: (R, 22, 3) metres from the camera: x right, y down, z forward.
        occluded: (R, 22) hidden by a thing or by another person.
        self_occluded: (R, 22) hidden by the person's own body.
    """

    frame: Ints
    ids: Ints
    joints: Floats
    joints_3d: Floats
    occluded: Bools
    self_occluded: Bools

    def __len__(self) -> int:
        return len(self.frame)

    def tracks(self, footage: Footage = FOOTAGE) -> Tracks:
        """With our 14 joints, and boxes a little outside them, since JTA has none.

        As in JTA's own converters, someone whose joints are all occluded is left out; so is someone whose
        joints are all outside the picture.
        """
        size = (footage.width or np.inf, footage.height or np.inf)
        inside = ((self.joints >= 0) & (self.joints < size)).all(axis=2) & (self.joints_3d[..., 2] > 0)
        low, high = self.joints.min(axis=1), self.joints.max(axis=1)
        people = People(
            boxes=np.c_[low, high] + (high - low).max(axis=1, keepdims=True) * _MARGINS * (-1, -1, 1, 1),
            scores=np.ones(len(self)),
            joints=self.joints[:, FROM_JTA],
            joint_scores=np.ones((len(self), len(FROM_JTA))),
            hidden=(self.occluded | self.self_occluded)[:, FROM_JTA],
            ids=self.ids,
        )
        kept = np.flatnonzero(inside.any(axis=1) & ~self.occluded.all(axis=1))
        frame = self.frame[kept]
        return Tracks(frame=frame, time=frame / footage.fps, people=people[kept], footage=footage)


def video_of(annotations: Path) -> Path:
    """Where JTA's layout keeps the video: `annotations/train/seq_1.json` has `videos/train/seq_1.mp4`."""
    split = annotations.absolute().parent
    return split.parent.parent / "videos" / split.name / f"{annotations.stem}.mp4"


def read_jta(path: Path) -> Poses:
    """The rows may be in any order. They come back by frame, then by person."""
    rows = _read_rows(path)

    def refuse(wrong: Bools | np.bool_, why: str) -> None:
        if wrong.any():
            raise PasserbyError(f"{path}: row {wrong.argmax() + 1}: {why}")

    refuse(~(np.abs(rows) < 2**53).all(axis=1), "a value is missing, or too large")
    refuse((rows[:, :3] % 1 != 0).any(axis=1), "the frame, the person and the joint should be whole numbers")
    refuse(rows[:, 0] < 1, "JTA's frames count from 1")
    refuse((rows[:, 2] < 0) | (rows[:, 2] >= JOINT_COUNT), f"JTA's joints are 0 to {JOINT_COUNT - 1}")
    refuse(~np.isin(rows[:, 8:], (0, 1)).all(axis=1), "the last two values should be 0 or 1")
    rows = rows[np.lexsort(rows[:, 2::-1].T)]
    slots = np.arange(len(rows)) % JOINT_COUNT
    wrong = (rows[:, 2] != slots) | (rows[:, :2] != rows[np.arange(len(rows)) - slots, :2]).any(axis=1)
    if wrong.any() or len(rows) % JOINT_COUNT:
        first = int(wrong.argmax()) if wrong.any() else len(rows) - 1
        frame, person = rows[first - slots[first], :2]
        raise PasserbyError(
            f"{path}: person {person:.0f} in frame {frame:.0f} needs each of the {JOINT_COUNT} joints once"
        )
    table = rows.reshape(-1, JOINT_COUNT, rows.shape[1])
    return Poses(
        frame=table[:, 0, 0].astype(np.int64) - 1,
        ids=table[:, 0, 1].astype(np.int64),
        joints=table[..., 3:5],
        joints_3d=_in_camera_axes(table[..., 5:8], table[..., 3:5]),
        occluded=table[..., 8] == 1,
        self_occluded=table[..., 9] == 1,
    )


def _read_rows(path: Path) -> Floats:
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    listed = read_json(path)
    try:
        return np.array(listed, dtype=np.float64).reshape(len(listed), 10)
    except (ValueError, TypeError, OverflowError):
        raise PasserbyError(f"{path}: JTA annotations are a list of rows of {_LAYOUT}") from None


def _in_camera_axes(points: Floats, pixels: Floats) -> Floats:
    """JTA's first release has y forward and z up. The right reading projects onto the pixels."""

    def misfit(reading: Floats) -> float:
        ahead = reading[..., 2] > 0.1
        if ahead.sum() < JOINT_COUNT:
            return np.inf
        rays = np.c_[reading[ahead, 1] / reading[ahead, 2], np.ones(ahead.sum())]
        rows = pixels[ahead, 1]
        return float(np.median(np.abs(rays @ np.linalg.lstsq(rays, rows, rcond=None)[0] - rows)))

    older = points[..., [0, 2, 1]] * (1, -1, 1)
    return older if misfit(older) < 0.5 * misfit(points) else points


@contextmanager
def jta_writer(path: Path) -> Iterator[Callable[[Poses], None]]:
    """Yield a function that appends poses. The file appears when the block ends well."""
    with whole_file(path) as scratch, scratch.open("w", encoding="ascii", newline="\n") as file:
        separator = ""

        def write(poses: Poses) -> None:
            nonlocal separator
            table = np.dstack([poses.joints, poses.joints_3d, poses.occluded, poses.self_occluded])
            for frame, person, values in zip(poses.frame.tolist(), poses.ids.tolist(), table, strict=True):
                rows = _POSE % tuple(values.ravel().tolist())
                file.write(separator + rows.replace("@", f"{frame + 1},{person}"))
                separator = ","

        file.write("[")
        yield write
        file.write("\n]\n")
