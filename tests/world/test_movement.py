from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.world import World, rig
from passerby.world.crowd import ROOM, Crowd, Party
from passerby.world.motion import HEEL, TOE
from passerby.world.posing import leg_length

OPEN = np.array([-50.0, -50, 50, 50])
STEP = 0.02


def soles(scene, times):
    """(times, people, foot, heel or toe, 3) of those who are not seated."""
    who = np.flatnonzero([not person.manner.seated for person in scene.people])
    pivots = np.array([scene.people[n].figure.pivots for n in who])
    points = pivots[:, rig.FEET, None] + leg_length(pivots)[:, None, None, None] * np.array([HEEL, TOE])
    moves = np.array([scene.moves(who, time)[:, rig.FEET] for time in times])
    moved = np.einsum("tpfij,pfkj->tpfki", moves[..., :3], points) + moves[:, :, :, None, :, 3]
    return moved - points * (0, 0, 1)  # so that a sole at rest is at height 0


def check_footing(scene):
    points = soles(scene, np.arange(0, 8, STEP))
    heights, speeds = points[..., 2], np.linalg.norm(np.diff(points[..., :2], axis=0), axis=-1) / STEP
    assert speeds.max() > 2, "nobody walks"
    assert heights.min() > -0.005
    touching = np.maximum(heights[1:], heights[:-1]) < 0.001
    assert np.percentile(speeds[touching], 95) < 0.03
    airborne = (heights.min(axis=(2, 3)) > 0.01).mean(axis=0)
    assert np.median(airborne) == 0
    assert airborne.max() < 0.6  # a runner


@pytest.mark.parametrize("seed", [0, 1])
def test_generated_gaits_neither_slide_nor_float_nor_sink(world, seed):
    check_footing(world.scene(seed, (160, 120), people=12))


def test_captured_gaits_neither_slide_nor_float_nor_sink(data):
    check_footing(World(data / "world").scene(3, (160, 120), people=10))


def test_a_seated_person_rests_on_the_bench(world):
    scene = world.scene(0, (160, 120), people=1)
    person = world._casting.person(np.random.default_rng(0), speed=0, idle="sit", cold=0)
    mesh = person.figure.posed(replace(scene, people=[person]).moves(np.array([0]), 0)[0], 100)
    seat = mesh.mesh.points[np.isin(mesh.bones[:, 0], [rig.PELVIS]), 2].min()
    assert seat == pytest.approx(0.45, abs=0.06)


def paths(crowd, count, seconds):
    return crowd.at(np.tile(np.arange(0, seconds, 0.1), (count, 1)), np.arange(count))


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_crossing_walkers_keep_apart_and_out_of_obstacles(seed):
    rng = np.random.default_rng(seed)
    angles = (np.arange(16) + rng.uniform(0, 0.3, 16)) * np.pi / 8
    starts = 8 * np.c_[np.cos(angles), np.sin(angles)]
    parties = [
        Party(np.array([[*start, angle + np.pi]]), np.array([[*-start, 100]]), rng.uniform(1, 1.6))
        for start, angle in zip(starts, angles, strict=True)
    ]
    places = paths(Crowd(parties, np.array([[1.5, 0, 0.6]]), OPEN), 16, 30)[..., :2]
    apart = np.linalg.norm(places[:, None] - places, axis=-1)[np.triu_indices(16, 1)]
    assert apart.min() > 1.6 * ROOM
    assert np.linalg.norm(places - (1.5, 0), axis=-1).min() > 0.6 + 0.8 * ROOM
    assert np.linalg.norm(places[:, -1] + starts, axis=1).max() < 1.2


def test_a_party_walks_together_stops_to_talk_and_turns_back():
    party = Party(np.array([[0, -0.3, 0], [0, 0.3, 0]]), np.array([[10.0, 0, 6], [-10, 0, 0]]), 1.3)
    one, other = paths(Crowd([party], np.empty((0, 3)), OPEN), 2, 20)
    assert np.linalg.norm(one[:, :2] - other[:, :2], axis=1).max() < 1
    assert (one[75] == one[90]).all()
    assert np.sin(one[90, 2]) > 0.9 > -0.9 > np.sin(other[90, 2])
    assert one[-1, 0] < one[90, 0] - 5
