import json

import cv2
import numpy as np
import pytest

NAMES = ["left_ankle", "nose", "right_ankle", "left_wrist", "right_wrist"]
LEFT_WRIST, RIGHT_WRIST = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def photo_set(tmp_path):
    """A COCO set of dark boxes for people, with a red dot on the left wrist and a blue one on the right."""
    random, images, annotations = np.random.default_rng(0), [], []
    for n in range(1, 7):
        image = np.full((240, 320, 3), 190, np.uint8)
        x, y = int(random.integers(20, 220)), int(random.integers(10, 70))
        image[y : y + 160, x : x + 64] = 60
        cv2.circle(image, (x + 52, y + 80), 9, LEFT_WRIST, -1)
        cv2.circle(image, (x + 12, y + 80), 9, RIGHT_WRIST, -1)
        cv2.imwrite(str(tmp_path / f"{n}.png"), image[..., ::-1])
        points = np.array([[44, 150], [32, 10], [20, 150], [52, 80], [12, 80]]) + np.array([x, y]) + 0.5
        images.append({"id": n, "file_name": f"{n}.png", "width": 320, "height": 240})
        annotations.append(
            {
                "id": n,
                "image_id": n,
                "category_id": 1,
                "bbox": [x, y, 64, 160],
                "keypoints": np.column_stack([points, [2] * 5]).ravel().tolist(),
            }
        )
    categories = [{"id": 1, "name": "person", "keypoints": NAMES}]
    path = tmp_path / "boxes.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return path
