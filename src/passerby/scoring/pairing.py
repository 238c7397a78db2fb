"""Finding the sequences in a truth path, and the result that goes with each."""

from dataclasses import dataclass
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.formats.files import MOT_FILE, PARQUET_FILE
from passerby.formats.sequence import TRUTH_FILE, is_sequence


@dataclass(frozen=True)
class Job:
    name: str
    truth: Path
    result: Path


def pair_files(truth: Path, result: Path) -> tuple[list[Job], list[str]]:
    """A job for every sequence with truth, and notes on what was left out. Each one must have a result."""
    truths, notes = _find_truths(truth)
    if result.is_file():
        if len(truths) > 1:
            raise PasserbyError(
                f"{truth} holds {len(truths)} sequences, but {result} is one file; "
                "give a folder of results, or one sequence"
            )
        return [Job(name, file, result) for name, file in truths.items()], notes

    found = {name: _find_result(result, name, file, alone=len(truths) == 1) for name, file in truths.items()}
    if missing := [name for name, file in found.items() if file is None]:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise PasserbyError(
            f"{result}: no result for {', '.join(missing[:5])}{more}; "
            f"expected {missing[0]}.txt or {missing[0]}/{MOT_FILE} (an empty file scores as all missed)"
        )
    if len(truths) > 1:
        others = {file.stem for file in result.glob("*.txt")} | {
            f.parent.name for f in result.glob(f"*/{MOT_FILE}")
        }
        notes += [
            f"{name} is not scored: it has a result but no truth" for name in sorted(others - set(truths))
        ]
    return [Job(name, truths[name], file) for name, file in found.items() if file], notes


def has_joints(truth: Path) -> bool:
    return truth.suffix.lower() == ".json"


def _find_truths(path: Path) -> tuple[dict[str, Path], list[str]]:
    if path.is_file():
        folders = [folder.name for folder in path.resolve().parents if folder.name != "gt"]
        return {folders[0] if path.stem == "gt" else path.stem: path}, []
    if file := _truth_in(path):
        return {path.resolve().name: file}, []
    entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    truths = {entry.name: file for entry in entries if (file := _truth_in(entry))}
    without = [e for e in entries if e.name not in truths and (is_sequence(e) or (e / "gt").is_dir())]
    truths = truths or {entry.stem: entry for entry in entries if has_joints(entry)}
    if not truths:
        raise PasserbyError(f"{path}: found no {TRUTH_FILE} here or in a subfolder, and no JTA annotations")
    return truths, [f"{entry.name} is not scored: it has no {TRUTH_FILE}" for entry in without]


def _truth_in(folder: Path) -> Path | None:
    return next((file for file in (folder / TRUTH_FILE, folder / "gt.txt") if file.is_file()), None)


def _find_result(folder: Path, name: str, truth: Path, *, alone: bool) -> Path | None:
    # Text comes first for boxes, since it is what other scorers are given; only Parquet has joints.
    kinds = [PARQUET_FILE, MOT_FILE] if has_joints(truth) else [MOT_FILE, PARQUET_FILE]
    for kind in kinds:
        candidates = [folder / f"{name}{Path(kind).suffix}", folder / name / kind, *[folder / kind] * alone]
        if file := next((file for file in candidates if file.is_file()), None):
            return file
    return None
