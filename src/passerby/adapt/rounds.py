"""Algorithm 1: track, mine the misses, add a component, and train again."""

from collections.abc import Iterable, Iterator, Sequence

from passerby.adapt.mining import check_camera, dominant, misses, occlusions
from passerby.adapt.trainer import Trainer
from passerby.adapt.trial import Trial, try_out
from passerby.boxes import BoxRows
from passerby.camera import Camera
from passerby.pairs.patterns import PICTURES, Pattern
from passerby.video.source import Source


def rounds(
    trainer: Trainer,
    patterns: Sequence[Pattern],
    source: Source,
    truth: BoxRows,
    camera: Camera,
    pictures: int = PICTURES,
) -> Iterator[tuple[list[Pattern], Trial]]:
    """The baseline of the given patterns, then a model with one more mined pattern at a time.

    Each pattern gets that many `pictures`. A round's work is done only when it is asked for, and the rounds
    end when the misses hold no new pattern.
    """
    check_camera(camera)  # before minutes of training
    camera.check_size(source.size)
    known = list(patterns)
    while True:
        trial = try_out(trainer.train(known), source, truth, trainer.features)
        yield known, trial
        found = occlusions(*misses(trial.tracks, truth), camera, source.footage.fps)
        if (pattern := dominant(found, known, f"mined {len(known) - len(patterns) + 1}", pictures)) is None:
            return
        known = [*known, pattern]


def until_converged(trials: Iterable[tuple[list[Pattern], Trial]]) -> Trial:
    """The last of `rounds` before MOTA stops rising."""
    remaining = (trial for _, trial in trials)
    best = next(remaining)
    for trial in remaining:
        if trial.mota <= best.mota:
            break
        best = trial
    return best
