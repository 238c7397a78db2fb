"""Our speed beside YOLO26n-pose with ByteTrack, in the same ONNX Runtime on all cores, in alternating runs.

    python benchmarks/speed.py [--peer PYTHON] [--runs 3] [--model MODEL] [--exact]

The peer needs `ultralytics`, which is AGPL and no dependency of passerby; PYTHON should have it.
The videos are read from PASSERBY_DATA (by default ../shared). Times are medians of whole processes.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from accuracy import DATA

import passerby
from passerby.detection.decode import decode
from passerby.detection.model import SHIPPED
from passerby.detection.runtime import Runner
from passerby.formats.mot import read_truth
from passerby.metrics.tracking import pool, score_tracks

PEER = Path(__file__).with_name("run_peer.py")
PASSES = 40


def seconds(*command):
    began = time.perf_counter()
    subprocess.run([*map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - began


def alternating(runs, *programs):
    """The median of what each program returns."""
    return [median(times) for times in zip(*([one() for one in programs] for _ in range(runs)), strict=True)]


class Race:
    def __init__(self, scratch, options):
        self.scratch, self.options, self.weights = scratch, options, scratch / "yolo26n-pose.onnx"
        self.folders = sorted(path.parent for path in DATA.glob("sequences/*/video.mp4"))
        seconds(options.peer, PEER, "export", self.weights)
        # Neither side is timed on its first run, which compiles.
        shortest = min(self.folders, key=lambda folder: (folder / "video.mp4").stat().st_size)
        self.ours(shortest), self.theirs(shortest)

    def ours(self, folder, *options, into="usual"):
        output = ["-o", self.scratch / into / folder.name, "--overwrite", "--model", self.options.model]
        return seconds(sys.executable, "-m", "passerby", "track", folder / "video.mp4", *output, *options)

    def theirs(self, folder):
        return seconds(self.options.peer, PEER, "track", self.weights, folder / "video.mp4")

    def videos(self):
        print("| video | plays for | `track --no-video` | peer | times as fast |\n" + "|---" * 5 + "|")
        rows = []
        for folder in self.folders:
            footage = passerby.read(folder).footage
            both = lambda f=folder: self.ours(f, "--no-video"), lambda f=folder: self.theirs(f)
            rows.append((footage.frames / footage.fps, *alternating(self.options.runs, *both)))
            row(folder.name, *rows[-1])
        row("all", *map(sum, zip(*rows, strict=True)))

    def overlay(self):
        folder = DATA / "sequences" / "MOT17-09"
        both = lambda: self.ours(folder, "--no-video"), lambda: self.ours(folder)
        bare, drawn = alternating(self.options.runs, *both)
        print(f"\n{folder.name}: {bare:.1f} s, and {drawn:.1f} s with video.mp4 ({drawn / bare - 1:+.0%})")

    def one_pass(self):
        """A crowd at 640x480 on one thread, from the picture to its people."""
        video = DATA / "sequences" / "PETS09-S2L2a" / "video.mp4"
        image, run = next(iter(passerby.read(video))).scaled(640, 480), Runner(self.options.model, 1, False)
        past = [run(image).memory] * 7

        def ours():
            began = time.perf_counter()
            decode(run(image, past).fields, 1 / 7)
            return time.perf_counter() - began

        def theirs():
            command = [self.options.peer, PEER, "pass", self.weights, video, str(PASSES)]
            return float(subprocess.check_output(command).split()[-1])

        our, their = alternating(self.options.runs, lambda: alternating(PASSES, ours)[0], theirs)
        print(f"One pass: {1e3 * our:.1f} ms against {1e3 * their:.1f} ms, {their / our:.1f} times")

    def loss(self):
        labelled = [folder for folder in self.folders if (folder / "gt" / "gt.txt").exists()]
        took = sum(self.ours(folder, "--no-video", "--exact", into="exact") for folder in labelled)
        usual, exact = (
            pool([self.scored(f, into) for f in labelled]).figures() for into in ("usual", "exact")
        )
        print(
            f"Pooled HOTA: {usual['HOTA']:.1f}, and {exact['HOTA']:.1f} with --exact, which took {took:.0f} s"
        )

    def scored(self, folder, into):
        tracks = passerby.load(self.scratch / into / folder.name / "tracks.txt")
        return score_tracks(read_truth(folder / "gt" / "gt.txt"), tracks)


def row(name, length, ours, theirs):
    print(f"| {name} | {length:.0f} s | {ours:.1f} s | {theirs:.1f} s | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--exact", action="store_true", help="also score the results beside those of --exact")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # both sides start as they do after `pip install`
    with TemporaryDirectory() as temporary:
        race = Race(Path(temporary), parser.parse_args())
        race.videos()
        race.overlay()
        race.one_pass()
        if race.options.exact:
            race.loss()
