"""Cutting one augmented tile, with its labels, out of a picture."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from passerby.arrays import Floats, Image
from passerby.boxes import areas
from passerby.detection.labels import HIDDEN, VISIBLE, Labels
from passerby.training.degrade import recolour, soften
from passerby.training.pictures import Picture
from passerby.training.sway import sway

NARROWEST = 24  # pixels; a strip thinner than this is added to its neighbour
SMALLEST_PERSON = 24  # pixels; smaller ones are neither people nor background
MOST_ENLARGED = 1.8
WIDEST_EMPTY = 110  # pixels, roughly; a tile without people teaches little for its room


class Tile(NamedTuple):
    frames: NDArray[np.uint8]  # (frames, height, width, 3), from the newest back
    labels: Labels
    unlabelled: Floats


def cut(picture: Picture, height: int, room: int, frames: int, random: np.random.Generator) -> Tile:
    """A tile `height` pixels high and at most `room` wide, around one of the picture's people, if any."""
    labels, extent = picture.labels, np.array(picture.frames[0].shape[1::-1])
    if len(labels):
        anchor = _choose_person(labels, height, random)
        box = labels.visible[anchor]
        sides = np.maximum(box[2:] - box[:2], 1)
        kind = random.random()
        in_scene = kind < (0.5 if picture.rendered else 0.14) and picture.everyone_labelled
        filled = random.uniform(max(0.2, 46 / height), 0.85) if in_scene else random.uniform(0.62, 1.0)
        if kind > 0.9:  # near, and cut off by the frame
            filled = random.uniform(1.0, 1.8)
        scale = min(filled * height / max(sides[1], 0.55 * labels.sizes[anchor]), MOST_ENLARGED)
        width = (
            height * random.uniform(0.8, 2) if in_scene else sides[0] * scale * random.uniform(0.95, 1.7) + 10
        )
    else:
        box = np.tile(random.random(2) * extent, 2)
        scale = max(height / extent[1], math.exp(random.uniform(-1.0, 0.4)))
        width = min(height, WIDEST_EMPTY) * random.uniform(0.4, 1.2)
    width = max(NARROWEST, int(min(width, extent[0] * scale)))
    size = np.array([room if room - width < max(NARROWEST, 0.25 * height) else width, height])

    matrix = _view(box, scale, size, extent, random)
    pan = _pan(frames, picture.rendered, random)
    # One tall picture, so that all the frames get the same light and lens.
    image = recolour(np.vstack([_warp(picture, k, matrix, pan[k], size) for k in range(frames)]), random)
    if random.random() < (0.85 if picture.rendered else 0.2):
        image = soften(image, random)
    labels = labels.moved(matrix)
    clip, previous = image.reshape(frames, height, -1, 3), labels.previous + pan[min(1, frames - 1)]
    if frames > 1 and len(picture.frames) == 1:
        clip, previous = sway(clip, previous, random)
    labels = replace(labels, previous=previous)
    unlabelled = Labels.of_boxes(picture.crowds).moved(matrix).visible
    if not picture.everyone_labelled:
        unlabelled = np.vstack(
            [unlabelled, _all_but(labels.visible[anchor] if len(labels) else np.zeros(4), size)]
        )
    return _framed(Tile(clip, labels, unlabelled))


def cover(tile: Tile, patch: Image, random: np.random.Generator) -> Tile:
    """Hide one side of the tile behind `patch`, a picture without people, as a wall or a car would."""
    height, width = tile.frames.shape[1:3]
    open_part = np.array([0, 0, width, height])
    side = random.choice(4, p=[0.17, 0.06, 0.17, 0.6])
    open_part[side] = (height if side % 2 else width) * random.uniform(
        *((0.2, 0.45) if side < 2 else (0.4, 0.8))
    )
    x1, y1, x2, y2 = open_part
    frames = np.tile(cv2.resize(patch, (width, height)), (len(tile.frames), 1, 1, 1)).astype(np.uint8)
    frames[:, y1:y2, x1:x2] = tile.frames[:, y1:y2, x1:x2]
    return _framed(tile._replace(frames=frames), open_part)


def blot(tile: Tile, scenery: Image, random: np.random.Generator) -> Tile:
    """Hide a joint and its surroundings behind a scrap of `scenery`, as a bag, a post or a branch would."""
    labels = tile.labels
    shown = np.argwhere(labels.states == VISIBLE)
    if not len(shown):
        return tile
    person, joint = shown[random.integers(len(shown))]
    height, width = tile.frames.shape[1:3]
    middle = labels.joints[person, joint] + random.normal(0, 0.03, 2) * labels.sizes[person]
    sides = random.uniform((0.1, 0.15), (0.28, 0.55)) * labels.sizes[person]
    shape = middle.tolist(), sides.tolist(), random.uniform(0, 180)
    mask = np.zeros((height, width), np.uint8)
    if random.random() < 0.5:
        cv2.ellipse(mask, shape, 1, cv2.FILLED)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(shape).astype(np.int32), 1)
    frames, scrap = tile.frames.copy(), cv2.resize(scenery, (width, height))
    for frame in frames:
        cv2.copyTo(scrap, mask, frame)
    columns, rows = (
        np.nan_to_num(labels.joints).clip(0, (width - 1, height - 1)).astype(int).transpose(2, 0, 1)
    )
    covered = (mask[rows, columns] > 0) & (labels.states == VISIBLE)
    return Tile(frames, replace(labels, states=np.where(covered, HIDDEN, labels.states)), tile.unlabelled)


def _pan(frames: int, rendered: bool, random: np.random.Generator) -> Floats:
    """(frames, 2) how far a simulated camera shifts each frame, lest "still" should come to mean "real"."""
    if frames == 1 or random.random() < (0.8 if rendered else 0.3):
        return np.zeros((frames, 2))
    steps = random.normal(0, (6, 2.5)) + random.normal(0, 0.5, (frames, 2))
    return np.cumsum(steps, axis=0) - steps[0]


def _choose_person(labels: Labels, height: int, random: np.random.Generator) -> int:
    """Prefer people with joints, and those large enough to fill the tile without turning to mush."""
    odds = np.cumsum(labels.worth() * np.minimum(labels.sizes / height, 0.7) ** 2 + 1e-9)
    return int(np.searchsorted(odds, random.random() * odds[-1]))


def _view(box: Floats, scale: float, size: Floats, extent: Floats, random: np.random.Generator) -> Floats:
    """The affine map from the picture to a tile that shows `box` somewhere."""
    window = size / scale
    slack = window - (box[2:] - box[:2])
    place = random.random(2)
    if slack[1] < 0 and random.random() < 0.8:  # frames cut off feet more often than heads
        slack[1] = 0.15 * window[1]
    corner = box[:2] - slack * place
    corner = np.clip(corner, np.minimum(0, extent - window), np.maximum(0, extent - window))
    angle = random.normal(0, 0.16 if random.random() < 0.3 else 0.03)
    stretch = math.exp(random.normal(0, 0.06)) * (1 if random.random() < 0.5 else -1)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    linear = np.array([[stretch * cos, -stretch * sin], [sin, cos]])
    return np.column_stack([linear, size / 2 - linear @ (corner + window / 2)])


def _warp(picture: Picture, back: int, matrix: Floats, pan: Floats, size: Floats) -> Image:
    halvings = max(0, math.ceil(math.log2(0.6 / matrix[1, 1])))
    linear = matrix[:, :2] * 2**halvings
    # OpenCV puts a pixel's centre on whole numbers; we put its corner there.
    shift = matrix[:, 2] + pan + linear.sum(axis=1) / 2 - 0.5
    whole = np.column_stack([linear, shift])
    warped = cv2.warpAffine(picture.frame(back, halvings), whole, size.tolist(), borderValue=(114, 114, 114))
    return np.asarray(warped, np.uint8)


def _all_but(box: Floats, size: Floats) -> Floats:
    width, height = size
    return np.array(
        [
            [0, 0, box[0], height],
            [box[2], 0, width, height],
            [0, 0, width, box[1]],
            [0, box[3], width, height],
        ]
    )


def _framed(tile: Tile, frame: Floats | None = None) -> Tile:
    """Restate the labels for what shows within `frame`, by default the whole tile."""
    frame = np.array([0, 0, *tile.frames.shape[2:0:-1]]) if frame is None else frame
    low, high = frame[[0, 1, 0, 1]], frame[[2, 3, 2, 3]]
    labels = tile.labels
    visible = labels.visible.clip(low, high)
    sides = visible[:, 2:] - visible[:, :2]
    clear = (areas(visible) > 0.27 * areas(labels.visible)) & (sides.min(axis=1) > 3)
    clear &= ~(areas(visible) < 0.1 * areas(labels.whole))
    clear &= labels.sizes >= SMALLEST_PERSON
    outside = ((labels.joints < frame[:2]) | (labels.joints > frame[2:])).any(axis=2)
    labels = replace(labels, visible=visible, states=np.where(outside, HIDDEN, labels.states))
    unlabelled = np.vstack([tile.unlabelled.clip(low, high), visible[~clear]])
    return Tile(tile.frames, labels[clear], unlabelled[(unlabelled[:, 2:] > unlabelled[:, :2]).all(axis=1)])
