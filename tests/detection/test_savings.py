"""What the default leaves out, in space and in time, and `exact` does not."""

import numpy as np
import pytest
from clips import write_clip
from films import MODEL, film
from hypothesis import given
from hypothesis import strategies as st
from street_people import WALKERS, sure

import passerby
from passerby.boxes import iou_matrix
from passerby.detection.runtime import Runner
from passerby.detection.scenery import doubted, scenery_of
from passerby.detection.windows import covering
from passerby.video.source import Frame


@pytest.fixture
def pixels(monkeypatch):
    """How many pixels each pass of the network was given."""
    counts, real = [], Runner._pass

    def counted(self, session, image, past):
        counts.append(image.size // 3)
        return real(self, session, image, past)

    monkeypatch.setattr(Runner, "_pass", counted)
    return counts


def follow(detector, images, first=0):
    return [detector(Frame.of(image, n, n / 10)) for n, image in enumerate(images, first)]


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 59), st.integers(1, 12)), max_size=8))
def test_windows_cover_what_is_wanted_once_in_sizes_that_the_network_takes(squares):
    wanted, covered = np.zeros((2, 40, 60), np.uint8)
    for row, column, side in squares:
        wanted[row : row + side, column : column + side] = 1
    for x1, y1, x2, y2 in covering(wanted):
        assert (x2 - x1) % 4 == (y2 - y1) % 4 == 0 and 0 <= x1 < x2 <= 60 and 0 <= y1 < y2 <= 40
        covered[y1:y2, x1:x2] += 1
    assert (covered >= wanted).all() and covered.max() <= 1


@pytest.mark.parametrize("threads", [1, 2])
def test_windows_find_the_people_of_the_whole_picture_for_less(street, pixels, threads):
    whole = sure(follow(passerby.Detector(threads=1, exact=True), street[:6])[-1])
    all_pixels = sum(pixels)
    pixels.clear()
    ours = follow(passerby.Detector(threads=threads), street[:6])[-1]
    overlaps = iou_matrix(whole.boxes[whole.scores > 0.7], ours.boxes)
    assert len(overlaps) >= 2 and overlaps.max(axis=1).min() > 0.8
    assert sum(pixels) < 0.7 * all_pixels


@pytest.mark.parametrize("light", [1.0, 0.25])
def test_an_empty_scene_costs_nothing_and_a_newcomer_is_seen_at_once_and_while_still(street, pixels, light):
    empty = np.full_like(street[0], 140)
    entered = empty.copy()
    entered[205:322, 235:305] = street[0][205:322, 235:305]
    empty, entered = ((light * image).astype(np.uint8) for image in (empty, entered))
    detector = passerby.Detector(threads=1)
    follow(detector, [empty])
    pixels.clear()
    follow(detector, [empty] * 3, first=1)
    assert not pixels
    for people in follow(detector, [entered] * 3, first=4):
        assert iou_matrix(WALKERS[:1], sure(people).boxes).max(initial=0) > 0.6


def test_someone_who_never_moves_is_kept(street):
    detector = passerby.Detector(threads=1)
    detector.survey([Frame.of(street[0])] * 3)
    assert iou_matrix(WALKERS[[0, 2]], sure(detector(Frame.of(street[0]))).boxes).max(axis=1).min() > 0.6


def test_only_a_vague_figure_that_matches_the_scenery_is_doubted():
    pictures = np.random.default_rng(0).integers(100, 105, (3, 180, 320), np.uint8)
    pictures[0, :, 200:] = 0
    people = passerby.People(
        boxes=np.array([[20, 20, 60, 120], [120, 20, 160, 120], [420, 20, 460, 120]]),
        scores=np.full(3, 0.9),
        joints=np.zeros((3, 14, 2)),
        joint_scores=np.repeat([[0.25], [0.6], [0.25]], 14, axis=1),
    )
    scores = doubted(people, (640, 360), pictures[0], scenery_of(pictures)).scores
    assert scores[0] < 0.25 and scores[1] > 0.8 and scores[2] == pytest.approx(0.9)


def test_fast_video_is_looked_at_in_part_and_has_rows_for_every_frame(tmp_path, monkeypatch):
    video, looked, real = write_clip(tmp_path / "a.mp4", film(40), fps=30), [], passerby.Detector.__call__
    monkeypatch.setattr(
        passerby.Detector, "__call__", lambda self, f: looked.append(f.index) or real(self, f)
    )
    usual = passerby.track(video, model=MODEL, threads=1)
    assert looked == list(range(0, 40, 3))
    for options in ({"online": True}, {"exact": True}):
        looked.clear()
        every = passerby.track(video, model=MODEL, threads=1, **options)
        assert looked == list(range(40))
    ours, exact = (tracks[tracks.ids == 1] for tracks in (usual, every))
    assert ours.frame.tolist() == list(range(40)) and ours.people.seen.all()
    assert np.abs(ours.people.boxes - exact.people.boxes).mean() < 3
