"""`passerby eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from passerby.errors import PasserbyError
from passerby.skeleton import JOINTS

if TYPE_CHECKING:
    from passerby.scoring.report import Scores

_TRACK_COLUMNS = ("HOTA", "DetA", "AssA", "MOTA", "MOTP", "IDF1", "IDSW", "CLR_FP", "CLR_FN")
_JOINT_COLUMNS = ("joint_mAP", "joint_MOTA", "visible_PCKh", "hidden_PCKh", "hidden_F1")
_HIDDEN_COLUMNS = ("visible_PCK", "hidden_PCK", "hidden_F1")
_PHOTO_COLUMNS = ("AP", "AP50", "AP75", "APs", "APm", "APl", "AR")


def evaluate(
    truth: Annotated[
        Path,
        typer.Argument(help="A gt.txt, a sequence folder, a JTA file, a folder of either, or a COCO file."),
    ],
    result: Annotated[
        Path,
        typer.Argument(
            help="A tracks.txt or tracks.parquet, an output folder of track, a folder with NAME.txt or "
            "NAME/tracks.txt for each sequence, or COCO results."
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    rules: Annotated[
        str | None,
        typer.Option(help="MOT15, MOT16, MOT17 or MOT20. By default they follow from the truth."),
    ] = None,
    camera: Annotated[
        Path | None, typer.Option(help="A calibration: match people on the ground, within 1 m.")
    ] = None,
    area: Annotated[
        str | None, typer.Option(metavar="X1,Y1,X2,Y2", help="With --camera, score only here (metres).")
    ] = None,
) -> None:
    """Score tracks, joints or boxes against ground truth, in percent."""
    from passerby.scoring.evaluate import evaluate as score

    calibration = None
    if camera:
        from passerby.formats.calibration import read_camera

        calibration = read_camera(camera)
    scores = score(truth, result, rules=rules, camera=calibration, area=_parse_area(area) if area else None)
    if as_json:
        print(json.dumps({**scores.pooled, "sequences": scores.sequences, "notes": scores.notes}, indent=2))
    else:
        print("\n\n".join(table for table in _tables(scores) if table))
    for note in scores.notes:
        typer.echo(f"Note: {note}", err=True)


def _parse_area(text: str) -> tuple[float, float, float, float]:
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise PasserbyError(f"--area should be four numbers, X1,Y1,X2,Y2, not {text!r}") from None
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def _tables(scores: "Scores") -> list[str]:
    def pick(names: dict[str, str]) -> dict[str, float]:
        return {column: scores.pooled[name] for column, name in names.items() if name in scores.pooled}

    rows = list(scores.sequences.items())
    if len(rows) > 1:
        rows.append(("pooled", scores.pooled))
    joints = [(joint, pick({c: f"{c}_{joint}" for c in ("AP", "MOTA")})) for joint in JOINTS]
    kinds = [(kind, pick({c: f"{kind}_{c}" for c in _PHOTO_COLUMNS})) for kind in ("box", "keypoint", "limb")]
    return [
        _table(rows, _TRACK_COLUMNS),
        _table(rows, _JOINT_COLUMNS),
        _table(joints, ("AP", "MOTA")),
        _table(kinds, _PHOTO_COLUMNS),
        _table([] if rows else [("joints", scores.pooled)], _HIDDEN_COLUMNS),
    ]


def _table(rows: list[tuple[str, dict[str, float]]], columns: tuple[str, ...]) -> str:
    """Aligned plain text, without the rows and columns that would be empty."""
    shown = [column for column in columns if any(column in figures for _, figures in rows)]
    if not shown:
        return ""
    cells = [["", *shown]]
    cells += [[name, *(_cell(figures.get(column)) for column in shown)] for name, figures in rows if figures]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, values, widths[1:])]) for name, *values in cells
    )


def _cell(value: float | None) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.2f}"
