"""IDF1 (Ristani et al. 2016): each true person is credited to one result id for the whole sequence."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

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
    hits = 0
    if len(link):
        # The solver must match every person, so each also gets a partner of their own that shares no
        # frames. It takes a weight of 0 for no edge, so all weights are raised by 1.
        people = np.arange(len(pairs.truth.lengths))
        weights = np.concatenate([np.bincount(link) + 1.0, np.ones(len(people))])
        rows = np.concatenate([truth_id, people])
        columns = np.concatenate([result_id, len(pairs.result.lengths) + people])
        graph = csr_matrix((weights, (rows, columns)))
        hits = int(graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum()) - len(people)
    return Identity(hits, len(pairs.truth) - hits, len(pairs.result) - hits)
