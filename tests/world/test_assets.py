import gzip

import cv2
import numpy as np
import pytest

from passerby.errors import PasserbyError
from passerby.world import World
from passerby.world.assets import ACTIONS, Assets, load_item, load_motion, load_texture
from passerby.world.bodies import BODIES_FILE, average_body, baked

SLOTS = ("outfit", "dress", "coat", "top", "bottom", "shoes", "hair", "hat", "glasses")
OBJ = "v 0 0 0\n" * 3 + "vt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"


def write_hat(folder, rows=None, obj=OBJ):
    crown = int(average_body().points[:13380, 2].argmax())
    rows = rows or f"{crown}\n{crown} 0 0 1 0 0 0 1 0\n{crown} 0 0 1 0 0 0 0 2\n"
    (folder / "cap.mhclo").write_bytes(
        f"# a cap\r\nname cap\r\nverts 0\r\n{rows}delete_verts\n1 - 3 7\n".encode()
    )
    (folder / "cap.obj").write_text(obj)
    cv2.imwrite(str(folder / "cap.png"), np.full((8, 8, 3), 200, np.uint8))
    return average_body().points[crown]


def test_the_bodies_are_varied_and_small_enough_to_ship():
    assert BODIES_FILE.stat().st_size < 3e6
    assert 0.4 < baked()["female"].mean() < 0.6
    assert baked()["years"].min() < 10 < 70 < baked()["years"].max()


def test_a_bare_folder_of_wearables_needs_no_index(tmp_path):
    crown = write_hat(tmp_path)
    (item,) = Assets(tmp_path, "train").items(False, "hat")
    ((hat, *_),) = load_item(item)
    assert hat.fit(average_body()) - crown == pytest.approx(
        np.array([[0, 0, 0], [0, 0, 0.1], [0.2, 0, 0]]), abs=1e-5
    )


@pytest.mark.parametrize(
    "damage",
    [{"rows": "1\n2\n"}, {"rows": "1\n2\n99999\n"}, {"rows": "1 2 x\n"}, {"obj": "v 0 0 0\nf 1 2 3\n"}],
)
def test_a_damaged_wearable_is_named(tmp_path, damage):
    write_hat(tmp_path, **damage)
    with pytest.raises(PasserbyError, match=r"cap\.mhclo"):
        World(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cut short"),
        (
            "HIERARCHY ROOT Hips { OFFSET 0 0 0 CHANNELS 1 Zrotation } MOTION Frames: 2 Frame Time: 0.1 0 0",
            "no joint",
        ),
    ],
)
def test_a_damaged_motion_is_named(tmp_path, text, message):
    (tmp_path / "walk.bvh").write_text(text)
    with pytest.raises(PasserbyError, match=rf"walk\.bvh.*{message}"):
        World(tmp_path)


def test_a_grey_texture_loads(tmp_path):
    cv2.imwrite(str(tmp_path / "grey.png"), np.full((8, 8), 90, np.uint8))
    assert (load_texture(tmp_path / "grey.png").texels == (90, 90, 90, 255)).all()


def test_a_folder_without_assets_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        with pytest.raises(PasserbyError, match=folder.name):
            World(folder)


def test_the_splits_share_no_asset(data):
    def files(assets):
        clips = {clip for action in ACTIONS for group in assets.clips[action] for clip in group}
        return clips | {*assets.skins, *(item.path for sex in (0, 1) for item in assets.items(sex, *SLOTS))}

    train, test = (files(Assets(data / "world", split)) for split in ("train", "test"))
    assert len(train) > 2 * len(test) > 30
    assert not train & test


def test_captured_motion_is_sorted_by_its_speed(data, tmp_path):
    for action in ("walk", "run", "stand"):
        clip = sorted((data / "world/motion" / action).iterdir())[-1]
        (tmp_path / f"{action}ing.bvh").write_bytes(gzip.decompress(clip.read_bytes()))
    clips = Assets(tmp_path, "train").clips
    for action in ("walk", "run", "stand"):
        assert clips[action] == [[tmp_path / f"{action}ing.bvh"]]
    walk = load_motion(tmp_path / "walking.bvh")
    assert 0.9 < walk.seconds < 1.6
    assert 1 < walk.stride < 2.1
