"""The table that ends a run over several sources."""

from collections import Counter
from collections.abc import Sequence

from passerby.results.tracking import Order, Outcome


def print_table(results: Sequence[tuple[Order, Outcome]]) -> None:
    rows = [("source", "folder", "result", "frames", "people", "")]
    for order, outcome in results:
        figures = (f"{outcome.run.frames:,}", f"{outcome.run.people:,}") if outcome.run else ("", "")
        rows.append((str(order.sources[0]), order.output.name, outcome.status, *figures, outcome.fault))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<<>><", widths, strict=True))
        print("  ".join(cells).rstrip())
    counts = Counter(outcome.status for _, outcome in results)
    print(
        ", ".join(f"{count} {status}" for status, count in counts.items()), "in", results[0][0].output.parent
    )


def exit_code(outcomes: Sequence[Outcome]) -> int:
    """A signal's, else a failure's, else that of lost frames."""
    return max((outcome.code for outcome in outcomes), key=lambda code: (code > 128, code == 1, code))
