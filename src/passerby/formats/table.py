"""Tables of numbers in text files, as programs, people and spreadsheets save them."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from passerby.arrays import Bools, Floats
from passerby.errors import PasserbyError

_BLOCK = 500_000
_PADDING = " \t,;"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_BARE_ROW = re.compile(rb"[-.\d]+(,[-.\d]+)+\r?\n")
_WORDS = {"": "nan", "na": "nan", "null": "nan", "true": "1", "false": "0"}
# An empty row or a comment; a spreadsheet's error, such as #N/A or #DIV/0!, is neither.
_PASSED_OVER = re.compile(rf"[{_PADDING}]*($|#(?!N/A|[A-Z/0]+[!?]))")
_ANY_SEPARATOR = re.compile(r"[\s,;]+")


@dataclass(frozen=True, eq=False)
class Table:
    """A file's (R, C) `values`, each row's line number, the header's names, and all text above the rows."""

    path: Path
    values: Floats
    lines: Sequence[int]
    names: list[str]
    preamble: str

    def refuse(self, bad: Bools, reason: str) -> None:
        """Raise an error that names the first row with a mark in the (R,) or (R, C) `bad`, if any has."""
        if bad.any():
            raise PasserbyError(f"{self.path}, line {self.lines[np.nonzero(bad)[0][0]]}: {reason}")


def read_table(path: Path, *, max_columns: int, blanks: bool = False) -> Table:
    """Read rows split by commas, semicolons, tabs or spaces, below any title and header.

    Empty rows and `#` comments are skipped, and so are columns of remarks at the right and any past
    `max_columns`. The values are finite, unless `blanks` allows for empty cells, which are NaN, and for
    true and false, which are 1 and 0.
    """
    values = _bare_rows(path)
    if values is not None and values.shape[1] <= max_columns and np.isfinite(values).all():
        return Table(path, values, range(1, len(values) + 1), [], "")
    [table] = read_tables(path, max_columns=max_columns, blanks=blanks, block=-1)
    return table


def _bare_rows(path: Path) -> Floats | None:
    """The quick way, for a file with numbers and commas on every line and nothing else."""
    if not path.is_file() or not _BARE_ROW.match(data := path.read_bytes()):
        return None
    try:
        values = np.loadtxt(io.BytesIO(data), delimiter=",", comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    return values if len(values) == data.count(b"\n") + (not data.endswith(b"\n")) else None


def read_tables(
    path: Path, *, max_columns: int, blanks: bool = False, block: int = _BLOCK
) -> Iterator[Table]:
    """`read_table` in one or more parts, of about `block` characters each."""
    if not path.is_file():
        raise PasserbyError(f"{path}: no such file")
    with path.open(encoding="utf-8-sig", errors="replace") as file:

        def more() -> list[str]:
            return (file.read(block) + file.readline()).replace('"', "").removesuffix("\n").split("\n")

        lines = more()
        start = _first_row(lines)
        if start == len(lines):  # a long preamble, or no rows at all
            lines += file.read().replace('"', "").split("\n")
            start = _first_row(lines)
        yield _table(path, lines, start, 0, max_columns, blanks)
        # Later parts are read below the file's own header and first row, which set the layout.
        head, passed = lines[: start + 1], len(lines)
        while (lines := more()) != [""]:
            table = _table(path, head + lines, start, passed - len(head), max_columns, blanks)
            yield replace(table, values=table.values[1:], lines=table.lines[1:])
            passed += len(lines)


def _table(path: Path, lines: list[str], start: int, offset: int, max_columns: int, blanks: bool) -> Table:
    """The rows from `start` on. `offset` is added to their line numbers."""
    header = next((line for line in reversed(lines[:start]) if line.strip(_PADDING)), "")
    first = lines[start] if start < len(lines) else header
    separator = _separator(first.strip(_PADDING))
    names = [name.strip() for name in header.lstrip("# ").split(separator)] if header else []
    preamble = "\n".join(lines[:start])
    if start == len(lines):
        return Table(path, np.empty((0, max_columns)), [], names, preamble)
    if blanks:
        lines = lines[:start] + [_filled(line, separator, len(names)) for line in lines[start:]]
        first = lines[start]

    rows = lines[start:]
    numbers: Sequence[int] = range(offset + start + 1, offset + len(lines) + 1)
    values = _parse(rows, separator, max_columns)
    if values is None or len(values) != len(rows):  # not as a program writes it
        numbers = [n for n in numbers if not _PASSED_OVER.match(lines[n - offset - 1])]
        rows = [lines[n - offset - 1].strip(_PADDING) for n in numbers]
        if separator != "," and "." not in (body := "\n".join(rows)):
            rows = body.replace(",", ".").split("\n")  # decimal commas
        names = names[next(n for n, field in enumerate(first.split(separator)) if field.strip(_PADDING)) :]
        values = _parse(rows, separator, max_columns)
    if values is None:
        rows = _without_remarks(rows, separator)
        values = _parse(rows, separator, max_columns)
    if values is None:
        columns = len(rows[0].split(separator))
        for number, row in zip(numbers, rows, strict=True):
            if fault := _fault(row.split(separator), columns, max_columns):
                raise PasserbyError(f"{path}, line {number}: {fault}")
        raise PasserbyError(f"{path}: not a table of plain numbers")
    table = Table(path, values, numbers, names, preamble)
    table.refuse(np.isinf(values) if blanks else ~np.isfinite(values), "a value is NaN or infinite")
    return table


def _first_row(lines: list[str]) -> int:
    return next((n for n, line in enumerate(lines) if _looks_like_data(line)), len(lines))


def _filled(row: str, separator: str | None, columns: int) -> str:
    if _PASSED_OVER.match(row):
        return row
    cells = [_WORDS.get(cell.strip().lower(), cell) for cell in row.split(separator)]
    while len(cells) > columns and cells[-1] == "nan":
        cells.pop()
    return (separator or " ").join(cells + ["nan"] * (columns - len(cells)))


def _parse(rows: list[str], separator: str | None, max_columns: int) -> Floats | None:
    used = range(max_columns) if len(rows[0].split(separator)) > max_columns else None
    try:
        return np.loadtxt(rows, delimiter=separator, comments=None, usecols=used, ndmin=2)
    except ValueError:
        return None


def _without_remarks(rows: list[str], separator: str | None) -> list[str]:
    """The rows without the columns at the right that hold no number in any of them."""
    cells = [row.split(separator) for row in rows]
    width = max(
        next((n for n in range(len(row), 0, -1) if _NUMBER.fullmatch(row[n - 1].strip())), 1) for row in cells
    )
    return [(separator or " ").join(row[:width]) for row in cells]


def _looks_like_data(line: str) -> bool:
    """True of a damaged row too, so that it is reported and not passed over as a title."""
    numeric = [bool(_NUMBER.fullmatch(field)) for field in _ANY_SEPARATOR.split(line.strip(_PADDING))]
    return not _PASSED_OVER.match(line) and len(numeric) > 1 and sum(numeric) > len(numeric) / 2


def _separator(row: str) -> str | None:
    """None stands for runs of white space."""
    if ";" in row:
        return ";"
    return "," if "," in row and not re.search(r"\d\s+[-+]?\d", row) else "\t" if "\t" in row else None


def _fault(fields: list[str], columns: int, max_columns: int) -> str | None:
    for column, field in enumerate(fields[:max_columns], 1):
        if "," in field or not (_NUMBER.fullmatch(field.strip()) or field == "nan"):
            return f"column {column} should be a plain number such as 1234.5, but is {field.strip()[:30]!r}"
    if len(fields) != columns:
        return f"this row has {len(fields)} columns, but the first has {columns}"
    return None
