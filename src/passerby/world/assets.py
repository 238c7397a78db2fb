"""Finding and loading wearables, skins and motions in a folder. Each is read when first used."""

from __future__ import annotations

import csv
import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

import cv2
import numpy as np

from passerby.errors import PasserbyError
from passerby.world.bodies import average_body
from passerby.world.bvh import captured_motion
from passerby.world.mhclo import parse_mhclo
from passerby.world.motion import Motion
from passerby.world.textures import Texture
from passerby.world.wearable import Wearable

Split = Literal["train", "test"]
T = TypeVar("T")

PICTURES = (".png", ".jpg", ".jpeg")
ACTIONS = ("walk", "run", "stand", "talk", "phone", "sit")
_SLOTS = {"hair": "hair", "hats": "hat", "shoes": "shoes", "accessories": "glasses"}  # by folder
_HELD_OUT = 5


def share(items: Sequence[T], split: Split) -> list[T]:
    """Every fifth item, from the second on, belongs to the test split and to it alone."""
    return [item for n, item in enumerate(items) if (n % _HELD_OUT == 1) == (split == "test")]


def pick(rng: np.random.Generator, items: Sequence[T]) -> T:
    return items[int(rng.integers(len(items)))]


@dataclass(frozen=True)
class Item:
    path: Path
    slot: str  # outfit, dress, coat, top, bottom, shoes, hair, hat or glasses
    sex: str  # female, male or any


class Assets:
    """What a folder holds for one split. With no folder, it holds nothing."""

    def __init__(self, folder: Path | None, split: Split) -> None:
        if folder is not None and not folder.is_dir():
            raise PasserbyError(f"{folder} is not a folder of assets")
        files = sorted(folder.rglob("*")) if folder else []
        listed = {row.get("name"): row for f in files if f.name == "wearables.csv" for row in _rows(f)}
        items = [_describe(f, listed.get(_name(f), {})) for f in files if _kind(f) == ".mhclo"]
        skins = [f for f in files if _kind(f) in PICTURES and "skins" in f.parts[-3:-1]]
        clips = [f for f in files if _kind(f) == ".bvh"]
        if folder and not (items or skins or clips):
            raise PasserbyError(f"{folder} holds no .mhclo or .bvh file and no skins/ folder with pictures")
        self.skins = share(skins, split)
        self._items = {
            slot: share([item for item in items if item.slot == slot], split)
            for slot in {i.slot for i in items}
        }
        # Clips named like cmu_35_01 and cmu_35_02 are one performer's, and stay on one side of the split.
        performers: dict[str, dict[str, list[Path]]] = {action: {} for action in ACTIONS}
        for clip in clips:
            action, name = _action(clip), _name(clip)
            performer = name.rpartition("_")[0] if name.count("_") > 1 else name
            performers[action].setdefault(performer, []).append(clip)
        self.clips = {action: share(list(groups.values()), split) for action, groups in performers.items()}

    def items(self, female: bool, *slots: str) -> list[Item]:
        sexes = ("any", "female" if female else "male")
        return [item for slot in slots for item in self._items.get(slot, ()) if item.sex in sexes]


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _text(path: Path) -> str:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.decode("utf-8-sig", errors="replace")


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(_text(path).splitlines()))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, ZeroDivisionError, gzip.BadGzipFile, zlib.error) as error:
        raise PasserbyError(f"cannot use {path}: {error}") from error
    except (LookupError, StopIteration, EOFError) as error:
        raise PasserbyError(f"cannot use {path}: it is cut short or malformed") from error


def _describe(path: Path, row: dict[str, str]) -> Item:
    """By its row in wearables.csv, else by its folder, else by how much of the body it spans."""
    slot = row.get("slot") or next((_SLOTS[part] for part in path.parts[-3:-1] if part in _SLOTS), None)
    if slot is None:
        z = _wearable(path).fit(average_body())[:, 2]
        spans = {"hat": z.min() > 1.4, "shoes": z.max() < 0.6, "bottom": z.max() < 1.2, "top": z.min() > 0.72}
        slot = next((name for name, fits in spans.items() if fits), "outfit")
    named = next((sex for sex in ("female", "male") if sex in path.name.lower()), "any")
    return Item(path, slot, row.get("sex") or named)


def _action(path: Path) -> str:
    """By its folder, else by its speed."""
    if path.parent.name in ACTIONS:
        return path.parent.name
    motion = load_motion(path)
    return "stand" if not motion.stride else "run" if motion.stride / motion.seconds > 2.6 else "walk"


@cache
def load_motion(path: Path) -> Motion:
    with _blaming(path):
        return captured_motion(_text(path))


@cache
def load_texture(path: Path) -> Texture:
    data = np.fromfile(path, np.uint8)  # OpenCV cannot open every path on Windows
    picture = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if len(data) else None
    if picture is None or picture.dtype != np.uint8:
        raise PasserbyError(f"cannot use {path}: it is not an 8-bit picture")
    conversion = cv2.COLOR_GRAY2RGBA if picture.ndim == 2 else cv2.COLOR_BGRA2RGBA
    return Texture.of(np.asarray(cv2.cvtColor(picture, conversion), dtype=np.uint8), top=9)


def _beside(path: Path, kinds: tuple[str, ...]) -> Path:
    """The file of one of these kinds in the same folder: by the same name, else a colour map, else any."""
    found = [file for file in sorted(path.parent.iterdir()) if _kind(file) in kinds]
    if not found:
        raise ValueError(f"there is no {' or '.join(kinds)} file beside it")
    return max(found, key=lambda file: (_name(file) == _name(path), "diffuse" in file.name.lower()))


@cache
def _wearable(path: Path) -> Wearable:
    with _blaming(path):
        return parse_mhclo(_text(path), _text(_beside(path, (".obj",))))


@cache
def load_item(item: Item) -> list[tuple[Wearable, Texture, np.ndarray, bool]]:
    """Its pieces, each with its texture, its mean colour and whether it is worn on the legs.

    An outfit comes in two pieces, so that they can be dyed apart.
    """
    with _blaming(item.path):
        whole, texture = _wearable(item.path), load_texture(_beside(item.path, PICTURES))
    if item.slot in ("hair", "hat", "glasses"):
        whole = replace(whole, hides=None)
    elif not texture.holes:
        whole = whole.covering(reach=0.04)
    lower = np.full(len(whole.faces), item.slot == "bottom")
    if item.slot == "outfit":
        islands, z = whole.islands(), whole.fit(average_body())[whole.faces[:, 0], 2]
        lower = (np.bincount(islands, z) / np.bincount(islands))[islands] < 0.97
    pieces = []
    for legs in np.unique(lower):
        piece = whole.with_faces(whole.faces[lower == legs], whole.uvs[lower == legs])
        whole = replace(whole, hides=None)  # or the second piece would hide the first
        u, v = (piece.uvs.mean(axis=1).T * 128).astype(int) % 128
        texels = texture.level(7)[v, u] / 255
        mean = np.average(texels[:, :3], axis=0, weights=texels[:, 3] + 1e-3)
        pieces.append((piece, texture, mean, bool(legs)))
    return pieces
