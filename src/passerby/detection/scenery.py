"""False alarms that the pixels give away: a coat on the grass, a bollard, or a figure in a blank picture."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from passerby.arrays import Image
from passerby.people import People

FEWEST_PICTURES = 3
UNLIKE = 10  # grey levels
ALIVE = 0.03  # of a box; so much differs even if someone stands still, or only their head shows
CLEAR_JOINTS = 0.5  # the mean score of the joints of a person in plain view
FLAT = 5  # levels, within which nine tenths of a blank box lie
_GRID = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(-1, 2)


def scenery_of(thumbnails: Sequence[Image]) -> Image | None:
    """What pictures from far apart in time have in common."""
    if len(thumbnails) < FEWEST_PICTURES:
        return None
    return np.sort(thumbnails, axis=0)[len(thumbnails) // 2]


def doubted(people: People, size: tuple[int, ...], thumbnail: Image, scenery: Image | None) -> People:
    """Those who match the scenery keep their scores only if they are sure, and their joints are clear.

    `size` is that of the picture whose pixels the people are in.
    """
    if scenery is None:
        return people
    assert people.joint_scores is not None
    sums = cv2.integral((cv2.absdiff(thumbnail, scenery) > UNLIKE).view(np.uint8))
    extent = np.tile(thumbnail.shape[::-1], 2)
    x1, y1, x2, y2 = np.rint(people.boxes * extent / np.tile(size, 2)).clip(0, extent).astype(int).T
    areas = (x2 - x1) * (y2 - y1)
    unlike = (sums[y2, x2] - sums[y1, x2] - sums[y2, x1] + sums[y1, x1]) / np.maximum(areas, 1)
    proved = (people.scores * np.minimum(people.joint_scores.mean(axis=1) / CLEAR_JOINTS, 1)) ** 2
    return replace(people, scores=proved + (people.scores - proved) * np.minimum(unlike / ALIVE, 1))


def not_blank(people: People, image: Image) -> People:
    """The network can take the edges of a flat picture for someone very near."""
    boxes = people.boxes.clip(0, np.tile(image.shape[1::-1], 2) - 1)[:, None]
    columns, rows = np.moveaxis(
        (boxes[..., :2] + _GRID * (boxes[..., 2:] - boxes[..., :2])).astype(int), -1, 0
    )
    levels = np.sort(image[rows, columns], axis=1)
    return people[(levels[:, -5] - levels[:, 4]).max(axis=1) > FLAT]
