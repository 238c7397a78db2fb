"""How people look in the overlay: skeletons or boxes, trails and labels."""

import colorsys
from functools import lru_cache
from itertools import compress, product

import numpy as np

from passerby.arrays import Bools, Floats, Image
from passerby.boxes import feet
from passerby.people import People
from passerby.skeleton import JOINTS, LIMBS
from passerby.video.pen import Colour, Pen, areas, dots, strands

TRAIL_SECONDS = 1.6
_TRAIL_SMOOTHING = 0.12  # seconds; a box's bottom edge bobs with every step
_TRAIL_OPACITIES = (0.12, 0.28, 0.48, 0.72)  # from the oldest piece to the newest
_TRAIL_LINES = 5  # in each piece
_TRAIL_AGES = np.linspace(TRAIL_SECONDS, 0, _TRAIL_LINES * len(_TRAIL_OPACITIES) + 1)
_UNSEEN_OPACITY = 0.55
_HIDDEN_LIMB_OPACITY = 0.7
_SHADOW: Colour = (12, 14, 20)
_BONES = np.array([*LIMBS, (JOINTS.index("right_hip"), JOINTS.index("left_hip"))])
_SIDES = np.array([[[0, 1], [2, 1]], [[2, 1], [2, 3]], [[2, 3], [0, 3]], [[0, 3], [0, 1]]])  # of a box


@lru_cache(maxsize=4096)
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
        self._trails = _Trails()

    def draw(self, image: Image, people: People, time: float = 0.0, scale: Floats | float = 1.0) -> None:
        """Draw on an RGB picture, in place. People without ids get colours, but no labels or trails.

        `scale` is from the people's pixels to the picture's.
        """
        known = np.flatnonzero(np.isfinite(people.boxes).all(axis=1))
        if not len(known):
            return
        people = people[known[np.argsort(people.boxes[known, 3], kind="stable")]]  # the nearest last, on top
        pen, boxes = Pen(image), (people.boxes.astype(float).reshape(-1, 2) * scale).reshape(-1, 4)
        heights = (boxes[:, 3] - boxes[:, 1]).clip(1, 2 * len(image))
        ids = list(range(len(people))) if people.ids is None else people.ids.tolist()
        colours = [colour_of(person) for person in ids]
        opacities = np.ones(len(people)) if people.seen is None else np.where(people.seen, 1, _UNSEEN_OPACITY)
        joints = _placed_joints(people) * scale
        hidden = np.zeros(joints.shape[:2], bool) if people.hidden is None else people.hidden

        if people.ids is not None:
            _draw_trails(pen, self._trails.extended(ids, feet(boxes), time), colours, _thickness(heights))
        _draw_bodies(pen, boxes, joints, hidden, colours, heights, opacities.tolist())
        if people.ids is not None:
            tops = np.column_stack([feet(boxes)[:, 0], boxes[:, 1]])
            tops = np.where(np.isnan(joints[:, 0]), tops, joints[:, 0])
            in_view = ((boxes[:, :2] < image.shape[1::-1]) & (boxes[:, 2:] > 0)).all(axis=1)
            sizes = (9 + heights / 28).clip(max(11, len(image) / 60), max(len(image) / 40, 15))
            for n in np.flatnonzero(in_view).tolist():
                (x, y), size = tops[n].tolist(), round(sizes[n])
                pen.label(str(ids[n]), x, y - 0.45 * size, size, colours[n], 0.9 * opacities[n])


class _Trails:
    """Everyone's smoothed place at each recent time. They wait where they were last drawn."""

    def __init__(self) -> None:
        self._drawn: dict[int, float] = {}  # when each id last was, in the order of `_places`
        self._times = np.empty(0)
        self._places: Floats = np.empty((0, 0, 2))  # (people, times, 2)

    def extended(self, ids: list[int], positions: Floats, time: float) -> Floats:
        """(N, points, 2) the paths that lead to these (N, 2) positions, at even steps of time."""
        start = time - TRAIL_SECONDS
        staying = [start <= then <= time for then in self._drawn.values()]
        self._drawn = dict(compress(self._drawn.items(), staying))
        new = list({person: n for n, person in enumerate(ids) if person not in self._drawn}.values())
        self._drawn |= dict.fromkeys(ids, time)
        row_of = {person: row for row, person in enumerate(self._drawn)}
        rows = [row_of[person] for person in ids]

        recent = (start <= self._times) & (self._times <= time)
        times = self._times = np.append(self._times[recent], time)
        places = positions[new, None].repeat(len(times), axis=1)
        if any(staying):
            past = np.flatnonzero(recent)
            places = np.concatenate([self._places[staying][:, np.append(past, past[-1])], places])
        self._places = places
        lag = np.exp((times[-2:][0] - time) / _TRAIL_SMOOTHING)
        behind = lag * (places[rows, -1] - positions)
        places[rows, -1] = positions + behind

        shown = np.searchsorted(times, time - _TRAIL_AGES)
        # Smoothing lags, so the trail is eased forwards until it ends at the feet.
        nearness = np.exp((times[shown, None] - time) / (3 * _TRAIL_SMOOTHING))
        return np.asarray(places[rows][:, shown] - nearness * behind[:, None])


def _thickness(heights: Floats) -> Floats:
    return (heights / 140).clip(1, 1.2 + heights / 250)


def _placed_joints(people: People) -> Floats:
    """(N, 14, 2), NaN where missing. Other tools mark a missing joint with NaN or with 0, 0."""
    joints = np.zeros((len(people), len(JOINTS), 2)) if people.joints is None else people.joints.astype(float)
    joints[~(np.isfinite(joints).all(axis=2) & joints.any(axis=2))] = np.nan
    return joints


def _draw_trails(pen: Pen, paths: Floats, colours: list[Colour], thickness: Floats) -> None:
    lines = np.stack([paths[:, :-1], paths[:, 1:]], axis=2)
    lines[(paths[:, :-1] == paths[:, 1:]).all(axis=2)] = np.nan
    pieces, thickness = lines.reshape(-1, _TRAIL_LINES, 2, 2), thickness.repeat(len(_TRAIL_OPACITIES))
    for (colour, opacity), piece, area in zip(
        product(colours, _TRAIL_OPACITIES), strands(pieces, thickness), areas(pieces, thickness), strict=True
    ):
        with pen.translucent(opacity, area):
            pen.stroke(piece, colour)


def _draw_bodies(
    pen: Pen,
    boxes: Floats,
    joints: Floats,
    hidden: Bools,
    colours: list[Colour],
    heights: Floats,
    opacities: list[float],
) -> None:
    """Skeletons, and boxes for those without joints."""
    thickness, radius = _thickness(heights), (heights / 75).clip(1, 1.2 + heights / 150)
    ring = np.maximum(1.2 * radius, 1.8)

    # A limb stops at the ring of a hidden joint, which leaves the ring hollow.
    limbs, hollow = joints[:, _BONES], hidden[:, _BONES, None]  # (N, B, 2 ends, 2 or 1)
    inwards = limbs[:, :, ::-1] - limbs
    length = np.maximum(np.hypot(inwards[..., :1], inwards[..., 1:]), 1e-3)
    limbs = limbs + inwards * np.minimum((ring + thickness / 2)[:, None, None, None] / length, 0.5) * hollow
    faint = hollow.any(axis=2, keepdims=True)
    clear_limbs, faint_limbs = np.where(faint, np.nan, limbs), np.where(faint, limbs, np.nan)
    jointless = np.reshape(np.isnan(joints).all(axis=(1, 2)), (-1, 1, 1, 1))
    sides = np.where(jointless, boxes[:, _SIDES], np.nan)

    margin = ring + thickness + 2
    whole = areas(np.hstack([joints, sides[:, :, 0]]), margin)
    shadows, shadow_areas = strands(clear_limbs, thickness + 1.5), areas(clear_limbs, margin)
    faints, faint_areas = strands(faint_limbs, 0.7 * thickness), areas(faint_limbs, margin)
    solids = strands(np.hstack([clear_limbs, sides]), thickness)
    discs, rings = (dots(np.where(which[..., None], joints, np.nan)) for which in (~hidden, hidden))
    for n, colour in enumerate(colours):
        with pen.translucent(opacities[n], whole[n]):
            with pen.translucent(0.3, shadow_areas[n]):  # sets the colour off from a bright street
                pen.stroke(shadows[n], _SHADOW)
            with pen.translucent(_HIDDEN_LIMB_OPACITY, faint_areas[n]):
                pen.stroke(faints[n], colour)
            pen.stroke(solids[n], colour)
            pen.circles(discs[n], radius[n], colour)
            pen.circles(rings[n], ring[n], colour, max(int(thickness[n] / 1.5), 1))
