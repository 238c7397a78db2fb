"""`track` and `detect` on small and large inputs, as whole processes and as calls from Python, on all cores.

    python benchmarks/sizes.py [PHOTOS]

PHOTOS is a folder with at least a thousand. The crowds are rendered.
"""

import os
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from long_runs import CLIP
from speed import seconds

import passerby
from passerby.photos import detect_photos
from passerby.video.pictures import list_pictures
from passerby.video.write import video_writer
from passerby.world import World

FPS, FRAMES = 10, 100


def videos():
    """Each one's name, size and pictures."""
    for size in ((320, 240), (768, 576), (3840, 2160)):
        yield "the example clip, {}x{}".format(*size), size, (f.scaled(*size) for f in passerby.read(CLIP))
    world, size = World(), (1920, 1080)
    scenes = {
        count: world.scene(1, size=size, people=count, heights=(50, 130), movement="fixed")
        for count in (0, 30, 300)
    }
    for count, scene in scenes.items():
        half = [scene.render(n / FPS)[0] for n in range(FRAMES // 4)]
        yield f"{count} people, 1920x1080", size, (half + half[::-1]) * 2


def timed(call, *arguments):
    began = time.perf_counter()
    return call(*arguments), time.perf_counter() - began


def command(*arguments):
    return seconds(sys.executable, "-m", "passerby", *arguments)


def track_table(scratch):
    print(
        "| 10 s at 10 fps | people found a frame | `track` | `--no-video` | from Python |\n"
        + "|---" * 5
        + "|"
    )
    passerby.track(CLIP)  # so that nothing is left to load
    for name, size, images in videos():
        path, output = scratch / "a.mp4", ["-o", scratch / "out", "--overwrite"]
        with video_writer(path, size, FPS, crf=18) as write:
            for n, image in enumerate(images):
                write(image, n / FPS)
        tracks, called = timed(passerby.track, path)
        times = command("track", path, *output), command("track", path, *output, "--no-video"), called
        print(f"| {name} | {len(tracks) / FRAMES:.0f} |", *(f"{one:.1f} s |" for one in times), flush=True)


def detect_table(scratch, photos):
    print("\n| photos | `detect` | from Python |\n|---|---|---|")
    detector = passerby.Detector()
    detector(np.zeros((64, 64, 3), np.uint8))
    for count in (1, 1000):
        folder = scratch / str(count)
        folder.mkdir()
        for path in islice(list_pictures(photos), count):
            (folder / path.name).symlink_to(path.resolve())
        _, called = timed(detect_photos, folder, scratch / "a.json", detector)
        print(f"| {count:,} | {command('detect', folder, '-o', scratch / 'a.json'):.2f} s | {called:.2f} s |")


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as temporary:
        print(f"`--help`: {min(command('--help') for _ in range(3)):.2f} s\n")
        track_table(Path(temporary))
        if sys.argv[1:]:
            detect_table(Path(temporary), Path(sys.argv[1]))
