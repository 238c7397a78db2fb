"""Tables of numbers in text files, as programs, people and spreadsheets save them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.errors import PasserbyError

_PADDING = " \t,;"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_ANY_SEPARATOR = re.compile(r"[\s,;]+")


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file: (R, C) finite `values`, each row's line number, and the header's names, if any."""

    path: Path
    values: Floats
    lines: list[int]
    names: list[str]

    def refuse(self, bad: Bools, reason: str) -> None:
        """Raise an error that names the first row with a mark in the (R,) or (R, C) `bad`, if any has."""
        if bad.any():
            raise PasserbyError(f"{self.path}, line {self.lines[np.nonzero(bad)[0][0]]}: {reason}")


def read_table(path: Path, *, max_columns: int) -> Table:
    """Read rows split by commas, semicolons, tabs or spaces, below any title and header.

    Empty rows and `#` comments are skipped, and columns past `max_columns` are not looked at.
    """
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").replace('"', "").split("\n")
    start = next((n for n, line in enumerate(lines) if _looks_like_data(line)), len(lines))
    header = next((line for line in reversed(lines[:start]) if line.strip(_PADDING)), "")
    numbers = [n for n in range(start, len(lines)) if lines[n].lstrip(_PADDING)[:1] not in "#"]
    rows = [lines[n].strip(_PADDING) for n in numbers]
    separator = _separator(rows[0] if rows else header)
    names = [name.strip() for name in header.lstrip("# ").split(separator)] if header else []
    if not rows:
        return Table(path, np.empty((0, max_columns)), [], names)

    margin = next(n for n, field in enumerate(lines[start].split(separator)) if field.strip(_PADDING))
    if separator != "," and "," in (body := "\n".join(rows)) and "." not in body:
        rows = body.replace(",", ".").split("\n")  # decimal commas
    columns = len(rows[0].split(separator))
    line_numbers = [n + 1 for n in numbers]
    try:
        used = range(max_columns) if columns > max_columns else None
        values = np.loadtxt(rows, delimiter=separator, comments=None, usecols=used, ndmin=2)
    except ValueError as error:
        for number, row in zip(line_numbers, rows, strict=True):
            if fault := _fault(row.split(separator), columns, max_columns):
                raise PasserbyError(f"{path}, line {number}: {fault}") from None
        raise PasserbyError(f"{path}: {error}") from None
    table = Table(path, values, line_numbers, names[margin:])
    table.refuse(~np.isfinite(values), "a value is NaN or infinite")
    return table


def _looks_like_data(line: str) -> bool:
    """True of a damaged row too, so that it is reported and not passed over as a title."""
    numeric = [bool(_NUMBER.fullmatch(field)) for field in _ANY_SEPARATOR.split(line.strip(_PADDING))]
    return not line.lstrip().startswith("#") and len(numeric) > 1 and sum(numeric) > len(numeric) / 2


def _separator(row: str) -> str | None:
    """None stands for runs of white space."""
    if ";" in row:
        return ";"
    return "," if "," in row and not re.search(r"\d\s+[-+]?\d", row) else "\t" if "\t" in row else None


def _fault(fields: list[str], columns: int, max_columns: int) -> str | None:
    for column, field in enumerate(fields[:max_columns], 1):
        if "," in field or not _NUMBER.fullmatch(field.strip()):
            return f"column {column} should be a plain number such as 1234.5, but is {field.strip()[:30]!r}"
    if len(fields) != columns:
        return f"this row has {len(fields)} columns, but the first has {columns}"
    return None
