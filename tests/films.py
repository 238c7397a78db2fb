"""Footage in which red dots are people, and a network of a few kilobytes that finds them."""

import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np

# Format version 1, set by hand: a person's score is the redness of a cell, now and a little in the past.
MODEL = Path(__file__).with_name("model-v1.onnx")
QUICK = ["--model", MODEL, "--threads", "1"]
WIDTH, HEIGHT, MARGIN = 320, 180, 80
GATE = "160,40,160,170"


def scenery(seed=0):
    """Grey and full of corners, reaching MARGIN beyond the picture."""
    random = np.random.default_rng(seed)
    grey = np.full((HEIGHT + 2 * MARGIN, WIDTH + 2 * MARGIN), 120, np.uint8)
    for x, y, width, height, shade in random.integers((0, 0, 6, 6, 40), (480, 340, 40, 40, 200), (500, 5)):
        grey[y : y + height, x : x + width] = shade
    return np.dstack([cv2.GaussianBlur(grey, (3, 3), 0)] * 3)


def film(frames, *, seed=0, first=0, shift=lambda n: (0, 0)):
    """Every 20 frames someone sets out to the right, and passes GATE 30 frames later."""
    images, scene = [], scenery(seed)
    for n in range(first, first + frames):
        image = scene.copy()
        for start in range(20 * max(n // 20 - 2, 0), n + 1, 20):
            cv2.circle(
                image, (MARGIN + 40 + 4 * (n - start), MARGIN + 60 + start % 40 * 2), 6, (255, 0, 0), -1
            )
        x, y = np.add(MARGIN, shift(n))
        images.append(image[y : y + HEIGHT, x : x + WIDTH])
    return images


def launch(*arguments, **options):
    """`passerby` in a process of its own, slowed while there is a file named `hold` in the current folder."""
    command = [sys.executable, Path(__file__).with_name("slowly.py"), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(list(map(str, command)), **pipes, **options)


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def saved_frames(folder):
    from passerby.formats.journal import JOURNAL_FILE, Journal

    saved = Journal(Path(folder, JOURNAL_FILE)).read()
    return saved.tail.footage.frames if saved else 0
