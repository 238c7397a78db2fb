"""Body shapes baked from anny (tools/bake_bodies.py), on MakeHuman's mesh, standing in an A-pose."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from passerby.arrays import Floats

BODIES_FILE = Path(__file__).with_name("bodies.npz")
STANDARD_HEIGHT = 1.7  # metres; bodies are dressed at this height and scaled afterwards
VERTICES = 19158  # the skin, then hidden shells that clothes hang on
SKIN_VERTICES = 13380


@dataclass(frozen=True, eq=False)
class Body:
    """One shape at the standard height, with the soles at z = 0."""

    points: Floats  # (VERTICES, 3)
    pivots: Floats  # (len(rig.BONES) + 2, 3) where each bone starts, then the left and right wrist
    height: float = STANDARD_HEIGHT  # the person's real one
    years: float = 30.0
    female: bool = False


@cache
def baked() -> dict[str, np.ndarray]:
    """The file's tables: principal components, a code per body, skinning weights and groups of faces."""
    with np.load(BODIES_FILE) as file:
        tables = dict(file)
    tables["weights"] = tables["weights"] / tables["weights"].sum(axis=1, keepdims=True, dtype=np.float32)
    for name in ("components", "skin_uvs"):
        tables[name] = tables[name].astype(np.float32)
    for name in ("skin", "eyes", "tights", "skirt"):
        tables[name] = tables[name].astype(np.int32)
    return tables


def _shape(code: Floats) -> list[Floats]:
    return np.split(baked()["mean"] + (code @ baked()["components"]).reshape(-1, 3), [VERTICES])


def body_count() -> int:
    return len(baked()["codes"])


def body(index: int) -> Body:
    tables = baked()
    points, pivots = _shape(tables["codes"][index])
    height, years, female = (tables[name][index].item() for name in ("heights", "years", "female"))
    return Body(points, pivots, height, years, female)


@cache
def average_body(female: bool | None = None) -> Body:
    """The average of one sex, or of everyone."""
    codes = baked()["codes"]
    points, pivots = _shape((codes if female is None else codes[baked()["female"] == female]).mean(axis=0))
    return Body(points, pivots, female=bool(female))
