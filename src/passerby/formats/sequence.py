"""MOTChallenge sequence folders: `seqinfo.ini` beside the frames or a video, `gt/gt.txt` and `det/`."""

import configparser
import math
from dataclasses import dataclass
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.tracks import ASSUMED_FPS, Footage

INFO_FILE = "seqinfo.ini"
TRUTH_FILE = "gt/gt.txt"


@dataclass(frozen=True)
class Sequence:
    """A sequence folder. `footage.frames` is 0 if its length is not stated; `pictures` need not exist."""

    folder: Path
    name: str
    footage: Footage
    pictures: Path

    @property
    def truth(self) -> Path:
        return self.folder / TRUTH_FILE


def is_sequence(folder: Path) -> bool:
    return (folder / INFO_FILE).is_file()


def footage_near(file: Path) -> Footage | None:
    """The footage of the sequence whose `gt/` or `det/` folder holds this file, if there is one."""
    holder = file.resolve().parent
    inside = holder.name in ("gt", "det") and is_sequence(holder.parent)
    return read_sequence(holder.parent).footage if inside else None


def read_sequence(folder: Path) -> Sequence:
    path = folder / INFO_FILE
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig", errors="replace"), source=path.name)
    except configparser.Error as error:
        raise PasserbyError(f"{path}: {' '.join(str(error).split())[:200]}") from None
    section = next((parser[name] for name in parser if name.lower() == "sequence"), None)
    if section is None:
        raise PasserbyError(f"{path}: there is no [Sequence] section")
    entries = {key: value.strip("\"'") for key, value in section.items()}  # the keys are in lower case

    def number(key: str, *, whole: bool = True) -> float:
        """The value, or 0 if there is none."""
        text = entries.get(key.lower(), "")
        try:
            value = float(text or 0)
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf or (whole and not value.is_integer()):
            kind = "a whole number" if whole else "a number such as 29.97"
            raise PasserbyError(f"{path}: {key} should be {kind}, but is {text[:30]!r}")
        return value

    fps = number("frameRate", whole=False)
    footage = Footage(
        width=int(number("imWidth")) or None,
        height=int(number("imHeight")) or None,
        fps=fps or ASSUMED_FPS,
        frames=int(number("seqLength")),
        fps_assumed=not fps,
    )
    name = entries.get("name") or folder.resolve().name
    return Sequence(folder, name, footage, folder / (entries.get("imdir") or "img1"))


def write_sequence(folder: Path, footage: Footage, *, picture_suffix: str | None = None) -> None:
    """Write `seqinfo.ini`. Give `picture_suffix`, such as ".jpg", if the frames are in `img1/`."""
    entries = {
        "name": folder.resolve().name,
        "imDir": picture_suffix and "img1",
        "frameRate": None if footage.fps_assumed else f"{footage.fps:.10g}",
        "seqLength": footage.frames,
        "imWidth": footage.width,
        "imHeight": footage.height,
        "imExt": picture_suffix,
    }
    lines = ["[Sequence]", *(f"{key}={value}" for key, value in entries.items() if value is not None)]
    with whole_file(folder / INFO_FILE) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")
