"""Steps 8 and 9 of Algorithm 1: running a model and the tracker on a fixed camera's video."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from passerby.boxes import BoxRows
from passerby.metrics.tracking import score_tracks
from passerby.pairs.combined import Detector
from passerby.pairs.detector import PairDetector
from passerby.pairs.model import Model
from passerby.pairs.model_file import write_with_network
from passerby.pairs.pyramid import Features
from passerby.pairs.trunk import Trunk
from passerby.people import People
from passerby.pipeline import SURVEY_FRAMES
from passerby.tracking.follow import follow
from passerby.tracking.settings import Settings
from passerby.tracks import Footage, Tracks
from passerby.video.source import Source

_EVENS, _HANDICAPS = (-0.4, -0.55, -0.7, -0.85), (0.3, 0.6, 0.9)
_LEADS = (-0.3, -0.15, 0.0)  # the values of `even` on a network's features
# Without pictures the tracker would judge the camera's motion from boxes, and a crowd can mislead it.
_FIXED_CAMERA = Settings(jolt=math.inf, unrest=math.inf)

Detections = list[tuple[int, float, People]]  # each frame's index, time and people


@dataclass(frozen=True, eq=False)
class Trial:
    """A model as it tracks a labelled video best, those tracks, and their MOTA."""

    model: Model
    tracks: Tracks
    mota: float


def scan(model: Model, source: Source, features: Features | None = None) -> Callable[[Model], Detections]:
    """What gives a video's people for the model, with any `even` and `handicap`. HOG is searched once."""
    if isinstance(features, Trunk):
        return partial(_with_network, features, source)
    detector = PairDetector(model, features)
    detector.survey(source.survey(SURVEY_FRAMES))
    scanned = [(frame.index, frame.time, detector.candidates(frame)) for frame in source]
    return lambda tuned: [(index, time, candidates.chosen(tuned)) for index, time, candidates in scanned]


def track(detections: Detections, footage: Footage, settings: Settings = _FIXED_CAMERA) -> Tracks:
    """Repaired tracks."""
    return Tracks.concatenate([stretch.tracks for stretch in follow(detections, footage, settings=settings)])


def try_out(model: Model, source: Source, truth: BoxRows, features: Features | None = None) -> Trial:
    """Track a labelled video with several values of the model's `even` and `handicap`, and keep the best."""
    detect, trials = scan(model, source, features), []
    for tuned in _variants(model):
        tracks = track(detect(tuned), source.footage)
        trials.append(Trial(tuned, tracks, score_tracks(truth, tracks).figures()["MOTA"]))
    return max(trials, key=lambda trial: trial.mota)


def _variants(model: Model) -> Iterable[Model]:
    if model.basis is not None:
        return [replace(model, even=lead) for lead in _LEADS] if model.has_pairs else [model]
    values = product(_EVENS, _HANDICAPS if model.has_pairs else [model.handicap])
    return [replace(model, even=even, handicap=handicap) for even, handicap in values]


def _with_network(features: Trunk, source: Source, model: Model) -> Detections:
    with TemporaryDirectory() as folder:
        write_with_network(path := Path(folder, "tried.onnx"), model, features.network)
        detector = Detector(path, threads=features.threads)
    detector.survey(source.survey(SURVEY_FRAMES))
    return [(frame.index, frame.time, detector(frame)) for frame in source]
