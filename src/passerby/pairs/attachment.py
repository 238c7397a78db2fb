"""Pair filters inside a network's model file. They are metadata, which runtimes and training pass over."""

import base64
import hashlib
import os
from pathlib import Path

from passerby.detection.model import read_model
from passerby.errors import PasserbyError
from passerby.files import whole_file

KEY = "passerby.pairs"
# The person branch comes after the trunk, and may be fine-tuned without harm to the filters.
_BRANCH = tuple(f"network.{name}." for name in ("person", "centre", "visible_box", "beyond", "offsets"))


def trunk_name(network: Path) -> str:
    """The name of a network's features, which changes with any weight outside its person branch."""
    digest = hashlib.sha256()
    for tensor in sorted(read_model(network)[0].graph.initializer, key=lambda tensor: tensor.name):
        if not tensor.name.startswith(_BRANCH):
            digest.update(tensor.raw_data)
    return f"trunk-1 {digest.hexdigest()[:12]}"


def attached(network: Path) -> bytes | None:
    """The archive of the filters that a network's file carries, if it has any."""
    text = {entry.key: entry.value for entry in read_model(network)[0].metadata_props}.get(KEY)
    try:
        return None if text is None else base64.b64decode(text)
    except ValueError as error:
        raise PasserbyError(f"{network}: its pair filters are damaged") from error


def attach(path: str | os.PathLike[str], network: Path, archive: bytes) -> None:
    """Write the network to `path` with these filters, in place of any that it has."""
    graph = read_model(network)[0]
    entry = next((entry for entry in graph.metadata_props if entry.key == KEY), None)
    (entry or graph.metadata_props.add(key=KEY)).value = base64.b64encode(archive).decode()
    with whole_file(Path(path)) as scratch:
        scratch.write_bytes(graph.SerializeToString())
