"""The network, together with any pair filters that its model file carries."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Floats, Image
from passerby.boxes import iou_matrix
from passerby.detection import detector
from passerby.detection.closeups import SAME_PERSON
from passerby.detection.grouping import Earlier
from passerby.detection.runtime import Output
from passerby.pairs.attachment import KEY
from passerby.people import People
from passerby.video.source import Frame

if TYPE_CHECKING:
    from passerby.pairs.behind import Behind


class Detector(detector.Detector):
    """Finds people with THOPA-net. Pair filters in the model file add those whom it misses behind others.

    Args:
        model: a file from `passerby train` or `passerby adapt`; by default the one in the package.
        threads: for the network; by default one for each core.
        exact: run in floating point and on the whole of every frame, which is slower.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, *, threads: int | None = None, exact: bool = False
    ) -> None:
        super().__init__(model, threads=threads, exact=exact)
        self._behind: Behind | None = None
        if KEY in self._run.metadata:
            # Only now, so that a plain network neither imports nor compiles the search.
            from passerby.pairs import behind, model_file

            pairs = model_file.read_from_network(self.model)
            if pairs and pairs.has_pairs:
                self._behind, self._needs_trunk = behind.Behind(pairs), True
                super().__init__(model, threads=threads, exact=exact)

    def __call__(self, picture: Frame | ArrayLike) -> People:
        """The people in the next frame of a video, or in an RGB array, which is a photo without history."""
        people = super().__call__(picture)
        if self._behind is None:
            return people
        return People.adopt({name: column for name, column in people.columns().items() if name != "seen"})

    def _decoded(
        self, output: Output, interval: float | None = None, earlier: Earlier | None = None
    ) -> People:
        """Until `__call__` returns, `seen` tells the network's own people from the added ones."""
        own = super()._decoded(output, interval, earlier)
        if self._behind is None:
            return own
        added = self._behind(output, own)
        people = People.concatenate([own, added]) if added else own
        return People.adopt({**people.columns(), "seen": np.arange(len(people)) < len(own)})

    def _heights(self, people: People) -> Floats:
        return super()._heights(people if people.seen is None else people[people.seen])

    def _second_look(self, people: People, photo: Image) -> People:
        """Only at the network's own people: it would not find the others again, and drop them."""
        if people.seen is None:
            return super()._second_look(people, photo)
        own, added = super()._second_look(people[people.seen], photo), people[~people.seen]
        overlaps = iou_matrix(added.boxes, own.boxes) * (own.scores >= added.scores[:, None])
        people = People.concatenate([own, added[overlaps.max(axis=1, initial=0) <= SAME_PERSON]])
        return people[np.argsort(-people.scores, kind="stable")]
