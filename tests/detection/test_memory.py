import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.detection.memory import Memory


def ages(fps, frames):
    """How old each recalled frame is, after `frames` frames whose features are their own times."""
    memory = Memory()
    for n in range(frames):
        memory.add(n / fps, n / fps)
    recalled = memory.recall(frames / fps)
    if recalled is None:
        return None
    assert recalled[1] == pytest.approx(frames / fps - recalled[0][0])
    return frames / fps - np.array(recalled[0])


@given(st.floats(7, 240))
def test_a_clip_spans_about_a_second_in_even_steps_at_any_frame_rate(fps):
    recalled = ages(fps, 600)
    assert 0.66 < recalled[-1] < 1.34
    np.testing.assert_allclose(np.diff(recalled), recalled[0], atol=1e-9 if fps <= 60 else 1 / 30)


def test_slow_video_gives_its_last_seven_frames():
    np.testing.assert_allclose(ages(5, 30), np.arange(1, 8) / 5)


def test_the_first_frame_stands_in_for_those_before_it():
    np.testing.assert_allclose(ages(7, 2), np.array([1, 2, 2, 2, 2, 2, 2]) / 7)


def test_a_first_frame_or_one_long_after_the_last_is_a_photo():
    assert ages(25, 0) is None and ages(2, 30) is None
