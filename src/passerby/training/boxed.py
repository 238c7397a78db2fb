"""Video that has only boxes, as training pictures (Fabbri et al., section 5.2)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.arrays import Bools, Floats, Ints
from passerby.boxes import PEDESTRIAN, iou_matrix, upright_joints
from passerby.detection.detector import Detector
from passerby.detection.margin import tightened
from passerby.errors import PasserbyError
from passerby.formats.mot import read_truth
from passerby.formats.sequence import TRUTH_FILE
from passerby.people import People
from passerby.sources import read
from passerby.training.clips import clips, picture_of, spaced
from passerby.training.pictures import Picture

FOUND_OVERLAP, FOUND_SCORE = 0.5, 0.2
NOT_PEOPLE = (3, 4, 5, 6, 9, 10, 11)  # MOTChallenge's vehicles and occluders


class Boxed:
    """MOTChallenge sequences, given joints once, by `detector`, before training changes it."""

    uses = 3
    pool_size = 120
    moves = True

    def __init__(self, folders: Sequence[Path], detector: Detector) -> None:
        self.name = "boxes of " + ", ".join(folder.resolve().name for folder in folders)
        self.share = 200 * len(folders) ** 0.5  # the user's own footage counts as much as a large photo set
        truths = [read_truth(folder / TRUTH_FILE, read(folder).footage.frames) for folder in folders]
        self.videos: list[tuple[Path, dict[int, tuple[People, Floats]]]] = []
        for folder, truth in zip(folders, truths, strict=True):
            assert truth.counted is not None
            classes = np.full(len(truth), PEDESTRIAN) if truth.classes is None else truth.classes
            taught = truth.counted & (classes == PEDESTRIAN)
            unsure = ~taught & ~np.isin(classes, NOT_PEOPLE)
            video, labels = read(folder), {}
            detector.survey(video.sample(4))
            # Footage past the last box is more likely unlabelled than empty.
            first, last = truth.frame.min(initial=2**62), truth.frame.max(initial=-1)
            for frame in spaced(video, video.footage.fps):
                if first <= frame.index <= last:
                    here = truth.frame == frame.index
                    people = with_joints(
                        truth.boxes[here & taught], truth.ids[here & taught], detector(frame)
                    )
                    labels[frame.index] = people, truth.boxes[here & unsure]
            if not any(len(people) for people, _ in labels.values()):
                raise PasserbyError(f"{folder / TRUTH_FILE} has too few boxes of people to learn from")
            self.videos.append((folder, labels))

    def pictures(self, random: np.random.Generator, frames: int) -> Iterator[Picture]:
        while True:
            folder, labels = self.videos[random.integers(len(self.videos))]
            for clip in clips((frame for frame in read(folder) if frame.index in labels), frames, random):
                people, unsure = labels[clip[0].index]
                picture = picture_of(clip, people, labels[clip[1].index][0] if len(clip) > 1 else None)
                yield replace(picture, crowds=np.vstack([picture.crowds, unsure]))


def with_joints(boxes: Floats, ids: Ints, found: People) -> People:
    """The people in these boxes, with the joints of whoever was found there, else the default skeleton."""
    assert found.joints is not None and found.hidden is not None
    overlaps, boxes = iou_matrix(boxes, found.boxes), tightened(boxes)
    joints = upright_joints(boxes)
    hidden = _behind_others(joints, boxes)
    worth = np.where((overlaps >= FOUND_OVERLAP) & (found.scores >= FOUND_SCORE), overlaps, 0)
    for box, person in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
        if worth[box, person]:
            joints[box], hidden[box] = found.joints[person], found.hidden[person]
    return People(boxes=boxes, scores=np.ones(len(boxes)), ids=ids, joints=joints, hidden=hidden)


def _behind_others(joints: Floats, boxes: Floats) -> Bools:
    """(N, 14) whether each joint lies in the box of someone whose feet are lower, and so nearer."""
    inside = ((joints[:, :, None] > boxes[:, :2]) & (joints[:, :, None] < boxes[:, 2:])).all(axis=3)
    return np.any(inside & (boxes[:, 3] > boxes[:, None, None, 3]), axis=2)
