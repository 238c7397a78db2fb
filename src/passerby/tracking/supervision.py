"""Tracking `supervision.Detections`. The library itself is not imported, so it need not be installed."""

from typing import Any

import numpy as np

from passerby.arrays import Image
from passerby.people import People
from passerby.tracking.online import Tracker


def update_with_detections(tracker: Tracker, detections: Any, time: float, image: Image | None = None) -> Any:
    """The detections that belong to a track, with their `tracker_id` and all else that they came with.

    Hidden people have no row in `detections`, and so none in the result.
    """
    scores = np.ones(len(detections)) if detections.confidence is None else detections.confidence
    people = tracker.update(People(boxes=detections.xyxy, scores=scores), time, image)
    assert people.rows is not None and people.ids is not None
    order = np.argsort(people.rows)
    order = order[people.rows[order] >= 0]
    tracked = detections[people.rows[order]]
    if tracked is detections:  # some versions return an empty set itself
        tracked = type(detections).empty()
    tracked.tracker_id = people.ids[order]
    return tracked
