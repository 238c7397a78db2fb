"""A second look at each person in a photo, at the size that the network knows best, and in a mirror."""

from dataclasses import replace

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.boxes import centres, iou_matrix, longest_sides
from passerby.detection.decode import decode
from passerby.detection.fields import SIZE_STEP, Fields
from passerby.detection.runtime import Runner
from passerby.detection.scales import unrivalled
from passerby.people import People
from passerby.video.pictures import resize

SIZE = 160.0  # pixels of the network's input
MARGIN = 40.0
MOST_ENLARGED = 3.0
WORTH_A_LOOK = 0.1  # the score
MOST_LOOKS = 200  # in one photo; anyone further down the list stays as first seen
FIRST_SHARE = 0.3  # of the first look in the score
FOUND_AGAIN, SAME_PERSON = 0.3, 0.7  # IoU


def looked_at_closely(people: People, photo: Image, run: Runner) -> People:
    """The people, surest first, as a close look sees them. Whoever it does not see again is left out."""
    people = people[np.argsort(-people.scores, kind="stable")[: np.sum(people.scores >= WORTH_A_LOOK)]]
    looks = [_look(people[n : n + 1], photo, run) for n in range(min(len(people), MOST_LOOKS))]
    people = People.concatenate([*looks, people[MOST_LOOKS:]])
    people = people[np.argsort(-people.scores, kind="stable")]
    return people[unrivalled(iou_matrix(people.boxes, people.boxes) > SAME_PERSON)]


def _look(person: People, photo: Image, run: Runner) -> People:
    frame = np.tile(photo.shape[1::-1], 2)
    box = person.boxes.clip(0, frame)
    # Someone whom the frame cuts off is enlarged no more than if half of them showed.
    scale = min(SIZE / max(longest_sides(box)[0], 0.55 * longest_sides(person.boxes)[0]), MOST_ENLARGED)
    size = SIZE_STEP * np.ceil((scale * (box[0, 2:] - box[0, :2]) + MARGIN) / SIZE_STEP).astype(int)
    window = np.maximum(1, np.rint(size / scale)).astype(int)
    corner = np.rint(centres(box)[0] - window / 2).astype(int)
    image = resize(_cut(photo, corner, window, run.record.mean), *size.tolist())
    views = run(image).fields, run(image[:, ::-1]).fields.mirrored()
    fields = Fields(*((a + b) / 2 for a, b in zip(*views, strict=True)))
    found = decode(fields).moved(window / size, corner)
    overlaps = iou_matrix(box, found.boxes.clip(0, frame))[0]
    best = np.argsort(-(overlaps**2) * found.scores)[:1]
    found = found[best[overlaps[best] >= FOUND_AGAIN]]
    return replace(found, scores=found.scores ** (1 - FIRST_SHARE) * person.scores**FIRST_SHARE)


def _cut(photo: Image, corner: Floats, window: Floats, grey: float) -> Image:
    """A window on the photo, grey where it reaches beyond it."""
    shift = np.column_stack([np.eye(2), -corner])
    cut = cv2.warpAffine(photo, shift, window.tolist(), flags=cv2.INTER_NEAREST, borderValue=[grey] * 3)
    return np.asarray(cut, np.uint8)
