"""The files of an output folder, which change together or not at all."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite

CHECK_FILE = "check.mp4"
PAGE_FILE = "report.html"
SCENE_FILE = "scene.jpg"
RUN_FILE = "run.json"
DETECTIONS_FILE = "detections.parquet"
ORIGINAL_FILE = "tracks.original.parquet"
_LOCK_FILE = ".passerby.lock"
_SCRATCH = ".unfinished-"


class Staging:
    """New files wait in `scratch` until `publish`."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch

    def newest(self, name: str) -> Path:
        return self.scratch / name if (self.scratch / name).exists() else self.folder / name

    def names(self) -> list[str]:
        """Of the files that are whole."""
        return sorted(path.name for path in self.scratch.iterdir() if not path.name.startswith("."))

    def publish(self, stale: Iterable[str], inputs: list[Path]) -> list[Path]:
        """Move the new files in, and remove the `stale` ones that they do not replace. Inputs are safe."""
        names = self.names()
        for name in names:
            refuse_to_overwrite(self.folder / name, inputs)
        # `run.json` says what the others are, so it comes last.
        for name in sorted(names, key=lambda name: name == RUN_FILE):
            (self.scratch / name).replace(self.folder / name)
        remove(self.folder, set(stale) - set(names), inputs)
        return [self.folder / name for name in names]


def remove(folder: Path, names: Iterable[str], inputs: list[Path]) -> None:
    """Those of the folder's own files that have these names, unless they are inputs."""
    for name in {path.name for path in folder.iterdir()}.intersection(names):
        with suppress(PasserbyError):
            refuse_to_overwrite(folder / name, inputs)
            (folder / name).unlink()


@contextmanager
def staging(folder: Path) -> Iterator[Staging]:
    with TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch:
        yield Staging(folder, Path(scratch))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The system lifts the lock when a process dies."""
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK_FILE)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise PasserbyError(
            f"{folder}: another run is using this folder; stop it, or choose another"
        ) from None
    try:
        for left in folder.glob(f"{_SCRATCH}*"):  # by a run that was killed
            shutil.rmtree(left)
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, and the library then removes it
            (folder / _LOCK_FILE).unlink()
        lock.release()
        if new:
            with suppress(OSError):  # only an empty one goes
                folder.rmdir()
