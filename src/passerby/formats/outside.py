"""What the formats of other tools share: joints by name, missing boxes and missing ids."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.errors import PasserbyError
from passerby.people import People
from passerby.skeleton import JOINTS
from passerby.tracks import Footage, Tracks

_SYNONYMS = {"head": "head_top", "head_bottom": "neck"}


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turns whatever goes wrong with a file's structure into one line."""
    try:
        yield
    except KeyError as error:
        raise PasserbyError(f"{path}: this is not {kind}: an entry lacks {error}") from None
    except (
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        RecursionError,
        ElementTree.ParseError,
    ) as error:
        raise PasserbyError(f"{path}: this is not {kind}: {str(error)[:120]}") from None


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(path.read_bytes())


def our_joint(name: str) -> int | None:
    name = name.lower().replace(" ", "_")
    name = _SYNONYMS.get(name, name)
    return JOINTS.index(name) if name in JOINTS else None


def joints_from(names: Sequence[str], points: Floats, scores: Floats, hidden: Bools) -> dict[str, Any]:
    """People's three joint columns from (N, K, 2) points, NaN where missing, and (N, K) scores and flags."""
    sources = {our_joint(name): k for k, name in enumerate(names)}
    if not sources.keys() - {None}:
        return {}
    picks = [sources.get(j, 0) for j in range(len(JOINTS))]
    known = np.isfinite(points[:, picks]).all(axis=2) & np.array([j in sources for j in range(len(JOINTS))])
    return {
        "joints": np.where(known[..., None], points[:, picks], np.nan),
        "joint_scores": np.where(known, scores[:, picks], 0),
        "hidden": hidden[:, picks] | ~known,
    }


def joints_as(names: Sequence[str], people: People) -> tuple[Floats, Floats, Bools]:
    """(N, K, 2) points, which are 0 where missing; (N, K) scores, above 0 unless missing; hidden flags."""
    ours = [our_joint(name) for name in names]
    picks, shape = [joint or 0 for joint in ours], (len(people), len(names))
    points = np.full((*shape, 2), np.nan) if people.joints is None else people.joints[:, picks].astype(float)
    known = np.isfinite(points).all(axis=2) & [joint is not None for joint in ours]
    scores = np.ones(shape) if people.joint_scores is None else people.joint_scores[:, picks].astype(float)
    hidden = np.zeros(shape, bool) if people.hidden is None else people.hidden[:, picks]
    return (
        np.where(known[..., None], points, 0).round(2),
        np.where(known, scores.clip(1e-3), 0).round(3),
        hidden,
    )


def boxes_around(points: Floats) -> Floats:
    """(N, 4) tight boxes; NaN where all of the (N, K, 2) points are."""
    return np.hstack([ufunc.reduce(points, axis=1, initial=np.nan) for ufunc in (np.fmin, np.fmax)])


def own_ids(ids: Ints) -> Ints:
    """Each negative id, which stands for none, becomes a person of its own."""
    return np.where(ids < 0, ids.max(initial=0) + np.cumsum(ids < 0), ids)


def from_one(ids: Ints) -> Ints:
    """The ids, raised until none is below 1, for formats in which one below would stand for none."""
    return ids + (1 - ids.min(initial=1))


def repeated(frame: Floats | Ints, ids: Floats | Ints) -> Bools:
    """The rows whose id is already in their frame."""
    order = np.lexsort((ids, frame))
    again = np.zeros(len(ids), bool)
    again[order[1:]] = (np.diff(frame[order]) == 0) & (np.diff(ids[order]) == 0)
    return again


def gathered(path: Path, frames: Sequence[int] | Ints, people: People, footage: Footage) -> Tracks:
    """Tracks whose times follow from their frames. Anyone without a box is left out."""
    frame = np.array(frames, np.int64)
    assert people.ids is not None
    if (frame < 0).any():
        raise PasserbyError(f"{path}: frames count from 0, but one is {frame.min()}")
    if (again := repeated(frame, people.ids)).any():
        raise PasserbyError(
            f"{path}: someone is in frame {frame[again][0]} twice; is this more than one video?"
        )
    tracks = Tracks(frame=frame, time=frame / footage.fps, people=people, footage=footage)
    return tracks.with_boxes()
