"""Judging a model file on data that it has not learned from, just as `track` would run it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from passerby import stopping
from passerby.adapt.mining import CONFIDENT, matched, rows_of
from passerby.adapt.site import Site
from passerby.adapt.staging import Render
from passerby.arrays import Floats, Image
from passerby.boxes import BoxRows
from passerby.detection.margin import loosened
from passerby.finders import Finder, open_detector
from passerby.metrics.tracking import pool, score_tracks
from passerby.pipeline import SURVEY_FRAMES
from passerby.tracks import Footage, Tracks
from passerby.video.pictures import resize
from passerby.video.source import Frame

_FOUND = 0.3  # the score of a detection that the tracker makes use of
_THRESHOLDS = np.arange(0.1, 0.91, 0.05)
_REAL_FRAMES = 36


@dataclass(frozen=True)
class Marks:
    """A model's result. The first of the `figures` is its score; a `fault` rules it out, whatever that is."""

    figures: dict[str, float]
    fault: str = ""

    @property
    def score(self) -> float:
        return next(iter(self.figures.values()))


class LabelledExam:
    """Tracks the held-back frames, and scores them against their labels."""

    def __init__(self, site: Site, threads: int | None) -> None:
        self._site, self._threads = site, threads
        self.marks = cache(self._marks)

    def _marks(self, model: Path) -> Marks:
        scores = []
        for excerpt in (shot.held_back for shot in self._site.shots):
            assert excerpt.truth is not None
            tracks = excerpt.track(model, self._threads)[0]
            scores.append(score_tracks(excerpt.truth, tracks[np.isin(tracks.frame, excerpt.truth.frame)]))
        figures = pool(scores).figures()
        counts = {"Missed": "CLR_FN", "False": "CLR_FP", "Identity switches": "IDSW"}
        scored = {name: figures[name] for name in ("MOTA", "HOTA", "IDF1")}
        return Marks(scored | {name: int(figures[key]) for name, key in counts.items()})


class RenderedExam:
    """Scores new renders, and holds a model to what the `original` sees in real frames and without people."""

    def __init__(self, site: Site, original: Path, threads: int | None) -> None:
        self._site, self._original, self._threads = site, original, threads
        self._papers: list[Sequence[Render]] = []
        detector = open_detector(original, threads)[0]
        detector.survey(site.shots[0].studied.frames(SURVEY_FRAMES))
        self._resolution = detector.resolution()  # every model starts at the same one
        self._tally, self._real, self._empty = (
            cache(self._tallied),
            cache(self._in_real),
            cache(self._in_empty),
        )

    def add(self, renders: Sequence[Render]) -> None:
        self._papers.append(renders)

    def marks(self, model: Path) -> Marks:
        """The score is MODA, 1 - (missed + false) / people, at the model's best threshold.

        At a fixed one, a model could gain by merely raising all its scores.
        """
        tallies = np.sum([self._tally(model, n) for n in range(len(self._papers))], axis=0)
        people, missed, false = tallies[tallies[:, 1:].sum(axis=1).argmin()].tolist()
        lost = _unmatched(self._real(self._original), CONFIDENT, self._real(model), _FOUND)
        # A faint hunch of the original's does not excuse a clear detection.
        new = _unmatched(self._empty(model), _FOUND, self._empty(self._original), _FOUND / 2)
        figures = {
            "MODA on renders": 100 * (1 - (missed + false) / max(people, 1)),
            "Missed in renders": missed,
            "False in renders": false,
            "Confident real detections lost": lost,
            "New false ones on the background": new,
        }
        faults = [f"it lost {lost} of the confident real detections"] * bool(lost)
        return Marks(figures, " and ".join(faults + ["it saw someone on the empty background"] * bool(new)))

    def _tallied(self, model: Path, paper: int) -> Floats:
        """(thresholds, 3) people, missed and false."""
        renders = self._papers[paper]
        found = self._detections(model, (render.image for render in renders))
        boxes = [
            loosened(render.truth.boxes * np.tile(np.divide(self._site.size, render.image.shape[1::-1]), 2))
            for render in renders
        ]
        frame = np.repeat(np.arange(len(boxes)), [len(group) for group in boxes])
        truth = BoxRows(frame=frame, ids=np.arange(len(frame)), boxes=np.concatenate(boxes))
        tallies = []
        for threshold in _THRESHOLDS:
            sure = _rows(found, threshold)
            hits = np.count_nonzero(matched(truth, sure))
            tallies.append([len(truth), len(truth) - hits, len(sure) - hits])
        return np.array(tallies)

    def _in_real(self, model: Path) -> Tracks:
        shots = self._site.shots
        frames = (frame for shot in shots for frame in shot.held_back.frames(_REAL_FRAMES // len(shots)))
        return self._detections(model, (frame.image for frame in frames))

    def _in_empty(self, model: Path) -> Tracks:
        return self._detections(model, (shot.background for shot in self._site.shots))

    def _detections(self, model: Path, images: Iterable[Image]) -> Tracks:
        detector: Finder = open_detector(model, self._threads)[0]
        found = []
        for n, image in enumerate(images):
            stopping.check()
            detector.restore(self._resolution)
            found.append((n, 0.0, detector(Frame.of(resize(image, *self._site.size)))))
        return Tracks.from_frames(found, Footage())


def _rows(detections: Tracks, least: float) -> BoxRows:
    return rows_of(detections[detections.people.scores >= least])


def _unmatched(these: Tracks, least: float, others: Tracks, least_other: float) -> int:
    return int(np.count_nonzero(~matched(_rows(these, least), _rows(others, least_other))))
