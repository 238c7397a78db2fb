"""Fig. 6(a) and Fig. 3 of Tang et al. for our part models: tables, and detection curves.

    python benchmarks/pairs.py PHOTOS/empty.json [--only hog|network] [--model MODEL] [-o FOLDER]

On the network's features it also measures what designed pairs gain and cost on the tuning videos.
The videos and the world's assets are read from PASSERBY_DATA (by default ../shared). It needs matplotlib.
"""

import argparse
import json
import time
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from accuracy import DATA, VIDEOS
from matplotlib.figure import Figure
from onnxruntime import InferenceSession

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
from passerby.pairs.model_file import write_model, write_with_network
from passerby.pairs.patterns import EYE_LEVEL, designed, side_view, single
from passerby.pipeline import SURVEY_FRAMES

SEQUENCES = DATA / "sequences"
PAPER = {"single": 47.5, "designed": 57.6, "mined, round 1": 56.5, "mined, round 2": 56.9}  # MOTA
AREA = (-14.0696, -14.274, 4.9813, 1.7335)  # metres: where work on PETS scores on the ground
PANELS = "PETS09-S2L2b, HOG", "PETS09-S2L2b, the network's features", "TUD-Crossing, HOG"
ALONE, DESIGNED = single(), designed()


def row(*cells):
    print("|", " | ".join(f"{c:.1f}" if isinstance(c, float) else c for c in cells), "|", flush=True)


def header(title, *names):
    print(f"\n{title}\n")
    row("", *names)
    print("|---" * (len(names) + 1) + "|")


def curve(detections, frames, boxes):
    """1 - precision and recall at each score; then the AP, and the recall at 90% precision."""
    right, scores = [], []
    for frame, _, people in detections:
        people, true = people[np.argsort(-people.scores, kind="stable")], boxes[frames == frame]
        matched = np.zeros((1, len(people)), bool)
        if len(true):
            counted = np.ones((1, len(true)), bool)
            matched, _ = _match(iou_matrix(people.boxes, true), np.array([MATCH]), counted, ~counted[0])
        right.extend(matched[0])
        scores.extend(people.scores)
    right = np.array(right, bool)[np.argsort(-np.array(scores), kind="stable")]
    hits, envelope = np.cumsum(right), precision_envelope(right)
    points = (1 - hits / np.arange(1, len(hits) + 1)).tolist(), (hits / len(boxes)).tolist()
    return points, 100 * float(envelope.sum()) / len(boxes), 100 * float((envelope >= 0.9).sum()) / len(boxes)


def pets(title, trainer, folder):
    """Patterns and settings come from S2L2a; S2L2b only scores. Returns the curves."""
    mining, test = (SEQUENCES / f"PETS09-S2L2{half}" for half in "ab")
    labels, truth = (read_truth(half / "gt" / "gt.txt") for half in (mining, test))
    camera, source, features = (
        read_camera(SEQUENCES / "PETS09-View_001.xml"),
        passerby.read(mining),
        trainer.features,
    )
    baseline, *mined = (trial for _, trial in islice(rounds(trainer, [ALONE], source, labels, camera), 3))
    trials = [baseline, try_out(trainer.train([ALONE, *DESIGNED]), source, labels, features), *mined]
    source, curves = passerby.read(test), {}

    def scored(detections):
        tracks = track(detections, source.footage)
        figures = score_tracks(truth, tracks).figures()
        grounds = (score_on_ground(truth, tracks, camera, area=area).figures() for area in (None, AREA))
        return *(figures[key] for key in ("CLR_Re", "CLR_Pr", "MOTA", "MOTP")), *(g["MOTA"] for g in grounds)

    header(
        f"Fig. 6(a): {title}",
        *("recall", "precision", "MOTA", "MOTP", "MOTA on the ground", "in the area", "paper's MOTA"),
        *("MOTA on S2L2a", "AP", "recall at 90%", "even"),
    )
    for (name, paper), trial in zip(PAPER.items(), trials, strict=False):
        model, path = trial.model, folder / name.replace(", round ", "-")
        if model.basis is None:
            write_model(path.with_suffix(".model"), model)
        else:
            write_with_network(path.with_suffix(".onnx"), model, features.network)
        detections = scan(model, source, features)(model)
        curves[name], *summary = curve(detections, truth.frame, truth.boxes)
        row(name, *scored(detections), paper, trial.mota, *summary, str(model.even))
        if trial is baseline:
            ideal = list(with_the_hidden(detections, source, truth))
    row("single, given the hidden people", *scored(ideal), *[""] * 5)
    return curves


def with_the_hidden(detections, source, truth):
    """The detections, and the true box of everyone who is 30% covered and not among them."""
    for (index, moment, people), frame in zip(detections, source, strict=True):
        true = truth.boxes[truth.frame == index]
        covered = (coverage_matrix(true, true) * (true[:, 3] > true[:, 3:])).max(axis=1, initial=0)
        found = iou_matrix(true, people.boxes[people.scores > 0.5]).max(axis=1, initial=0) >= MATCH
        boxes = true[(covered > 0.3) & ~found]
        # They have no joints; without these columns, nobody else would have any either.
        unknown = {
            name: np.full((len(boxes), *column.shape[1:]), np.nan)
            for name, column in people.columns().items()
        }
        known = {
            "boxes": boxes,
            "scores": np.full(len(boxes), 0.85),
            "appearance": describe(frame.image, boxes),
        }
        yield index, moment, passerby.People.concatenate([people, passerby.People(**unknown | known)])


def crossing(trainer):
    """As in the paper, these models are trained for the side view. Returns the curves."""
    sequence, curves = SEQUENCES / "TUD-Crossing", {}
    truth, patterns = read_detections(sequence / "gt" / "boxes.txt"), [single(EYE_LEVEL), *side_view()]
    header("Fig. 3: TUD-Crossing", "AP", "recall at 90%")
    for name, count, alpha in (("single", 1, 0.5), ("joint, no type loss", None, 0.0), ("joint", None, 0.5)):
        model = trainer.train(patterns[:count], alpha)
        detections = scan(model, passerby.read(sequence))(model)
        curves[name], *summary = curve(detections, truth.frame, truth.people.boxes)
        row(name, *summary)
    return curves


def tuning(plain, paired):
    """`track` without and with a model's filters, and their cost."""
    header("Designed pairs on the tuning videos: HOTA / MOTA / IDF1", "network", "with pairs", "time, %")
    for name in (name for name, (use, *_) in VIDEOS.items() if use == "tune"):
        folder, cells = SEQUENCES / name, []
        for model in (plain, paired):
            tracks = passerby.track(folder, model=model, threads=1)
            figures = score_tracks(read_truth(folder / "gt" / "gt.txt"), tracks).figures()
            cells.append(" / ".join(f"{figures[key]:.1f}" for key in ("HOTA", "MOTA", "IDF1")))
        row(name, *cells, cost(plain, paired, passerby.read(folder)))


def cost(plain, paired, source, frames=150):
    """What the filters add to a frame's processor time, in percent of the network's. The two take turns."""
    detectors = [passerby.Detector(model, threads=1) for model in (plain, paired)]
    whole, network, run = np.zeros((2, frames)), np.zeros((2, frames)), InferenceSession.run

    def timed(*arguments):
        began, result = time.process_time(), run(*arguments)
        network[k, n] += time.process_time() - began
        return result

    for detector in detectors:
        detector.survey(source.survey(SURVEY_FRAMES))
    with patch.object(InferenceSession, "run", timed):
        for n, frame in enumerate(islice(source, frames)):
            for k in (n % 2, 1 - n % 2):
                began = time.process_time()
                detectors[k](frame)
                whole[k, n] = time.process_time() - began
    return 100 * float((whole[1].sum() - whole[0].sum()) / network[0].sum())


def draw(curves, path):
    figure = Figure(figsize=(4 * len(curves), 3.8), layout="constrained")
    titles = [title for title in PANELS if title in curves]
    for title, axes in zip(titles, figure.subplots(1, len(titles), squeeze=False)[0], strict=True):
        for name, points in curves[title].items():
            axes.plot(*points, label=name)
        axes.set(title=title, xlabel="1 - precision", ylabel="recall", xlim=(0, 0.5), ylim=(0, 1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, help="a COCO set of photos without people; every third is used")
    parser.add_argument("--only", choices=["hog", "network"], help="the other half's curves are kept")
    parser.add_argument("--model", type=Path, help="the network; by default the one in the package")
    parser.add_argument("-o", type=Path, default=Path("pairs"), help="the folder for curves and models")
    arguments = parser.parse_args()
    studio = Studio([photo.path for photo in read_set(arguments.photos).photos[::3]], DATA / "world")
    folder, kept = arguments.o, arguments.o / "curves.json"
    curves = json.loads(kept.read_text()) if kept.exists() else {}
    if arguments.only != "network":
        trainer = Trainer(studio)
        curves |= {PANELS[0]: pets(PANELS[0], trainer, folder), PANELS[2]: crossing(trainer)}
    if arguments.only != "hog":
        trainer = Trainer.on_network(studio, arguments.model, threads=1)
        curves[PANELS[1]] = pets(PANELS[1], trainer, folder)
        network, general = trainer.features.network, folder / "general.onnx"  # its `even` is the default
        write_with_network(general, trainer.train([ALONE, *DESIGNED]), network)
        tuning(network, general)
    kept.write_text(json.dumps(curves))
    draw(curves, folder / "pairs.png")


if __name__ == "__main__":
    main()
