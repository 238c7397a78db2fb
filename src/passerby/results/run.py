"""`run.json`: what a report needs that is not in the tracks, and what the user last asked for."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from passerby.analysis.marks import Mark, check_in_view, parse_marks
from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.timeline import Clock, Gap, Timeline, interval_edges, parse_duration
from passerby.tracks import Footage

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options that `track` and `report` share, as typed. What is not given stays as it was."""

    lines: Sequence[str] = ()
    zones: Sequence[str] = ()
    interval: str | None = None
    start: str | None = None
    frozen_after: str | None = None
    blur: bool = False


@dataclass(frozen=True, kw_only=True)
class Run:
    """Plain values, as stored.

    Attributes:
        identity: what was tracked and how; a rerun goes on only if its own is the same.
        complete: false until the run has ended by itself.
        sources: each source's absolute path and size in bytes, in the order of time.
        offsets: the second at which each starts, if they were joined.
        fps: the rate that the user gave.
        people, frames: how many there are.
        lost, damaged: how many frames could not be read, or were patched up.
        joining: sentences on how the sources were joined.
        gaps: (start, end, reason) of unobserved footage.
        moving: the share of the frames in which the camera moved.
        links: those most in doubt, laid out as the page's `Context` has them.
        scene_times: of the frames that the picture of the scene was made from.
        points: pixel x, y and ground x, y that the camera was fitted to.
        camera: one that `report` was given, as `Camera.to_dict` has it.
        never_moved: the user says that changes of view were false alarms.
        video: the overlay's pieces in the folder are this run's.
        full_size: the user wants the videos as large as the source.
        edited: the ids that the edits touch.
        tracks_bytes: the size of `tracks.parquet` as passerby last wrote it.
        old_video: the video was drawn before the edits.
        files: the names that passerby wrote in the folder, and so may remove.
    """

    format_version: int = FORMAT_VERSION
    title: str
    identity: dict[str, str] = field(default_factory=dict)
    complete: bool = True
    sources: list[tuple[str, int]] = field(default_factory=list)
    offsets: list[float] = field(default_factory=list)
    fps: float | None = None
    duration: float = 0.0
    people: int = 0
    frames: int = 0
    lost: int = 0
    damaged: int = 0
    joining: list[str] = field(default_factory=list)
    gaps: list[tuple[float, float, str]] = field(default_factory=list)
    start: str | None = None
    start_origin: str = ""
    moving: float = 0.0
    links: list[list[float]] = field(default_factory=list)
    scene_times: list[float] = field(default_factory=list)
    lines: Sequence[str] = ()
    zones: Sequence[str] = ()
    interval: float = 900.0
    frozen_after: float = 0.0
    blur: bool = False
    points: list[list[float]] = field(default_factory=list)
    camera: dict[str, Any] | None = None
    never_moved: bool = False
    video: bool = False
    full_size: bool = False
    edits: list[str] = field(default_factory=list)
    edited: list[int] = field(default_factory=list)
    tracks_bytes: int = 0
    old_video: bool = False
    files: list[str] = field(default_factory=list)

    @property
    def clock(self) -> Clock:
        return Clock(datetime.fromisoformat(self.start) if self.start else None, self.start_origin)

    @property
    def marks(self) -> list[Mark]:
        return parse_marks(self.lines, self.zones)

    @property
    def timeline(self) -> Timeline:
        gaps = [Gap(*gap) for gap in self.gaps]
        kept = [gap for gap in gaps if gap.reason != "frozen" or gap.end - gap.start >= self.frozen_after]
        return Timeline(self.duration, kept)

    def at(self, clock: Clock) -> Run:
        return replace(
            self, start=clock.start.isoformat() if clock.start else None, start_origin=clock.origin
        )

    def asked(self, request: Request, footage: Footage) -> Run:
        """With the request's settings, which are checked now so that a slip costs no wait."""
        run = replace(
            self.at(Clock.parse(request.start)) if request.start is not None else self,
            lines=request.lines or self.lines,
            zones=request.zones or self.zones,
            interval=self.interval if request.interval is None else parse_duration(request.interval),
            frozen_after=parse_duration(request.frozen_after) if request.frozen_after else self.frozen_after,
            blur=self.blur or request.blur,
        )
        marks = run.marks
        if footage.width and footage.height:
            check_in_view(marks, (footage.width, footage.height))
        interval_edges(run.duration or footage.frames / footage.fps, run.interval, run.clock)
        return run

    def write(self, path: Path) -> None:
        entries = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in asdict(self).items())
        with whole_file(path) as scratch:
            scratch.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")

    @staticmethod
    def read(path: Path) -> Run:
        try:
            values = json.loads(path.read_bytes())
            if values["format_version"] > FORMAT_VERSION:
                raise PasserbyError(f"{path}: it was written by a newer passerby; upgrade")
            return Run(**values)
        except (ValueError, TypeError, KeyError):
            raise PasserbyError(f"{path}: damaged, or not written by passerby; track again") from None
