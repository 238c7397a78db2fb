"""The measures as tables, which the CSV files and the page both show."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from passerby.analysis.marks import Zone
from passerby.analysis.measure import Counted, Measures
from passerby.timeline import Clock

Cell = str | int | float | None
Row = list[Cell]

HEADERS = {
    "counts.csv": "name direction start end count observed_seconds",
    "crossings.csv": "name direction time seconds frame id",
    "zones.csv": "name start end observed_seconds visits mean_dwell_seconds mean_people most_people "
    "area_m2 people_per_m2 mean_speed_m_s metres",
    "visits.csv": "name id start end dwell_seconds whole",
    "people.csv": "id start end seconds seen_share distance_m mean_speed_m_s metres",
}


class Name(str):
    """A user's text."""


def number(value: float, digits: int = 3) -> float | int | None:
    """None for what is unknown, which a table leaves empty."""
    if not math.isfinite(value):
        return None
    rounded = round(float(value), digits)
    return int(rounded) if rounded.is_integer() else rounded


def kind_of_metres(measures: Measures) -> str | None:
    if measures.camera:
        return "estimated" if measures.camera.estimated else "calibrated"
    return "imported" if np.isfinite(measures.sample.ground).any() else None


def tables(measures: Measures, clock: Clock) -> dict[str, Iterator[Row]]:
    """The rows of each file of `HEADERS` that applies."""
    metres = kind_of_metres(measures)
    zones = [counted for counted in measures.counted if isinstance(counted.mark, Zone)]
    found = {
        "counts.csv": (row for counted in measures.counted for row in _counts(counted, clock)),
        "crossings.csv": _crossings(measures, clock),
        "people.csv": _people(measures, clock, metres),
    }
    if zones:
        found["zones.csv"] = (row for zone in zones for row in _occupancy(zone, clock, metres))
        found["visits.csv"] = (row for zone in zones for row in _visits(zone, clock))
    return found


def write_table(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADERS[path.name].split())
        writer.writerows([_as_text(cell) if isinstance(cell, Name) else cell for cell in row] for row in rows)


def _as_text(name: str) -> str:
    """A spreadsheet would run `=1+1`, even after a semicolon, where that is what it splits columns at."""
    parts = " ".join(name.split()).split(";")
    return ";".join("'" + part if part.lstrip().startswith(("=", "+", "-", "@")) else part for part in parts)


def _counts(counted: Counted, clock: Clock) -> Iterator[Row]:
    edges = [clock.label(edge) for edge in counted.occupancy.edges]
    counts = counted.counts(True), counted.counts(False)
    for n, observed in enumerate(counted.occupancy.observed):
        for direction, count in zip(counted.directions, counts, strict=True):
            yield [Name(counted.mark.name), direction, *edges[n : n + 2], number(count[n]), number(observed)]


def _crossings(measures: Measures, clock: Clock) -> Iterator[Row]:
    pairs = [(crossing, counted) for counted in measures.counted for crossing in counted.crossings]
    for (time, frame, person, forward, *_), counted in sorted(pairs, key=lambda pair: pair[0]):
        direction = counted.directions[not forward]
        yield [Name(counted.mark.name), direction, clock.label(time, exact=True), number(time), frame, person]


def _occupancy(zone: Counted, clock: Clock, metres: str | None) -> Iterator[Row]:
    occupancy, size = zone.occupancy, len(zone.occupancy.observed)
    start, end, _, whole = np.array(zone.visits, float).reshape(-1, 4).T
    visits, wholes, dwelt = (
        np.bincount(occupancy.bins(start), weights, size) for weights in (None, whole, whole * (end - start))
    )
    dwell, mean, speed = dwelt / np.where(wholes, wholes, np.nan), occupancy.mean, occupancy.speed
    for n, observed in enumerate(occupancy.observed):
        figures = visits[n], dwell[n], mean[n], occupancy.most[n], zone.area, mean[n] / zone.area, speed[n]
        yield [
            Name(zone.mark.name),
            *(clock.label(edge) for edge in occupancy.edges[n : n + 2]),
            number(observed),
            *(number(figure, 4) if observed else None for figure in figures),
            metres,
        ]


def _visits(zone: Counted, clock: Clock) -> Iterator[Row]:
    for start, end, person, whole in zone.visits:
        span = clock.label(start, exact=True), clock.label(end, exact=True)
        yield [Name(zone.mark.name), person, *span, number(end - start), int(whole)]


def _people(measures: Measures, clock: Clock, metres: str | None) -> Iterator[Row]:
    for person, start, end, seen, distance, speed in measures.people:
        span = clock.label(start, exact=True), clock.label(end, exact=True)
        yield [person, *span, *(number(figure) for figure in (end - start, seen, distance, speed)), metres]
