"""Turning any detector's scores into a quality from 0 to 1, learned from the detections themselves.

Quality rises in a line from the lowest score so far to a typical high one. Whether the lowest scores are
rubbish, or merely the least good of a clean detector, is told by how often they continue a track.
"""

import math

from passerby.arrays import Floats
from passerby.compiled import inner
from passerby.tracking.records import Record, Records, fields

SCALE = fields("lowest highest mean mean_count upper upper_count top top_count kept kept_count", "signed")

_MEMORY = 20_000  # detections
_LEAST_TOP = 0.5  # or an empty street would promote its best rubbish
_LOW = 0.25  # the part of the range that counts as its low end
_PRIOR = 10  # detections for which the low end has the benefit of the doubt


@inner
def running_mean(mean: float, count: float, value: float) -> tuple[float, float]:
    """The mean and count after one more value; old values fade."""
    count = min(count + 1, _MEMORY)
    return mean + (value - mean) / count, count


@inner
def rate(scale: Record, scores: Floats, sightings: Records) -> None:
    """Learn from one frame's scores, and fill in each sighting's `quality` and whether it is `low`."""
    for j in range(len(scores)):
        if scores[j] < 0 and not scale.signed:
            scale.signed, scale.mean_count, scale.upper_count, scale.top_count = 1, 0.0, 0.0, 0.0
    for j in range(len(scores)):
        # Scores with a sign are margins or logits.
        score = 1 / (1 + math.exp(-scores[j])) if scale.signed else scores[j]
        sightings[j].quality = score
        scale.lowest = min(scale.lowest, score) if scale.mean_count else score
        scale.highest = max(scale.highest, score) if scale.mean_count else score
        scale.mean, scale.mean_count = running_mean(scale.mean, scale.mean_count, score)
    for j in range(len(scores)):
        if sightings[j].quality >= scale.mean:
            scale.upper, scale.upper_count = running_mean(
                scale.upper, scale.upper_count, sightings[j].quality
            )
    for j in range(len(scores)):
        if sightings[j].quality >= scale.upper:
            scale.top, scale.top_count = running_mean(scale.top, scale.top_count, sightings[j].quality)

    top = max(scale.top, 1e-30 if scale.signed else _LEAST_TOP)
    alike = scale.lowest == scale.highest and scale.mean_count > 1
    kept = (scale.kept * scale.kept_count + _PRIOR) / (scale.kept_count + _PRIOR)
    floor = min(scale.lowest / top, kept**6.0)
    for j in range(len(scores)):
        height = (
            1.0
            if alike or top <= scale.lowest
            else (sightings[j].quality - scale.lowest) / (top - scale.lowest)
        )
        sightings[j].low = height < _LOW
        sightings[j].quality = min(floor + (1 - floor) * height, 1.0)


@inner
def note_low(scale: Record, kept: bool) -> None:
    """Note whether a sighting from the low end continued a track."""
    scale.kept, scale.kept_count = running_mean(scale.kept, scale.kept_count, 1.0 if kept else 0.0)
