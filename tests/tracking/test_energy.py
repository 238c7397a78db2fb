import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_people import Walker, detect, ticks

from passerby.tracking import jumps
from passerby.tracking.energy import ANCHOR, energy
from passerby.tracking.online import Tracker
from passerby.tracking.repair import Frame, gather
from passerby.tracking.sightings import to_boxes
from passerby.tracking.solution import Solution

TIMES = ticks(4, 10)


@given(st.integers(0, 10**6), st.integers(1, 8))
def test_the_gradient_agrees_with_finite_differences(seed, count):
    random = np.random.default_rng(seed)
    anchors = np.zeros(count, ANCHOR)
    for name in ANCHOR.names:
        anchors[name] = random.uniform(0.1, 1, anchors[name].shape)
    anchors["time"] = np.cumsum(anchors["time"])
    places = anchors["target"] + random.normal(0, 0.3, (count, 4))
    rows = random.integers(count, size=5)
    stands = np.column_stack([places[:, 0], places[:, 1] + np.exp(places[:, 3]) / 2, places[:, 3]])
    near = np.column_stack([rows, stands[rows] + random.normal(0, 0.05, (5, 3))])
    weights, bands = random.uniform(0.01, 0.1, (4, 2)), np.empty((count, 4, 3))

    def value(at, gradient):
        return energy(at, anchors, near, weights, 0.7, gradient, bands)

    gradient, unused = np.empty((2, count, 4))
    value(places, gradient)
    steps = 1e-6 * np.eye(4 * count).reshape(-1, count, 4)
    numeric = [(value(places + step, unused) - value(places - step, unused)) / 2e-6 for step in steps]
    assert gradient.ravel() == pytest.approx(numeric, rel=1e-4, abs=1e-6)


def scene(*walkers, noise=0.5):
    """A way to make a solution from some paths, and each walker's sightings."""
    tracker, frames, owners = Tracker(size=(1280, 720)), [], []
    for _, time, people in detect(walkers, TIMES, noise=noise):
        tracker.take(people, time)
        frames.append(Frame.of(tracker, people, time))
        places = np.array([w.box(time) if w.is_seen(time) else np.full(4, np.inf) for w in walkers])
        owners += [np.abs(places - box).sum(axis=1).argmin() for box in people.boxes]
    window, _ = gather(frames, tracker.state)

    def solution(*paths):
        return Solution(
            window, list(paths), np.where(window.frames == 20, 0.6, np.nan), tracker.state.settings[0]
        )

    return solution, [np.flatnonzero(np.equal(owners, k)) for k in range(len(walkers))]


def after(jump, solution):
    jump(solution)
    return sorted(path.tolist() for path in solution.paths if len(path))


def test_the_least_energy_is_nearer_the_truth_than_the_detections():
    walker = Walker(100)
    solution, (path,) = scene(walker, noise=3)
    found, truth = solution(path), np.array([walker.box(time) for time in TIMES])
    assert np.abs(to_boxes(found.places(0)) - truth).mean() < 0.6 * np.abs(found.window.boxes - truth).mean()


def test_remove_drops_a_blip():
    solution, (real, blip) = scene(Walker(100), Walker(800, unseen=(0.1, 9)))
    assert after(jumps.remove, solution(real, blip)) == [real.tolist()]


def test_shrink_drops_an_end_that_belongs_to_nobody():
    solution, (real, stray) = scene(Walker(100, unseen=(3, 9)), Walker(100, 550, unseen=(0, 3.85)))
    assert after(jumps.shrink, solution(np.concatenate([real, stray]))) == [real.tolist()]


def test_split_parts_two_people():
    solution, (one, two) = scene(Walker(100, unseen=(1.5, 9)), Walker(600, unseen=(0, 2)))
    assert after(jumps.split, solution(np.concatenate([one, two]))) == [one.tolist(), two.tolist()]


def test_merge_joins_one_person():
    solution, (path,) = scene(Walker(100, unseen=(2, 2.3)))
    assert after(jumps.merge, solution(path[:20], path[20:])) == [path.tolist()]


def test_swap_undoes_a_bounce():
    solution, (one, two) = scene(Walker(300, speed=(80, 0)), Walker(612, speed=(-80, 0)))
    bounced = solution(np.concatenate([one[:20], two[20:]]), np.concatenate([two[:20], one[20:]]))
    assert after(jumps.swap, bounced) == sorted([one.tolist(), two.tolist()])


def test_grow_takes_up_free_sightings_at_the_ends_and_in_gaps():
    solution, (path,) = scene(Walker(100))
    assert after(jumps.grow, solution(np.concatenate([path[4:15], path[22:-4]]))) == [path.tolist()]


def test_add_makes_a_path_of_free_sightings():
    solution, (path,) = scene(Walker(100))
    assert after(jumps.add, solution()) == [path.tolist()]


def test_no_jump_spoils_a_right_answer():
    solution, paths = scene(Walker(300, unseen=(1.5, 2.5)), Walker(612, speed=(-80, 0)))
    assert after(jumps.improve, solution(*paths)) == sorted(path.tolist() for path in paths)
