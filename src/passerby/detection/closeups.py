"""A second look at each person in a photo, at the size that the network knows best, and in a mirror."""

from dataclasses import replace
from typing import NamedTuple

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
AT_ONCE = 10  # looks, which share the threads
FIRST_SHARE = 0.3  # of the first look in the score
FOUND_AGAIN, SAME_PERSON = 0.3, 0.7  # IoU


class View(NamedTuple):
    """A close-up, and the way from its pixels to the photo's."""

    image: Image
    scale: Floats
    corner: Floats


def looked_at_closely(people: People, photo: Image, run: Runner) -> People:
    """The people, surest first, as a close look sees them. Whoever it does not see again is left out."""
    people = people[np.argsort(-people.scores, kind="stable")[: np.sum(people.scores >= WORTH_A_LOOK)]]
    looks = []
    for first in range(0, min(len(people), MOST_LOOKS), AT_ONCE):
        group = [people[n : n + 1] for n in range(first, min(first + AT_ONCE, len(people)))]
        views = [_view(person, photo, run.record.mean) for person in group]
        outputs = run.each([(view.image[:, ::way], ()) for view in views for way in (1, -1)])
        for person, view, plain, mirror in zip(group, views, outputs[::2], outputs[1::2], strict=True):
            fields = Fields(
                *((a + b) / 2 for a, b in zip(plain.fields, mirror.fields.mirrored(), strict=True))
            )
            looks.append(_found_again(person, decode(fields).moved(view.scale, view.corner), photo))
    people = People.concatenate([*looks, people[MOST_LOOKS:]])
    people = people[np.argsort(-people.scores, kind="stable")]
    return people[unrivalled(iou_matrix(people.boxes, people.boxes) > SAME_PERSON)]


def _view(person: People, photo: Image, grey: float) -> View:
    box = _in_photo(person, photo)
    # Someone whom the frame cuts off is enlarged no more than if half of them showed.
    scale = min(SIZE / max(longest_sides(box)[0], 0.55 * longest_sides(person.boxes)[0]), MOST_ENLARGED)
    size = SIZE_STEP * np.ceil((scale * (box[0, 2:] - box[0, :2]) + MARGIN) / SIZE_STEP).astype(int)
    window = np.maximum(1, np.rint(size / scale)).astype(int)
    corner = np.rint(centres(box)[0] - window / 2).astype(int)
    shift = np.column_stack([np.eye(2), -corner])
    cut = cv2.warpAffine(photo, shift, window.tolist(), flags=cv2.INTER_NEAREST, borderValue=[grey] * 3)
    return View(resize(np.asarray(cut, np.uint8), *size.tolist()), window / size, corner)


def _found_again(person: People, found: People, photo: Image) -> People:
    overlaps = iou_matrix(_in_photo(person, photo), _in_photo(found, photo))[0]
    best = np.argsort(-(overlaps**2) * found.scores)[:1]
    found = found[best[overlaps[best] >= FOUND_AGAIN]]
    return replace(found, scores=found.scores ** (1 - FIRST_SHARE) * person.scores**FIRST_SHARE)


def _in_photo(people: People, photo: Image) -> Floats:
    return people.boxes.clip(0, np.tile(photo.shape[1::-1], 2))
