"""What `passerby adapt` gains on footage that it has not seen.

    python benchmarks/adapt.py -o OUT [--model MODEL] [--tuning] [--only ROW ...] [--threads N] [--minutes M]

The videos are read from PASSERBY_DATA (by default ../shared). The models and their pages go to OUT.
"""

import argparse
import os
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import passerby
from passerby.adapt import adapt
from passerby.formats.sequence import TRUTH_FILE, write_sequence
from passerby.scoring.evaluate import evaluate

DATA = Path(os.environ.get("PASSERBY_DATA", Path(__file__).parents[2] / "shared"))
# What is adapted on and what is scored: a sequence, and the shares of its frames at which to start and stop.
HEADLINE = ("PETS09-S2L2a", 0, 1), ("PETS09-S2L2b", 0, 1)
TUNING = ("PETS09-S2L2a", 0, 2 / 3), ("PETS09-S2L2a", 2 / 3, 1)
HALVES = {name: ((name, 0, 1 / 2), (name, 1 / 2, 1)) for name in ("PETS09-S2L1", "MOT17-09")}
SHOWN = "MOTA", "HOTA", "IDF1"


def part(name, start, stop, folder, labelled=True):
    """That part of a sequence as a sequence of its own, without loss."""
    video = passerby.read(DATA / "sequences" / name)
    first, end = (round(share * video.footage.frames) for share in (start, stop))
    (folder / "img1").mkdir(parents=True)
    for n, frame in enumerate(islice(video, first, end), 1):
        cv2.imwrite(str(folder / "img1" / f"{n:06}.bmp"), frame.image[..., ::-1])
    write_sequence(folder, replace(video.footage, frames=end - first), picture_suffix=".bmp")
    if labelled:
        rows = np.loadtxt(DATA / "sequences" / name / TRUTH_FILE, delimiter=",")
        rows[:, 0] -= first
        (folder / "gt").mkdir()
        np.savetxt(folder / TRUTH_FILE, rows[(rows[:, 0] >= 1) & (rows[:, 0] <= end - first)], "%g", ",")
    return folder


def scored(folder, model, threads):
    passerby.track(folder, model=model, threads=threads).save(result := folder.with_suffix(".txt"))
    return evaluate(folder, result).pooled


def row(number, seen, unseen, labelled, arguments):
    with TemporaryDirectory() as scratch:
        studied = part(*seen, Path(scratch, seen[0]), labelled)
        began, model = time.process_time(), arguments.output / f"{number}.onnx"
        options = {"model": arguments.model, "threads": arguments.threads, "minutes": arguments.minutes}
        adapt(studied, model, overwrite=True, tell=lambda line: print("   ", line, flush=True), **options)
        minutes = (time.process_time() - began) / 60
        test = part(*unseen, Path(scratch, "test"))
        before, after = (scored(test, one, arguments.threads) for one in (arguments.model, model))
    removed = 100 * (after["MOTA"] - before["MOTA"]) / (100 - before["MOTA"])
    names = [
        name if stop - start == 1 else f"{name}, {start:.0%} to {stop:.0%}"
        for name, start, stop in (seen, unseen)
    ]
    figures = [" / ".join(f"{scores[key]:.1f}" for key in SHOWN) for scores in (before, after)]
    cells = [*names, "yes" if labelled else "no", *figures, f"{removed:.0f}%", f"{minutes:.1f}"]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--model", type=Path, help="start from this one")
    parser.add_argument("--tuning", action="store_true", help="only the videos that may be tuned on")
    parser.add_argument("--only", type=int, nargs="+", metavar="ROW", help="these rows, from 1")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--minutes", type=float, default=20, help="give more on a busy machine")
    arguments = parser.parse_args()
    crowd = TUNING if arguments.tuning else HEADLINE
    cases = [(*crowd, True), (*crowd, False), (*HALVES["PETS09-S2L1"], True), (*HALVES["PETS09-S2L1"], False)]
    cases += [] if arguments.tuning else [(*HALVES["MOT17-09"], False)]
    rows = [row(n, *cases[n - 1], arguments) for n in arguments.only or range(1, len(cases) + 1)]
    print("| adapted on | scored on | labels | before | after | errors removed | core-minutes |")
    print("|---" * 7 + "|", *rows, sep="\n")
