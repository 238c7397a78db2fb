import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from passerby.detection.scales import MOST_PIXELS, TALLEST, merge, survey_scales, working_scales
from passerby.people import People

HD = (1920, 1080)


def test_small_people_get_more_pixels_and_large_ones_fewer():
    (for_small,), (for_large,) = (working_scales(np.full(5, height), HD) for height in (30, 800))
    assert for_small > 1.3
    assert 64 <= 800 * for_large <= TALLEST


def test_very_different_heights_each_get_a_scale_that_suits():
    scales = np.array(working_scales(np.array([30, 30, 35, 200, 800, 800]), HD))
    for height in (30, 200, 800):
        assert ((height * scales >= 30) & (height * scales <= TALLEST + 1)).any()


@given(st.tuples(st.integers(1, 9000), st.integers(1, 9000)), st.lists(st.floats(2, 9000), max_size=6))
def test_scales_descend_and_stay_affordable(size, heights):
    for scales in (survey_scales(size), working_scales(np.array(heights), size)):
        assert scales and scales == sorted(scales, reverse=True)
        assert 0 < scales[0] ** 2 * size[0] * size[1] <= 1.001 * MOST_PIXELS


def test_merging_takes_each_person_once_from_the_scale_that_suits():
    fine = People(boxes=[[0, 0, 20, 50], [100, 0, 220, 300]], scores=[0.6, 0.8])
    coarse = People(boxes=[[1, 0, 21, 50], [104, 0, 224, 300], [400, 0, 600, 600]], scores=[0.9, 0.7, 0.5])
    assert merge([fine, coarse], [1.0, 0.4]).boxes[:, 0].tolist() == [104, 0, 400]
