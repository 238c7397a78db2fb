"""Time `passerby eval` beside TrackEval, and check that the two agree.

    python benchmarks/eval_speed.py SEQUENCES [--detections yolox] [--runs 5]

SEQUENCES is a folder of sequence folders with gt/gt.txt and det/. Their detections are tracked once, and
both programs then score the result in turn, each on one thread. Times are the medians of CPU time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from run_trackeval import trackeval_figures

from passerby.formats.mot import read_detections
from passerby.formats.sequence import read_sequence
from passerby.scoring.evaluate import evaluate
from passerby.tracking.online import Tracker
from passerby.tracks import Tracks


def track_all(sequences: Path, detections: str, results: Path) -> None:
    for file in sorted(sequences.glob(f"*/det/{detections}.txt")):
        folder = file.parents[1]
        footage, tracker = read_sequence(folder).footage, Tracker()
        frames = read_detections(file, footage).by_frame()
        tracked = ((index, when, tracker.update(people, when)) for index, when, people in frames)
        Tracks.from_frames(tracked, footage).save(results / f"{folder.name}.txt")


def run(*arguments: object) -> dict[str, float]:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output([sys.executable, *map(str, arguments)], env=one_thread))


def clock() -> float:
    """CPU seconds of this process and its finished children; Windows does not count children's."""
    return time.perf_counter() if os.name == "nt" else time.process_time() + sum(os.times()[2:4])


def race(title: str, ours: Callable[[], dict], theirs: Callable[[], dict], runs: int) -> None:
    seconds: dict[Callable, list[float]] = {ours: [], theirs: []}
    figures = {}
    for program in [ours, theirs] * runs:
        start = clock()
        figures[program] = program()
        seconds[program].append(clock() - start)
    shared = figures[ours].keys() & figures[theirs].keys()
    gap = max(abs(figures[ours][name] - figures[theirs][name]) for name in shared)
    our_time, their_time = map(statistics.median, seconds.values())
    print(
        f"{title}: passerby {our_time:.2f} s, TrackEval {their_time:.2f} s, {their_time / our_time:.1f} times"
        f" as fast; {len(shared)} figures differ by at most {gap:.1e}"
    )
    if gap > 0.01:
        sys.exit("the figures disagree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sequences", type=Path)
    parser.add_argument("--detections", default="yolox")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = options.sequences, Path(scratch)
        track_all(options.sequences, options.detections, Path(scratch))
        race(
            "whole process",
            lambda: run("-c", "from passerby.cli.app import main; main()", "eval", *files, "--json"),
            lambda: run(Path(__file__).with_name("run_trackeval.py"), *files),
            options.runs,
        )
        race("from Python", lambda: evaluate(*files).pooled, lambda: trackeval_figures(*files), options.runs)


if __name__ == "__main__":
    main()
