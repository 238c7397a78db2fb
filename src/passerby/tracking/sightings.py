"""Detections as the tracker sees them: rated, measured along the filter's axes, and checked for cover."""

import math

import numpy as np

from passerby.arrays import Floats
from passerby.boxes import feet
from passerby.camera import Camera
from passerby.compiled import inner, kernel
from passerby.tracking.records import Records
from passerby.tracking.scores import rate

BODY = 1.7  # metres in a body height
_FORESHORTENING = 2.0  # of the ground, down the picture against across it, when there is no camera

SIGHTING = np.dtype(
    [
        ("place", "f8", 4),  # along the filter's axes, with the camera's motion taken out
        ("speed", "f8", 2),  # from the temporal affinity fields; NaN without them
        ("ground", "f8", 2),  # metres; NaN without a camera
        ("metres", "f8", 2),  # of ground in a pixel at the feet, across and down
        ("size", "f8"),  # the box's longer side, which is the unit of length
        ("quality", "f8"),
        ("worth", "f8"),  # as evidence of a person: the quality, less if a better box says the same
        ("cover", "f8"),  # the share behind nearer people
        ("blur", "f8"),  # extra variance, as a multiple of the sway's
        ("confidence", "f8"),  # in the match with its track
        ("serial", "i8"),  # of that track; 0 for none
        ("low", "i8"),  # whether the score is at the low end of the detector's range
    ]
)

Box = tuple[float, float, float, float]


@kernel
def measure(boxes: Floats, scores: Floats, scales: Records, choices: Records, sightings: Records) -> int:
    """Fill in one frame's sightings. Returns -1, or, with nothing changed, a row that is not a detection."""
    for j in range(len(boxes)):
        width, height = boxes[j, 2] - boxes[j, 0], boxes[j, 3] - boxes[j, 1]
        if not (0 <= width < 1e9 and 0 <= height < 1e9 and math.isfinite(scores[j])):
            return j
    settings = choices[0]
    rate(scales[0], scores, sightings)
    for j in range(len(boxes)):
        s = sightings[j]
        width, height = boxes[j, 2] - boxes[j, 0], boxes[j, 3] - boxes[j, 1]
        if width == 0 or height == 0:  # clipped away at the picture's edge
            width, height, s.quality = 1.0, 1.0, 0.0
        s.place[0], s.place[1] = boxes[j, 0] + width / 2, boxes[j, 1] + height / 2
        s.place[2], s.place[3], s.size = math.log(width), math.log(height), max(width, height)
        s.metres[0], s.metres[1] = BODY / s.size, _FORESHORTENING * BODY / s.size
        s.speed[0] = s.speed[1] = s.ground[0] = s.ground[1] = np.nan
    for j in range(len(boxes)):
        s, box, twin = sightings[j], box_of(boxes, j), 0.0
        for k in range(len(boxes)):
            beside = boxes[k, 0] > box[2] or boxes[k, 2] < box[0]
            if not beside and (scores[k] > scores[j] or (scores[k] == scores[j] and k < j)):
                twin = max(twin, overlap(box, box_of(boxes, k)))
        s.worth = s.quality - settings.twin_cost * max(twin - 0.4, 0.0)
        s.cover = covered(box, boxes, sightings, 0.0)
        s.blur = settings.weak_blur * (1 - s.quality) ** 2.0 + settings.cover_blur * s.cover
    return -1


def put_on_ground(sightings: Records, boxes: Floats, camera: Camera) -> None:
    steps = feet(boxes)[:, None] + np.array([(0, 0), (1, 0), (0, 1)])
    ground = camera.to_ground(steps.reshape(-1, 2)).reshape(-1, 3, 2)
    metres = np.linalg.norm(ground[:, 1:] - ground[:, :1], axis=2)
    sightings["ground"] = ground[:, 0]
    sightings["metres"] = np.where(np.isnan(metres), sightings["metres"], metres)


@inner
def covered(box: Box, boxes: Floats, sightings: Records, margin: float) -> float:
    """The share of a box that is behind people: those whose feet are lower, give or take `margin` heights."""
    x1, y1, x2, y2 = box
    clear, level = 1.0, y2 - margin * (y2 - y1)
    for k in range(len(boxes)):
        across = min(x2, boxes[k, 2]) - max(x1, boxes[k, 0])
        if across > 0 and boxes[k, 3] > level and boxes[k, 1] < y2 and sightings[k].quality > 0.5:
            clear *= 1 - across * (min(y2, boxes[k, 3]) - max(y1, boxes[k, 1])) / ((x2 - x1) * (y2 - y1))
    return 1 - clear


@inner
def exposure(cover: float) -> float:
    """How surely a detector should see someone with this share covered."""
    return max(1 - cover / 0.7, 0.0)


@inner
def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    across, down = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    if across <= 0 or down <= 0:
        return 0.0
    return across * down / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - across * down)


@inner
def box_of(boxes: Floats, j: int) -> Box:
    return boxes[j, 0], boxes[j, 1], boxes[j, 2], boxes[j, 3]


@inner
def corners(x: float, y: float, log_width: float, log_height: float) -> Box:
    half_width, half_height = math.exp(log_width) / 2, math.exp(log_height) / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def to_boxes(places: Floats) -> Floats:
    """(N, 4) corners from (N, 4) places along the filter's axes."""
    half = np.exp(places[:, 2:]) / 2
    return np.hstack([places[:, :2] - half, places[:, :2] + half])
