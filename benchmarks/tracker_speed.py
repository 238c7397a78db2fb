"""CPU time of `Tracker.update` beside two ByteTracks, repair's share of `track`, and the cost of crowds.

    YOLO_OFFLINE=1 python benchmarks/tracker_speed.py peers DATA/detections/score
    python benchmarks/tracker_speed.py repair DATA/sequences/PETS09-S2L2b
    python benchmarks/tracker_speed.py crowds DATA/sequences/MOT17-09

Install the peers for this benchmark only: Ultralytics is AGPL. Every tracker gets its input ready made.
"""

import argparse
import time
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

import passerby
from passerby.appearance import describe
from passerby.boxes import upright_joints
from passerby.formats.mot import read_detections
from passerby.formats.sequence import read_sequence
from passerby.tracking import follow
from passerby.tracking.background import Background
from passerby.tracks import Footage

ROUNDS = 3
FRAMES, FPS = 250, 25  # of a crowd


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
        start = time.thread_time()
        stretch = finish(*args, **kwargs)
        repairs.append(time.thread_time() - start)
        return stretch

    with patch.object(follow.Repairer, "finish", timed):
        total = spent([partial(passerby.track, source, threads=1)])
    print(f"repair {sum(repairs):.2f} s of {total:.2f} s: {sum(repairs) / total:.1%}")


def crowd(count, width, height):
    """Walkers with joints, who are lost for a few frames now and then; some are found only weakly."""
    rng = np.random.default_rng(0)
    feet, speeds = rng.uniform(0, (width, height), (count, 2)), rng.normal(0, (40, 15), (count, 2))
    looks, lost = rng.random((count, 24)), np.zeros(count, bool)
    for _ in range(FRAMES):
        speeds += rng.normal(0, 2, (count, 2))
        feet = (feet + speeds / FPS) % (width, height)
        sizes = 60 + feet[:, 1:] / 10
        boxes = np.tile(feet, 2) + sizes * rng.normal((-0.2, -1, 0.2, 0), 0.015, (count, 4))
        lost = rng.random(count) < np.where(lost, 0.85, 0.03)
        yield passerby.People(
            boxes=boxes,
            scores=rng.uniform(0.06, 0.4, count) + 0.5 * (rng.random(count) > 0.15),
            joints=upright_joints(boxes) + rng.normal(0, 1, (count, 14, 2)),
            motion=speeds[:, None] + rng.normal(0, 15, (count, 14, 2)),
            appearance=looks + rng.normal(0, 0.1, (count, 24)),
        )[~lost]


def crowd_costs(count, images):
    height, width, _ = images[0].shape
    frames = list(crowd(count, width, height))
    follower = follow.follower(Footage(width=width, height=height, fps=FPS), online=False, camera=None)
    return (
        spent([partial(describe, images[n % len(images)], p.boxes, p.joints) for n, p in enumerate(frames)]),
        spent([partial(follower.add, n, n / FPS, people, None) for n, people in enumerate(frames)]),
        spent([partial(follower.finish, last=True)]),
    )


def crowds(source):
    images = [frame.image for frame in islice(passerby.read(source), 10)]
    print("| people | appearance | online | repair |\n|---|---|---|---|")
    for count in (0, 10, 30, 100, 300):
        seconds = np.median([crowd_costs(count, images) for _ in range(ROUNDS)], axis=0)
        print(f"| {count} |", " | ".join(f"{1e3 * part / FRAMES:.2f} ms" for part in seconds), "|")
    for name, step in (("still", 0), ("panning", 8)):
        shift, nobody = Background().shift, np.empty((0, 4))
        calls = [partial(shift, np.roll(image, n * step, axis=1), nobody) for n, image in enumerate(images)]
        print(f"camera motion, {name}: {1e3 * spent(calls * 10) / (10 * len(calls)):.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("peers", "repair", "crowds"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    {"peers": peers, "repair": repair, "crowds": crowds}[arguments.what](arguments.folder)
