"""A part model's file: a NumPy archive of plain arrays, with its facts as JSON."""

import json
import os
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from passerby.errors import PasserbyError
from passerby.files import whole_file
from passerby.pairs.model import PART, Component, Model

FORMAT_VERSION = 1
_FACTS = "passerby"
_ARRAYS = ("root", "parts", "anchors", "springs", "people", "regression")


def write_model(path: str | os.PathLike[str], model: Model) -> None:
    facts = {
        "format_version": FORMAT_VERSION,
        "features": model.features,
        "even": model.even,
        "handicap": model.handicap,
        "components": [{"name": c.name, "bias": c.bias} for c in model.components],
    }
    arrays = {f"{n}.{name}": getattr(c, name) for n, c in enumerate(model.components) for name in _ARRAYS}
    with whole_file(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez(file, **{**arrays, _FACTS: json.dumps(facts)})


def read_model(path: str | os.PathLike[str]) -> Model:
    if not Path(path).is_file():
        raise PasserbyError(f"{path}: no such file")
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as archive:
            facts = json.loads(archive[_FACTS].item())
            if (version := facts["format_version"]) > FORMAT_VERSION:
                raise PasserbyError(
                    f"{path} has model format {version}, and this passerby reads {FORMAT_VERSION}; upgrade it"
                )
            components = tuple(
                Component(name=c["name"], bias=float(c["bias"]), **{a: archive[f"{n}.{a}"] for a in _ARRAYS})
                for n, c in enumerate(facts["components"])
            )
        if not components or not all(map(_is_sound, components)):
            raise ValueError("the arrays do not fit together")
        return Model(components, str(facts["features"]), float(facts["even"]), float(facts["handicap"]))
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise PasserbyError(f"{path} is not a passerby part model, or is damaged") from error


def _is_sound(c: Component) -> bool:
    """The compiled loops check no bounds, so shapes and anchors are checked here."""
    (height, width, _), parts, people = c.root.shape, len(c.parts), len(c.people)
    shapes = c.parts.shape[:-1], c.anchors.shape, c.springs.shape, c.people.shape, c.regression.shape
    return bool(
        shapes == ((parts, PART, PART), (parts, 2), (parts, 2, 2), (people, 4), (parts, 2, people, 4))
        and parts > 0
        and people in (1, 2)
        and c.anchors.dtype.kind == "i"
        and ((c.anchors >= 0) & (c.anchors + PART // 2 <= (width, height))).all()
        and all(np.isfinite(getattr(c, name)).all() for name in _ARRAYS)
    )
