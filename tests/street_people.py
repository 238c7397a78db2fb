"""Who is in the example clip."""

import numpy as np

# Model-labelled: the three people who walk in the open in the clip's first frame.
WALKERS = np.array([[253, 218, 286, 310], [499, 157, 530, 233], [640, 240, 685, 324]], float)


def sure(people):
    return people[people.scores > 0.35]
