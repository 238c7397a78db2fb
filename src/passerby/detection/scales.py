"""Choosing the working resolution from the heights of the people in view."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.boxes import iou_matrix, longest_sides
from passerby.people import People

SHORTEST = 64.0  # pixels of the network's input that short people are brought to
TALLEST = 240.0  # it gets unsure of people who would fill a training crop
STEP = 2.5  # between two scales that share a picture's people
MOST_ENLARGED = 2.5
MOST_PIXELS = 4_500_000  # in one pass
SURE = 0.4  # the score of a person whose height is worth going by
CLEAR = 80.0  # pixels of the network's input; fewer than this are weaker evidence of a person
SAME_PERSON = 0.55  # IoU between scales


def survey_scales(size: tuple[int, int]) -> list[float]:
    """Scales, finest first, that between them show every person from about 25 px to the picture's height."""
    finest = min(_native(size), _largest(size))
    coarsest = min(finest, TALLEST / size[1])
    return _ladder(finest, coarsest)


def working_scales(heights: Floats, size: tuple[int, int]) -> list[float]:
    """The cheapest scales, finest first, that bring people of these heights to SHORTEST to TALLEST pixels.

    One scale serves unless the heights differ too much. The few shortest and tallest people do not count.
    """
    if not len(heights):
        return survey_scales(size)
    short, tall = float(np.quantile(heights, 0.1)), float(np.quantile(heights, 0.95, method="higher"))
    # People who are too tall for the finest scale get another, so they have no say in it.
    served = heights[heights <= max(TALLEST, STEP**2 * short)]
    typical = (served**2).sum() / served.sum()  # by height, or a distant crowd would outvote everyone near
    # Enlarging adds cost and no detail, so only the typical person is worth it.
    wanted = max(min(SHORTEST / short, _native(size)), 1.5 * SHORTEST / typical)
    finest = float(min(wanted, _largest(size)))
    coarsest = min(finest, TALLEST / tall)
    if finest < 1.3 * coarsest:  # giving way a little is better than a second pass
        return [coarsest]
    return _ladder(finest, coarsest)


def merge(found: Sequence[People], scales: Sequence[float]) -> People:
    """A picture's people from several scales, finest first, each from a scale that suits their height."""
    if len(found) == 1:
        return found[0]
    people = People.concatenate(found)
    level = np.repeat(np.arange(len(found)), [len(group) for group in found])
    heights = (people.boxes[:, 3] - people.boxes[:, 1]) * np.take(scales, level)
    # Beyond these heights, the next scale sees the person better.
    too_tall = np.where(level < len(found) - 1, heights / (0.85 * TALLEST), 0)
    too_short = np.where(level > 0, 0.85 * TALLEST / STEP / heights, 0)
    misfit = np.maximum(1, np.maximum(too_tall, too_short))
    order = np.argsort(-people.scores / misfit**3, kind="stable")
    order = order[misfit[order] < 1.5]
    rivals = iou_matrix(people.boxes[order], people.boxes[order]) > SAME_PERSON
    return people[order[unrivalled(rivals & (level[order, None] != level[order]))]]


def unrivalled(rivals: Bools) -> Bools:
    """Which to keep of N people, best first, so that no two are (N, N) `rivals`."""
    kept = np.ones(len(rivals), bool)
    for k in range(len(rivals)):
        if kept[k]:
            kept[k + 1 :] &= ~rivals[k, k + 1 :]
    return kept


def discounted(people: People, finest: float) -> People:
    """Lower the scores of people who are tiny even at the finest scale: most false alarms are among them."""
    sizes = longest_sides(people.boxes)
    people = replace(people, scores=people.scores * np.minimum(1, sizes * finest / CLEAR))
    return people[np.argsort(-people.scores, kind="stable")]


def _native(size: tuple[int, int]) -> float:
    """A picture's own resolution; a very small one is cheap to enlarge."""
    return max(1.0, 640 / max(size))


def _largest(size: tuple[int, int]) -> float:
    return min(MOST_ENLARGED, math.sqrt(MOST_PIXELS / (size[0] * size[1])))


def _ladder(finest: float, coarsest: float) -> list[float]:
    steps = math.ceil(math.log(finest / coarsest, STEP) - 0.2)
    return np.geomspace(finest, coarsest, steps + 1).tolist()
