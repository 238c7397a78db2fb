"""How the time and the memory of `passerby track` grow with a recording's length.

python benchmarks/long_runs.py video [SECONDS]     the example clip, back and forth; then ten times as long
python benchmarks/long_runs.py day [HOURS]         scripted detections at 10 fps; then `report`
"""

import os
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from report_speed import FPS, MARKS, walkers

import passerby
from passerby.boxes import to_ltwh
from passerby.formats.sequence import write_sequence
from passerby.tracks import Footage
from passerby.video.write import video_writer

CLIP = Path(__file__).parent.parent / "examples" / "pets.mp4"
MISSED, JITTER = 0.05, 1.0  # the share of the boxes; pixels
# Linux counts a parent's memory towards its child's peak, so a small process stands between.
METER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"==> exit {status}, {sum(usage[:2]):.0f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB at most")
"""


def measure(*arguments):
    command = [sys.executable, "-m", "passerby", *map(os.fspath, arguments), "--threads", "1"]
    subprocess.run([sys.executable, "-c", METER, *command], check=True)


def video(folder, seconds=30):
    images = [frame.scaled(512, 384) for frame in passerby.read(CLIP)]
    for length in (seconds, 10 * seconds):
        path = folder / f"{length:g}.mp4"
        with video_writer(path, (512, 384), FPS, preset="ultrafast") as write:
            for n, image in enumerate(islice(cycle(images + images[-2:0:-1]), round(length * FPS))):
                write(image, n / FPS)
        measure("track", path, "-o", path.with_suffix(".out"))


def day(folder, hours=24):
    footage = Footage(width=1280, height=720, fps=FPS, frames=round(hours * 3600 * FPS))
    write_sequence(folder / "sequence", footage)
    random = np.random.default_rng(0)
    with (folder / "det.txt").open("w") as file:
        for start in range(0, footage.frames, 3000):
            rows = walkers(start, min(start + 3000, footage.frames), footage)
            rows = rows[random.random(len(rows)) > MISSED]
            boxes = to_ltwh(rows.people.boxes) + random.normal(0, JITTER, (len(rows), 4))
            table = np.column_stack([rows.frame + 1, boxes]).round().astype(int).tolist()
            file.writelines(f"{n},-1,{x},{y},{w},{h},0.9\n" for n, x, y, w, h in table)
    measure("track", folder / "sequence", "--detections", folder / "det.txt", "-o", folder / "out")
    measure("report", folder / "out", *MARKS)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        {"video": video, "day": day}[sys.argv[1]](Path(temporary), *map(float, sys.argv[2:]))
