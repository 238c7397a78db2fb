import numpy as np
import pytest

from passerby.pairs.perspective import STEP, Perspective


def standing(heights, feet):
    return np.column_stack([0 * feet, feet - heights, heights / 3, feet])


@pytest.mark.parametrize("slope", [0.9, 4.0], ids=["eye level", "high"])
def test_the_bands_hold_everyone_on_the_ground_and_little_else(random, slope):
    usual = random.uniform(55, 130, 100)
    boxes = standing(usual * random.uniform(0.93, 1.07, 100), 40 + slope * usual)
    perspective = Perspective.of(boxes, 600)
    bands = perspective.bands()
    for _, top, _, bottom in boxes:
        band = min(bands, key=lambda band: abs(np.log(band.height / (bottom - top))))
        assert abs(np.log(band.height / (bottom - top))) < np.log(STEP)
        assert band.top <= top and bottom <= band.bottom
    assert bands[0].bottom - bands[0].top < 300
    assert perspective.allows(boxes).all()
    assert not perspective.allows(standing(2 * usual, 40 + slope * usual)).any()


@pytest.mark.parametrize("count", [0, 5, 100])
def test_no_row_is_left_out_for_a_few_people_or_without_a_ground_plane(random, count):
    boxes = standing(random.uniform(55, 130, count), random.uniform(130, 600, count))
    bands = Perspective.of(boxes, 600).bands()
    assert bands and all(band.top <= 0 and band.bottom >= 600 for band in bands)
