import cv2
import numpy as np
import pytest

from passerby.errors import PasserbyError
from passerby.world import Walker, World, heads
from passerby.world.mesh import Paint

SMALL = (192, 128)


def test_a_frame_depends_on_the_seed_and_the_time_alone(world):
    used = world.scene(5, SMALL, people=5)
    for time in (9.0, -1.0, 3.0):
        used.render(time)
    image, truth = used.render(1.0)
    again, truth_again = World().scene(5, SMALL, people=5).render(1.0)
    assert (image == again).all()
    assert (truth.joints == truth_again.joints).all()
    assert (image != world.scene(6, SMALL, people=5).render(1.0)[0]).mean() > 0.5


def test_the_splits_share_no_body_garment_or_motion(world):
    def ingredients(source):
        people = source.scene(0, SMALL, people=12).people
        heights = {person.figure.body.height for person in people}
        gaits = {person.manner.gait.turns.tobytes() for person in people}
        worn = {w.offsets.tobytes() for person in people for w, _ in person.figure.worn[3:5]}
        return heights | gaits | worn

    assert not ingredients(world) & ingredients(World(split="test"))


@pytest.mark.parametrize("size", [(16, 16), (101, 57), (48, 200)])
@pytest.mark.parametrize("people", [0, 3])
def test_any_size_with_or_without_people(world, size, people):
    image, truth = world.scene(people, size, people=people).render(-5)
    assert image.shape == (size[1], size[0], 3)
    assert len(truth.people()) <= people


@pytest.mark.parametrize("heights", [(20, 40), (90, 200)])
def test_people_are_about_as_tall_as_asked(world, heights):
    boxes = np.concatenate(
        [world.scene(seed, (320, 240), people=5, heights=heights).render(0)[1].boxes for seed in range(4)]
    )
    assert len(boxes) > 12
    assert 0.8 * heights[0] < np.median(boxes[:, 3] - boxes[:, 1]) < heights[1]


def test_night_is_darker_than_day(world):
    day, night = (
        np.mean([world.scene(seed, SMALL, people=0, hour=hour).render(0)[0] for seed in range(4)])
        for hour in ("cloud", "night")
    )
    assert night < 0.75 * day


def test_a_person_casts_a_shadow_on_the_backdrop(world, camera):
    grey = np.full((240, 320, 3), 200, np.uint8)
    empty = world.stage(0, camera, [], backdrop=grey).render(0)[0]
    image, truth = world.stage(0, camera, [Walker(0, 0, 0)], backdrop=grey).render(0)
    assert (empty == grey).all()
    x1, _, x2, y2 = truth.boxes[0].astype(int)
    assert image[y2 + 1, x1:x2].min() < 190


def test_a_photo_is_the_backdrop(tmp_path):
    cv2.imwrite(str(tmp_path / "red.png"), np.full((30, 40, 3), (0, 0, 255), np.uint8))
    image, _ = (
        World(photos=[tmp_path / "red.png"]).scene(0, SMALL, people=0, place="photo", hour="sun").render(0)
    )
    assert (image[..., 1] == 0).mean() > 0.6


def test_no_skin_shows_through_clothes(world, camera):
    """Skin painted green may show on the head and the limbs, but never between the shoulders and the hips."""
    torso_pixels = green_pixels = all_green = 0
    for seed in range(10):
        scene = world.stage(seed, camera, [Walker(0, 0, 0, 1.3)])
        figure = scene.people[0].figure
        skin = next(skin for skin in map(heads.bare_skin, (False, True)) if skin is figure.worn[0][0])
        figure.worn[0] = skin, Paint.plain((0, 1, 0), glow=1)
        image, truth = scene.render(0)
        green = (image[..., 1] > 100) & (image[..., [0, 2]].max(axis=2) < 15)
        all_green += green.sum()
        back = cv2.fillConvexPoly(
            np.zeros(green.shape, np.uint8), truth.joints[0, [12, 16, 19]].astype(np.int32), 1
        )
        torso_pixels, green_pixels = torso_pixels + back.sum(), green_pixels + (back & green).sum()
    assert green_pixels < 0.01 * torso_pixels < all_green


@pytest.mark.parametrize(
    "options", [{"place": "photo"}, {"hour": "noon"}, {"people": -1}, {"heights": (9, 3)}, {"size": (0, 9)}]
)
def test_bad_options_are_refused(world, options):
    with pytest.raises(PasserbyError):
        world.scene(0, **options)
