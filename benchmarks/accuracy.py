"""The accuracy table: tracks on real videos and joints on photos, at defaults, beside the peers.

    python benchmarks/accuracy.py [--photos coco-val.json] [--model MODEL] [--tuning]

The videos are read from PASSERBY_DATA (by default ../shared).
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import passerby
from passerby.photos import detect_photos
from passerby.scoring.evaluate import evaluate

DATA = Path(os.environ.get("PASSERBY_DATA", Path(__file__).parents[2] / "shared"))
# HOTA / MOTA / IDF1 of YOLO11n and YOLO26n-pose, each with the best of five trackers (docs/benchmarks.md).
VIDEOS = {
    "PETS09-S2L2b": ("score", "40.5 / 60.0 / 52.9", "8.5 / 4.2 / 7.1"),
    "TUD-Stadtmitte": ("score", "59.1 / 77.2 / 79.8", "60.5 / 78.4 / 84.1"),
    "MOT17-09": ("score", "45.1 / 54.1 / 58.4", "45.4 / 56.7 / 57.0"),
    "PETS09-S2L2a": ("tune", "36.6 / 52.0 / 49.4", "7.3 / 2.6 / 5.0"),
    "PETS09-S2L1": ("tune", "60.1 / 86.5 / 76.7", "14.0 / 8.8 / 15.7"),
    "ETH-Sunnyday": ("tune", "62.6 / 64.5 / 79.4", "64.3 / 66.7 / 82.0"),
}
FAR = 0.35


def video_table(scratch, model, exact, tuning):
    print("| video | use | passerby | YOLO11n | YOLO26n-pose |\n|---|---|---|---|---|")
    for name, (use, *peers) in VIDEOS.items():
        if use == "tune" or not tuning:
            folder, result = DATA / "sequences" / name, scratch / f"{name}.txt"
            passerby.track(folder / "video.mp4", model=model, exact=exact).save(result)
            figures = evaluate(folder, result).pooled
            ours = " / ".join(f"{figures[key]:.1f}" for key in ("HOTA", "MOTA", "IDF1"))
            print("|", " | ".join([name, use, ours, *peers]), "|", flush=True)


def far_copy(labels, scratch):
    """The set with every photo shrunk into the top left corner of a grey 640x480 frame."""
    content = json.loads(labels.read_bytes())
    for entry in content["images"]:
        photo = cv2.imread(str(labels.parent / entry["file_name"]))
        small = cv2.resize(photo, None, fx=FAR, fy=FAR, interpolation=cv2.INTER_AREA)
        frame = np.full((480, 640, 3), 114, np.uint8)
        frame[: small.shape[0], : small.shape[1]] = small
        entry.update(file_name=f"{entry['id']}.png", width=640, height=480)
        cv2.imwrite(str(scratch / entry["file_name"]), frame)
    for person in content["annotations"]:
        person["bbox"], person["area"] = [FAR * v for v in person["bbox"]], FAR**2 * person["area"]
        if "keypoints" in person:
            person["keypoints"] = (np.reshape(person["keypoints"], (-1, 3)) * (FAR, FAR, 1)).ravel().tolist()
    (scratch / "far.json").write_text(json.dumps(content))
    return scratch / "far.json"


def joint_table(scratch, model, exact, labels):
    print("\n| | limb AP / AP50 | YOLO26n-pose | visible / hidden PCK | flag F1 |\n|---|---|---|---|---|")
    detector = passerby.Detector(model, exact=exact)
    for name, truth, peer in (
        ("near", labels, "56.5 / 82.0"),
        ("far", far_copy(labels, scratch), "31.5 / 55.8"),
    ):
        detect_photos(truth, scratch / "results.json", detector)
        figures = evaluate(truth, scratch / "results.json").pooled
        ours = "{limb_AP:.1f} / {limb_AP50:.1f}".format(**figures)
        hidden = "{visible_PCK:.1f} / {hidden_PCK:.1f} | {hidden_F1:.1f}".format(**figures)
        print("|", " | ".join([name, ours, peer, hidden]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--photos", type=Path, help="coco-val.json, beside its photos")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--exact", action="store_true", help="run the network in floating point")
    parser.add_argument("--tuning", action="store_true", help="only the videos that may be tuned on")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        video_table(Path(temporary), arguments.model, arguments.exact, arguments.tuning)
        if arguments.photos:
            joint_table(Path(temporary), arguments.model, arguments.exact, arguments.photos)
