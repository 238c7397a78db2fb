"""What the person branch is taught: real frames with their labels or tracks, and renders."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.adapt.mining import rows_of, trusted
from passerby.adapt.site import Shot, Site, people_in
from passerby.adapt.staging import Render
from passerby.arrays import Bools, Floats, Image
from passerby.boxes import BoxRows, from_ltwh, iou_matrix
from passerby.detection.decode import find_people
from passerby.detection.fields import JOINT_COUNT, STRIDE
from passerby.detection.labels import Labels
from passerby.detection.margin import tightened
from passerby.detection.runtime import Output, Runner
from passerby.detection.scales import SHORTEST, TALLEST
from passerby.training.cells import Cells
from passerby.training.rendered import FAINTEST
from passerby.video.blur import covered
from passerby.video.source import Frame

_MOST_CELLS, _MOST_FRAMES = 3e6, 300  # of real frames, in all
_SAME = 0.4  # IoU of a detection with the box that it is taken for
_PLAIN_VIEW = 0.6  # the visible share of someone who is taught on the tracker's word alone
_CHANGE, _REACH = 25, 9  # grey levels that differ from the background, and pixels that join such places
_ZOOM = 0.08  # by which the detector's own choice of scale may differ
_HEIGHTS = 0.3 * SHORTEST, 1.5 * TALLEST  # pixels of the people that one scale is asked to find
# Points on a standing body, as shares of its box, and the room that they leave around them.
_U, _V = (grid.ravel() for grid in np.meshgrid(np.linspace(0.15, 0.85, 8), np.linspace(0.03, 0.97, 16)))
_SPARE = np.array([0.12, 0.03])


class Teacher:
    """Turns pictures into cells of `model`'s trunk, at each scale that the site's people need."""

    def __init__(self, site: Site, model: Path, threads: int | None) -> None:
        self._site, self._run = site, Runner(model, threads, False, trunk=True)
        self._random = np.random.default_rng(0)

    def real(self) -> Iterator[Cells]:
        """Frames of all shots, in turn, so that whatever time allows is spread over them."""
        site = self._site
        cells = np.prod(site.size) * np.square(site.scales).sum() / STRIDE**2
        count = max(int(min(_MOST_CELLS / cells, _MOST_FRAMES) / len(site.shots)), 1)
        lessons = [self._shot(shot, count) for shot in site.shots]
        while lessons:
            if (lesson := next(lessons[0], None)) is not None:
                lessons.append(lessons[0])
                yield lesson
            del lessons[0]

    def rendered(self, render: Render) -> Iterator[Cells]:
        truth, frame = render.truth, Frame.of(render.image)
        labels = Labels.of_people(truth.people(), None, truth.visible_boxes, frame.size)
        for output, zoom, _ in self._passes(frame):
            scaled = labels.moved(np.column_stack([np.diag(zoom), (0, 0)]))
            taught = (truth.visible >= FAINTEST) & _suits(scaled.whole)
            unlabelled = scaled.visible[~taught & (truth.visible > 0)]
            yield Cells.of(output, scaled[taught], unlabelled, self._random)

    def _shot(self, shot: Shot, count: int) -> Iterator[Cells]:
        truth, tracks = shot.studied.truth, shot.tracks
        rows = rows_of(tracks)[trusted(tracks)] if truth is None else people_in(truth)
        for frame in shot.studied.frames(count):
            here = rows[rows.frame == frame.index]
            if truth is not None and not len(here):  # perhaps empty, perhaps passed over by whoever labelled
                continue
            doubts = _unexplained(frame, shot.background, here.boxes) if truth is None else np.empty((0, 4))
            for output, zoom, size in self._passes(frame):
                scaled = replace(here, boxes=tightened(here.boxes * np.tile(zoom, 2)))
                labels, unlabelled = real_labels(output, scaled, size, truth is not None)
                yield Cells.of(
                    output, labels, np.vstack([unlabelled, doubts * np.tile(zoom, 2)]), self._random
                )

    def _passes(self, frame: Frame) -> Iterator[tuple[Output, Floats, Sequence[int]]]:
        for scale in self._site.scales:
            scale *= 1 + self._random.uniform(-_ZOOM, _ZOOM)
            size = [2 * round(side * scale / 2) for side in self._site.size]
            yield self._run(frame.scaled(*size)), np.divide(size, frame.size), size


def real_labels(output: Output, rows: BoxRows, size: Sequence[int], true: bool) -> tuple[Labels, Floats]:
    """The people to teach in a real frame, and the boxes in which anyone may be.

    Whomever the network found keeps the visible box and joints that it gave them, so it forgets neither.

    Args:
        rows: whole bodies, in the pixels of the pass, whose picture has this `size`.
        true: they are labels. Of the tracker's rows, only those that the network saw or that are in plain
            view are taught. What else it saw is background, unless the caller knows better.
    """
    scores, visible, whole, joints = find_people(output.fields.centre[0], output.fields.body)
    boxes, counted = rows.boxes, True if rows.counted is None else rows.counted
    overlaps = iou_matrix(boxes, whole)
    worth = np.where(overlaps >= _SAME, overlaps + scores / 2, 0)
    matches = np.array(linear_sum_assignment(worth, maximize=True))
    found, by = matches[:, worth[tuple(matches)] > 0]

    outlines, shown = _showing(boxes, size)
    labels = replace(Labels.of_boxes(boxes), visible=outlines, whole=boxes)
    labels.visible[found], labels.joints[found] = visible[by], joints[by].reshape(-1, JOINT_COUNT, 2)
    seen, judged = np.isin(np.arange(len(boxes)), found), counted & _suits(boxes)
    if true:
        return labels[judged & (seen | (shown >= FAINTEST))], boxes[~judged]
    taught = judged & (seen | (shown >= _PLAIN_VIEW))
    return labels[taught], boxes[~taught]


def _unexplained(frame: Frame, background: Image, boxes: Floats) -> Floats:
    """Boxes around what differs from the background outside these ones: it may be someone who was missed."""
    size = background.shape[1], background.shape[0]
    zoom = np.tile(np.divide(size, frame.size), 2)
    changed = np.maximum.reduce(cv2.split(cv2.absdiff(frame.scaled(*size), background))) > _CHANGE
    solid = cv2.erode(changed.view(np.uint8), np.ones((3, 3), np.uint8)) & ~covered(
        boxes * zoom, changed.shape
    )
    grown = cv2.dilate(solid, np.ones((_REACH, _REACH), np.uint8))
    return from_ltwh(cv2.connectedComponentsWithStats(grown)[2][1:, :4].astype(float)) / zoom


def _suits(boxes: Floats) -> Bools:
    """Whose size is one to teach. A label may be a mere line."""
    sides = boxes[:, 2:] - boxes[:, :2]
    return (sides.min(axis=1) > 1) & (sides.max(axis=1) >= _HEIGHTS[0]) & (sides.max(axis=1) <= _HEIGHTS[1])


def _on_body(u: Floats, v: Floats) -> Bools:
    """Shoulders and all below are twice as wide as the head."""
    return (np.abs(u - 0.5) < np.where(v > 0.16, 0.4, 0.2)) & (np.abs(v - 0.5) < 0.5)


def _showing(boxes: Floats, size: Sequence[int]) -> tuple[Floats, Floats]:
    """A guess at each person's visible box and visible share. Whoever's feet are lower is in front."""
    sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    points = boxes[:, None, :2] + np.column_stack([_U, _V])[_on_body(_U, _V)] * sides[:, None]
    u, v = np.moveaxis((points[:, :, None] - boxes[:, :2]) / sides, -1, 0)
    hidden = (_on_body(u, v) & (boxes[:, 3] > boxes[:, None, None, 3])).any(axis=2)
    shown = np.expand_dims(~hidden & ((points > 0) & (points < size)).all(axis=2), 2)
    low = np.where(shown, points, np.inf).min(axis=1) - _SPARE * sides
    high = np.where(shown, points, -np.inf).max(axis=1) + _SPARE * sides
    return np.hstack([low, high]), shown.mean(axis=(1, 2))
