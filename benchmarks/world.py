"""Measure the virtual world's speed on one core, or draw a contact sheet of it.

python benchmarks/world.py [--assets DIR] [--photos DIR] [--sheet FILE.jpg]
"""

import argparse
import os
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2
import numpy as np

from passerby.video.pictures import list_pictures
from passerby.world import World

SIZE = (768, 576)
WARM_UP, SCENES, FRAMES = 60, 20, 10


def measure(world: World) -> None:
    """CPU time, once the world has made the clothes and textures that it reuses."""
    start = time.process_time()
    for seed in range(WARM_UP):
        world.scene(SCENES + seed, SIZE, people=25, heights=(40, 300)).render(0)
    print(f"The first {WARM_UP} scenes of a process: {time.process_time() - start:.0f} s")
    print(
        "| camera | people in view | new scene and first frame, ms | later frames a second | slowest scene |"
    )
    print("|---|---|---|---|---|")
    for movement in ("fixed", "panning"):
        firsts, laters, counts = [], [], []
        for seed in range(SCENES):
            start = time.process_time()
            scene = world.scene(seed, SIZE, people=25, heights=(40, 300), movement=movement)
            scene.render(0)
            middle = time.process_time()
            counts += [len(scene.render(frame / 30)[1]) for frame in range(1, FRAMES + 1)]
            firsts.append(middle - start)
            laters.append((time.process_time() - middle) / FRAMES)
        print(
            f"| {movement} | {np.mean(counts):.1f} | {1000 * np.mean(firsts):.0f} "
            f"| {1 / np.mean(laters):.1f} | {1 / max(laters):.1f} |"
        )


def contact_sheet(world: World, path: Path) -> None:
    """The scenes of seeds 0 to 29, five to a row."""
    tiles = [world.scene(seed, (640, 400)).render(0)[0] for seed in range(30)]
    sheet = np.vstack([np.hstack(tiles[first : first + 5]) for first in range(0, 30, 5)])
    sheet = cv2.resize(sheet, (1800, 1350), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(path), sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 62, cv2.IMWRITE_JPEG_OPTIMIZE, 1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--assets", "--photos", "--sheet"):
        parser.add_argument(option, type=Path)
    given = parser.parse_args()
    cv2.setNumThreads(1)
    source = World(given.assets, list_pictures(given.photos) if given.photos else ())
    if given.sheet:
        contact_sheet(source, given.sheet)
    else:
        measure(source)
