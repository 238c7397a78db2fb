"""MOTChallenge's submission: a zip with `SEQUENCE.txt` for each sequence."""

import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.formats.mot import mot_writer, read_mot
from passerby.tracks import Tracks

_LARGEST = 2**30  # bytes of text; a small zip can unpack to far more


def write_submission(sequences: Iterable[tuple[str, Tracks]], path: Path) -> None:
    with (
        whole_file(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive,
        TemporaryDirectory() as temporary,
    ):
        for name, tracks in sequences:
            if f"{name}.txt" in archive.namelist():
                raise PasserbyError(f"{path}: two sequences are named {name}")
            with mot_writer(text := Path(temporary, "rows.txt")) as write:
                write(tracks)
            archive.write(text, f"{name}.txt")


def read_submission(path: Path) -> Tracks:
    """A zip with one sequence in it."""
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as temporary:
            texts = [
                entry for entry in archive.infolist() if PurePosixPath(entry.filename).match("[!.]*.txt")
            ]
            if len(texts) != 1:
                raise PasserbyError(
                    f"{path}: it holds {len(texts)} sequences, not one; unzip it, and name one"
                )
            if texts[0].file_size > _LARGEST:
                raise PasserbyError(f"{path}: {texts[0].filename} is over 1 GB; unzip it first")
            with archive.open(texts[0]) as packed, (text := Path(temporary, "rows.txt")).open("wb") as file:
                shutil.copyfileobj(packed, file)
            try:
                return read_mot(text)
            except PasserbyError as error:
                raise PasserbyError(str(error).replace(str(text), f"{path}, {texts[0].filename}")) from None
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise PasserbyError(f"{path}: this zip cannot be read: {error}") from None
