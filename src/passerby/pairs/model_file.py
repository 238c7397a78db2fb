"""A part model's file: a NumPy archive of plain arrays with its facts as JSON, alone or in a network's."""

import io
import json
import os
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from passerby.errors import PasserbyError, check_version
from passerby.files import whole_file
from passerby.pairs import attachment
from passerby.pairs.model import PART, Component, Model

FORMAT_VERSION = 1
_FACTS, _BASIS = "passerby", "basis"
_ARRAYS = ("root", "parts", "anchors", "springs", "people", "regression")


def write_model(path: str | os.PathLike[str], model: Model) -> None:
    """Write a model on HOG."""
    if model.basis is not None:
        raise PasserbyError("filters on a network's features go in its file; use write_with_network")
    with whole_file(Path(path)) as scratch:
        scratch.write_bytes(_packed(model))


def read_model(path: str | os.PathLike[str]) -> Model:
    if not Path(path).is_file():
        raise PasserbyError(f"{path}: no such file")
    return _unpacked(Path(path).read_bytes(), path)


def write_with_network(path: str | os.PathLike[str], model: Model, network: str | os.PathLike[str]) -> None:
    """Write a network's model file with these filters, in place of any it has. `path` may be `network`."""
    _check_trunk(model, Path(network))
    attachment.attach(path, Path(network), _packed(model))


def read_from_network(network: str | os.PathLike[str]) -> Model | None:
    """The filters that a network's model file carries, if any."""
    if (archive := attachment.attached(Path(network))) is None:
        return None
    model = _unpacked(archive, network)
    _check_trunk(model, Path(network))
    return model


def _check_trunk(model: Model, network: Path) -> None:
    if model.features != (name := attachment.trunk_name(network)):
        raise PasserbyError(
            f"{network}: the pair filters were trained on the features {model.features!r}, and this "
            f"network's are {name!r}; train them on this network, as `passerby adapt` does"
        )


def _packed(model: Model) -> bytes:
    facts = {
        "format_version": FORMAT_VERSION,
        "features": model.features,
        "even": model.even,
        "handicap": model.handicap,
        "components": [{"name": c.name, "bias": c.bias} for c in model.components],
    }
    arrays = {f"{n}.{name}": getattr(c, name) for n, c in enumerate(model.components) for name in _ARRAYS}
    if model.basis is not None:
        arrays[_BASIS] = model.basis
    file = io.BytesIO()
    np.savez(file, **{**arrays, _FACTS: json.dumps(facts)})
    return file.getvalue()


def _unpacked(content: bytes, path: str | os.PathLike[str]) -> Model:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            facts = json.loads(archive[_FACTS].item())
            check_version(path, "part model", facts["format_version"], FORMAT_VERSION)
            components = tuple(
                Component(name=c["name"], bias=float(c["bias"]), **{a: archive[f"{n}.{a}"] for a in _ARRAYS})
                for n, c in enumerate(facts["components"])
            )
            basis = archive.get(_BASIS)
        if not components or not all(map(_is_sound, components)):
            raise ValueError("the arrays do not fit together")
        if basis is not None:
            basis = np.asarray_chkfinite(basis, np.float32, order="C")
        return Model(
            components, str(facts["features"]), float(facts["even"]), float(facts["handicap"]), basis
        )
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
        and c.anchors.dtype == np.int64
        and ((c.anchors >= 0) & (c.anchors + PART // 2 <= (width, height))).all()
        and all(np.isfinite(getattr(c, name)).all() for name in _ARRAYS)
    )
