import numpy as np
import pedpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from walkers import later, measured, walkers

import passerby
from passerby.analysis.marks import parse_marks
from passerby.analysis.walks import Gatherer, last_frames, rows_of
from passerby.errors import PasserbyError
from passerby.timeline import Gap

GATE = "320,100,320,400"
rates = st.sampled_from([2, 5, 7, 25, 60])


def directions(tracks, line=GATE, **options):
    [counted] = measured(tracks, [line], **options).counted
    return [counted.directions[not crossing.forward] for crossing in counted.crossings]


@given(rates, st.floats(0, 2 * np.pi), st.integers(25, 300), st.floats(0.3, 12), st.booleans())
def test_wobbling_on_a_line_counts_once_or_not_at_all(fps, angle, height, hertz, goes_on):
    approach = np.linspace(-100, -3, 2 * fps)
    wobble = 3 * np.sign(np.sin(2 * np.pi * hertz * np.arange(2 * fps) / fps + 0.1))
    across = np.r_[approach, wobble, approach[::-1] * (-1 if goes_on else 1)]
    normal, middle = np.array([np.cos(angle), np.sin(angle)]), np.array([320, 240])
    line = ",".join(map(str, np.r_[middle + normal[::-1] * (90, -90), middle - normal[::-1] * (90, -90)]))
    assert len(directions(walkers({1: middle + across[:, None] * normal}, fps, height), line)) == goes_on


@given(rates, st.integers(0, 19), st.floats(1, 300))
def test_one_frame_that_jumps_across_is_no_crossing(fps, frame, far):
    feet = np.linspace(250, 300, 20)
    feet[frame] = 320 + far
    assert directions(walkers({1: feet}, fps)) == []


def test_a_jump_of_a_few_quick_frames_is_none_either():
    assert directions(walkers({1: [280] * 20 + [380] * 4 + [280] * 20}, fps=25)) == []


def test_directions_are_those_in_the_picture_whichever_end_comes_first():
    there_and_back = walkers({1: np.r_[200:440:8, 440:200:-8]})
    assert directions(there_and_back) == directions(there_and_back, "320,400,320,100") == ["right", "left"]
    assert directions(walkers({1: [(50, y) for y in range(100, 400, 9)]}), "0,250,99,240") == ["down"]


@pytest.mark.parametrize(("y", "count"), [(99, 0), (101, 1), (399, 1), (401, 0), (470, 0)])
def test_only_feet_between_the_ends_cross(y, count):
    assert len(directions(walkers({1: [(x, y) for x in range(200, 440, 7)]}))) == count


def test_going_round_the_end_and_back_through_counts_only_the_way_back():
    feet = [(x, 430) for x in range(250, 390, 7)] + [(x, 380) for x in range(390, 250, -7)]
    assert directions(walkers({1: feet})) == ["left"]


def test_nothing_is_assumed_of_a_long_absence():
    feet = {1: np.r_[[300] * 10, later(20, [340] * 10)], 2: np.r_[[340] * 10, later(200, [300] * 10)]}
    assert directions(walkers(feet)) == ["right"]


def test_a_crossing_has_its_own_time_and_unobserved_time_has_no_count():
    tracks = walkers({n: later(100 * n, np.r_[215:420:10]) for n in range(3)}, frames=400)
    [counted] = measured(tracks, [GATE], gaps=[Gap(10, 25, "black")], interval=10).counted
    assert [(c.id, c.frame, round(c.time, 6)) for c in counted.crossings] == [(0, 11, 1.05)]
    np.testing.assert_array_equal(counted.counts(True), [1, np.nan, 0, 0])
    assert counted.occupancy.observed.tolist() == [10, 0, 5, 10]


def test_one_lost_frame_does_not_lose_a_crossing():
    assert directions(walkers({1: np.r_[215:420:10]}), gaps=[Gap(1, 1.1, "corrupt")]) == ["right"]


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_random_walks_alternate_and_do_not_depend_on_how_they_are_read(seed, stretch):
    steps = np.random.default_rng(seed).normal(0, 12, (4, 80))
    tracks = walkers({n: later(9 * n, 320 + np.cumsum(walk)) for n, walk in enumerate(steps)})
    marks = [GATE], ["300,0,400,0,400,400,300,400"]
    whole, parts = measured(tracks, *marks, interval=3), measured(tracks, *marks, interval=3, stretch=stretch)
    for one, other in zip(whole.counted, parts.counted, strict=True):
        assert (one.crossings, one.visits) == (other.crossings, other.visits)
        np.testing.assert_allclose(one.occupancy.mean, other.occupancy.mean)
        for person in range(4):
            assert np.diff([c.forward for c in one.crossings if c.id == person]).all()


def test_visits_and_occupancy_of_a_zone():
    wobbling = np.r_[105:200:10, [197, 203] * 10, 205:500:10]
    tracks = walkers({1: np.r_[105:500:10], 2: [300] * 60, 3: wobbling}, frames=100)
    [zone] = measured(tracks, zones=["200,200,400,200,400,400,200,400"]).counted
    np.testing.assert_allclose(zone.visits, [(0, 6, 2, 0), (0.95, 2.95, 1, 1), (2.85, 4.95, 3, 1)])
    assert (zone.counts(True), zone.counts(False), zone.occupancy.most) == (2, 2, 3)
    assert zone.occupancy.mean == pytest.approx((20 + 60 + 30) / 100)


def test_uneven_frames_do_not_change_speeds(tmp_path):
    rows = [f"1 {n} {1.3 * n / 25} 0 0" for n in range(150) if n % 10 < 6]
    (tmp_path / "a.txt").write_text("\n".join(["# framerate: 25", "# id frame x/m y/m z/m", *rows]))
    measures = measured(passerby.load(tmp_path / "a.txt"))
    np.testing.assert_allclose(measures.paths[0].speeds, 1.3, rtol=1e-4)
    assert measures.people[0].speed == pytest.approx(1.3, rel=1e-4)


@pytest.mark.parametrize(
    ("lines", "zones", "message"),
    [
        (["1,2,3"], [], "two different points"),
        (["5,5,5,5"], [], "two different points"),
        (["1,2,3,nan"], [], "two different points"),
        (["a=1,2,3,4"], ["a=0,0,9,0,9,9"], "own name"),
        ([], ["0,0,9,9"], "3 to 200 corners"),
        ([], ["0,0,9,9,9,0,0,8"], "cross"),
        ([], ["0,0,4,4,9,9"], "enclose nothing"),
    ],
)
def test_impossible_marks_are_refused(lines, zones, message):
    with pytest.raises(PasserbyError, match=message):
        parse_marks(lines, zones)


def test_flow_speed_and_density_agree_with_pedpy(data):
    path = data / "formats/samples/pedpy_bottleneck.txt"
    theirs, corners = (
        pedpy.load_trajectory(trajectory_file=path),
        [(-1, 0.47), (1.5, 0.53), (1.1, 2), (-0.9, 1.7)],
    )
    ours = measured(
        passerby.load(path), ["0.4,0,-0.4,0"], [",".join(map(str, np.ravel(corners)))], interval=5
    )
    line, zone = ours.counted

    n_t, crossed = pedpy.compute_n_t(
        traj_data=theirs, measurement_line=pedpy.MeasurementLine([(0.4, 0), (-0.4, 0)])
    )
    assert len(crossed) == 5 and {c.id: c.frame for c in line.crossings} == dict(crossed.to_numpy())
    flow = np.diff(np.r_[0, n_t.groupby(n_t.time // 5).cumulative_pedestrians.max()])
    np.testing.assert_array_equal(line.counts(False), flow)

    speeds = pedpy.compute_individual_speed(
        traj_data=theirs, frame_step=10, speed_calculation=pedpy.SpeedCalculation.BORDER_SINGLE_SIDED
    )
    tracks = passerby.load(path)
    for walk in Gatherer(last_frames([tracks])[0]).add(tracks.ids, rows_of(tracks)):
        expected = speeds[speeds.id == walk.id].sort_values("frame").speed
        np.testing.assert_allclose(walk.speeds[10:-10], expected[10:-10], atol=1e-5)
        assert ours.people[walk.id - 1].speed == pytest.approx(expected.mean(), rel=0.01)

    density = pedpy.compute_classic_density(traj_data=theirs, measurement_area=pedpy.MeasurementArea(corners))
    expected = density.density.groupby(np.arange(len(density)) // 125).mean()
    assert expected.gt(0).sum() >= 3
    np.testing.assert_allclose(zone.occupancy.mean / zone.area, expected, atol=1e-6)
