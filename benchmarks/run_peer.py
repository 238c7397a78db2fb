"""The peer's side of speed.py: `export WEIGHTS`, `track WEIGHTS VIDEO` or `pass WEIGHTS VIDEO COUNT`.

Its weights are untrained, so it finds nobody and its tracker idles, which favours it.
"""

import os
import sys
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

os.environ["YOLO_OFFLINE"] = "1"  # or it contacts its makers

from ultralytics import YOLO


def export(weights):
    with chdir(Path(weights).parent):
        # A static export would pad to 640x640, and be slower.
        YOLO("yolo26n-pose.yaml").export(format="onnx", dynamic=True, simplify=False)


def track(weights, video):
    for _ in YOLO(weights, task="pose").track(video, tracker="bytetrack.yaml", stream=True, verbose=False):
        pass


def one_pass(weights, video, count):
    """Only the network, on one thread. Its graph decodes the people itself."""
    import cv2
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options)
    pixels = cv2.dnn.blobFromImage(cv2.VideoCapture(video).read()[1], 1 / 255, (640, 480), swapRB=True)
    times = []
    for _ in range(int(count)):
        began = time.perf_counter()
        session.run(None, {"images": pixels})
        times.append(time.perf_counter() - began)
    print(median(times))


if __name__ == "__main__":
    {"export": export, "track": track, "pass": one_pass}[sys.argv[1]](*sys.argv[2:])
