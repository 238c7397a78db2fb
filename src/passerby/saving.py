"""How `Tracks.save` reaches the formats, which are built on `Tracks` and so cannot be imported by it."""

import os
from collections.abc import Callable
from typing import Any

# Takes tracks, a path and a format's name. The package's `__init__` sets it.
save: Callable[[Any, str | os.PathLike[str], str | None], None]
