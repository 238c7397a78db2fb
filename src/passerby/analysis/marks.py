"""The lines and zones that users draw."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.errors import PasserbyError

MOST_CORNERS = 200
_FARTHEST = 1e6


@dataclass(frozen=True, eq=False)
class Line:
    """A segment between (2, 2) `points`. Its directions do not depend on which end comes first."""

    name: str
    points: Floats

    @cached_property
    def normal(self) -> Floats:
        """The unit vector across it that points mostly towards growing x or y."""
        across = (self.points[1] - self.points[0])[::-1] * (1, -1)
        return np.asarray(across * np.sign(across[np.abs(across).argmax()]) / np.linalg.norm(across))

    @property
    def outline(self) -> Floats:
        return self.points

    @property
    def arrow(self) -> Floats:
        """(2, 2) a point on it, and the unit vector of its first direction."""
        return np.array([self.points.mean(axis=0), self.normal])

    def directions(self, *, y_up: bool = False) -> tuple[str, str]:
        """The names of going towards positive and towards negative distances."""
        if np.abs(self.normal).argmax() == 0:
            return "right", "left"
        return ("up", "down") if y_up else ("down", "up")

    def distance(self, points: Floats) -> Floats:
        return (points - self.points[0]) @ self.normal

    def spans(self, points: Floats) -> Bools:
        """Whether points on the endless line are between the two ends."""
        along = self.points[1] - self.points[0]
        return np.asarray(np.abs((points - self.points[0]) @ along / (along @ along) - 0.5) <= 0.5)

    @property
    def widest_band(self) -> float:
        return np.inf


@dataclass(frozen=True, eq=False)
class Zone:
    """A polygon with (N, 2) corners."""

    name: str
    points: Floats

    @cached_property
    def outline(self) -> Floats:
        return np.vstack([self.points, self.points[:1]])

    @property
    def arrow(self) -> Floats:
        sides = np.diff(self.outline, axis=0)
        n = int(np.linalg.norm(sides, axis=1).argmax())
        inwards = sides[n, ::-1] * (-1, 1) * np.sign(signed_area(self.points)) / np.linalg.norm(sides[n])
        return np.array([self.points[n] + sides[n] / 2, inwards])

    def directions(self, *, y_up: bool = False) -> tuple[str, str]:
        return "in", "out"

    def contains(self, points: Floats) -> Bools:
        inside = np.zeros(len(points), bool)
        x, y = points.T
        for (x1, y1), (x2, y2) in zip(self.points.tolist(), self.outline[1:].tolist(), strict=True):
            if y1 != y2:
                inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
        return inside

    def distance(self, points: Floats) -> Floats:
        """To the nearest side; positive inside."""
        nearest = np.full(len(points), np.inf)
        for corner, side in zip(self.points, np.diff(self.outline, axis=0), strict=True):
            offsets = points - corner
            offsets -= (offsets @ side / (side @ side)).clip(0, 1)[:, None] * side
            nearest = np.minimum(nearest, np.hypot(*offsets.T))
        return np.where(self.contains(points), nearest + 1e-9, -nearest)

    def spans(self, points: Floats) -> Bools:
        return np.ones(len(points), bool)

    @cached_property
    def widest_band(self) -> float:
        """A narrow zone must keep a middle that is clear of its border."""
        perimeter = np.linalg.norm(np.diff(self.outline, axis=0), axis=1).sum()
        return float(abs(signed_area(self.points)) / perimeter / 2)


Mark = Line | Zone


def signed_area(corners: Floats) -> float:
    x, y = corners.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def parse_marks(lines: Sequence[str], zones: Sequence[str]) -> list[Mark]:
    """From `X1,Y1,X2,Y2...`, each with an optional `NAME=` before it."""
    marks: list[Mark] = [_line(text, f"line {n}") for n, text in enumerate(lines, 1)]
    marks += [_zone(text, f"zone {n}") for n, text in enumerate(zones, 1)]
    names = [mark.name for mark in marks]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise PasserbyError(f"two lines or zones are named {twice!r}; give each its own name")
    return marks


def check_in_view(marks: Sequence[Mark], size: tuple[int, int]) -> None:
    """A mark that nobody can reach would give counts of zero that look true."""
    for mark in marks:
        if (mark.points.min(axis=0) > size).any() or (mark.points.max(axis=0) < 0).any():
            raise PasserbyError(f"{mark.name!r} lies outside the {size[0]}x{size[1]} picture")
        if np.abs(mark.points).max() <= 1:
            raise PasserbyError(f"{mark.name!r} should be in pixels, not in shares of the picture")


def parse_pairs(text: str) -> Floats | None:
    """(N, 2) from numbers between commas or spaces, or None if it is anything else."""
    try:
        pairs = np.array(re.split(r"[\s,;]+", text.strip()), float).reshape(-1, 2)
    except ValueError:
        return None
    return pairs if (np.abs(pairs) < 10 * _FARTHEST).all() else None


def _split(text: str, default: str) -> tuple[str, Floats | None]:
    cut = max(text.rfind("="), text.rfind(":"))
    return text[: max(cut, 0)].strip() or default, parse_pairs(text[cut + 1 :])


def _line(text: str, default: str) -> Line:
    name, points = _split(text, default)
    if points is None or len(points) != 2 or (points[0] == points[1]).all():
        raise PasserbyError(
            f"--line {text!r} should be two different points: X1,Y1,X2,Y2 or NAME=X1,Y1,X2,Y2"
        )
    return Line(name, points)


def _zone(text: str, default: str) -> Zone:
    name, points = _split(text, default)
    if points is not None:
        points = points[(points != np.roll(points, -1, axis=0)).any(axis=1)]
    if points is None or not 3 <= len(points) <= MOST_CORNERS:
        raise PasserbyError(
            f"--zone {text[:80]!r} should be 3 to {MOST_CORNERS} corners: [NAME=]X1,Y1,X2,Y2,X3,Y3,..."
        )
    ends = np.roll(points, -1, axis=0)
    across = (ends - points)[:, ::-1] * (1, -1)
    before, after = (
        ((corners[None] - points[:, None]) * across[:, None]).sum(2) for corners in (points, ends)
    )
    straddles = before * after < 0
    if (straddles & straddles.T).any() or not signed_area(points):
        raise PasserbyError(
            f"the sides of {name!r} cross or enclose nothing; list the corners going round it"
        )
    return Zone(name, points)
