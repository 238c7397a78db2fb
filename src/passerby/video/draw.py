"""How people look in the overlay: skeletons or boxes, trails and labels."""

import colorsys
from collections import deque

import numpy as np

from passerby.arrays import Bools, Floats, Image
from passerby.boxes import feet
from passerby.people import People
from passerby.skeleton import JOINTS, LIMBS
from passerby.video.pen import Colour, Pen

TRAIL_SECONDS = 1.6
_TRAIL_SMOOTHING = 0.12  # seconds; a box's bottom edge bobs with every step
_TRAIL_OPACITIES = (0.12, 0.28, 0.48, 0.72)  # from the oldest piece to the newest
_UNSEEN_OPACITY = 0.55
_HIDDEN_LIMB_OPACITY = 0.7
_SHADOW: Colour = (12, 14, 20)
_BONES = np.array([*LIMBS, (JOINTS.index("right_hip"), JOINTS.index("left_hip"))])


def colour_of(person: int) -> Colour:
    """A bright colour for an id. Steps of the golden angle keep ids that are close in time far apart."""
    hue = (0.47 + (person % 100_003) * 0.381966) % 1
    pure = colorsys.hsv_to_rgb(hue, 1, 1)
    # Video keeps colour at half the resolution of brightness, so a thin line has to be bright to survive.
    brightness = colorsys.rgb_to_yiq(*pure)[0]
    white = max(1 - (0.40, 0.32)[person % 2] / (1 - brightness), 0.2)
    red, green, blue = (round(255 * (white + (1 - white) * part)) for part in pure)
    return red, green, blue


class Painter:
    """Draws the frames of one video in order, remembering where people have just been."""

    def __init__(self) -> None:
        self._trails: dict[int, deque[tuple[float, float, float]]] = {}  # time, x, y

    def draw(self, image: Image, people: People, time: float = 0.0) -> None:
        """Draw on an RGB picture, in place. People without ids get colours, but no labels or trails."""
        pen = Pen(image)
        people = people[np.flatnonzero(np.isfinite(people.boxes).all(axis=1))]
        people = people[np.argsort(people.boxes[:, 3], kind="stable")]  # the nearest last, on top
        heights = (people.boxes[:, 3] - people.boxes[:, 1]).clip(1, 2 * len(image)).tolist()
        positions = feet(people.boxes)
        ids = list(range(len(people))) if people.ids is None else people.ids.tolist()
        opacities = np.ones(len(people)) if people.seen is None else np.where(people.seen, 1, _UNSEEN_OPACITY)

        if people.ids is not None:
            self._extend_trails(ids, positions, time)
            for person, height, position in zip(ids, heights, positions, strict=True):
                trail = np.array(self._trails[person])
                # Smoothing lags, so the trail is eased forwards until it ends at the feet.
                nearness = np.exp((trail[:, :1] - time) / (3 * _TRAIL_SMOOTHING))
                trail[:, 1:] += nearness * (position - trail[-1, 1:])
                _draw_trail(pen, trail, colour_of(person), _thickness(height))

        tops = np.column_stack([positions[:, 0], people.boxes[:, 1]])
        for n, (person, height, opacity) in enumerate(zip(ids, heights, opacities, strict=True)):
            if people.joints is None or not _placed(people.joints[n]).any():
                _draw_box(pen, people.boxes[n], colour_of(person), _thickness(height), opacity)
                continue
            hidden = np.zeros(len(JOINTS), bool) if people.hidden is None else people.hidden[n]
            _draw_skeleton(pen, people.joints[n], hidden, colour_of(person), height, opacity)
            if _placed(people.joints[n, 0]):
                tops[n] = people.joints[n, 0]

        if people.ids is not None:
            in_view = ((people.boxes[:, :2] < image.shape[1::-1]) & (people.boxes[:, 2:] > 0)).all(axis=1)
            for n in np.flatnonzero(in_view).tolist():
                size = round(min(max(9 + heights[n] / 28, 11, len(image) / 60), max(len(image) / 40, 15)))
                x, y = tops[n].tolist()
                pen.label(str(ids[n]), x, y - 0.45 * size, size, colour_of(ids[n]), 0.9 * opacities[n])

    def _extend_trails(self, ids: list[int], positions: Floats, time: float) -> None:
        start = time - TRAIL_SECONDS
        self._trails = {
            person: trail for person, trail in self._trails.items() if start <= trail[-1][0] <= time
        }
        for person, (x, y) in zip(ids, positions.tolist(), strict=True):
            trail = self._trails.setdefault(person, deque(maxlen=1000))
            if trail:
                then, last_x, last_y = trail[-1]
                lag = np.exp(-abs(time - then) / _TRAIL_SMOOTHING)
                x, y = x + lag * (last_x - x), y + lag * (last_y - y)
            trail.append((time, x, y))
            while trail[0][0] < start:
                trail.popleft()


def _thickness(height: float) -> float:
    return min(max(height / 140, 1), 1.2 + height / 250)


def _placed(joints: Floats) -> Bools:
    """Other tools mark a missing joint with NaN or with 0, 0."""
    return np.asarray(np.isfinite(joints).all(axis=-1) & joints.any(axis=-1))


def _segments(points: Floats) -> Floats:
    return np.stack([points[:-1], points[1:]], axis=1)


def _draw_trail(pen: Pen, trail: Floats, colour: Colour, thickness: float) -> None:
    ages = np.linspace(TRAIL_SECONDS, 0, len(_TRAIL_OPACITIES) + 1)
    cuts = np.searchsorted(trail[:, 0], trail[-1, 0] - ages).tolist()
    for opacity, start, stop in zip(_TRAIL_OPACITIES, cuts, cuts[1:], strict=False):
        if stop > start:
            piece = trail[start : stop + 1, 1:]
            with pen.translucent(opacity, piece, thickness):
                pen.lines(_segments(piece), colour, thickness)


def _draw_box(pen: Pen, box: Floats, colour: Colour, thickness: float, opacity: float) -> None:
    outline = box[[[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]]
    with pen.translucent(opacity, outline, thickness):
        pen.lines(_segments(outline), colour, thickness)


def _draw_skeleton(
    pen: Pen, joints: Floats, hidden: Bools, colour: Colour, height: float, opacity: float
) -> None:
    placed = _placed(joints)
    thickness, radius = _thickness(height), min(max(height / 75, 1.0), 1.2 + height / 150)
    ring = max(1.2 * radius, 1.8)
    bones = _BONES[placed[_BONES].all(axis=1)]

    # A limb stops at the ring of a hidden joint, which leaves the ring hollow.
    ends = joints[bones]  # (B, 2 ends, 2)
    inwards = ends[:, ::-1] - ends
    length = np.maximum(np.linalg.norm(inwards, axis=2, keepdims=True), 1e-3)
    ends = ends + inwards * np.minimum((ring + thickness / 2) / length, 0.5) * hidden[bones][:, :, None]
    faint = hidden[bones].any(axis=1)

    points, margin = joints[placed], ring + thickness + 2
    with pen.translucent(opacity, points, margin):
        with pen.translucent(0.3, points, margin):  # a soft edge sets the colour off from a bright street
            pen.lines(ends[~faint], _SHADOW, thickness + 1.5)
        if faint.any():
            with pen.translucent(_HIDDEN_LIMB_OPACITY, ends[faint].reshape(-1, 2), margin):
                pen.lines(ends[faint], colour, 0.7 * thickness)
        pen.lines(ends[~faint], colour, thickness)
        pen.circles(joints[placed & ~hidden], radius, colour)
        pen.circles(joints[placed & hidden], ring, colour, max(int(thickness / 1.5), 1))
