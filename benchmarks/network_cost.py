"""One 640x480 pass of our network beside YOLO26n-pose's, in the same ONNX Runtime on one thread.

Needs `ultralytics`, which is AGPL and no dependency of passerby.
"""

import os
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnx

import passerby
from passerby.detection.model import SHIPPED, read_model
from passerby.detection.quantise import quantised
from passerby.detection.runtime import feed, open_session

CLIP = Path(__file__).parent.parent / "examples" / "pets.mp4"
ROUNDS = 60


def peer():
    os.environ["YOLO_OFFLINE"] = "1"
    from ultralytics import YOLO

    return onnx.load(YOLO("yolo26n-pose.yaml").export(format="onnx", dynamic=True, simplify=False))


def main():
    image = next(iter(passerby.read(CLIP))).scaled(640, 480)
    with TemporaryDirectory() as folder, chdir(folder):
        passes = {"YOLO26n-pose": (peer(), {"images": (image.transpose(2, 0, 1)[None] / 255).astype("f4")})}
    model, record = read_model(SHIPPED)
    # The time linker and the TAF branch cost the same whatever the past holds.
    passes["passerby, 8 bits"] = (
        quantised(model, record),
        feed(np.ascontiguousarray(image[..., [0, 1, 2, 0]])),
    )
    passes["passerby, float"] = model, feed(image)

    sessions = {name: (open_session(model, threads=1), inputs) for name, (model, inputs) in passes.items()}
    seconds = {name: [] for name in sessions}
    for _ in range(ROUNDS):
        for name, (session, inputs) in sessions.items():
            began = time.perf_counter()
            session.run(None, inputs)
            seconds[name].append(time.perf_counter() - began)
    for name, times in seconds.items():
        print(
            f"{name:20}{1000 * median(times):6.1f} ms {median(times) / median(seconds['YOLO26n-pose']):6.2f}"
        )


if __name__ == "__main__":
    main()
