"""Clips in JTA's layout, the real data set's or those of `passerby synth`, as training pictures."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from passerby.boxes import longest_sides
from passerby.detection.fields import CLIP_STEP
from passerby.detection.labels import Labels
from passerby.errors import PasserbyError
from passerby.formats.jta import read_jta, video_of
from passerby.people import People
from passerby.training.pictures import Picture
from passerby.video.file import VideoFile
from passerby.video.source import Frame

FLESH = 0.07  # how far a body reaches beyond its joints, as a share of its size


class Recorded:
    """Every clip of one split: `folder` is, say, `annotations/train`."""

    uses = 3
    pool_size = 120
    moves = True

    def __init__(self, folder: Path) -> None:
        self.name = f"JTA-format {folder.resolve().name}"
        self.files = sorted(path for path in folder.glob("*.json") if not path.name.endswith(".coco.json"))
        if not self.files:
            raise PasserbyError(f"{folder} holds no JTA annotations; name one such as annotations/train")
        for path in self.files:
            if not video_of(path).is_file():
                raise PasserbyError(f"{video_of(path)} is missing; it is the video of {path}")
        self.share = 25 * len(self.files) ** 0.5  # a clip is worth about thirty photos with joints

    def pictures(self, random: np.random.Generator, frames: int) -> Iterator[Picture]:
        while True:
            # Seeking is slow, so a clip is read through, and gives a picture about once a second.
            path = self.files[random.integers(len(self.files))]
            video = VideoFile(video_of(path), None)
            tracks = read_jta(path).tracks(video.footage)
            step = max(1, round(CLIP_STEP * video.footage.fps))
            recent: deque[Frame] = deque(maxlen=frames)
            for frame in video:
                if frame.index % step == 0:
                    recent.appendleft(frame)
                    if random.random() < CLIP_STEP:
                        before = tracks.at(recent[1].index) if len(recent) > 1 else None
                        yield _picture(list(recent), tracks.at(frame.index), before)


def _picture(frames: list[Frame], people: People, before: People | None) -> Picture:
    """JTA has no masks, so the visible box is taken around the joints that show."""
    assert people.joints is not None and people.hidden is not None
    size = frames[0].size
    shown = ~people.hidden & ((people.joints >= 0) & (people.joints < size)).all(axis=2)
    low = np.where(shown[..., None], people.joints, np.inf).min(axis=1)
    high = np.where(shown[..., None], people.joints, -np.inf).max(axis=1)
    margin = FLESH * longest_sides(people.boxes)[:, None]
    framed = people.boxes.clip(0, np.tile(size, 2))
    visible = np.hstack([np.maximum(low - margin, framed[:, :2]), np.minimum(high + margin, framed[:, 2:])])
    clear = shown.sum(axis=1) >= 2
    labels = Labels.of_people(people[clear], before, visible[clear], size)
    return Picture([frame.image for frame in frames], labels, framed[~clear], rendered=True)
