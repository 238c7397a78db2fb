"""Scoring a result against its truth, whatever kind of files they are."""

import os
from pathlib import Path

from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.scoring.report import Scores


def evaluate(
    truth: str | os.PathLike[str],
    result: str | os.PathLike[str],
    *,
    rules: str | None = None,
    camera: Camera | None = None,
    area: tuple[float, float, float, float] | None = None,
) -> Scores:
    """Score tracks, or COCO results if `result` is a .json file.

    Args:
        truth: a gt.txt, a sequence folder, a JTA annotation file, a folder of either, or a COCO data set.
        result: a tracks file, an output folder of `track`, or a folder with NAME.txt or NAME/tracks.txt
            for each sequence.
        rules: MOT15, MOT16, MOT17 or MOT20. By default MOT20 for a sequence named so, else MOT17.
        camera: match people on the ground, within 1 m, and not by their boxes.
        area: x1, y1, x2, y2 in metres, outside which nobody is scored on the ground.
    """
    truth, result = Path(truth), Path(result)
    for path in (truth, result):
        if not path.exists():
            raise PasserbyError(f"{path}: no such file or folder")
    if area and not camera:
        raise PasserbyError("an area is in metres, so it needs a camera")
    if result.suffix.lower() != ".json":
        from passerby.scoring.sequences import score_sequences

        return score_sequences(truth, result, rules and rules.upper(), camera, area)
    if rules or camera or truth.is_dir():
        raise PasserbyError(
            f"{result}: COCO results are scored against one COCO file, with no rules or camera"
        )
    from passerby.scoring.photos import score_photos

    return score_photos(truth, result)
