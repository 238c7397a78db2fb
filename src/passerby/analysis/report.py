"""`report.html`: the page's style, scripts, pictures and figures in one file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from passerby.analysis.marks import Zone
from passerby.analysis.measure import Measures
from passerby.analysis.residuals import describe_fit, point_residuals
from passerby.analysis.tables import HEADERS, kind_of_metres, number, tables
from passerby.analysis.views import above_view, scene_view
from passerby.arrays import Floats, Image
from passerby.timeline import NO_DATE, Clock

MOST_PEOPLE = 50_000  # in the page's table; people.csv has everyone
_MOST_GAPS = 1000
_SCRIPTS = ("parts.js", "charts.js", "maps.js", "drawing.js", "page.js")
_SPEED_EDGES = np.r_[np.arange(0, 3.01, 0.1), np.inf]


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the page shows besides the measures.

    Attributes:
        videos: the second at which each piece of the overlay starts, and its name beside the page.
        links: (id, frame before, frame after, time before, time after, confidence), the least sure first.
        points: (N, 4) pixels and metres that the camera was fitted to.
        edits, notes: sentences.
    """

    title: str
    clock: Clock
    videos: Sequence[tuple[int, str]]
    scene: Image | None
    links: Sequence[Sequence[float]]
    points: Floats
    edits: Sequence[str]
    notes: Sequence[str]


def write_page(path: Path, measures: Measures, context: Context) -> None:
    def asset(name: str) -> str:
        return (files("passerby.analysis") / "page" / name).read_text(encoding="utf-8")

    # With no "<" in it, no name can end the script; the scripts then set names as text, never as markup.
    data = json.dumps(_data(measures, context), separators=(",", ":"), allow_nan=False).replace(
        "<", "\\u003c"
    )
    page = asset("page.html").replace("/* style */", asset("page.css"))
    page = page.replace("/* scripts */", "\n".join(map(asset, _SCRIPTS)))
    path.write_text(page.replace("/* data */", data), encoding="utf-8")


def _data(measures: Measures, context: Context) -> dict[str, Any]:
    timeline, presence, start = measures.timeline, measures.presence, context.clock.start
    people = sorted(measures.people, key=lambda person: person.start - person.end)[:MOST_PEOPLE]
    speeds = np.array([person.speed for person in measures.people])
    speeds = speeds[np.isfinite(speeds)]
    zones = list(tables(measures, context.clock).get("zones.csv", ()))
    residuals = point_residuals(measures.camera, context.points) if measures.camera else np.empty((0, 2))
    return {
        "title": context.title,
        "clock": str(context.clock),
        "start": start and start.replace(tzinfo=None).isoformat(),
        "dated": bool(start and start.date() != NO_DATE),
        "videos": context.videos,
        "notes": context.notes,
        "edits": context.edits,
        "metres": kind_of_metres(measures),
        "duration": timeline.duration,
        "observed": number(float(timeline.observed(0, timeline.duration))),
        "gaps": sorted(sorted(timeline.gaps, key=lambda gap: gap.start - gap.end)[:_MOST_GAPS]),
        "presence": {"mean": _listed(presence.mean), "most": presence.most.tolist()},
        "everyone": len(measures.people),
        "people": [[person.id, *map(number, person[1:])] for person in sorted(people)],
        "speeds": np.histogram(speeds, _SPEED_EDGES)[0].tolist(),
        "medianSpeed": number(float(np.median(speeds))) if len(speeds) else None,
        "links": context.links,
        "edges": _listed(measures.counted[0].occupancy.edges) if measures.counted else [],
        "intervalsObserved": _listed(measures.counted[0].occupancy.observed) if measures.counted else [],
        "marks": [
            {
                "name": counted.mark.name,
                "kind": "zone" if isinstance(counted.mark, Zone) else "line",
                "points": counted.mark.points.ravel().tolist(),
                "arrow": counted.mark.arrow.ravel().tolist(),
                "directions": counted.directions,
                "counts": [_listed(counted.counts(forward)) for forward in (True, False)],
            }
            for counted in measures.counted
        ],
        "zones": [dict(zip(HEADERS["zones.csv"].split(), row, strict=True)) for row in zones],
        "fit": describe_fit(measures, context.points),
        "points": [_listed(row) for row in np.hstack([context.points, residuals])],
        "scene": scene_view(measures, context.scene),
        "above": above_view(measures, context.scene),
    }


def _listed(values: Floats) -> list[float | None]:
    return [number(value) for value in values.tolist()]
