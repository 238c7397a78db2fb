"""Algorithm 1 for one camera. Each round mines a pattern, then tries new heads and new pair components."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from passerby import stopping
from passerby.adapt.clock import Clock
from passerby.adapt.exams import LabelledExam, Marks, RenderedExam
from passerby.adapt.lessons import Teacher
from passerby.adapt.mining import Occlusions, dominant, filled_gaps, misses, occlusions, usual_viewpoint
from passerby.adapt.site import Show, Site, people_in
from passerby.adapt.staging import Render, Stage
from passerby.adapt.studio import Studio
from passerby.adapt.trainer import Trainer
from passerby.arrays import Bools
from passerby.boxes import BoxRows, centres
from passerby.errors import PasserbyError
from passerby.pairs import attachment
from passerby.pairs.model_file import write_with_network
from passerby.pairs.patterns import PICTURES, Pattern, designed, single
from passerby.training.cells import Cells
from passerby.training.heads import Tuner
from passerby.video.pictures import resize

_MOMENTS = (-0.2, 0.2)  # seconds; a scene's second picture costs a third of its first
_BATCH = 1024  # cells
_TILE, _TILE_PERSON = 300, 85  # pixels of a piece of background for the studio, and of a person there


class Policy(NamedTuple):
    """What depends on whether there are labels.

    Attributes:
        least_gain: the points for which a change is kept; less is as likely chance.
        real_share: of each batch.
        evens: the values of the pair components' `even` that are tried; higher is more cautious.
    """

    least_gain: float
    real_share: float
    evens: tuple[float, ...]


# Renders flatter bold pair components, which in real crowds add more false people than true ones.
POLICIES = {True: Policy(0.3, 0.75, (0.0, 0.4)), False: Policy(1.0, 0.5, (0.6,))}


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The most that is done, if time allows.

    Attributes:
        scenes, exam_scenes: rendered in a round, to learn from and to be held back.
        steps: of fine-tuning in a round.
        pictures: of each pattern, for its pair components.
    """

    rounds: int = 5
    scenes: int = 40
    exam_scenes: int = 24
    steps: int = 500
    pictures: int = PICTURES


@dataclass(frozen=True)
class Attempt:
    """A change to the best model so far, the scores without and with it, and why it was dropped if it was."""

    round: int
    change: str
    before: float
    after: float
    fault: str

    def __str__(self) -> str:
        verdict = f"dropped: {self.fault}" if self.fault else "kept"
        return f"Round {self.round}, {self.change}: {self.before:.1f} to {self.after:.1f}, {verdict}"


@dataclass
class Progress:
    """What has been learned. It is consistent whenever work stops.

    Attributes:
        model: the best file so far.
        patterns: one for each round, with a render of it and the occlusions that it was mined from.
        marks: of the first model and of the best, on the same held-back data.
    """

    model: Path
    patterns: list[tuple[Pattern, Render, Occlusions]] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    marks: tuple[Marks, Marks] | None = None
    ending: str = "time ran out"


class Learner:
    def __init__(
        self,
        site: Site,
        progress: Progress,
        effort: Effort,
        *,
        assets: Path | None,
        threads: int | None,
        scratch: Path,
        show: Show,
        tell: Callable[[str], None],
    ) -> None:
        self._site, self._progress, self._effort = site, progress, effort
        self._original, self._threads, self._show, self._tell = progress.model, threads, show, tell
        self._files = (scratch / f"{n}.onnx" for n in count())
        self._random, self._round, self._policy = np.random.default_rng(0), 0, POLICIES[site.labelled]
        self._teacher = Teacher(site, progress.model, threads)
        self._exam: LabelledExam | RenderedExam = (
            LabelledExam(site, threads) if site.labelled else RenderedExam(site, progress.model, threads)
        )
        self._studio = Studio(list(self._tiles(scratch)), assets)
        self._trainer: Trainer | None = None
        self._tracks = {progress.model: [shot.tracks for shot in site.shots]}
        boxes = np.concatenate([shot.tracks.people.boxes for shot in site.shots])
        self._viewpoint = usual_viewpoint(boxes, site.camera)
        self._real: list[Cells] = []
        self._rendered: list[Cells] = []
        self._for_pairs = [single(self._viewpoint, 3 * effort.pictures // 2)]

    def run(self, clock: Clock) -> None:
        """Go on until rounds stop gaining. The clock is shared out, but the caller enforces its end."""
        progress = self._progress
        with clock.share(0.15):
            for cells in self._teacher.real():
                self._show("Studying real frames", 0, 0)
                self._real.append(cells)
        self._real = [Cells.concatenate(self._real)] if any(map(len, self._real)) else []
        while self._round < self._effort.rounds:
            self._round += 1
            standing, began = progress.model, clock.spent
            failures = self._failures()
            camera, fps = self._site.camera, self._site.shots[0].studied.fps
            found = Occlusions.concatenate([occlusions(*failure, camera, fps) for failure in failures])
            known = [pattern for pattern, *_ in progress.patterns]
            pattern = dominant(found, known, f"mined {self._round}", self._effort.pictures)
            if pattern is None and known:
                progress.ending = "the tracker's failures held no new pattern"
                return
            # With too few occlusions to mine, the background and any labels can still teach something.
            pattern = pattern or designed(self._viewpoint, self._effort.pictures)[0]
            self._render(pattern, found, failures, clock)
            progress.marks = self._marks(self._original), self._marks(progress.model)
            self._try_heads(clock)
            self._try_pairs(pattern, clock)
            if progress.model == standing and self._round > 1:
                progress.ending = "a round gained nothing"
                return
            if clock.left < 0.5 * (clock.spent - began):
                return
        progress.ending = "it had done all its rounds"

    def _failures(self) -> list[tuple[BoxRows, Bools]]:
        """For each shot, its people and which of their rows the best model's tracks fail on."""
        model, excerpts = self._progress.model, [shot.studied for shot in self._site.shots]
        if model not in self._tracks:
            self._say("tracking")
            self._tracks = {model: [excerpt.track(model, self._threads)[0] for excerpt in excerpts]}
        return [
            filled_gaps(tracks) if excerpt.truth is None else misses(tracks, people_in(excerpt.truth))
            for excerpt, tracks in zip(excerpts, self._tracks[model], strict=True)
        ]

    def _render(
        self, pattern: Pattern, found: Occlusions, failures: Sequence[tuple[BoxRows, Bools]], clock: Clock
    ) -> None:
        stages = []
        for shot, (rows, failed) in zip(self._site.shots, failures, strict=True):
            # As many people stand where the tracker failed as anywhere else.
            boxes = np.vstack([rows.boxes, np.resize(rows.boxes[failed], (len(rows) * failed.any(), 4))])
            stage = Stage(self._studio.world, self._site.camera, shot.background, boxes)
            stages += [stage] if len(stage.places) else []
        if not stages:
            raise PasserbyError(
                f"{self._site.title}: the camera puts nobody on the ground; is it this video's?"
            )

        def scenes(total: int, moments: Sequence[float], share: float) -> Iterator[Render]:
            """At least one, so that every round has something to learn from and to be judged on."""
            time = Clock(share * clock.left)
            for n, stage in enumerate(islice(cycle(stages), total)):
                if n and not time.left:
                    return
                self._say("rendering", n, total)
                yield from stage.renders([pattern], moments, self._random)

        for render in scenes(self._effort.scenes, _MOMENTS, 0.2):
            self._rendered += self._teacher.rendered(render)
        self._rendered = [Cells.concatenate(self._rendered)]
        self._progress.patterns.append((pattern, render, found))
        if isinstance(self._exam, RenderedExam):
            self._exam.add(list(scenes(self._effort.exam_scenes, [0.0], 0.1)))

    def _try_heads(self, clock: Clock) -> None:
        best, steps, time = self._progress.model, self._effort.steps, Clock(0.2 * clock.left)
        real = round(self._policy.real_share * _BATCH)
        sets = [(cells, real) for cells in self._real] + [(self._rendered[0], _BATCH - real)]
        tuner = Tuner(best, sets, seed=self._round)
        for step in range(steps):
            if (done := max(step / steps, time.used)) >= 1:
                break
            self._say("fine-tuning", done, 1)
            tuner.step(done)
        tuner.save(file := next(self._files), f"adapted to {self._site.title}")
        if filters := attachment.attached(best):
            attachment.attach(file, file, filters)
        self._judge("heads", [file])

    def _try_pairs(self, pattern: Pattern, clock: Clock) -> None:
        self._say("training pair components")
        pairs, why = None, "there was no time"
        try:
            with clock.share(0.4):
                self._trainer = self._trainer or Trainer.on_network(
                    self._studio, self._original, self._threads
                )
                pairs = self._trainer.train([*self._for_pairs, pattern])
        except stopping.Stopped:
            raise
        except PasserbyError as error:  # a pattern that fits no component must not cost what was gained
            why = str(error)
        if pairs is None:
            self._tell(f"Round {self._round}, pair components: not tried, as {why}")
            return
        self._for_pairs.append(pattern)
        files = list(islice(self._files, len(self._policy.evens)))
        for file, even in zip(files, self._policy.evens, strict=True):
            write_with_network(file, replace(pairs, even=even), self._progress.model)
        self._judge("pair components", files)

    def _judge(self, change: str, files: Sequence[Path]) -> None:
        """Keep the best of these variants of a change, if it beats the best model so far."""
        progress = self._progress
        assert progress.marks is not None
        first, standing = progress.marks
        marks, file = max(((self._marks(f), f) for f in files), key=lambda m: (not m[0].fault, m[0].score))
        gained = marks.score >= standing.score + self._policy.least_gain
        fault = marks.fault or ("" if gained else "no clear gain")
        if not fault:
            progress.model, progress.marks = file, (first, marks)
        progress.attempts.append(Attempt(self._round, change, standing.score, marks.score, fault))
        self._tell(str(progress.attempts[-1]))

    def _marks(self, model: Path) -> Marks:
        self._say("testing on held-back data")
        return self._exam.marks(model)

    def _say(self, what: str, done: float = 0, total: float = 0) -> None:
        stopping.check()
        self._show(f"Round {self._round}: {what}", done, total)

    def _tiles(self, folder: Path) -> Iterator[Path]:
        """Pieces of the background where people were, as the studio's photos."""
        for n, shot in enumerate(islice(cycle(self._site.shots), self._effort.pictures // 2)):
            zoom = shot.background.shape[1] / self._site.size[0]
            box = zoom * self._random.choice(shot.tracks.people.boxes)
            whole = np.array(shot.background.shape[1::-1])
            side = int(np.clip(_TILE / _TILE_PERSON * (box[3] - box[1]), 8, whole.min()))
            x, y = (centres(box) - side / 2).clip(0, whole - side).astype(int)
            tile = resize(
                np.ascontiguousarray(shot.background[y : y + side, x : x + side, ::-1]), _TILE, _TILE
            )
            (path := folder / f"tile {n}.bmp").write_bytes(cv2.imencode(".bmp", tile)[1].tobytes())
            yield path
