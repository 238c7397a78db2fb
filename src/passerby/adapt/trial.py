"""Steps 8 and 9 of Algorithm 1: running a model and the tracker on a fixed camera's video."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from passerby.boxes import BoxRows
from passerby.metrics.tracking import score_tracks
from passerby.pairs.detector import PairDetector
from passerby.pairs.model import Model
from passerby.pairs.pyramid import Features
from passerby.pairs.suppression import Candidates
from passerby.pipeline import SURVEY_FRAMES
from passerby.tracking.follow import follow
from passerby.tracking.settings import Settings
from passerby.tracks import Footage, Tracks
from passerby.video.source import Source

_EVENS, _HANDICAPS = (-0.4, -0.55, -0.7, -0.85), (0.3, 0.6, 0.9)
# Without pictures the tracker would judge the camera's motion from boxes, and a crowd can mislead it.
_FIXED_CAMERA = Settings(jolt=math.inf, unrest=math.inf)

Scan = Sequence[tuple[int, float, Candidates]]  # each frame's index, time and candidates


@dataclass(frozen=True, eq=False)
class Trial:
    """A model as it tracks a labelled video best, those tracks, and their MOTA."""

    model: Model
    tracks: Tracks
    mota: float


def scan(model: Model, source: Source, features: Features | None = None) -> Scan:
    """The costly part of detection, which is the same for any `even` and `handicap`."""
    detector = PairDetector(model, features)
    detector.survey(source.survey(SURVEY_FRAMES))
    return [(frame.index, frame.time, detector.candidates(frame)) for frame in source]


def track(model: Model, scanned: Scan, footage: Footage) -> Tracks:
    """Repaired tracks."""
    frames = ((index, time, candidates.chosen(model)) for index, time, candidates in scanned)
    return Tracks.concatenate([stretch.tracks for stretch in follow(frames, footage, settings=_FIXED_CAMERA)])


def try_out(model: Model, source: Source, truth: BoxRows, features: Features | None = None) -> Trial:
    """Track a labelled video with several values of the model's `even` and `handicap`, and keep the best."""
    scanned, trials = scan(model, source, features), []
    has_pairs = any(len(component.people) > 1 for component in model.components)
    for even, handicap in product(_EVENS, _HANDICAPS if has_pairs else [model.handicap]):
        tried = replace(model, even=even, handicap=handicap)
        tracks = track(tried, scanned, source.footage)
        trials.append(Trial(tried, tracks, score_tracks(truth, tracks).figures()["MOTA"]))
    return max(trials, key=lambda trial: trial.mota)
