"""Inference against brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.pairs.filtering import REACH, distance_transform, shift_costs
from passerby.pairs.loss import latent_truth, losses, most_violating, of_bystanders
from passerby.pairs.model import PART
from passerby.pairs.search import Search

MIRROR = np.array([1, 0])
SHIFTS = list(product(range(-REACH, REACH + 1), repeat=2))


def cost(spring, dx, dy):
    return spring[0, 0] * dx + spring[0, 1] * dx**2 + spring[1, 0] * dy + spring[1, 1] * dy**2


def brute_scores(components, pyramid):
    """The score of each (level, x, y, component), from the definition."""
    scores = {}
    for (n, level), (v, c) in product(enumerate(pyramid), enumerate(components)):
        (rows, columns, _), (height, width, _) = level.coarse.shape, c.root.shape
        for x, y in product(range(columns - width + 1), range(rows - height + 1)):
            total = c.bias + (c.root * level.coarse[y : y + height, x : x + width]).sum()
            for part, (i, j), spring in zip(
                c.parts, 2 * (c.anchors + np.array([x, y])), c.springs, strict=True
            ):
                total += max(
                    (part * level.fine[j + dy :, i + dx :][:PART, :PART]).sum() - cost(spring, dx, dy)
                    for dx, dy in SHIFTS
                    if 0 <= i + dx <= 2 * columns - PART and 0 <= j + dy <= 2 * rows - PART
                )
            scores[n, x, y, v] = total
    return scores


def keys(found):
    return [tuple(row) for row in np.column_stack([found.level, found.corner, found.view]).tolist()]


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 5), st.integers(1, 3))
def test_the_distance_transform_is_the_best_of_all_shifts(seed, rows, columns, parts):
    random = np.random.default_rng(seed)
    responses = random.normal(0, 2, (2 * rows, 2 * columns, parts)).astype(np.float32)
    springs = random.uniform((-1, 0.01), (1, 0.5), (parts, 2, 2))
    best = distance_transform(responses, shift_costs(springs))
    for y, x, k in np.ndindex(rows, columns, parts):
        options = [
            responses[2 * y + dy, 2 * x + dx, k] - cost(springs[k], dx, dy)
            for dx, dy in SHIFTS
            if 0 <= 2 * x + dx < 2 * columns and 0 <= 2 * y + dy < 2 * rows
        ]
        assert best[y, x, k] == pytest.approx(max(options), abs=1e-5)


def test_every_placement_has_the_score_of_the_definition(components, pyramid):
    found = Search(components, None)(pyramid)
    scores = dict(zip(keys(found), found.scores, strict=True))
    assert scores == pytest.approx(brute_scores(components, pyramid), abs=1e-3)


def test_panes_are_searched_as_if_each_were_alone(components, pyramid, random):
    level, search = pyramid[0], Search(components, None)
    maps = [random.normal(size=(3, *cells.shape)).astype(np.float32) for cells in (level.coarse, level.fine)]
    apart = search([replace(level, coarse=coarse, fine=fine) for coarse, fine in zip(*maps, strict=True)])
    stacked = search([replace(level, coarse=np.vstack(maps[0]), fine=np.vstack(maps[1]), panes=3)])
    assert stacked.scores == pytest.approx(apart.scores, abs=1e-3)
    boxes, source = apart.people()
    lowered = apart.level[source, None] * len(level.coarse) * level.cell[1] * [0, 1, 0, 1]
    assert stacked.people()[0] == pytest.approx(boxes + lowered)


def test_a_least_score_leaves_the_local_maxima(components, pyramid):
    scores = brute_scores(components, pyramid)
    wanted = {
        (n, x, y, v)
        for (n, x, y, v), score in scores.items()
        if score > 15
        and all(score >= scores.get((n, x + i, y + j, v), 0) for i, j in product((-1, 0, 1), repeat=2))
    }
    assert wanted and set(keys(Search(components, None)(pyramid, 15.0))) == wanted


@pytest.fixture
def mirrorable(components, pyramid):
    """With the same two channels in both maps."""
    return (
        Search([replace(c, root=c.root[..., :2]) for c in components], MIRROR),
        [replace(level, coarse=level.coarse[..., :2].copy()) for level in pyramid],
    )


def test_a_score_is_the_weights_times_the_features_in_either_view(mirrorable):
    search, pyramid = mirrorable
    found = search(pyramid)
    products = [
        found.features(m) @ search.components[found.component(m)].weights() for m in range(len(found))
    ]
    assert set(found.view) == {0, 1, 2, 3} and products == pytest.approx(found.scores, abs=1e-3)


def test_a_mirrored_picture_gives_mirrored_people(mirrorable):
    search, (level, *_) = mirrorable
    level = replace(level, origin=np.zeros(2))
    coarse, fine = (np.ascontiguousarray(cells[:, ::-1, MIRROR]) for cells in (level.coarse, level.fine))

    def ranked(level):
        found = search([level])
        boxes, source = found.people()
        return boxes[np.argsort(found.scores[source], kind="stable")][-20:]

    mirrored = ranked(replace(level, coarse=coarse, fine=fine))[:, [2, 1, 0, 3]] * [-1, 1, -1, 1]
    assert mirrored + np.array([80, 0, 80, 0]) == pytest.approx(ranked(level), abs=1e-6)


def test_the_regression_learns_in_the_terms_that_it_predicts_in(mirrorable):
    search, pyramid = mirrorable
    found = search(pyramid)
    boxes, source = found.people()
    for m in range(len(found)):
        shifts, cells = found.from_component(m, boxes[source == m])
        component = search.components[found.component(m)]
        assert cells == pytest.approx(component.people + np.tensordot(shifts, component.regression))


def overlap(a, b):
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def outline(boxes):
    return [*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:]]


@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize("people", [[], [(17, 12, 30, 43)], [(13, 20, 30, 50), (24, 12, 42, 43)]])
def test_both_maxima_of_the_objective_are_those_of_brute_force(components, pyramid, people, alpha):
    # Weak weights, so that the loss decides as much as the score does.
    components = [c.with_weights(0.02 * c.weights()) for c in components]
    augmented, fitting = {}, {}
    for (n, x, y, v), score in brute_scores(components, pyramid).items():
        level, shown = pyramid[n], components[v].people
        box = outline((shown + np.array([x, y, x, y])) * np.tile(level.cell, 2) + np.tile(level.origin, 2))
        fit = overlap(box, outline(people)) if people else 0
        augmented[n, x, y, v] = score + (1 - alpha) * (1 - fit) + alpha * (len(shown) != len(people))
        if fit >= 0.7 and len(shown) == len(people):
            fitting[n, x, y, v] = score

    found, people = Search(components, None)(pyramid), np.reshape(people, (-1, 4)).astype(float)
    values = found.scores + losses(people, found.outlines(), found.types, alpha)
    assert dict(zip(keys(found), values, strict=True)) == pytest.approx(augmented, abs=1e-4)
    worst = next(most_violating(values, found.outlines(), found.types, np.arange(len(found))))
    assert keys(found)[worst] == max(augmented, key=augmented.get)
    if len(people):
        truth = latent_truth(people, found.outlines(), found.scores, found.types == len(people))
        assert keys(found)[truth] == max(fitting, key=fitting.get)


def test_nobody_costs_all_where_there_is_someone_and_nothing_elsewhere():
    box = np.array([[0.0, 0, 4, 9]])
    assert losses(box, box, np.array([0]), 0.5) == 1
    assert losses(box[:0], box, np.array([0]), 0.5) == 0


def test_finding_a_bystander_is_no_mistake_but_finding_them_twice_or_with_a_ghost_is():
    person, bystander, ghost = np.array([[0.0, 0, 4, 9], [5, 0, 9, 9], [20, 0, 24, 9]])
    outputs = [(bystander,), (person, bystander), (person,), (bystander, bystander), (bystander, ghost)]
    bodies, types = np.array([(o[0], o[-1]) for o in outputs]), np.array([len(o) for o in outputs])
    assert of_bystanders(bodies, types, person[None], bystander[None]).tolist() == [
        True,
        True,
        False,
        False,
        False,
    ]
