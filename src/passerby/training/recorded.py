"""Clips in JTA's layout, the real data set's or those of `passerby synth`, as training pictures."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.errors import PasserbyError
from passerby.formats.jta import read_jta, video_of
from passerby.training.clips import clips, picture_of, spaced
from passerby.training.pictures import Picture
from passerby.video.file import VideoFile


class Recorded:
    """Every clip of one split: `folder` is, say, `annotations/train`."""

    uses = 3
    pool_size = 120
    moves = True

    def __init__(self, folder: Path) -> None:
        self.name = f"JTA-format {folder.resolve().name}"
        self.files = sorted(path for path in folder.glob("*.json") if not path.name.endswith(".coco.json"))
        if not self.files:
            raise PasserbyError(
                f"{folder} holds no JTA annotations and no seqinfo.ini; "
                "name a folder such as JTA/annotations/train or MOT17/train"
            )
        for path in self.files:
            if not video_of(path).is_file():
                raise PasserbyError(f"{video_of(path)} is missing; it is the video of {path}")
        self.share = 25 * len(self.files) ** 0.5  # a clip is worth about thirty photos with joints

    def pictures(self, random: np.random.Generator, frames: int) -> Iterator[Picture]:
        while True:
            path = self.files[random.integers(len(self.files))]
            video = VideoFile(video_of(path), None)
            tracks = read_jta(path).tracks(video.footage)
            for clip in clips(spaced(video, video.footage.fps), frames, random):
                before = tracks.at(clip[1].index) if len(clip) > 1 else None
                yield replace(picture_of(clip, tracks.at(clip[0].index), before), rendered=True)
