"""From patterns to a model."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from passerby.adapt.studio import Studio
from passerby.arrays import Floats, Image
from passerby.detection.model import SHIPPED
from passerby.errors import PasserbyError
from passerby.pairs.hog import Hog
from passerby.pairs.learning import Example, train
from passerby.pairs.loss import ALPHA
from passerby.pairs.model import Model
from passerby.pairs.patterns import Pattern, designed
from passerby.pairs.pyramid import Band, Features
from passerby.pairs.trunk import Trunk

_EMPTY_HEIGHT = 80.0  # pixels of the people who are looked for in empty photos
_LEAD = 0.0  # `even` on a network's features
_SAMPLES = 16  # pictures of each designed pattern, to learn a projection from

Picture = tuple[Image, Floats, Floats]  # with its people and its bystanders


class Trainer:
    """Trains models on a studio's pictures, by default on HOG. It renders each pattern only once."""

    def __init__(self, studio: Studio, features: Features | None = None) -> None:
        self.features = features or Hog()
        self._studio = studio
        self._examples: dict[Pattern, dict[str, list[Example]]] = {}
        self._empty = [
            Example(self.features.pyramid(image, [Band(_EMPTY_HEIGHT)]), *np.empty((2, 0, 4)))
            for image in studio.empty()
        ]

    @staticmethod
    def on_network(
        studio: Studio, network: str | os.PathLike[str] | None = None, threads: int | None = None
    ) -> Trainer:
        """A trainer on the features of a network's model file; by default the one in the package."""
        pictures = (image for pattern in designed(count=_SAMPLES) for image, *_ in studio.pictures(pattern))
        return Trainer(studio, Trunk(Path(network or SHIPPED), pictures, threads))

    def train(self, patterns: Sequence[Pattern], alpha: float = ALPHA) -> Model:
        """A model with a component for each pattern. `alpha` weighs the detection type in Eq. 3."""
        if len({pattern.name for pattern in patterns}) < len(patterns):
            raise PasserbyError("two patterns have the same name; each needs its own")
        if isinstance(self.features, Trunk) and all(pattern.places.shape[1] > 1 for pattern in patterns):
            raise PasserbyError(
                "on a network's features, pairs compete with one person; add patterns.single()"
            )
        examples = {name: group for pattern in patterns for name, group in self._examples_of(pattern).items()}
        model = train(examples, self._empty, self.features, alpha)
        if isinstance(self.features, Trunk):
            return replace(model, even=_LEAD, basis=self.features.basis)
        return model

    def _examples_of(self, pattern: Pattern) -> dict[str, list[Example]]:
        """By component. Where a component cannot be mirrored, its pictures are."""
        if pattern not in self._examples:
            pictures, random = list(self._studio.pictures(pattern)), np.random.default_rng(0)
            groups = {pattern.name: pictures}
            if self.features.mirror is None and pattern.places.shape[1] == 1:
                pictures[::2] = map(_mirrored, pictures[::2])
            elif self.features.mirror is None:
                groups[f"{pattern.name}, on the left"] = list(map(_mirrored, pictures))
            self._examples[pattern] = {
                name: [
                    Example(self.features.example(image, people[0], random), people, bystanders)
                    for image, people, bystanders in group
                ]
                for name, group in groups.items()
            }
        return self._examples[pattern]


def _mirrored(picture: Picture) -> Picture:
    image, *groups = picture
    people, bystanders = (
        boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [image.shape[1], 0] * 2 for boxes in groups
    )
    return np.ascontiguousarray(image[:, ::-1]), people, bystanders
