"""What `passerby report` costs on a long recording of scripted walkers, and how soon its page opens.

python benchmarks/report_speed.py [HOURS]
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from passerby import Camera, People, Tracks
from passerby.formats.parquet import parquet_writer
from passerby.tracks import Footage

FPS, IN_VIEW, EVERY = 10, 10, 20  # someone sets out every 20 frames, and ten are in view
MARKS = ["--line=400,0,400,720", "--line=900,0,900,720", "--zone=500,300,800,300,800,600,500,600"]
CAMERA = Camera(intrinsics=np.diag([450.0, 450, 1]), pose=np.c_[np.eye(3), [0, 0, 9]])


def walkers(start, stop, footage):
    frame = np.arange(start, stop).repeat(IN_VIEW)
    ids = frame // EVERY + np.tile(np.arange(IN_VIEW), stop - start) + 1
    way = (frame + (IN_VIEW - ids) * EVERY) / (IN_VIEW * EVERY)
    x, y = 1280 * np.where(ids % 3, way, 1 - way), 200 + ids * 97 % 500 + 9 * np.sin(9 * way + ids)
    boxes = np.column_stack([x - 18, y - 90, x + 18, y])
    people = People(boxes=boxes, scores=np.ones(len(x)), ids=ids, ground=CAMERA.locate(boxes))
    return Tracks(frame=frame, time=frame / FPS, people=people, footage=footage, camera=CAMERA)


if __name__ == "__main__":
    frames = round(float(sys.argv[1] if sys.argv[1:] else 24) * 3600 * FPS)
    with TemporaryDirectory() as temporary:
        folder, footage = Path(temporary), Footage(width=1280, height=720, fps=FPS, frames=frames)
        with parquet_writer(folder / "tracks.parquet") as write:
            for start in range(0, frames, 3000):
                write(walkers(start, min(start + 3000, frames), footage))
        process = subprocess.Popen([sys.executable, "-m", "passerby", "report", folder, *MARKS])
        usage = os.wait4(process.pid, 0)[2]
        page = folder / "report.html"
        print(
            f"{frames * IN_VIEW:,} rows: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
            f"{usage.ru_maxrss / 1024:.0f} MB at most, a page of {page.stat().st_size / 1e6:.1f} MB"
        )
        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            meter = tab.context.new_cdp_session(tab)
            meter.send("Performance.enable", {"timeDomain": "threadTicks"})
            tab.goto(page.as_uri())
            tab.wait_for_selector("#people-table td")
            metrics = {m["name"]: m["value"] for m in meter.send("Performance.getMetrics")["metrics"]}
            print(f"Opening it takes Chromium {metrics['TaskDuration']:.1f} s of CPU")
