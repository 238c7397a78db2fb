import json

import pytest

from passerby.scoring.evaluate import evaluate

NAMES = ["nose", "left_wrist", "right_wrist", "left_knee", "right_knee"]


def test_hidden_joints_in_photos_are_scored_apart_from_visible_ones(tmp_path):
    def person(photo, height):
        points = [50, 10, 2, 20, 50, 2, 80, 50, 1, 40, 80, 1, 0, 0, 0]
        return {"image_id": photo, "category_id": 1, "bbox": [0, 0, 100, height], "keypoints": points}

    truth = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2)],
        "categories": [{"id": 1, "name": "person", "keypoints": NAMES}],
        "annotations": [person(2, 10), person(1, 100)],
    }
    # In the first photo one hidden joint is 9 px off and the other 11; in the second, nobody is found.
    points = [0, 0, 1, 20, 50, 1, 89, 50, 1, 40, 91, 1, 60, 80, 1]
    result = {"image_id": 1, "score": 0.9, "keypoints": points, "hidden": [True, False, True, False, True]}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    (tmp_path / "result.json").write_text(json.dumps([result]))
    figures = evaluate(tmp_path / "truth.json", tmp_path / "result.json").pooled
    names = ("visible_PCK", "hidden_PCK", "hidden_precision", "hidden_recall", "hidden_F1")
    assert [figures[name] for name in names] == pytest.approx([50, 25, 100, 50, 200 / 3])
