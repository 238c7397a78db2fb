"""A picture of the scene without the people who pass through it."""

from collections.abc import Sequence

import cv2
import numpy as np

from passerby.arrays import Image
from passerby.tracks import Footage
from passerby.video.blur import Heads, covered, hide
from passerby.video.source import Frame

_LONGEST_SIDE = 1280
_MOST_KEPT = 12
_FIRST_SPACING = 2.0  # seconds at most, so that a long run that ends early has several


def sample(kept: dict[float, bytes], frame: Frame, footage: Footage) -> None:
    """Keep a few of the frames shown, as JPEG files by their times, spread evenly however many follow."""
    times = list(kept)
    spacing = min(footage.frames / footage.fps / (_MOST_KEPT - 1), _FIRST_SPACING)
    if times[1:]:
        spacing = max(spacing, (times[-1] - times[0]) / (len(times) - 1))
    if times and frame.time < times[-1] + spacing - 1e-6:
        return
    picture = cv2.cvtColor(frame.scaled(*fitted(frame.size, _LONGEST_SIDE)), cv2.COLOR_RGB2BGR)
    kept[float(frame.time)] = cv2.imencode(".jpg", picture)[1].tobytes()
    if len(kept) == _MOST_KEPT:
        for time in list(kept)[1::2]:
            del kept[time]


def fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """The size, shrunk if need be until no side is longer."""
    scale = min(longest / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def empty_scene(kept: dict[float, bytes], *, moving: bool) -> tuple[Image | None, list[float]]:
    """The kept frames' median, or one of them if the camera is `moving`; and the times of those used."""
    times = list(kept)[len(kept) // 2 :][:1] if moving else list(kept)
    images = [np.asarray(cv2.imdecode(np.frombuffer(kept[t], np.uint8), cv2.IMREAD_COLOR_RGB)) for t in times]
    for turn in range(len(images)):  # sorts all pixels at once, many times faster than np.median
        for n in range(turn % 2, len(images) - 1, 2):
            images[n : n + 2] = np.minimum(*images[n : n + 2]), np.maximum(*images[n : n + 2])
    return images[len(images) // 2] if images else None, times


def hide_heads(scene: Image, times: Sequence[float], heads: Heads, source_width: int) -> None:
    """Hide, in place, where enough of the scene's frames had a head for it to show in their median."""
    regions = [heads.at(time) * (scene.shape[1] / source_width) for time in times]
    votes = np.sum([covered(boxes, scene.shape) for boxes in regions], axis=0)
    hide(scene, np.concatenate(regions), (votes >= len(times) / 3).astype(np.uint8))
