"""From patterns to a model."""

from collections.abc import Sequence

import numpy as np

from passerby.adapt.studio import Studio
from passerby.errors import PasserbyError
from passerby.pairs.hog import Hog
from passerby.pairs.learning import Example, train
from passerby.pairs.loss import ALPHA
from passerby.pairs.model import Model
from passerby.pairs.patterns import Pattern
from passerby.pairs.perspective import STEP
from passerby.pairs.pyramid import Band, Features

_LEVELS = np.array([-2, -1, 0, 1, 2])  # steps from a person's height: the wrong sizes that they are told from
_EMPTY_HEIGHT = 80.0  # pixels of the people who are looked for in empty photos


class Trainer:
    """Trains models on a studio's pictures, by default on HOG. It renders each pattern only once."""

    def __init__(self, studio: Studio, features: Features | None = None) -> None:
        self.features = features or Hog()
        self._studio = studio
        self._examples: dict[Pattern, list[Example]] = {}
        self._empty = [
            Example(self.features.pyramid(image, [Band(_EMPTY_HEIGHT)]), *np.empty((2, 0, 4)))
            for image in studio.empty()
        ]

    def train(self, patterns: Sequence[Pattern], alpha: float = ALPHA) -> Model:
        """A model with a component for each pattern. `alpha` weighs the detection type in Eq. 3."""
        if len({pattern.name for pattern in patterns}) < len(patterns):
            raise PasserbyError("two patterns have the same name; each needs its own")
        examples = {pattern.name: self._examples_of(pattern) for pattern in patterns}
        return train(examples, self._empty, self.features, alpha)

    def _examples_of(self, pattern: Pattern) -> list[Example]:
        if pattern not in self._examples:
            random, examples = np.random.default_rng(0), []
            for image, boxes, bystanders in self._studio.pictures(pattern):
                # Real people fall anywhere between two levels.
                heights = (boxes[0, 3] - boxes[0, 1]) * STEP ** (_LEVELS + random.uniform(-0.5, 0.5))
                pyramid = self.features.pyramid(image, [Band(height) for height in heights])
                examples.append(Example(pyramid, boxes, bystanders))
            self._examples[pattern] = examples
        return self._examples[pattern]
