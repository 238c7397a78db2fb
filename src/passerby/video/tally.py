"""Lines, zones and running counts drawn on a video, to check the counts by eye."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from passerby.arrays import Floats, Image
from passerby.video.pen import Colour, Pen, dots, strands

_COLOUR: Colour = (255, 214, 64)
_WHITE: Colour = (255, 255, 255)
_FLASH = 0.6  # seconds for which a crossing is marked


@dataclass(frozen=True, eq=False)
class Tally:
    """One direction of a line or zone.

    Attributes:
        outline: (N, 2) pixels to join up.
        arrow: (2, 2) a point on the outline, and a unit vector in this direction.
        times, places: (C,) in order and (C, 2), of its crossings.
    """

    name: str
    direction: str
    outline: Floats
    arrow: Floats
    times: Floats
    places: Floats

    def scaled(self, scale: Floats) -> "Tally":
        arrow = np.array([self.arrow[0] * scale, self.arrow[1]])
        return replace(self, outline=self.outline * scale, arrow=arrow, places=self.places * scale)


def draw_tallies(
    image: Image, time: float, *, tallies: Sequence[Tally], since: float, label: Callable[[float], str]
) -> None:
    """Draw in place, with the crossings from `since` up to `time`."""
    pen, size = Pen(image), round(max(len(image) / 32, 15))
    for tally in tallies:
        first, flashing, last = np.searchsorted(tally.times, [since, time - _FLASH, time + 1e-6])
        foot, along = tally.arrow
        tip, across = foot + 1.8 * size * along, along[::-1] * (1, -1)
        ends = [foot, *(tip - size * (0.5 * along + side * across) for side in (0.3, -0.3))]
        lines = np.array([*pairwise(tally.outline), *((tip, end) for end in ends)])
        pen.stroke(strands(lines[None], np.array([size / 8]))[0], _COLOUR)
        pen.circles(dots(tally.places[None, max(first, flashing) : last])[0], size / 2, _WHITE, 2)
        x, y = tip + 0.9 * size * along
        pen.label(str(last - first), x, y + size / 2, size, _COLOUR, 1)
    rows = [label(time)]
    for tally in tallies:
        first, last = np.searchsorted(tally.times, [since, time + 1e-6])
        rows.append(f"{_plain(tally.name)}, {tally.direction}: {last - first}")
    for n, row in enumerate(rows, 1):
        pen.label(row, 0, 1.15 * size * n, size, _COLOUR if n > 1 else _WHITE, 0.9)


def _plain(name: str) -> str:
    """OpenCV's font has only ASCII."""
    letters = (c for c in unicodedata.normalize("NFKD", name[:30]) if not unicodedata.combining(c))
    return "".join(letters).encode("ascii", "replace").decode()
