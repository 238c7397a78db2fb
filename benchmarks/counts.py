"""Line counts on real videos against the ground truth's, and a cut and joined video against the uncut one.

    python benchmarks/counts.py [VIDEO...] [--join] [--model MODEL] [--detections FOLDER]

The videos are read from PASSERBY_DATA (by default ../shared).
"""

import argparse
import csv
import os
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av

import passerby

DATA = Path(os.environ.get("PASSERBY_DATA", Path(__file__).parents[2] / "shared"))
# Across the road that carries the main flows of all three videos, which share a camera. They were chosen
# from a plot of the true paths, before anything was counted.
LINES = {"west": "300,150,300,450", "middle": "480,150,480,450", "east": "620,150,620,480"}
PIECES = 5


def counts(*arguments, folder):
    """Run a command, and add up its counts.csv by line and direction."""
    lines = [f"--line={name}={points}" for name, points in LINES.items()]
    subprocess.run(
        [sys.executable, "-m", "passerby", *arguments, *lines], check=True, stdout=subprocess.DEVNULL
    )
    totals = Counter()
    with (folder / "counts.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            totals[row["name"], row["direction"]] += int(row["count"] or 0)
    return totals


def cut(video, frames, folder):
    """Lossless pieces, so that only the joining differs."""
    with av.open(str(video)) as whole:
        source = whole.streams.video[0]
        pictures = whole.decode(source)
        for n in range(PIECES):
            with av.open(str(folder / f"part{n}.mp4"), "w") as piece:
                stream = piece.add_stream("libx264", source.average_rate, {"qp": "0", "preset": "ultrafast"})
                for name in ("width", "height", "colorspace", "color_range", "chroma_sample_location"):
                    setattr(stream.codec_context, name, getattr(source.codec_context, name))
                for tick, picture in enumerate(islice(pictures, -(-frames // PIECES))):
                    picture.pts, picture.time_base = tick, 1 / source.average_rate
                    piece.mux(stream.encode(picture))
                piece.mux(stream.encode(None))
    return sorted(folder.glob("part*.mp4"))


def compare(video, scratch, options, join):
    sequence, out = DATA / "sequences" / video, scratch / "out"
    labels = passerby.load(sequence / "gt" / "gt.txt")
    labels.save(scratch / "truth" / "tracks.parquet")
    truth = counts("report", scratch / "truth", folder=scratch / "truth")
    track = ["track", "-o", out, "--no-video", "--overwrite", *options]
    ours = counts(*track, sequence / "video.mp4", folder=out)
    pieces = cut(sequence / "video.mp4", labels.footage.frames, scratch) if join else []
    joined = counts(*track, "--join", *pieces, folder=out) if join else None

    def both(totals, names):
        return [sum(totals[name, way] for name in names) for way in ("right", "left")]

    for line, names in {**{name: [name] for name in LINES}, "all three": LINES}.items():
        cells = ["{} + {}".format(*both(totals, names)) if totals else "" for totals in (truth, ours, joined)]
        error = sum(both(ours, names)) / sum(both(truth, names)) - 1
        print("|", " | ".join([video, line, *cells[:2], f"{error:+.1%}", cells[2]]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", nargs="*", default=["PETS09-S2L1", "PETS09-S2L2b"])
    parser.add_argument("--join", action="store_true", help="also cut the first video up, and join it")
    parser.add_argument("--model")
    parser.add_argument("--threads")
    parser.add_argument("--detections", type=Path, help="a folder with VIDEO.txt, in place of the network")
    arguments = parser.parse_args()
    print(
        "| video | line | truth, right + left | passerby | error | cut in five and joined |\n"
        + "|---" * 6
        + "|"
    )
    for number, name in enumerate(arguments.videos):
        given = {"model": arguments.model, "threads": arguments.threads}
        given["detections"] = arguments.detections and arguments.detections / f"{name}.txt"
        with TemporaryDirectory() as temporary:
            options = [f"--{key}={value}" for key, value in given.items() if value]
            compare(name, Path(temporary), options, arguments.join and number == 0)
