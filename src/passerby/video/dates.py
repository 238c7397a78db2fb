"""When video files were recorded, going by their names or their metadata."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

from passerby.video.source import Source

# Year first, as recorders write it: 20260504_075210, 2026-05-04 07.52.10, 2026-05-04T07h52.
# Four bare digits after a date may as well be a counter, so they are not taken for a time.
_STAMP = re.compile(
    r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)\D{0,4}(?!\d{4}(?!\d))(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(\d{3})?)?(Z)?(?!\d)"
)


def date_in_name(name: str) -> datetime | None:
    """The first date with a time of day."""
    for found in _STAMP.finditer(name):
        year, month, day, hour, minute, second, milli = (int(part or 0) for part in found.groups()[:7])
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, 1000 * milli, UTC if found[8] else None)
    return None


def rounding(parts: Sequence[Source]) -> float:
    """The seconds by which `start_dates` may be off: names and metadata hold no fractions."""
    stamps = [_STAMP.search(part.path.name) for part in parts]
    return 60 if all(stamp and not stamp[6] for stamp in stamps) else 1


def start_dates(parts: Sequence[Source]) -> tuple[list[datetime], str]:
    """When each part starts and what says so, or nothing unless all of them tell it in one way.

    Names come first: they are in local time, and survive the copying that rewrites metadata.
    """
    whose = "the file's" if len(parts) == 1 else "the files'"
    named = [date for part in parts if (date := date_in_name(part.path.name))]
    if len(set(named)) == len(parts) and len({date.tzinfo for date in named}) == 1:
        return named, f"{whose} name{'s' * (len(parts) > 1)}"
    tagged = [part.created for part in parts if part.created]
    if len(tagged) < len(parts):
        return [], ""
    # Files that would mostly cover each other carry the time of their export, not of their recording.
    spans = sorted(zip(tagged, (part.footage.frames / part.footage.fps for part in parts), strict=True))
    if any((after - date).total_seconds() <= length / 2 for (date, length), (after, _) in pairwise(spans)):
        return [], ""
    return tagged, f"{whose} metadata"
