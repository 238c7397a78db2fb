"""Finding a run's footage again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.results.run import Run
from passerby.sources import read
from passerby.tracks import Footage
from passerby.video.joined import Joined
from passerby.video.pictures import numeric_order
from passerby.video.source import Source


def whereabouts(source: Path) -> tuple[str, int]:
    """Where footage is, and how many bytes it has."""
    files = read(source).files if source.is_dir() else [source]
    return str(source.resolve()), sum(file.stat().st_size for file in files if file.exists())


def relocated(run: Run, sources: Sequence[Path]) -> Run:
    """Other footage would get blurs and tracks in the wrong places, so the sizes have to match."""
    if not sources:
        return run
    spare = [whereabouts(path) for path in sorted(sources, key=numeric_order) if path.exists()]
    found = []
    for old, size in run.sources:
        alike = sorted(
            (new for new in spare if new[1] == size), key=lambda n: Path(n[0]).name != Path(old).name
        )
        if not alike:
            raise PasserbyError(f"no --source is the footage that was tracked as {old}")
        found.append(spare.pop(spare.index(alike[0])))
    if not found:
        raise PasserbyError("these tracks were made without footage, so --source cannot be matched to them")
    return replace(run, sources=found)


def reopened(run: Run, footage: Footage, threads: int) -> Source | None:
    """The footage that was tracked, if it is still there."""
    if not run.sources or any(not Path(p).exists() or whereabouts(Path(p))[1] != n for p, n in run.sources):
        return None
    parts = [read(path, run.fps, threads=threads) for path, _ in run.sources]
    source = Joined(parts, run.offsets) if run.offsets else parts[0]
    return source if source.size == (footage.width, footage.height) else None
