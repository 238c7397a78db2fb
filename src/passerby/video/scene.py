"""A picture of the scene without the people who pass through it."""

from collections.abc import Sequence

import cv2
import numpy as np

from passerby.arrays import Image
from passerby.video.blur import Heads, covered, hide
from passerby.video.source import Frame

_LONGEST_SIDE = 1280
_MOST_KEPT = 12


class SceneSampler:
    """Keeps a few frames, spread evenly over a recording whose length is not known."""

    def __init__(self) -> None:
        self._kept: list[tuple[float, np.ndarray]] = []  # as JPEG, since they are saved with each checkpoint
        self._seen, self._stride = 0, 1

    def see(self, frame: Frame) -> None:
        if self._seen % self._stride == 0:
            scale = min(_LONGEST_SIDE / max(frame.size), 1)
            width, height = (max(round(side * scale), 1) for side in frame.size)
            encoded = cv2.imencode(".jpg", frame.scaled(width, height)[..., ::-1])[1]
            self._kept.append((float(frame.time), encoded))
            if len(self._kept) == _MOST_KEPT:
                self._kept, self._stride = self._kept[::2], 2 * self._stride
        self._seen += 1

    def scene(self, *, moving: bool) -> tuple[Image | None, list[float]]:
        """The frames' median, or one frame if the camera is `moving`; and the times of those used."""
        kept = self._kept[len(self._kept) // 2 :][:1] if moving else self._kept
        images = [
            np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))[..., ::-1].copy() for _, encoded in kept
        ]
        for turn in range(len(images)):  # sorts all pixels at once, many times faster than np.median
            for n in range(turn % 2, len(images) - 1, 2):
                images[n : n + 2] = np.minimum(*images[n : n + 2]), np.maximum(*images[n : n + 2])
        return images[len(images) // 2] if images else None, [time for time, _ in kept]


def hide_heads(scene: Image, times: Sequence[float], heads: Heads, source_width: int) -> None:
    """Hide, in place, where enough of the scene's frames had a head for it to show in their median."""
    regions = [heads.at(time) * (scene.shape[1] / source_width) for time in times]
    votes = np.sum([covered(boxes, scene.shape) for boxes in regions], axis=0)
    hide(scene, np.concatenate(regions), (votes >= len(times) / 3).astype(np.uint8))
