"""Skeletons, boxes and identities of the people in a video, hidden ones included."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from passerby import saving

if TYPE_CHECKING:
    from passerby.camera import Camera
    from passerby.errors import PasserbyError
    from passerby.formats.files import load
    from passerby.pairs.combined import Detector
    from passerby.people import People
    from passerby.pipeline import track
    from passerby.skeleton import JOINTS
    from passerby.sources import read
    from passerby.tracking.online import Tracker
    from passerby.tracks import Tracks

__all__ = [
    "JOINTS",
    "Camera",
    "Detector",
    "PasserbyError",
    "People",
    "Tracker",
    "Tracks",
    "load",
    "read",
    "track",
]

# Each is imported on first use, so that the tracker alone loads neither the network nor the video decoder.
_MODULES = {
    "JOINTS": "skeleton",
    "Camera": "camera",
    "Detector": "pairs.combined",
    "PasserbyError": "errors",
    "People": "people",
    "Tracker": "tracking.online",
    "Tracks": "tracks",
    "load": "formats.files",
    "read": "sources",
    "track": "pipeline",
}


def _save(*arguments: Any) -> None:
    from passerby.formats.files import save

    save(*arguments)


saving.save = _save


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'passerby' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"passerby.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
