"""Fig. 6(a) and Fig. 3 of Tang et al. for our part models on HOG: tables, and detection curves.

    python benchmarks/pairs.py PHOTOS/empty.json [-o FOLDER]

The videos and the world's assets are read from PASSERBY_DATA (by default ../shared). It needs matplotlib.
"""

import argparse
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from accuracy import DATA
from matplotlib.figure import Figure

import passerby
from passerby.adapt.rounds import rounds
from passerby.adapt.studio import Studio
from passerby.adapt.trainer import Trainer
from passerby.adapt.trial import scan, track, try_out
from passerby.appearance import describe
from passerby.boxes import coverage_matrix, iou_matrix
from passerby.formats.calibration import read_camera
from passerby.formats.coco import read_set
from passerby.formats.mot import read_detections, read_truth
from passerby.metrics.average_precision import _match
from passerby.metrics.counts import precision_envelope
from passerby.metrics.pairs import MATCH
from passerby.metrics.tracking import score_on_ground, score_tracks
from passerby.pairs.model_file import write_model
from passerby.pairs.patterns import EYE_LEVEL, designed, side_view, single

SEQUENCES = DATA / "sequences"
PAPER = {"single": 47.5, "designed": 57.6, "mined, round 1": 56.5, "mined, round 2": 56.9}  # MOTA
AREA = (-14.0696, -14.274, 4.9813, 1.7335)  # metres: where work on PETS scores on the ground


def row(*cells):
    print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else c for c in cells), "|", flush=True)


def header(title, *names):
    print(f"\n{title}\n")
    row("", *names)
    print("|---" * (len(names) + 1) + "|")


def plot(axes, name, model, scanned, frames, boxes):
    """Draw a detector's curve, and return its AP and its recall at 90% precision."""
    right, scores = [], []
    for frame, _, candidates in scanned:
        people, true = candidates.chosen(model), boxes[frames == frame]
        matched = np.zeros((1, len(people)), bool)
        if len(true):
            counted = np.ones((1, len(true)), bool)
            matched, _ = _match(iou_matrix(people.boxes, true), np.array([MATCH]), counted, ~counted[0])
        right.extend(matched[0])
        scores.extend(people.scores)
    right = np.array(right, bool)[np.argsort(-np.array(scores), kind="stable")]
    hits, envelope = np.cumsum(right), precision_envelope(right)
    axes.plot(1 - hits / np.arange(1, len(hits) + 1), hits / len(boxes), label=name)
    return 100 * envelope.sum() / len(boxes), 100 * float((envelope >= 0.9).sum()) / len(boxes)


def pets(studio, axes, folder):
    """Patterns and settings come from S2L2a; S2L2b only scores."""
    mining, test = (SEQUENCES / f"PETS09-S2L2{half}" for half in "ab")
    labels, truth = (read_truth(half / "gt" / "gt.txt") for half in (mining, test))
    camera, trainer, alone = read_camera(SEQUENCES / "PETS09-View_001.xml"), Trainer(studio), single()
    source = passerby.read(mining)
    baseline, *mined = (trial for _, trial in islice(rounds(trainer, [alone], source, labels, camera), 3))
    trials = [baseline, try_out(trainer.train([alone, *designed()]), source, labels), *mined]
    source = passerby.read(test)

    def scored(model, scanned):
        tracks = track(model, scanned, source.footage)
        figures = score_tracks(truth, tracks).figures()
        grounds = (score_on_ground(truth, tracks, camera, area=area).figures() for area in (None, AREA))
        return *(figures[key] for key in ("CLR_Re", "CLR_Pr", "MOTA", "MOTP")), *(g["MOTA"] for g in grounds)

    header(
        "Fig. 6(a): PETS09-S2L2b",
        *("recall", "precision", "MOTA", "MOTP", "MOTA on the ground", "in the area", "paper's MOTA"),
        *("MOTA on S2L2a", "AP", "recall at 90%"),
    )
    for (name, paper), trial in zip(PAPER.items(), trials, strict=False):
        write_model(folder / f"{name.replace(', round ', '-')}.model", trial.model)
        scanned = scan(trial.model, source)
        curve = plot(axes, name, trial.model, scanned, truth.frame, truth.boxes)
        row(name, *scored(trial.model, scanned), paper, trial.mota, *curve)
        if trial is baseline:
            ideal = list(with_the_hidden(trial.model, scanned, source, truth))
    row("single, given the hidden people", *scored(baseline.model, ideal), *[""] * 4)


def with_the_hidden(model, scanned, source, truth):
    """The detections, and the true box of everyone who is 30% covered and not among them."""
    for (index, time, candidates), frame in zip(scanned, source, strict=True):
        people, true = candidates.chosen(model), truth.boxes[truth.frame == index]
        covered = (coverage_matrix(true, true) * (true[:, 3] > true[:, 3:])).max(axis=1, initial=0)
        found = iou_matrix(true, people.boxes[people.scores > 0.5]).max(axis=1, initial=0) >= MATCH
        boxes = true[(covered > 0.3) & ~found]
        added = passerby.People(
            boxes=boxes, scores=np.full(len(boxes), 0.85), appearance=describe(frame.image, boxes)
        )
        everyone = passerby.People.concatenate([people, added])
        yield index, time, SimpleNamespace(chosen=lambda _, everyone=everyone: everyone)


def crossing(studio, axes, folder):
    """As in the paper, these models are trained for the side view."""
    sequence, trainer = SEQUENCES / "TUD-Crossing", Trainer(studio)
    truth, patterns = read_detections(sequence / "gt" / "boxes.txt"), [single(EYE_LEVEL), *side_view()]
    header("Fig. 3: TUD-Crossing", "AP", "recall at 90%")
    for name, count, alpha in (("single", 1, 0.5), ("joint, no type loss", None, 0.0), ("joint", None, 0.5)):
        model = trainer.train(patterns[:count], alpha)
        scanned = scan(model, passerby.read(sequence))
        row(name, *plot(axes, name, model, scanned, truth.frame, truth.people.boxes))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, help="a COCO set of photos without people; every third is used")
    parser.add_argument(
        "-o", type=Path, default=Path("pairs"), help="the folder for the curves and the models"
    )
    arguments = parser.parse_args()
    studio = Studio([photo.path for photo in read_set(arguments.photos).photos[::3]], DATA / "world")
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = {"PETS09-S2L2b": pets, "TUD-Crossing": crossing}
    for (title, run), axes in zip(panels.items(), figure.subplots(1, 2), strict=True):
        run(studio, axes, arguments.o)
        axes.set(title=title, xlabel="1 - precision", ylabel="recall", xlim=(0, 0.5), ylim=(0, 1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(arguments.o / "pairs.png", dpi=90)


if __name__ == "__main__":
    main()
