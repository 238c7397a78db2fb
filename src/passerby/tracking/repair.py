"""Repair of one window of frames: link, minimise the energy, and fill in the frames between sightings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.people import People
from passerby.tracking.jumps import improve
from passerby.tracking.linking import Looks, link
from passerby.tracking.online import Tracker
from passerby.tracking.poses import blur, from_body, mend
from passerby.tracking.records import Record, Records
from passerby.tracking.sightings import to_boxes
from passerby.tracking.solution import Solution
from passerby.tracking.state import State
from passerby.tracking.window import Window

_SWAY_SMOOTHING = 0.05  # seconds
_SWAY_DOUBT = 0.25  # the weight of no sway at all, against 1 for a perfect detection
_LONGEST_SPAN = 0.5  # seconds that one frame can stand for


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame on which the detector ran, and what the online tracker made of it."""

    time: float
    people: People
    sightings: Records
    looks: Floats
    offset: list[float]

    @staticmethod
    def of(tracker: Tracker, people: People, time: float) -> Frame:
        """The frame that the tracker has just taken."""
        return Frame(
            time, people, tracker.sightings, tracker.looks, tracker.state.scene["offset"][0].tolist()
        )


@dataclass(frozen=True)
class Path:
    """One person in a window.

    Attributes:
        members: the window's sightings that are this person.
        confidence: for each member, of the link that leads to it; NaN where none was needed.
        moments: which of the wanted times the person is there at.
        columns: the person's `People` columns at those times.
    """

    members: Ints
    confidence: Floats
    moments: Ints
    columns: dict[str, np.ndarray]


def repair(frames: Sequence[Frame], state: State, wanted: Floats) -> list[Path]:
    """Everyone in `frames`, whose sightings are numbered in order, at the `wanted` times."""
    if not any(len(frame.people) for frame in frames):
        return []
    window, people = gather(frames, state)
    values = np.full((len(people), len(state.wobble)), np.nan, np.float32)
    for frame, start in zip(frames, window.starts.tolist(), strict=False):
        values[start : start + len(frame.looks), : frame.looks.shape[1]] = frame.looks

    settings = state.settings[0]
    chains, confidence = link(window, Looks(values, state.wobble, state.contrast[0]), settings)
    solution = Solution(window, chains, confidence, settings)
    improve(solution)
    # Detections' errors are not independent, so odds taken at face value are too sure: halve the log-odds.
    confidence = np.sqrt(confidence) / (np.sqrt(confidence) + np.sqrt(1 - confidence))

    # A wanted time belongs to the nearest frame on which the detector ran.
    nearest = np.searchsorted((window.times[1:] + window.times[:-1]) / 2, wanted)
    paths = []
    for k, members in enumerate(solution.paths):
        first, last = window.frames[members[[0, -1]]]
        moments = np.arange(*np.searchsorted(nearest, [first, last + 1]))
        places = solution.places(k)
        places += _sway(window, members, places, settings)
        places[:, :2] += window.offsets[first : last + 1]
        columns = _columns(window, people, members, places, wanted[moments], nearest[moments])
        paths.append(Path(members, confidence[members], moments, columns))
    return paths


def _sway(window: Window, members: Ints, places: Floats, settings: Record) -> Floats:
    """What the detections agree on beyond the smooth path: the swing of a stride, a raised arm."""
    rows = window.frames[members] - window.frames[members[0]]
    offsets, weights = np.zeros_like(places), np.zeros((len(places), 1))
    offsets[rows] = window.sightings["place"][members] - places[rows]
    weights[rows, 0] = 1 / (1 + window.sightings["blur"][members])
    times = window.times[window.frames[members[0]] :][: len(places)]
    total, mass = blur(times, offsets, weights, _SWAY_SMOOTHING)
    return total / (mass + _SWAY_DOUBT) * settings["kept_sway"]


def gather(frames: Sequence[Frame], state: State) -> tuple[Window, People]:
    """All the frames' sightings, and the detections that they came from."""
    people = People.concatenate([frame.people for frame in frames])
    offsets = np.array([frame.offset for frame in frames])
    times = np.array([frame.time for frame in frames])
    counts = [len(frame.people) for frame in frames]
    # Joining bytes is many times faster than concatenating structured arrays.
    sightings = np.frombuffer(
        bytearray().join(f.sightings.tobytes() for f in frames), frames[0].sightings.dtype
    )
    window = Window(
        times=times,
        spans=np.clip(np.gradient(times) if len(times) > 1 else np.ones(1), 1e-3, _LONGEST_SPAN),
        offsets=offsets,
        borders=state.scene["extent"] - np.tile(offsets, 2),
        starts=np.cumsum([0, *counts]),
        sightings=sightings,
        frames=np.repeat(np.arange(len(frames)), counts),
        boxes=to_boxes(sightings["place"]),
        noise=state.noise[0].copy(),
    )
    return window, people


def _columns(
    window: Window, people: People, members: Ints, places: Floats, times: Floats, nearest: Ints
) -> dict[str, np.ndarray]:
    """One person's columns at `times`, whose nearest frames are given."""
    frames = window.frames[members]
    known = window.times[frames]
    boxes = to_boxes(_between(times, window.times[frames[0] : frames[-1] + 1], places))
    at = np.searchsorted(frames, nearest)
    seen = frames[at] == nearest
    columns = {
        "boxes": boxes.astype(np.float32),
        "scores": np.interp(times, known, people.scores[members]).astype(np.float32),
        "seen": seen,
        "rows": np.where(seen & (known[at] == times), members[at] - window.starts[nearest], -1),
    }
    if people.joints is not None:
        own = {name: column[members] for name, column in people.columns().items()}
        body = mend(known, to_boxes(places[frames - frames[0]]), own)
        columns["joints"] = from_body(_between(times, known, body), boxes).astype(np.float32)
        columns["hidden"] = own.get("hidden", np.zeros(body.shape[:2], bool))[at] | ~seen[:, None]
        if "joint_scores" in own:
            columns["joint_scores"] = _between(times, known, own["joint_scores"]).astype(np.float32)
    return columns


def _between(times: Floats, known: Floats, values: Floats) -> Floats:
    """Rows interpolated linearly in time."""
    position = np.interp(times, known, np.arange(len(known)))
    before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
    share = (position - before).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + share * (values[after] - values[before])
