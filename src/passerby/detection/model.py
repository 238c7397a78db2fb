"""The model file: one ONNX graph that runs as it is, describes itself, and that training resumes from."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from passerby.errors import PasserbyError, check_version
from passerby.files import whole_file

if TYPE_CHECKING:  # it is slow to import, and the shipped model runs without it
    import onnx

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("thopa.onnx")
STORED = ".half"  # ends the name of a weight that the file keeps in half precision
_KEY = "passerby"


@dataclass(frozen=True)
class Record:
    """What a model says of itself.

    Attributes:
        architecture: the arguments that rebuild the network for training.
        joints, limbs: the skeleton.
        mean, deviation: the normalisation of RGB bytes, which the graph applies itself.
        data: the names of everything that it has learned from.
        crops_seen: how much it has trained, counted in crops of 256 x 256 pixels.
        ranges: the lowest and highest value to keep of each tensor that runs in 8 bits.
    """

    architecture: dict[str, Any]
    joints: list[str]
    limbs: list[list[int]]
    mean: float
    deviation: float
    data: list[str]
    crops_seen: int
    ranges: dict[str, list[float]]


def read_model(path: Path) -> tuple[onnx.ModelProto, Record]:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError as error:
        raise _foreign(path) from error
    return model, record_in({entry.key: entry.value for entry in model.metadata_props}, path)


def record_in(metadata: Mapping[str, str], path: Path) -> Record:
    try:
        facts = json.loads(metadata[_KEY])
        check_version(path, "model", facts.pop("format_version"), FORMAT_VERSION)
        return Record(**facts)
    except (KeyError, TypeError, ValueError) as error:
        raise _foreign(path) from error


def _foreign(path: Path) -> PasserbyError:
    return PasserbyError(f"{path} is not a passerby model; make one with `passerby train`")


def write_model(path: Path, model: onnx.ModelProto, record: Record) -> None:
    import onnx

    onnx.helper.set_model_props(
        model, {_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(record)})}
    )
    with whole_file(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
