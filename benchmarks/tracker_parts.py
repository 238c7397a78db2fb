"""What each part of the tracker adds, and how good its metres are, with the network's own detections on PETS.

python benchmarks/tracker_parts.py DATA/sequences
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import passerby
from passerby.boxes import iou_matrix
from passerby.formats.calibration import read_camera
from passerby.formats.mot import read_truth
from passerby.formats.sequence import read_sequence
from passerby.metrics.tracking import pool, score_tracks
from passerby.pipeline import SURVEY_FRAMES
from passerby.tracking import repair
from passerby.tracking.follow import follow
from passerby.tracking.ground import Survey
from passerby.tracking.settings import Settings
from passerby.tracking.solution import Solution
from passerby.tracks import Tracks

VIDEOS = ("PETS09-S2L1", "PETS09-S2L2a")
UNLINKED = Settings(cut_confidence=0, cut_gap=np.inf, longest_gap=0)  # the online tracks, as they are
ROWS = {
    "online, boxes only": {"online": True, "without": ("appearance", "motion")},
    "online, without TAFs": {"online": True, "without": ("motion",)},
    "online": {"online": True},
    "repair, without appearance": {"without": ("appearance",)},
    "repair, without TAFs": {"without": ("motion",)},
    "repair, without linking": {"settings": UNLINKED},
    "repair, without the energy": {"energy": False, "settings": Settings(kept_sway=0)},
    "repair": {},
    "repair, with the ground plane": {"ground": True},
}


def detected(folder):
    source, detector = passerby.read(folder), passerby.Detector(threads=1)
    detector.survey(source.survey(SURVEY_FRAMES))
    return [(frame.index, frame.time, detector(frame)) for frame in source]


def drop_weak_paths(solution):
    """In place of the jumps, the usual rule: three detections, of which one is good."""
    quality = solution.window.sightings["quality"]
    solution.paths = [path for path in solution.paths if len(path) > 2 and quality[path].max() > 0.8]


def straight_lines(solution, k):
    frames, places = (
        column[solution.paths[k]] for column in (solution.window.frames, solution.window.sightings["place"])
    )
    return np.column_stack(
        [np.interp(np.arange(frames[0], frames[-1] + 1), frames, axis) for axis in places.T]
    )


def tracked(frames, footage, camera, *, without=(), energy=True, ground=False, **options):
    frames = [(index, time, replace(people, **dict.fromkeys(without))) for index, time, people in frames]
    with ExitStack() as patches:
        if not energy:
            patches.enter_context(patch.object(repair, "improve", drop_weak_paths))
            patches.enter_context(patch.object(Solution, "places", straight_lines))
        return list(follow(frames, footage, camera=camera if ground else None, **options))


def joined(stretches):
    return Tracks.concatenate([stretch.tracks for stretch in stretches])


def report_metres(name, stretches, truth, camera):
    tracks, errors = joined(stretches), []
    for frame, _, people in tracks.by_frame():
        true = truth.boxes[truth.frame == frame]
        fit = iou_matrix(people.boxes, true)
        hit = fit.max(axis=1, initial=0) >= 0.5
        if hit.any():
            apart = camera.locate(people.boxes[hit]) - camera.locate(true[fit[hit].argmax(axis=1)])
            errors.extend(100 * np.linalg.norm(apart, axis=1))
    print(
        "{}, calibrated: position error {:.0f} cm (median), {:.0f} cm (90%)".format(
            name, *np.quantile(errors, [0.5, 0.9])
        )
    )

    survey = Survey()
    for stretch in stretches:
        survey.add(stretch)
    if (estimate := survey.camera()) is None:
        print(f"{name}: no estimate")
        return
    order, second = np.argsort(tracks.ids, kind="stable"), round(tracks.footage.fps)
    same = tracks.ids[order][second:] == tracks.ids[order][:-second]
    grounds = [view.locate(tracks.people.boxes[order]) for view in (estimate, camera)]
    ours, true = (np.linalg.norm(ground[second:] - ground[:-second], axis=1)[same] for ground in grounds)
    low, middle, high = 100 * np.nanquantile((ours / true)[true > 0.5] - 1, [0.1, 0.5, 0.9])
    print(
        f"{name}, estimated: walking speeds {middle:+.1f}% (median), {low:+.1f}% to {high:+.1f}% (middle 80%)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path)
    folder = parser.parse_args().sequences
    camera = read_camera(folder / "PETS09-View_001.xml")
    sequences = [read_sequence(folder / name) for name in VIDEOS]
    videos = [(s.name, detected(s.folder), s.footage, read_truth(s.truth)) for s in sequences]
    print("| | HOTA | MOTA | IDF1 | ID switches |\n|---|---|---|---|---|")
    for row, options in ROWS.items():
        figures = pool(
            score_tracks(truth, joined(tracked(frames, footage, camera, **options)))
            for _, frames, footage, truth in videos
        ).figures()
        print("| {} | {HOTA:.1f} | {MOTA:.1f} | {IDF1:.1f} | {IDSW:.0f} |".format(row, **figures))
    for name, frames, footage, truth in videos:
        report_metres(name, tracked(frames, footage, camera), truth, camera)


if __name__ == "__main__":
    main()
