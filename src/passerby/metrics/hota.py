"""HOTA (Luiten et al. 2021): detection and association accuracy over 19 thresholds of similarity."""

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Floats
from passerby.metrics.counts import Counts
from passerby.metrics.matching import best_matching
from passerby.metrics.pairs import EPSILON, Pairs, renumber, rivals

THRESHOLDS = np.arange(0.05, 0.99, 0.05)


@dataclass(frozen=True, eq=False)
class Hota(Counts):
    """The numbers of rows, and (19,) sums over the hits at each threshold."""

    truth_rows: int
    result_rows: int
    hits: Floats
    similarity: Floats
    association: Floats
    association_recall: Floats
    association_precision: Floats

    def figures(self) -> dict[str, float]:
        hits = np.maximum(self.hits, 1)
        detection = self.hits / np.maximum(self.truth_rows + self.result_rows - self.hits, 1)
        curves = {
            "HOTA": np.sqrt(detection * self.association / hits),
            "DetA": detection,
            "AssA": self.association / hits,
            "DetRe": self.hits / max(self.truth_rows, 1),
            "DetPr": self.hits / max(self.result_rows, 1),
            "AssRe": self.association_recall / hits,
            "AssPr": self.association_precision / hits,
            "LocA": np.where(self.hits > 0, self.similarity / hits, 1),
        }
        return {name: 100 * float(curve.mean()) for name, curve in curves.items()}


def hota(pairs: Pairs) -> Hota:
    similarity = pairs.similarity
    truth_id, result_id, link = pairs.links()
    truth_length, result_length = pairs.truth.lengths[truth_id], pairs.result.lengths[result_id]

    # How well each two ids align over the sequence, before any matching, steers the matching.
    contest = similarity + rivals(pairs.truth_row, pairs.result_row, similarity)
    together = np.bincount(link, similarity / np.maximum(contest, EPSILON))
    alignment = together / (truth_length + result_length - together)
    matched = best_matching(pairs, alignment[link] * similarity)

    similarity = similarity[matched]
    used, link = renumber(link[matched])
    passed = np.searchsorted(THRESHOLDS - EPSILON, similarity, "right")  # how many thresholds each one does
    levels = len(THRESHOLDS) + 1
    shared = _above(np.bincount(link * levels + passed, minlength=len(used) * levels).reshape(-1, levels))
    truth_length, result_length = truth_length[used, None], result_length[used, None]
    lengths = (truth_length + result_length - shared, truth_length, result_length)
    return Hota(
        len(pairs.truth),
        len(pairs.result),
        shared.sum(axis=0),
        _above(np.bincount(passed, similarity, levels)),
        *((shared**2 / length).sum(axis=0) for length in lengths),
    )


def _above(tallies: np.ndarray) -> np.ndarray:
    """From (..., 20) sums by the number of thresholds passed, the (..., 19) sums that pass each one."""
    return np.cumsum(tallies[..., :0:-1], axis=-1)[..., ::-1]
