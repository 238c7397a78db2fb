"""Latent structured SVM training (Eq. 1), and the box regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from passerby import stopping
from passerby.arrays import Floats, Ints
from passerby.errors import PasserbyError
from passerby.pairs.loss import ALPHA, latent_truth, losses, most_violating, of_bystanders
from passerby.pairs.model import Component, Model
from passerby.pairs.pyramid import Features, Level
from passerby.pairs.search import Search
from passerby.pairs.starting import blank
from passerby.pairs.svm import Cache

_MASS = 0.008  # C / N of Eq. 1
_PASSES = 4
_BATCH, _BATCH_EPOCHS = 80, 3  # examples that are searched between two short runs of the solver
_LAST_EPOCHS = 10
_NEW_RIVALS = 3  # for each example in a pass
_RIDGE = 30.0


@dataclass(frozen=True, eq=False)
class Example:
    """A training picture.

    Attributes:
        people: (K, 4) pixels of those whom it is about, the front one first. K is 0, 1 or 2.
        bystanders: (B, 4) anyone else in it.
    """

    pyramid: Sequence[Level]
    people: Floats
    bystanders: Floats


def train(
    patterns: Mapping[str, Sequence[Example]],
    empty: Sequence[Example],
    features: Features,
    alpha: float = ALPHA,
) -> Model:
    """A model with one component for each named pattern.

    Args:
        patterns: examples of each, all with the same number of people and facing the same way.
        empty: examples without people.
        alpha: the weight of the detection type in Eq. 3.
    """
    kinds = [{len(example.people) for example in group} for group in patterns.values()]
    if not kinds or not empty or any(kind not in ({1}, {2}) for kind in kinds):
        raise PasserbyError("training needs empty pictures, and patterns of either one person or two")
    if not 0 <= alpha <= 1:
        raise PasserbyError(f"alpha should be from 0 to 1, not {alpha}")
    components = [
        blank(name, _typical(group, features.layout.person), features, _room(group))
        for name, group in patterns.items()
    ]
    trainee = _Trainee(components, [*patterns.values(), empty], features.mirror, alpha)
    random = np.random.default_rng(0)
    for _ in range(_PASSES):
        # Solving only between passes would let the components take turns at firing everywhere.
        order = random.permutation(len(trainee.examples))
        for start in range(0, len(order), _BATCH):
            stopping.check()
            trainee.study(order[start : start + _BATCH].tolist())
            trainee.solve(_BATCH_EPOCHS)
    trainee.solve(_LAST_EPOCHS)
    return Model(trainee.regressed(), features.name)


class _Trainee:
    """Components, and the outputs of their examples that have been found so far."""

    def __init__(
        self,
        components: list[Component],
        groups: Sequence[Sequence[Example]],
        mirror: Ints | None,
        alpha: float,
    ) -> None:
        self.examples = [(home, example) for home, group in enumerate(groups) for example in group]
        self._components, self._mirror, self._alpha = components, mirror, alpha
        least = [component.least_weights() for component in components]
        self._starts = np.cumsum([0, *map(len, least)])
        # An empty picture has one slack, but must hold down every component.
        masses = _MASS * np.array([1 if len(e.people) else len(components) for _, e in self.examples])
        self._cache = Cache(masses, np.concatenate(least), max(map(len, least)))
        self._fits: list[dict[int, tuple[Ints, Floats]]] = [{} for _ in components]

    def study(self, batch: Sequence[int]) -> None:
        """Cache these examples' latent truths and their worst rivals."""
        search = Search(self._components, self._mirror)
        weights = np.concatenate([component.weights() for component in self._components])
        for n in batch:
            home, example = self.examples[n]
            found = search(example.pyramid)
            outlines, types = found.outlines(), found.types
            loss = losses(example.people, outlines, types, self._alpha)
            if len(example.people):
                if not (own := found.view == home).any():
                    raise PasserbyError("a training picture is too small; leave room around its people")
                # At first all scores are equal, and then the closest placement should win.
                m = latent_truth(example.people, outlines, found.scores - 1e-3 * loss, own)
                missed = losses(example.people, np.zeros((1, 4)), np.zeros(1, int), self._alpha)[0]
                self._cache.set_truth(n, self._starts[home], found.features(m), missed)
                self._fits[home][n] = found.from_component(m, example.people)
            values = found.scores + loss
            new = np.flatnonzero(values > self._cache.hardest(n, weights) + 1e-3)
            if len(example.bystanders):
                new = new[~of_bystanders(found.bodies(new), types[new], example.people, example.bystanders)]
            for m in islice(most_violating(values, outlines, types, new), _NEW_RIVALS):
                self._cache.add_rival(n, self._starts[found.component(m)], found.features(m), loss[m])

    def solve(self, epochs: int) -> None:
        stretches = np.split(self._cache.solve(epochs), self._starts[1:-1])
        self._components = [c.with_weights(w) for c, w in zip(self._components, stretches, strict=True)]

    def regressed(self) -> tuple[Component, ...]:
        """The components, with their boxes fitted to their parts' shifts in the latest truths."""
        return tuple(map(_with_regression, self._components, (list(fits.values()) for fits in self._fits)))


def _typical(examples: Sequence[Example], person: float) -> Floats:
    """(K, 4) the mean boxes from the front person's corner, in cells of the level that suits them best."""
    boxes = []
    for example in examples:
        front = example.people[0]
        cells = np.array([level.cell[1] for level in example.pyramid])
        cell = cells[np.abs(np.log((front[3] - front[1]) / cells / person)).argmin()]
        boxes.append((example.people - np.tile(front[:2], 2)) / cell)
    return np.mean(boxes, axis=0)


def _room(examples: Sequence[Example]) -> Ints:
    """(2,) the cells across and down of the largest level."""
    return np.max([level.coarse.shape[1::-1] for example in examples for level in example.pyramid], axis=0)


def _with_regression(component: Component, rows: Sequence[tuple[Ints, Floats]]) -> Component:
    shifts, boxes = (np.reshape(column, (len(rows), -1)) for column in zip(*rows, strict=True))
    centred = shifts - shifts.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + _RIDGE * np.eye(shifts.shape[1]), centred.T @ boxes)
    at_rest = (boxes - shifts @ slopes).mean(axis=0)
    return replace(
        component, people=at_rest.reshape(-1, 4), regression=slopes.reshape(component.regression.shape)
    )
