from dataclasses import replace

import numpy as np
import pytest

from passerby import PasserbyError, People, Tracks
from passerby.adapt.mining import dominant, filled_gaps, misses, occlusions, trusted
from passerby.boxes import BoxRows
from passerby.tracks import Footage
from passerby.world.filming import aimed

FPS = 10
CAMERA = aimed((800, 600), 1200, np.array([0.0, -25, 7]), np.pi / 2, 0.25)  # looks along y
# Where each person starts, their velocity, and for how many frames they are there.
WALKS = [
    *[((0, 0), (0.7, -0.7), 20), ((0.2, 1), (0.7, -0.7), 20)],
    *[((0, 9), (-0.7, -0.7), 20), ((-0.2, 10), (-0.7, -0.7), 20)],  # the mirror image of the first two
    *[((0, -7), (0, 1), 15), ((0.1, -4.5), (0, 1), 15)],
    ((6, 0), (0, 0), 20),
]


@pytest.fixture(scope="module")
def truth():
    rows = [
        (frame, person, *np.add(start, np.multiply(velocity, frame / FPS)))
        for person, (start, velocity, frames) in enumerate(WALKS)
        for frame in range(frames)
    ]
    frame, ids, *ground = np.transpose(rows)
    (x, bottom), (_, top) = (CAMERA.project(np.column_stack([*ground, 0 * frame + z])).T for z in (0, 1.75))
    half = 0.18 * (bottom - top)
    boxes = np.column_stack([x - half, top, x + half, bottom])
    return BoxRows(frame=frame.astype(int), ids=ids.astype(int), boxes=boxes)


def tracks_of(rows, seen=None):
    people = People(boxes=rows.boxes, scores=np.ones(len(rows)), ids=rows.ids, seen=seen)
    return Tracks(frame=rows.frame, time=rows.frame / FPS, people=people, footage=Footage(fps=FPS))


@pytest.fixture(params=["labels", "filled gaps"])
def found(request, truth):
    """The tracker loses everyone who is behind someone, and the one who stands alone."""
    seen = np.isin(truth.ids, [0, 2, 4])
    rows = (
        misses(tracks_of(truth[seen]), truth)
        if request.param == "labels"
        else filled_gaps(tracks_of(truth, seen))
    )
    assert set(rows[0].ids[rows[1]]) == {1, 3, 5, 6}
    return occlusions(*rows, CAMERA, FPS)


def test_the_commonest_occlusion_comes_first_with_its_mirror_image_folded_in(found):
    pattern = dominant(found, [], "first")
    assert len(found.offsets) == 55 and pattern.places.shape == (200, 2, 2)
    assert pattern.places[:, 1].mean(axis=0) == pytest.approx([0.2, 1], abs=0.05)
    assert pattern.headings.mean(axis=0) == pytest.approx([-np.pi / 4] * 2, abs=0.1)
    assert pattern.viewpoint == pytest.approx((0.21, 29), rel=0.2)


def test_known_patterns_are_passed_over_until_none_is_left(found):
    first = dominant(found, [], "first")
    second = dominant(found, [first], "second")
    assert second.places[:, 1].mean(axis=0) == pytest.approx([0.1, 2.5], abs=0.05)
    assert second.headings.mean(axis=0) == pytest.approx([np.pi / 2] * 2, abs=0.1)
    assert dominant(found, [first, second], "third") is None


def test_a_faint_track_is_trusted_only_while_it_moves_across_the_picture(truth):
    sure = tracks_of(truth)
    faint = replace(sure, people=replace(sure.people, scores=np.full(len(sure), 0.4)))
    assert trusted(sure).all()
    assert trusted(faint)[faint.ids < 4].all() and not trusted(faint)[faint.ids == 6].any()


def test_a_faultless_tracker_gives_no_pattern(truth):
    assert dominant(occlusions(*misses(tracks_of(truth), truth), CAMERA, FPS), [], "none") is None


def test_a_camera_without_heights_is_refused(truth):
    flat = replace(CAMERA, pose=CAMERA.pose * [1, 1, 0, 1])
    with pytest.raises(PasserbyError, match="knows heights"):
        occlusions(truth, np.ones(len(truth), bool), flat, FPS)
