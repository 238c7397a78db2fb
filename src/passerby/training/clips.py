"""Training pictures from a video whose people's joints and whole boxes are known."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from passerby.boxes import longest_sides
from passerby.detection.fields import CLIP_STEP
from passerby.detection.labels import Labels
from passerby.people import People
from passerby.training.pictures import Picture
from passerby.video.source import Frame

FLESH = 0.07  # how far a body reaches beyond its joints, as a share of its size


def spaced(video: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """The frames that are a clip's step apart."""
    step = max(1, round(CLIP_STEP * fps))
    return (frame for frame in video if frame.index % step == 0)


def clips(frames: Iterable[Frame], length: int, random: np.random.Generator) -> Iterator[list[Frame]]:
    """Runs of up to `length` frames, newest first, about one a second. Seeking is slow, so all are read."""
    recent: deque[Frame] = deque(maxlen=length)
    for frame in frames:
        recent.appendleft(frame)
        if random.random() < CLIP_STEP:
            yield list(recent)


def picture_of(clip: list[Frame], people: People, before: People | None) -> Picture:
    """There are no masks, so the visible box is taken around the joints that show."""
    assert people.joints is not None and people.hidden is not None
    size = clip[0].size
    shown = ~people.hidden & ((people.joints >= 0) & (people.joints < size)).all(axis=2)
    low = np.where(shown[..., None], people.joints, np.inf).min(axis=1)
    high = np.where(shown[..., None], people.joints, -np.inf).max(axis=1)
    margin = FLESH * longest_sides(people.boxes)[:, None]
    framed = people.boxes.clip(0, np.tile(size, 2))
    visible = np.hstack([np.maximum(low - margin, framed[:, :2]), np.minimum(high + margin, framed[:, 2:])])
    clear = (shown.sum(axis=1) >= 2) & (visible[:, 2:] > visible[:, :2]).all(axis=1)
    labels = Labels.of_people(people[clear], before, visible[clear], size)
    return Picture([frame.image for frame in clip], labels, framed[~clear])
