"""`passerby convert`: loading, completing and saving tracks."""

from dataclasses import replace
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite
from passerby.formats.files import MOT_FILE, PARQUET_FILE, format_for, load, save
from passerby.formats.submission import write_submission
from passerby.tracks import Tracks


def convert_tracks(
    source: Path, output: Path, *, format: str | None, fps: float | None, camera: Path | None, overwrite: bool
) -> None:
    format = format_for(output, format)
    refuse_to_overwrite(output, [source, source / PARQUET_FILE, *([camera] if camera else [])])
    if output.is_file() and not overwrite:
        raise PasserbyError(f"{output} already exists; choose another name, or give --overwrite")
    if output.is_dir() and format != "openpose":
        raise PasserbyError(f"{output} is a folder; name the file to write")
    if format == "zip":
        write_submission(((name, load(path)) for name, path in _sequences(source)), output)
    else:
        save(_completed(load(source), fps, camera), output, format)


def _sequences(source: Path) -> list[tuple[str, Path]]:
    """One result, or a folder of them, each named after its file or its folder."""
    paths = [source]
    if source.is_dir() and not (source / PARQUET_FILE).exists():
        paths = sorted([*source.glob(f"*/{PARQUET_FILE}"), *source.glob("*.txt")]) or paths
    named = [
        path.resolve().parent if path.name in (PARQUET_FILE, MOT_FILE) else path.resolve() for path in paths
    ]
    return [
        (name.name if name.is_dir() else name.stem, path) for name, path in zip(named, paths, strict=True)
    ]


def _completed(tracks: Tracks, fps: float | None, camera: Path | None) -> Tracks:
    if fps is not None:
        footage = tracks.footage.at_rate(fps)
        views = tuple(view._replace(time=view.frame / fps) for view in footage.views)
        tracks = replace(tracks, footage=replace(footage, views=views), time=tracks.frame / fps)
    if camera:
        from passerby.formats.calibration import read_camera  # OpenCV is slow to import

        if tracks.boxless:
            raise PasserbyError("these tracks have metres but no pixels, so a camera cannot apply to them")
        tracks = tracks.on_ground(read_camera(camera, tracks.footage.size))
    return tracks
