import numpy as np
import pytest

from passerby.pairs.model import PART, Component
from passerby.pairs.pyramid import Level


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def components(random):
    """One of one person and one of two, of different sizes, with random weights for 3 and 2 channels."""

    def make(name, width, height, parts, people):
        return Component(
            name=name,
            root=random.normal(size=(height, width, 3)).astype(np.float32),
            parts=random.normal(size=(parts, PART, PART, 2)).astype(np.float32),
            anchors=random.integers((width - 1, height - 1), size=(parts, 2)),
            springs=random.uniform((-0.5, 0.1), (0.5, 1), (parts, 2, 2)),
            bias=random.normal(),
            people=np.array(people, float),
            regression=random.normal(0, 0.05, (parts, 2, len(people), 4)),
        )

    return [
        make("one", 3, 4, 2, [(0.5, 0, 2, 4)]),
        make("two", 4, 5, 3, [(0, 1, 2, 5), (1.5, 0, 3.5, 4)]),
    ]


@pytest.fixture
def pyramid(random):
    """Random levels, of which the second is too small for the pair and the third for anyone."""

    def make(width, height, cell):
        coarse, fine = random.normal(size=(height, width, 3)), random.normal(size=(2 * height, 2 * width, 2))
        return Level(coarse.astype(np.float32), fine.astype(np.float32), np.array(cell), np.array([-3.0, 5]))

    return [make(10, 8, (8.0, 7.5)), make(6, 4, (12.0, 12.0)), make(2, 2, (30.0, 30.0))]
