"""COCO's average precision against pycocotools."""

import copy
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from passerby.errors import PasserbyError
from passerby.scoring.evaluate import evaluate

PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
NAMES = ["nose"] + [f"{side}_{kind}" for kind in PAIRED for side in ("left", "right")]
STATS = {
    "bbox": {"AP": 0, "AP50": 1, "AP75": 2, "APs": 3, "APm": 4, "APl": 5, "AR": 8},
    "keypoints": {"AP": 0, "AP50": 1, "AP75": 2, "APm": 3, "APl": 4, "AR": 5},
}


def random_set(rng):
    """People of all sizes, some in crowds or without joints, and results with tied scores and doubles."""
    images = [{"id": int(n), "file_name": f"{n}.jpg"} for n in rng.permutation(100)[:14]]
    people, results = [], []
    for n, image in enumerate(images):
        for _ in range(n % 7):
            corner, size = rng.uniform(0, 60, 2), rng.uniform(0.7, 1.3, 2) * rng.choice([20, 70, 200])
            joints = corner + rng.random((17, 2)) * size
            v = rng.integers(0, 3, 17) * (np.arange(17) < rng.choice([0, 5, 17, 17, 17]))
            person = {"image_id": image["id"], "category_id": 1}
            labels = {
                "bbox": [*corner, *size],
                "keypoints": np.column_stack([joints * (v > 0)[:, None], v]).ravel().tolist(),
                "num_keypoints": int((v > 0).sum()),
                "area": 0.6 * size.prod(),
                "iscrowd": int(rng.random() < 0.1),
            }
            people.append(person | labels | {"id": len(people) + 1})
            for _ in range(110 if n == 1 else rng.integers(0, 4)):
                blur = size.mean() * rng.choice([0.01, 0.05, 0.15])
                points = np.column_stack([rng.normal(joints, blur), np.ones(17)]).ravel().tolist()
                box = np.abs(rng.normal([*corner, *size], blur)).tolist()
                results.append(person | {"bbox": box, "keypoints": points, "score": round(rng.random(), 1)})
    results += [result | {"image_id": images[0]["id"]} for result in results[-3:]]
    categories = [{"id": 1, "name": "person", "keypoints": NAMES}]
    return {"info": {}, "images": images, "annotations": people, "categories": categories}, results


def ours(folder, truth, results):
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(json.dumps(results))
    return evaluate(folder / "truth.json", folder / "results.json").pooled


def theirs(truth, results, kind, prefix):
    coco = COCO()
    coco.dataset = copy.deepcopy(truth)
    coco.createIndex()
    scorer = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), kind)
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    return {
        f"{prefix}_{name}": 100 * scorer.stats[n] for name, n in STATS[kind].items() if scorer.stats[n] >= 0
    }


def without_faces(truth):
    truth = copy.deepcopy(truth)
    for person in truth["annotations"]:
        person["keypoints"][:15] = [0] * 15
        person["num_keypoints"] = int(np.count_nonzero(person["keypoints"][2::3]))
    return truth


@pytest.mark.parametrize("seed", range(6))
def test_random_sets_score_as_in_pycocotools(tmp_path, seed):
    truth, results = random_set(np.random.default_rng(seed))
    expected = {}
    if seed % 3:
        expected = theirs(truth, results, "bbox", "box")
    else:
        results = [{key: value for key, value in result.items() if key != "bbox"} for result in results]
    expected |= theirs(truth, results, "keypoints", "keypoint")
    expected |= theirs(without_faces(truth), results, "keypoints", "limb")
    assert 0 < expected["limb_AP"] < 100
    figures = {name: value for name, value in ours(tmp_path, truth, results).items() if "_A" in name}
    assert figures == pytest.approx(expected, abs=1e-6)


def test_no_results_score_zero(tmp_path):
    truth, _ = random_set(np.random.default_rng(0))
    figures = ours(tmp_path, truth, [])
    assert figures["box_AP"] == figures["keypoint_AP50"] == 0


def test_crowdpose_is_scored_by_its_own_joints(tmp_path, data):
    truth = json.loads((data / "formats/samples/crowdpose.json").read_text())
    results = [person | {"score": 1} for person in truth["annotations"] if any(person["keypoints"])]
    assert ours(tmp_path, truth, results)["keypoint_AP"] == 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 12345}, "no image with the id 12345"),
        ({"keypoints": [1, 2, 3]}, "keypoints should be 51 numbers"),
        ({"score": None}, "score should be a number"),
        ({"category_id": 0}, "no result has category_id 1"),
    ],
)
def test_results_that_do_not_fit_the_set_are_refused(tmp_path, change, message):
    truth, results = random_set(np.random.default_rng(0))
    with pytest.raises(PasserbyError, match=message):
        ours(tmp_path, truth, [results[0] | change])
