"""CPU time of `Tracker.update` beside two ByteTracks, and repair's share of `track`.

    YOLO_OFFLINE=1 python benchmarks/tracker_speed.py peers DATA/detections/score
    python benchmarks/tracker_speed.py repair DATA/sequences/PETS09-S2L2b

Install the peers for this benchmark only: Ultralytics is AGPL. Every tracker gets its input ready made.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import passerby
from passerby.formats.mot import read_detections
from passerby.formats.sequence import read_sequence
from passerby.tracking import follow

ROUNDS = 3


def ours(frames, footage):
    tracker = passerby.Tracker()
    return [partial(tracker.update, people, index / footage.fps) for index, people in enumerate(frames)]


def roboflow(frames, footage):
    from supervision import Detections
    from trackers import ByteTrackTracker

    tracker = ByteTrackTracker(frame_rate=footage.fps)
    return [partial(tracker.update, Detections(p.boxes.copy(), confidence=p.scores.copy())) for p in frames]


def ultralytics(frames, footage):
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers import BYTETracker
    from ultralytics.utils import YAML, IterableSimpleNamespace
    from ultralytics.utils.checks import check_yaml

    tracker = BYTETracker(IterableSimpleNamespace(**YAML.load(check_yaml("bytetrack.yaml"))))
    tables = [np.column_stack([p.boxes, p.scores, np.zeros_like(p.scores)]) for p in frames]
    return [partial(tracker.update, Boxes(table, (footage.height, footage.width))) for table in tables]


def peers(folder):
    print("| detector | passerby | trackers | Ultralytics | times as fast |\n|---|---|---|---|---|")
    for name in sorted({path.name for path in folder.glob("*/det/*.txt")}):
        totals, count = np.zeros(3), 0
        for path in sorted(folder.glob(f"*/det/{name}")):
            footage = read_sequence(path.parent.parent).footage
            detections = read_detections(path, footage)
            frames = [detections.at(index) for index in range(footage.frames)]
            rounds = [
                [spent(make(frames, footage)) for make in (ours, roboflow, ultralytics)]
                for _ in range(ROUNDS)
            ]
            totals, count = totals + np.median(rounds, axis=0), count + len(frames)
        cells = [f"{1e6 * total / count:.0f} µs" for total in totals]
        print("|", " | ".join([Path(name).stem, *cells, f"{totals[1:].min() / totals[0]:.1f}"]), "|")


def spent(calls):
    start = time.process_time()
    for call in calls:
        call()
    return time.process_time() - start


def repair(source):
    finish, repairs = follow.Repairer.finish, []

    def timed(*args, **kwargs):
        start = time.process_time()
        stretch = finish(*args, **kwargs)
        repairs.append(time.process_time() - start)
        return stretch

    with patch.object(follow.Repairer, "finish", timed):
        total = spent([partial(passerby.track, source, threads=1)])
    print(f"repair {sum(repairs):.2f} s of {total:.2f} s: {sum(repairs) / total:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("peers", "repair"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    {"peers": peers, "repair": repair}[arguments.what](arguments.folder)
