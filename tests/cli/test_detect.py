import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO


@pytest.fixture
def photos(tmp_path, street):
    folder = tmp_path / "Straße 东"
    folder.mkdir()
    for name, image in (("2.PNG", street[0][130:350, 200:560]), ("10.jpg", street[11][130:350, 200:560])):
        (folder / name).write_bytes(cv2.imencode(Path(name).suffix, image[..., ::-1])[1].tobytes())
    return folder


def test_a_folder_gives_cocos_17_joints_for_each_photo(cli, photos):
    assert cli("detect", photos, "-o", "r.json").code == 0
    results = json.loads(Path("r.json").read_text())
    assert {(r["image_id"], r["file_name"]) for r in results} == {(1, "2.PNG"), (2, "10.jpg")}
    best = np.reshape(results[0]["keypoints"], (17, 3))
    assert best[0, 1] < best[5, 1] < best[11, 1] < best[15, 1]  # nose, shoulder, hip, ankle
    assert (best[:, :2] > 0).all()


def test_a_coco_file_gives_its_own_ids_and_joint_order(cli, photos):
    labels = {
        "info": {},
        "images": [{"id": 77, "file_name": "2.PNG"}],
        "annotations": [],
        "categories": [
            {"id": 3, "name": "dog"},
            {"id": 5, "name": "Person", "keypoints": ["left_ankle", "head"]},
        ],
    }
    (photos / "set.json").write_text(json.dumps(labels))
    assert cli("detect", photos / "set.json", "-o", "r.json").code == 0
    best = COCO(photos / "set.json").loadRes("r.json").anns[1]
    assert (best["image_id"], best["category_id"], len(best["keypoints"])) == (77, 5, 6)
    assert best["keypoints"][1] - best["keypoints"][4] > 0.8 * best["bbox"][3]


def test_bad_input_leaves_nothing_behind_and_spares_the_photos(cli, photos):
    before = (photos / "10.jpg").read_bytes()
    assert "will not be overwritten" in cli("detect", photos, "-o", photos / "10.jpg").code
    assert (photos / "10.jpg").read_bytes() == before
    (photos / "11.jpg").write_text("no picture")
    (photos / "list.json").write_text("[1]")
    assert "11.jpg" in cli("detect", photos, "-o", "r.json").code
    assert "not a COCO data set" in cli("detect", photos / "list.json", "-o", "r.json").code
    assert "no such file" in cli("detect", "absent.png", "-o", "r.json").code
    assert [path.name for path in Path().iterdir()] == [photos.name]
