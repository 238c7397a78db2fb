"""IDF1 (Ristani et al. 2016): each true person is credited to one result id for the whole sequence."""

from dataclasses import dataclass

import numpy as np

from passerby.metrics.assignment import greatest_total
from passerby.metrics.counts import Counts, percent
from passerby.metrics.pairs import MATCH, Pairs


@dataclass(frozen=True)
class Identity(Counts):
    hits: int
    misses: int
    false_alarms: int

    def figures(self) -> dict[str, float]:
        return {
            "IDF1": percent(self.hits, self.hits + (self.misses + self.false_alarms) / 2),
            "IDR": percent(self.hits, self.hits + self.misses),
            "IDP": percent(self.hits, self.hits + self.false_alarms),
            "IDTP": self.hits,
            "IDFN": self.misses,
            "IDFP": self.false_alarms,
        }


def identity(pairs: Pairs) -> Identity:
    truth_id, result_id, link = pairs.where(pairs.similarity >= MATCH).links()
    hits = round(greatest_total(truth_id, result_id, np.bincount(link).astype(np.float64)))
    return Identity(hits, len(pairs.truth) - hits, len(pairs.result) - hits)
