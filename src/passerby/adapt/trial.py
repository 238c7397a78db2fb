"""Steps 8 and 9 of Algorithm 1: running a model and the tracker on a fixed camera's video."""

import math
from dataclasses import dataclass, replace

from passerby.boxes import BoxRows
from passerby.metrics.tracking import score_tracks
from passerby.pairs.detector import PairDetector, to_score
from passerby.pairs.model import Model
from passerby.pairs.pyramid import Features
from passerby.pipeline import SURVEY_FRAMES
from passerby.tracking.follow import follow
from passerby.tracking.settings import Settings
from passerby.tracks import Tracks
from passerby.video.source import Source

THRESHOLDS = (-0.8, -0.6, -0.4, -0.2, 0.0, 0.2)
# Without pictures the tracker would judge the camera's motion from boxes, and a crowd can mislead it.
_FIXED_CAMERA = Settings(jolt=math.inf, unrest=math.inf)


@dataclass(frozen=True, eq=False)
class Trial:
    """A model with the threshold that tracks a labelled video best, those tracks, and their MOTA."""

    model: Model
    tracks: Tracks
    mota: float


def detect(model: Model, source: Source, features: Features | None = None) -> Tracks:
    """Every frame's detections, down to the lowest threshold."""
    detector = PairDetector(replace(model, threshold=THRESHOLDS[0]), features)
    detector.survey(source.survey(SURVEY_FRAMES))
    frames = [(frame.index, frame.time, detector(frame)) for frame in source]
    return Tracks.from_frames(frames, source.footage)


def track(detections: Tracks, threshold: float) -> Tracks:
    """Repaired tracks from the detections over a threshold."""
    kept, footage = detections[detections.people.scores > to_score(threshold)], detections.footage
    frames = ((index, index / footage.fps, kept.at(index)) for index in range(footage.frames))
    return Tracks.concatenate([stretch.tracks for stretch in follow(frames, footage, settings=_FIXED_CAMERA)])


def try_out(model: Model, source: Source, truth: BoxRows, features: Features | None = None) -> Trial:
    """Track a labelled video at each threshold, and keep the best."""
    detections, trials = detect(model, source, features), []
    for threshold in THRESHOLDS:
        tracks = track(detections, threshold)
        mota = score_tracks(truth, tracks).figures()["MOTA"]
        trials.append(Trial(replace(model, threshold=threshold), tracks, mota))
    return max(trials, key=lambda trial: trial.mota)
