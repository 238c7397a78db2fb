"""`passerby`, held up so that a test can catch it midway. Spawned workers import this too."""

import os
import time
from pathlib import Path

from passerby.cli.app import main
from passerby.detection.detector import Detector
from passerby.results import publishing, recorder

detect = Detector.__call__


def held_up(network, frame):
    if frame.index >= 15 and Path("hold").exists():
        Path(f"worker-{os.getpid()}").touch()
        time.sleep(0.5)
    if frame.size == (200, 64):  # as a decoder might, on a bad file
        os._exit(1)
    return detect(network, frame)


Detector.__call__ = held_up
recorder.FIRST_SAVE = recorder.SAVE_EVERY = 0.3
publishing.FIRST_REFRESH = 1

if __name__ == "__main__":
    main()
