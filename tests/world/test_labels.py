import numpy as np
import pytest

from passerby.skeleton import JOINTS
from passerby.world import Walker
from passerby.world.mesh import Paint, Part
from passerby.world.shapes import box

FACING_CAMERA, FACING_LEFT = np.pi, np.pi / 2
MAGENTA = np.full((240, 320, 3), (255, 0, 255), np.uint8)
RIGHT_ARM, LEFT_ARM = [4, 5], [8, 9]  # shoulder and elbow, in JTA's numbering
ANKLES, HEAD = [18, 21], [0, 1, 2]


def wall(x, height):
    return [Part(*box((x, 0, 0), (0.2, 3, height)), Paint.plain((0.5, 0.5, 0.5)))]


@pytest.mark.parametrize("movement", ["fixed", "shaking", "panning", "carried"])
def test_joints_in_3d_project_onto_those_in_2d(world, movement):
    _, truth = world.scene(1, (320, 180), people=8, movement=movement).render(0.7)
    assert len(truth) > 2
    rays = truth.joints_3d @ truth.camera.intrinsics.T
    assert rays[..., :2] / rays[..., 2:] == pytest.approx(truth.joints)
    heights = ((truth.joints_3d - truth.camera.pose[:, 3]) @ truth.camera.pose[:, :3])[..., 2]
    assert (heights[:, ANKLES].min(axis=1) < 0.35).all()
    assert ((heights[:, 0] > 0.9) & (heights[:, 0] < 2.2)).all()


@pytest.mark.parametrize("seed", range(6))
def test_labels_lie_on_the_drawn_person(world, camera, seed):
    image, truth = world.stage(seed, camera, [Walker(1, 0, seed, 1.2 * (seed % 2))], backdrop=MAGENTA).render(
        0
    )
    drawn = image[..., 1] > 0  # a shadow on the backdrop has no green
    rows, columns = np.nonzero(drawn)
    (x1, y1, x2, y2), joints = truth.boxes[0], truth.joints[0]
    assert (y1, y2) == pytest.approx((rows.min(), rows.max() + 1), abs=2)
    assert columns.min() - 2 < x1 < x2 < columns.max() + 3  # a bag may stick out
    assert drawn[joints[1:, 1].astype(int), joints[1:, 0].astype(int)].all()
    assert truth.visible_boxes[0, [1, 3]] == pytest.approx((y1, y2), abs=2)
    assert truth.visible[0] > 0.99
    assert not truth.occluded.any()


def test_left_and_right_are_the_persons_own(world, camera):
    people = world.stage(0, camera, [Walker(0, 0, FACING_CAMERA)]).render(0)[1].people()
    x = dict(zip(JOINTS, people.joints[0, :, 0], strict=True))
    for joint in ("shoulder", "hip", "knee", "ankle"):
        assert x[f"right_{joint}"] < 160 < x[f"left_{joint}"]


def test_a_person_behind_a_wall_is_occluded_and_keeps_a_whole_box(world, camera):
    def truth_with(things):
        return world.stage(0, camera, [Walker(1, 0, FACING_CAMERA)], things=things).render(0)[1]

    free, behind, half, before = map(truth_with, ([], wall(-1, 3), wall(-1, 0.8), wall(3, 3)))
    assert behind.occluded.all()
    assert behind.visible[0] == 0
    assert np.isnan(behind.visible_boxes).all()
    assert behind.boxes == pytest.approx(free.boxes)
    assert (behind.self_occluded == free.self_occluded).all()
    assert half.occluded[0, ANKLES].all()
    assert not half.occluded[0, HEAD].any()
    assert 0.3 < half.visible[0] < 0.85
    assert half.visible_boxes[0, 3] == pytest.approx(camera.project([[-0.9, 0, 0.8]])[0, 1], abs=1)
    assert not before.occluded.any()


def test_a_person_hides_the_one_behind(world, camera):
    _, truth = world.stage(0, camera, [Walker(3, 0, FACING_CAMERA), Walker(0, 0, FACING_CAMERA)]).render(0)
    assert truth.occluded[0, 11:16].all()
    assert truth.visible[0] < 0.5
    assert not truth.occluded[1].any()


def test_the_far_arm_in_a_side_view_is_self_occluded_and_not_occluded(world, camera):
    truths = [world.stage(seed, camera, [Walker(0, 0, FACING_LEFT)]).render(0)[1] for seed in range(10)]
    hidden = np.concatenate([truth.self_occluded for truth in truths])
    assert not any(truth.occluded.any() for truth in truths)
    assert hidden[:, RIGHT_ARM[0]].all()
    assert hidden[:, RIGHT_ARM[1]].mean() >= 0.6  # an elbow may be held out past the body
    assert not hidden[:, LEFT_ARM[1]].any()
    assert hidden[:, LEFT_ARM[0]].mean() <= 0.1


def test_the_edge_of_the_picture_cuts_the_visible_share_but_not_the_box(world, camera):
    _, truth = world.stage(0, camera, [Walker(0, 1.6, FACING_CAMERA)]).render(0)
    assert truth.boxes[0, 0] < 0 == truth.visible_boxes[0, 0]
    assert 0.3 < truth.visible[0] < 0.7


def test_ids_persist_and_people_come_back_under_them(world):
    scene = world.scene(2, (160, 120), people=12, heights=(25, 70), movement="fixed", place="square")
    step = 0.5
    truths = [scene.render(time)[1] for time in np.arange(0, 45, step)]
    places = np.full((len(truths), 12, 2), np.nan)
    for row, truth in zip(places, truths, strict=True):
        assert len(set(truth.ids)) == len(truth)
        row[truth.ids - 1] = truth.ground
    assert np.nanmax(np.linalg.norm(np.diff(places, axis=0), axis=2)) < 4 * step
    histories = ["".join(np.where(np.isnan(track), " ", "x")) for track in places[..., 0].T]
    assert any("  " in history.strip() for history in histories)
