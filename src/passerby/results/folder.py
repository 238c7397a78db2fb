"""The files of an output folder, which change together or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from passerby.files import refuse_to_overwrite

VIDEO_FILE = "video.mp4"
CHECK_FILE = "check.mp4"
PAGE_FILE = "report.html"
SCENE_FILE = "scene.jpg"
RUN_FILE = "run.json"
DETECTIONS_FILE = "detections.parquet"
ORIGINAL_FILE = "tracks.original.parquet"


class Staging:
    """New files wait in `scratch` until `publish`."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch

    def newest(self, name: str) -> Path:
        return self.scratch / name if (self.scratch / name).exists() else self.folder / name

    def names(self) -> list[str]:
        return sorted(path.name for path in self.scratch.iterdir())

    def publish(self, stale: Iterable[str], inputs: list[Path]) -> list[Path]:
        """Move the new files in, and remove the `stale` ones that they do not replace. Inputs are safe."""
        names = self.names()
        for name in names:
            refuse_to_overwrite(self.folder / name, inputs)
        written = [(self.scratch / name).replace(self.folder / name) for name in names]
        for path in self.folder.iterdir():
            if path.name in set(stale) - set(names) and not any(
                p.exists() and path.samefile(p) for p in inputs
            ):
                path.unlink()
        return written


@contextmanager
def staging(folder: Path) -> Iterator[Staging]:
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
        yield Staging(folder, Path(scratch))
