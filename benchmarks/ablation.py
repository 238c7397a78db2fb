"""What each part of THOPA-net adds, by switching it off in one trained network (the paper's Tables 2 and 3).

    passerby synth -o WORLD --test-set --assets DATA/world
    python benchmarks/ablation.py WORLD [--model MODEL]

A JTA folder serves as WORLD too. The real videos are read from PASSERBY_DATA (by default ../shared).
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from accuracy import DATA, VIDEOS
from scipy.optimize import linear_sum_assignment

import passerby
from passerby.boxes import feet, longest_sides
from passerby.detection import detector as detecting
from passerby.detection.decode import decode
from passerby.detection.fields import JOINT_COUNT, OFFSETS, VISIBLE_BOX, WHOLE_BOX
from passerby.detection.grouping import BLUR
from passerby.detection.memory import Memory
from passerby.formats.jta import video_of
from passerby.formats.mot import read_truth
from passerby.metrics.tracking import pool, score_tracks
from passerby.scoring.poses import read_poses, score_poses
from passerby.tracks import Tracks

TUNING = [name for name, (use, *_) in VIDEOS.items() if use == "tune"]
EVERY = 4  # frames; at 30 fps that is about the step of the paper's clips
SURE = 0.4  # the score from which a detection counts, where nothing ranks them
REACH = 0.5  # of a person's height: the furthest that nearest-box matching follows them in a step


def visible_only(fields, *past):
    fields.heat[JOINT_COUNT:] = 0
    fields.body[WHOLE_BOX:OFFSETS] = fields.body[VISIBLE_BOX:WHOLE_BOX]
    return decode(fields, *past)


SINGLE = patch.object(Memory, "recall", lambda *_: None)
PARTS = {
    "single image, visible joints only": [SINGLE, patch.object(detecting, "decode", visible_only)],
    "single image, with occluded joints": [SINGLE],
    "time linker, without PAFs": [
        patch.object(
            detecting, "decode", lambda f, step=None, _=None: decode(f._replace(limbs=0 * f.limbs), step)
        )
    ],
    "time linker, without Eq. 5 to 7": [
        patch.object(detecting, "decode", lambda fields, step=None, _=None: decode(fields, step))
    ],
    "complete": [],
}


def switched(part):
    stack = ExitStack()
    for one in PARTS[part]:
        stack.enter_context(one)
    return stack


def by_box(before, now, _):
    """The paper's baseline: the distance between the middles of the boxes' lower edges."""
    distances = np.linalg.norm(feet(before.boxes)[:, None] - feet(now.boxes), axis=2)
    return 1 - distances / (REACH * longest_sides(now.boxes))


def by_tafs(before, now, seconds):
    """Eq. 5 at each joint, averaged over the skeleton."""
    if now.motion is None:
        return by_box(before, now, seconds)
    ways, fields = before.joints[:, None] - now.joints, -np.nan_to_num(now.motion) * seconds
    blur = np.maximum(BLUR, 0.1 * longest_sides(now.boxes))[:, None] ** 2
    longer = np.maximum((ways**2).sum(axis=-1), (fields**2).sum(axis=-1))
    return (((ways * fields).sum(axis=-1) + blur) / (longer + blur)).mean(axis=-1) - 0.1


def nearest_neighbours(frames, likeness):
    """Identities from one frame to the next, with no memory beyond it."""
    before, then, last = None, 0.0, 0
    for index, time, people in frames:
        now = people[people.scores >= SURE]
        ids, last = last + 1 + np.arange(len(now)), last + len(now)
        if before and now:
            worth = likeness(before, now, time - then).clip(0)
            for old, new in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
                if worth[old, new]:
                    ids[new] = before.ids[old]
        before, then = replace(now, ids=ids), time
        yield index, time, before


def scored(annotations, tracks, every=1):
    boxes, skeletons = read_poses(annotations, tracks)
    boxes, skeletons = (rows[rows.frame % every == 0] for rows in (boxes, skeletons))
    boxes, skeletons, tracks = (
        replace(rows, frame=rows.frame // every) for rows in (boxes, skeletons, tracks)
    )
    return score_tracks(boxes, tracks), score_poses(boxes, skeletons, tracks)


def pooled(scores):
    boxes, joints = (pool(column).figures() for column in zip(*scores, strict=True))
    hits, wrong = boxes["CLR_TP"], boxes["CLR_FP"] + boxes["CLR_FN"]
    return boxes | joints | {"F1": 200 * hits / (2 * hits + wrong)}


def row(name, figures, columns):
    print("|", " | ".join([name, *(f"{figures[column]:.1f}" for column in columns)]), "|", flush=True)


def detected(clips, model):
    detector, found = passerby.Detector(model), {}
    for clip in clips:
        video = passerby.read(video_of(clip))
        detector.survey(video.sample(4))
        found[clip] = [(f.index, f.time, detector(f)) for f in video if f.index % EVERY == 0], video.footage
    return found


def world_tables(clips, model):
    columns = ("joint_mAP", "visible_PCKh", "hidden_PCKh", "F1")
    print("| world | joint mAP | visible PCKh | hidden PCKh | detection F1 |\n" + "|---" * 5 + "|")
    for part in PARTS:
        with switched(part):
            found = detected(clips, model)
        row(part, matched(found, by_box), columns)

    columns = ("joint_mAP", "F1", "MOTA", "IDF1", "IDSW", "hidden_F1")
    print("\n| world | joint mAP | detection F1 | MOTA | IDF1 | ID switches | flag F1 |\n" + "|---" * 7 + "|")
    row("nearest box", matched(found, by_box), columns)
    row("TAF scores", matched(found, by_tafs), columns)
    results = (scored(clip, passerby.track(video_of(clip), model=model)) for clip in clips)
    row("`track`", pooled(results), columns)


def matched(found, likeness):
    return pooled(
        scored(clip, Tracks.from_frames(nearest_neighbours(frames, likeness), footage), EVERY)
        for clip, (frames, footage) in found.items()
    )


def real_scores(model, names=TUNING):
    folders = [DATA / "sequences" / name for name in names]
    return [score_tracks(read_truth(f / "gt/gt.txt"), passerby.track(f, model=model)) for f in folders]


def real_table(model):
    print("\n| HOTA / MOTA |", " | ".join(TUNING), "|\n" + "|---" * 4 + "|")
    for part in ("single image, with occluded joints", "complete"):
        with switched(part):
            cells = ["{HOTA:.1f} / {MOTA:.1f}".format(**scores.figures()) for scores in real_scores(model)]
        print("|", " | ".join([part, *cells]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("world", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    world_tables(sorted((arguments.world / "annotations" / arguments.split).glob("*.json")), arguments.model)
    real_table(arguments.model)
