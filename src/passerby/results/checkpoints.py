"""A run's state as bytes. A folder may come from anyone, so reading it back builds only plain data."""

import io
import pickle
from typing import Any

from passerby.errors import PasserbyError

# Classes that do nothing but hold values, and what NumPy's arrays are rebuilt by.
_ALLOWED = {
    "collections": "deque",
    "numpy": "dtype ndarray",
    "numpy.core.multiarray": "_reconstruct scalar",
    "numpy.core.numeric": "_frombuffer",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
    "passerby.camera": "Camera",
    "passerby.passes": "Pass Recent",
    "passerby.people": "People",
    "passerby.results.witness": "Witness",
    "passerby.timeline": "Gap Moment",
    "passerby.tracking.background": "Background",
    "passerby.tracking.follow": "Follower Repairer",
    "passerby.tracking.ground": "Survey",
    "passerby.tracking.online": "Tracker",
    "passerby.tracking.repair": "Frame",
    "passerby.tracking.state": "State",
    "passerby.tracks": "Footage View",
    "passerby.video.scene": "SceneSampler",
    "passerby.video.shots": "Shots",
    "passerby.video.source": "Cutter",
    "passerby.video.views": "Anchor ViewWatch",
    "passerby.video.watch": "Watch",
}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _ALLOWED.get(module, "").split():
            raise pickle.UnpicklingError(f"{module}.{name}")
        return super().find_class(module, name)


def frozen(state: object) -> bytes:
    return pickle.dumps(state, protocol=5)


def thawed(stored: bytes) -> Any:
    try:
        return _Reader(io.BytesIO(stored)).load()
    except (pickle.UnpicklingError, EOFError, TypeError, ValueError) as error:
        raise PasserbyError(
            f"the saved run cannot be read ({error}); give --overwrite to track again"
        ) from None
