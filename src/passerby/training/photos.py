"""COCO-format sets as a source of training pictures."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.detection.labels import HIDDEN, VISIBLE, Labels
from passerby.errors import PasserbyError
from passerby.formats.coco import Photo, read_set
from passerby.skeleton import JOINTS
from passerby.training.pictures import Picture
from passerby.video.pictures import read_photo

HEAD = ("nose", "left_eye", "right_eye", "left_ear", "right_ear", "head_top")
TORSOS_PER_HEIGHT = 3.3
EMPTY_ODDS = 0.5  # of a photo without people, against one with them


class Photos:
    uses = 9
    pool_size = 400
    moves = False

    def __init__(self, path: Path) -> None:
        self.set = read_set(path)
        self.name = self.set.name
        if not self.set.photos:
            raise PasserbyError(f"{path} lists no photos")
        for photo in self.set.photos:
            if not photo.path.is_file():
                raise PasserbyError(f"{photo.path} is missing; paths in {path} are relative to that file")
        # Large sets count for more, but not in proportion; those that teach every branch count most.
        worth = 4.5 if self.set.joint_names and self.set.everyone_labelled else 1.0
        self.share = worth * len(self.set.photos) ** 0.5

    def backdrops(self) -> list[Path]:
        """The photos that are known to show nobody."""
        return [
            photo.path for photo in self.set.photos if self.set.everyone_labelled and not len(photo.boxes)
        ]

    def pictures(self, random: np.random.Generator, frames: int) -> Iterator[Picture]:
        odds = np.cumsum([1.0 if len(photo.boxes) else EMPTY_ODDS for photo in self.set.photos])
        while True:
            photo = self.set.photos[np.searchsorted(odds, random.random() * odds[-1])]
            labels = labels_of(photo, self.set.joint_names)[~photo.crowd]
            if frames > 1:
                labels = replace(labels, previous=labels.joints)
            yield Picture(
                [read_photo(photo.path)], labels, photo.boxes[photo.crowd], self.set.everyone_labelled
            )


def labels_of(photo: Photo, names: list[str]) -> Labels:
    """Restate a photo's labels on our skeleton, leaving unknown whatever its set does not say."""
    labels = Labels.of_boxes(photo.boxes.copy())
    if not names:
        return labels
    ours = [JOINTS.index(name) for name in names if name in JOINTS]
    theirs = [k for k, name in enumerate(names) if name in JOINTS]
    head = [k for k, name in enumerate(names) if name in HEAD]
    ankles = [JOINTS.index("left_ankle"), JOINTS.index("right_ankle")]
    shoulders = [JOINTS.index("left_shoulder"), JOINTS.index("right_shoulder")]
    hips = [JOINTS.index("left_hip"), JOINTS.index("right_hip")]
    for n, keypoints in enumerate(photo.keypoints):
        placed = keypoints[:, 2] > 0
        if not placed.any():
            continue
        # Labellers skip the joints that they cannot see, so a skipped one is hidden somewhere.
        labels.states[n, ours] = np.where(keypoints[theirs, 2] == 2, VISIBLE, HIDDEN)
        labels.joints[n, ours] = np.where(placed[theirs, None], keypoints[theirs, :2], np.nan)
        torso = np.linalg.norm(labels.joints[n, shoulders] - labels.joints[n, hips], axis=1).mean()
        labels.sizes[n] = np.fmax(labels.sizes[n], TORSOS_PER_HEIGHT * torso)
        extent = np.concatenate([keypoints[placed, :2].min(axis=0), keypoints[placed, :2].max(axis=0)])
        if np.allclose(extent, photo.boxes[n], atol=0.5):  # only the joints' extent, not the body's
            labels.boxed[n] = False
            labels.visible[n] += 0.05 * labels.sizes[n] * np.array([-1, -1, 1, 1])
        elif placed[head].any() and (labels.states[n, ankles] == VISIBLE).all():
            labels.whole[n] = photo.boxes[n]
    return labels
