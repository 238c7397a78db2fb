"""The page beside an adapted model: one file without scripts, in the style of the report."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from passerby.adapt.learning import POLICIES, Progress
from passerby.adapt.mining import Occlusions
from passerby.adapt.site import Site
from passerby.adapt.staging import Render
from passerby.arrays import Image
from passerby.boxes import centres
from passerby.files import whole_file
from passerby.pairs.model import around
from passerby.pairs.patterns import Pattern
from passerby.video.pictures import resize

_WIDEST = 960  # pixels of a picture
_CLOSE_UPS, _CLOSE_UP = 6, (120, 180)
_MOST_DOTS = 600
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
img { display: block; width: 100%; border-radius: 6px; }
.pattern { display: flex; flex-wrap: wrap; gap: 16px; align-items: start; }
.pattern > * { flex: 1 1 300px; min-width: 0; }
.pattern svg { display: block; width: 100%; max-height: 340px; }
.pattern text { fill: var(--quiet); font-size: 12px; }
.pattern line { stroke: var(--rule); }
.pattern .way { stroke: var(--second); stroke-width: 2.5; }
td:last-child { white-space: normal; }
"""


def describe(site: Site) -> str:
    """What is learned from, and what it is judged on."""
    studied = sum(shot.studied.seconds for shot in site.shots)
    held_back = sum(shot.held_back.seconds for shot in site.shots)
    viewpoint = "an estimated" if site.camera.estimated else "the calibrated"
    measure = f"MOTA on {held_back:.0f} s more" if site.labelled else "MODA on renders that are held back"
    return (
        f"Learning from {studied:.0f} s {'with' if site.labelled else 'without'} labels, "
        f"at {viewpoint} viewpoint. The score is {measure}."
    )


def summary(progress: Progress) -> str:
    if progress.marks is None or all(attempt.fault for attempt in progress.attempts):
        return f"Nothing was gained ({progress.ending}), so the model is a copy of the one it started from."
    before, after = progress.marks
    name = next(iter(before.figures))
    caveat = (
        "" if name == "MOTA" else " That is no proof for real people: compare both models on new footage."
    )
    gain = f"Held-back {name} went from {before.score:.1f} to {after.score:.1f}"
    return f"{gain}; then {progress.ending}.{caveat}"


def write_page(path: Path, site: Site, progress: Progress, model: Path) -> None:
    style = (files("passerby.analysis") / "page" / "page.css").read_text(encoding="utf-8") + _STYLE
    figures = []
    if progress.marks:
        before, after = (marks.figures for marks in progress.marks)
        figures = [(name, before[name], after[name]) for name in before]
    attempts = [
        (f"{a.round}: {a.change}", a.before, a.after, f"dropped: {a.fault}" if a.fault else "kept")
        for a in progress.attempts
    ]
    caveat = (
        "These frames also chose among the rounds, so expect less on other footage."
        if site.labelled
        else "Without labels, nothing here measures the tracking of real people. MODA is the share of people "
        "found, less the false ones. Each round adds its own renders, so scores differ between rounds."
    )
    page = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>passerby adapt</title>
<style>{style}</style>
</head>
<body>
<header>
<p class="brand">passerby adapt</p>
<h1>{escape(site.title)}</h1>
<p><b>{escape(summary(progress))}</b></p>
<p class="quiet">{escape(describe(site))}</p>
<p class="quiet">To use it: <code>passerby track VIDEO -o DIR --model {escape(model.name)}</code></p>
</header>
<main>
<div class="pair">
<section><h2>Before and after</h2>{_table(("Held back", "Before", "After"), figures)}
<p class="quiet">{caveat}</p></section>
<section><h2>Rounds</h2>{_table(("Change", "Without", "With", "Verdict"), attempts)}
<p class="quiet">Kept from a gain of {POLICIES[site.labelled].least_gain} up.</p></section>
</div>
{"".join(_pattern(*mined) for mined in progress.patterns)}
<div class="pair"><section><h2>The empty background</h2>
{_picture(site.shots[0].background, "The scene")}</section><div></div></div>
</main>
</body>
</html>
"""
    with whole_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    def row(tag: str, cells: Sequence[str | float]) -> str:
        texts = (f"{cell:.1f}" if isinstance(cell, float) else escape(str(cell)) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    return (
        f'<div class="scroll"><table>{row("th", header)}{"".join(row("td", r) for r in rows)}</table></div>'
    )


def _pattern(pattern: Pattern, render: Render, found: Occlusions) -> str:
    across, along = pattern.places[:, 1].mean(axis=0)
    name = pattern.name if pattern.name.startswith("mined") else "designed, as there was too little to mine"
    return f"""<section><h2>Pattern: {escape(name)}</h2>
<p>Someone {along:.1f} m behind another and {abs(across):.1f} m to either side, seen from
{np.degrees(pattern.viewpoint.pitch):.0f}° above and {pattern.viewpoint.distance:.0f} m away.</p>
<div class="pattern"><div>{_plan(pattern, found)}<p class="legend"><i class="gap"></i>the tracker's
{len(found.offsets):,} failures at occlusions <i class="first"></i>the pattern <i class="second"></i>the
person in front, and the two ways of walking</p></div>
<div>{_close_ups(render)}</div><div>{_picture(render.image, "Virtual pairs on this background")}</div></div>
</section>"""


def _plan(pattern: Pattern, found: Occlusions) -> str:
    """From above, with the camera below and the front person at the origin; 80 units are a metre."""
    shapes = []
    for metres in range(4):
        shapes.append(f'<line x1="-60" x2="170" y1="{-80 * metres}" y2="{-80 * metres}"/>')
        shapes.append(f'<text x="-90" y="{4 - 80 * metres}">{metres} m</text>')
    for colour, offsets in (("gap", found.offsets), ("first", pattern.places[:, 1])):
        dots = offsets[:: len(offsets) // _MOST_DOTS + 1] * (80, -80)
        shapes += [f'<circle class="{colour}" cx="{x:.0f}" cy="{y:.0f}" r="2"/>' for x, y in dots]
    ways = np.exp(1j * pattern.headings).mean(axis=0) * 40
    for (x, y), way in zip(pattern.places.mean(axis=0) * (80, -80), ways, strict=True):
        shapes.append(
            f'<line class="way" x1="{x:.0f}" y1="{y:.0f}" x2="{x + way.real:.0f}" y2="{y - way.imag:.0f}"/>'
        )
    shapes.append('<circle class="second" r="7"/><text x="-40" y="52">↓ the camera</text>')
    return f'<svg viewBox="-95 -300 270 360" role="img" aria-label="Seen from above">{"".join(shapes)}</svg>'


def _close_ups(render: Render) -> str:
    truth, tiles = render.truth, np.full((_CLOSE_UPS, *_CLOSE_UP[::-1], 3), 128, np.uint8)
    pairs = [truth.boxes[np.isin(truth.ids, (front, front + 1))] for front in render.fronts]
    for tile, boxes in zip(tiles, (boxes for boxes in pairs if len(boxes) == 2), strict=False):
        outline = around(boxes)
        zoom = 0.85 * _CLOSE_UP[1] / (outline[3] - outline[1])
        shift = np.divide(_CLOSE_UP, 2) - zoom * centres(outline)
        tile[:] = cv2.warpAffine(render.image, np.column_stack([zoom * np.eye(2), shift]), _CLOSE_UP)
    return _picture(np.vstack([np.hstack(list(row)) for row in np.split(tiles, 2)]), "Pairs, close up")


def _picture(image: Image, text: str) -> str:
    scale = min(_WIDEST / image.shape[1], 1)
    image = resize(image, *(max(round(side * scale), 1) for side in image.shape[1::-1]))
    encoded = base64.b64encode(cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()).decode()
    return f'<img alt="{text}" src="data:image/jpeg;base64,{encoded}">'
