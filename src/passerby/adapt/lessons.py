"""What the person branch is taught: real frames with their labels or tracks, and renders."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from passerby.adapt.site import Shot, Site, people_in
from passerby.adapt.staging import Render
from passerby.arrays import Bools, Floats
from passerby.boxes import coverage_matrix, iou_matrix, longest_sides
from passerby.detection.decode import _find_people
from passerby.detection.fields import JOINT_COUNT, STRIDE
from passerby.detection.labels import Labels
from passerby.detection.margin import tightened
from passerby.detection.runtime import Output, Runner
from passerby.detection.scales import SHORTEST, TALLEST
from passerby.training.cells import Cells
from passerby.training.rendered import FAINTEST
from passerby.video.source import Frame

CONFIDENT = 0.7  # the score of a detection that must not be lost
_MOST_CELLS, _MOST_FRAMES = 3e6, 300  # of real frames, in all
_SAME = 0.4  # IoU of a detection with the box that it is taken for
_HUNCH = 0.1  # the score of a detection that may be someone whom no track has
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
        truth = None if shot.studied.truth is None else people_in(shot.studied.truth)
        for frame in shot.studied.frames(count):
            if truth is None:
                boxes, counted = shot.tracks.at(frame.index).boxes, None
            elif len(here := truth[truth.frame == frame.index]):
                boxes, counted = here.boxes, here.counted
            else:  # perhaps empty, perhaps passed over by whoever labelled
                continue
            for output, zoom, size in self._passes(frame):
                labels, unlabelled = real_labels(output, tightened(boxes * np.tile(zoom, 2)), counted, size)
                yield Cells.of(output, labels, unlabelled, self._random)

    def _passes(self, frame: Frame) -> Iterator[tuple[Output, Floats, Sequence[int]]]:
        for scale in self._site.scales:
            scale *= 1 + self._random.uniform(-_ZOOM, _ZOOM)
            size = [2 * round(side * scale / 2) for side in self._site.size]
            yield self._run(frame.scaled(*size)), np.divide(size, frame.size), size


def real_labels(
    output: Output, boxes: Floats, counted: Bools | None, size: Sequence[int]
) -> tuple[Labels, Floats]:
    """The people to teach in a real frame, and the boxes in which anyone may be.

    Whomever the network found keeps the visible box and joints that it gave them, so it forgets neither.

    Args:
        boxes: (N, 4) whole bodies, in the pixels of the pass, whose picture has this `size`.
        counted: which of them are true people; None if they are only the tracker's. Then just those that
            the network saw are taught, with all its confident detections, and its hunches are left alone.
    """
    scores, visible, whole, joints = _find_people(output.fields.centre[0], output.fields.body)
    if counted is None:
        untracked = iou_matrix(whole, boxes).max(axis=1, initial=0) < _SAME
        boxes = np.vstack([boxes, whole[untracked & (scores >= CONFIDENT)]])
    overlaps = iou_matrix(boxes, whole)
    worth = np.where(overlaps >= _SAME, overlaps + scores / 2, 0)
    matches = np.array(linear_sum_assignment(worth, maximize=True))
    found, by = matches[:, worth[tuple(matches)] > 0]

    outlines, shown = _showing(boxes, size)
    labels = replace(Labels.of_boxes(boxes), visible=outlines, whole=boxes)
    labels.visible[found], labels.joints[found] = visible[by], joints[by].reshape(-1, JOINT_COUNT, 2)
    taught = np.isin(np.arange(len(boxes)), found)
    if counted is None:
        hunches = (scores >= _HUNCH) & (coverage_matrix(visible, boxes).max(axis=1, initial=0) < 0.3)
        taught &= _suits(boxes)
        return labels[taught], np.vstack([boxes[~taught], visible[hunches]])
    judged = counted & _suits(boxes)
    return labels[judged & (taught | (shown >= FAINTEST))], boxes[~judged]


def _suits(boxes: Floats) -> Bools:
    return (longest_sides(boxes) >= _HEIGHTS[0]) & (longest_sides(boxes) <= _HEIGHTS[1])


def _on_body(u: Floats, v: Floats) -> Bools:
    """Shoulders and all below are twice as wide as the head."""
    return (np.abs(u - 0.5) < np.where(v > 0.16, 0.4, 0.2)) & (np.abs(v - 0.5) < 0.5)


def _showing(boxes: Floats, size: Sequence[int]) -> tuple[Floats, Floats]:
    """A guess at each person's visible box and visible share. Whoever's feet are lower is in front."""
    sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    points = boxes[:, None, :2] + np.column_stack([_U, _V])[_on_body(_U, _V)] * sides[:, None]
    u, v = np.moveaxis((points[:, :, None] - boxes[:, :2]) / sides, -1, 0)
    hidden = (_on_body(u, v) & (boxes[:, 3] > boxes[:, None, None, 3])).any(axis=2)
    shown = (~hidden & ((points > 0) & (points < size)).all(axis=2))[..., None]
    low = np.where(shown, points, np.inf).min(axis=1) - _SPARE * sides
    high = np.where(shown, points, -np.inf).max(axis=1) + _SPARE * sides
    return np.hstack([low, high]), shown.mean(axis=(1, 2))
