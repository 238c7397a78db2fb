"""What is known of one camera before learning begins: its footage, its viewpoint and its background."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from passerby.adapt import excerpts
from passerby.adapt.clock import Clock
from passerby.adapt.excerpts import Excerpt
from passerby.adapt.mining import rows_of, trusted
from passerby.arrays import Image
from passerby.boxes import BoxRows, longest_sides
from passerby.camera import Camera
from passerby.detection.scales import working_scales
from passerby.errors import PasserbyError
from passerby.finders import open_detector
from passerby.tracking.follow import Stretch
from passerby.tracking.ground import Survey
from passerby.tracks import Tracks
from passerby.training.boxed import NOT_PEOPLE
from passerby.video.blur import covered
from passerby.video.pictures import resize
from passerby.video.source import Source

SHORTEST = 8.0  # seconds
_SHORTEST_EXCERPT = SHORTEST - 0.5  # its ends fall between frames
HELD_BACK = 0.3  # the last part of each excerpt
_FEWEST_SECONDS = 3.0  # of people in view, added up
_BACKGROUND_FRAMES = 24

Show = Callable[[str, float, float], None]  # what is being done, how much of it is, and of how much


@dataclass(frozen=True, eq=False)
class Shot:
    """An excerpt in two parts.

    Attributes:
        tracks: of the `studied` part, by the model that learning starts from.
        background: the scene without its people, no larger than the network needs it.
    """

    studied: Excerpt
    held_back: Excerpt
    tracks: Tracks
    background: Image


@dataclass(frozen=True, eq=False)
class Site:
    """`scales` are those at which the network sees these people, finest first."""

    title: str
    shots: Sequence[Shot]
    camera: Camera
    scales: Sequence[float]

    @property
    def labelled(self) -> bool:
        return self.shots[0].studied.truth is not None

    @property
    def size(self) -> tuple[int, int]:
        assert self.camera.size is not None
        return self.camera.size


def visit(
    title: str,
    source: Source,
    truth: BoxRows | None,
    camera: Camera | None,
    *,
    model: Path,
    threads: int | None,
    scratch: Path,
    clock: Clock,
    show: Show,
) -> Site:
    """Track excerpts of a video for as long as the clock allows, and refuse one that can teach nothing."""
    tracked: list[tuple[Excerpt, Tracks]] = []
    spans, moved, hurried = [], False, False
    with clock.share(1):
        spans = excerpts.spans(source, truth, open_detector(model, threads)[0])
    for n, span in enumerate(takewhile(lambda _: clock.left, spans)):
        show("Tracking the video", n, len(spans))
        excerpt = excerpts.copy(source, truth, span, scratch / str(n), reading := Clock(clock.left / 3))
        hurried |= not reading.left
        if excerpt.seconds >= _SHORTEST_EXCERPT:
            tracks, still = excerpt.track(model, threads, clock)
            moved |= not still
            if still and tracks.footage.frames >= _SHORTEST_EXCERPT * excerpt.fps:
                tracked.append((excerpt.split(tracks.footage.frames)[0], tracks))
    if not tracked and moved:
        raise PasserbyError(f"{title}: the camera moves, or the scene changes; adapt needs a fixed camera")
    if not tracked and (hurried or not clock.left):
        raise PasserbyError(f"{title}: there was no time to track {SHORTEST:g} s of it; give more --minutes")
    if not tracked:
        raise too_short(title)

    seconds = sum(excerpt.seconds for excerpt, _ in tracked)
    tracked = [pair for pair in tracked if _has_people(*pair)]
    if not tracked:
        who = "people" if truth is None else "labelled people that the tracker finds"
        raise PasserbyError(f"{title}: there are no {who}, or too few, in the {seconds:.0f} s looked at")
    camera = camera or _estimated([tracks for _, tracks in tracked])
    if camera is None:
        raise PasserbyError(
            f"{title}: too few people walk through it to tell the viewpoint; use busier footage or --camera"
        )
    heights = np.concatenate([longest_sides(tracks.people.boxes) for _, tracks in tracked])
    scales = working_scales(heights, source.size)
    shots = [_shot(excerpt, tracks, min(scales[0], 1)) for excerpt, tracks in tracked]
    return Site(title, shots, replace(camera, size=source.size), scales)


def too_short(title: str) -> PasserbyError:
    return PasserbyError(
        f"{title}: this is too short; adapt needs {SHORTEST:g} s or more, and minutes are best"
    )


def people_in(truth: BoxRows) -> BoxRows:
    """Without MOTChallenge's vehicles and occluders."""
    return truth if truth.classes is None else truth[~np.isin(truth.classes, NOT_PEOPLE)]


def _split(tracks: Tracks) -> int:
    return round((1 - HELD_BACK) * tracks.footage.frames)


def _has_people(excerpt: Excerpt, tracks: Tracks) -> bool:
    """Whether there is someone to learn from and, with labels, someone to be tested on."""
    counts = [np.count_nonzero(tracks.frame < _split(tracks))]
    if excerpt.truth is not None:
        frames = excerpt.truth.frame[excerpt.truth.counted]
        counts += np.histogram(frames, [0, _split(tracks), tracks.footage.frames])[0].tolist()
    return bool(min(counts) >= _FEWEST_SECONDS * excerpt.fps)


def _estimated(excerpts: Sequence[Tracks]) -> Camera | None:
    survey, last_id = Survey(), 0
    for tracks in excerpts:
        people = replace(tracks.people, ids=tracks.ids + last_id)
        survey.add(Stretch(replace(tracks, people=people), tracks.footage.frames, [], []))
        last_id += int(tracks.ids.max())
    return survey.camera()


def _shot(excerpt: Excerpt, tracks: Tracks, scale: float) -> Shot:
    people = rows_of(tracks)[trusted(tracks)] if excerpt.truth is None else people_in(excerpt.truth)
    empty, split = background(excerpt, people, scale), _split(tracks)
    return Shot(*excerpt.split(split), tracks[tracks.frame < split], empty)


def background(excerpt: Excerpt, people: BoxRows, scale: float) -> Image:
    """Each pixel's median over the frames in which nobody covers it; painted in if there are none."""
    images, hidden = [], []
    for frame in excerpt.frames(_BACKGROUND_FRAMES):
        images.append(resize(frame.image, *(round(side * scale) for side in frame.size)))
        boxes = scale * people.boxes[people.frame == frame.index]
        hidden.append(
            covered(boxes + longest_sides(boxes)[:, None] * (-0.1, -0.1, 0.1, 0.1), images[0].shape)
        )
    # Covered pixels sort last, so the median is half way through the others.
    ranked = np.sort(np.where(np.array(hidden, bool)[..., None], 255, images), axis=0)
    clear = len(images) - np.count_nonzero(hidden, axis=0)
    median = np.take_along_axis(ranked, ((clear - 1) // 2)[None, ..., None], axis=0)[0]
    return np.asarray(cv2.inpaint(median, (clear == 0).astype(np.uint8), 3, cv2.INPAINT_TELEA), np.uint8)
