import numpy as np
import pytest

from passerby.world import World
from passerby.world.filming import aimed


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def camera():
    """Level, 1 m up and 6 m from the origin, looking along x. A person there is about 170 px tall."""
    return aimed((320, 240), 600, np.array([-6.0, 0, 1]), yaw=0, pitch=0)
