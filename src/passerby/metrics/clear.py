"""CLEAR MOT (Bernardin and Stiefelhagen 2008), with TrackEval's conventions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Bools, Ints
from passerby.metrics.counts import Counts, percent
from passerby.metrics.matching import lasting_matching
from passerby.metrics.pairs import Pairs, shared_frames


@dataclass(frozen=True)
class Clear(Counts):
    hits: int
    misses: int
    false_alarms: int
    switches: int
    fragmentations: int
    mostly_tracked: int
    partly_tracked: int
    mostly_lost: int
    similarity: float  # summed over the hits

    def figures(self) -> dict[str, float]:
        truth = self.hits + self.misses
        return {
            "MOTA": percent(self.hits - self.false_alarms - self.switches, truth),
            "MOTP": percent(self.similarity, self.hits),
            "MODA": percent(self.hits - self.false_alarms, truth),
            "CLR_Re": percent(self.hits, truth),
            "CLR_Pr": percent(self.hits, self.hits + self.false_alarms),
            "CLR_F1": percent(self.hits, self.hits + (self.misses + self.false_alarms) / 2),
            "CLR_TP": self.hits,
            "CLR_FN": self.misses,
            "CLR_FP": self.false_alarms,
            "IDSW": self.switches,
            "Frag": self.fragmentations,
            "MT": self.mostly_tracked,
            "PT": self.partly_tracked,
            "ML": self.mostly_lost,
        }


def clear(pairs: Pairs) -> Clear:
    pairs = pairs.matchable()
    before = _same_link_a_step_earlier(pairs.links()[2], _steps(pairs)).tolist()

    def keep(candidates: Sequence[int], chosen: Sequence[int]) -> list[int]:
        """A match lasts for as long as it can."""
        return [p for p in candidates if before[p] >= 0 and chosen[before[p]]]

    return count_matches(pairs, lasting_matching(pairs, pairs.similarity, keep))


def count_matches(pairs: Pairs, matched: Bools) -> Clear:
    """The tallies of a matching, however it was made."""
    truth, result = pairs.truth, pairs.result
    hits = np.flatnonzero(matched)
    hits = hits[np.argsort(truth.ids[pairs.truth_row[hits]], kind="stable")]  # person by person, in time
    person, partner = truth.ids[pairs.truth_row[hits]], result.ids[pairs.result_row[hits]]
    same_person = np.diff(person) == 0
    share = np.bincount(person, minlength=len(truth.lengths)) / truth.lengths
    return Clear(
        hits=len(hits),
        misses=len(truth) - len(hits),
        false_alarms=len(result) - len(hits),
        switches=int((same_person & (np.diff(partner) != 0)).sum()),
        fragmentations=int((same_person & (np.diff(_steps(pairs)[hits]) > 1)).sum()),
        mostly_tracked=int((share > 0.8).sum()),
        partly_tracked=int(((share >= 0.2) & (share <= 0.8)).sum()),
        mostly_lost=int((share < 0.2).sum()),
        similarity=float(pairs.similarity[hits].sum()),
    )


def _steps(pairs: Pairs) -> Ints:
    """Each pair's place in time. A frame that is empty on either side ends no match and breaks no track."""
    frames = shared_frames(pairs.truth, pairs.result)
    return np.searchsorted(frames, pairs.frame)


def _same_link_a_step_earlier(link: Ints, step: Ints) -> Ints:
    """For each pair, the pair of the same two ids in the step before, or -1."""
    order = np.argsort(link, kind="stable")
    follows = (np.diff(link[order]) == 0) & (np.diff(step[order]) == 1)
    before = np.full(len(link), -1)
    before[order[1:][follows]] = order[:-1][follows]
    return before
