import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.boxes import coverage_matrix, from_ltwh, iou_matrix
from passerby.errors import PasserbyError
from passerby.people import People
from passerby.tracks import Footage, Tracks


def people(ids):
    return People(boxes=np.zeros((len(ids), 4)), scores=np.ones(len(ids)), ids=ids)


@given(st.dictionaries(st.integers(0, 10**12), st.lists(st.integers(1, 9), unique=True, max_size=3)))
def test_frames_come_back_in_order_however_they_went_in(frames):
    tracks = Tracks.from_frames(((n, n / 10, people(ids)) for n, ids in frames.items()), Footage())
    expected = [(n, n / 10, ids) for n, ids in sorted(frames.items()) if ids]
    assert [(n, time, group.ids.tolist()) for n, time, group in tracks.by_frame()] == expected
    assert [len(tracks.at(n)) for n in frames] == [len(ids) for ids in frames.values()]
    assert tracks.footage.frames == max(frames, default=-1) + 1


def test_tracks_own_their_columns():
    frame = np.array([0, 1])
    tracks = Tracks(frame=frame, time=frame, people=people([1, 1]), footage=Footage())
    frame[0] = 7
    assert tracks.frame[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        tracks.time[0] = 7
    with pytest.raises(PasserbyError, match="one entry for each of the 1 people"):
        Tracks(frame=frame, time=frame, people=people([1]), footage=Footage())


@given(st.lists(st.lists(st.integers(0, 8), min_size=4, max_size=4), min_size=1, max_size=4))
def test_overlaps_equal_counted_pixels(ltwh):
    boxes = from_ltwh(np.array(ltwh, float))
    pixels = [
        {(x, y) for x in range(left, left + w) for y in range(top, top + h)} for left, top, w, h in ltwh
    ]
    assert iou_matrix(boxes, boxes).tolist() == [
        [len(a & b) / (len(a | b) or 1) for b in pixels] for a in pixels
    ]
    assert coverage_matrix(boxes, boxes).tolist() == [
        [len(a & b) / (len(a) or 1) for b in pixels] for a in pixels
    ]
