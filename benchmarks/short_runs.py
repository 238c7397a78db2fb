"""The comparisons of Fabbri et al. that need training, as short runs. Models in OUT are not trained again.

    python benchmarks/short_runs.py boxes OUT [--model MODEL]
    python benchmarks/short_runs.py equal OUT --world WORLD --photos SET.json...

`boxes` fine-tunes on the boxes of PETS09-S2L2a, and scores on S2L2b. `equal` trains three networks from the
bare backbone. WORLD is the test set of `passerby synth`; the rest is read from PASSERBY_DATA.
"""

import argparse
from collections import deque
from pathlib import Path
from unittest.mock import patch

import numpy as np
from ablation import by_box, detected, matched, real_scores
from accuracy import DATA

from passerby.detection import encode
from passerby.metrics.tracking import pool
from passerby.training import loop, team
from passerby.training.mixture import mixture
from passerby.training.network import Architecture

FIXED_WIDTH = 1.6  # cells: what Eq. 3 gives the typical person of a training crop


def trained(output, sets, world, arguments, **start):
    if not output.exists():
        scratch = output.with_suffix(".partial")
        scratch.unlink(missing_ok=True)
        begin = loop.starting_point(scratch, **start)
        plan = loop.Plan(
            minutes=np.inf, crops=arguments.crops, decay=True, workers=0, compiled=arguments.compile
        )
        with team.join(None) as alone:
            deque(
                loop.train(begin, mixture(sets, world, DATA / "world", begin.file), scratch, plan, alone), 0
            )
        scratch.rename(output)
    return output


def boxes(arguments):
    sets = [DATA / "sequences" / "PETS09-S2L2a"]
    tuned = trained(arguments.out / "boxes.onnx", sets, 0.25, arguments, model=arguments.model)
    print("| PETS09-S2L2b | HOTA | MOTA | IDF1 |\n|---|---|---|---|")
    for name, model in (("before", arguments.model), ("fine-tuned on S2L2a", tuned)):
        figures = real_scores(model, ["PETS09-S2L2b"])[0].figures()
        print("| {} | {HOTA:.1f} | {MOTA:.1f} | {IDF1:.1f} |".format(name, **figures))


def equal(arguments):
    clips = sorted((arguments.world / "annotations" / "test").glob("*.json"))
    print("| | joint mAP, world | F1, world | HOTA, real | MOTA, real |\n" + "|---" * 5 + "|")
    for name, sets, world, widths in (
        ("photos and world", arguments.photos, 0.25, encode.peak_widths),
        (
            "the same, with fixed peaks",
            arguments.photos,
            0.25,
            lambda sizes: np.full_like(sizes, FIXED_WIDTH),
        ),
        ("world alone", [], 1, encode.peak_widths),
    ):
        with patch.object(encode, "peak_widths", widths):
            output = arguments.out / f"{name}.onnx"
            model = trained(output, sets, world, arguments, architecture=Architecture())
        virtual, real = matched(detected(clips, model), by_box), pool(real_scores(model)).figures()
        cells = virtual["joint_mAP"], virtual["F1"], real["HOTA"], real["MOTA"]
        print("|", " | ".join([name, *(f"{cell:.1f}" for cell in cells)]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=["boxes", "equal"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--world", type=Path)
    parser.add_argument("--photos", type=Path, nargs="+")
    parser.add_argument("--crops", type=int, default=20_000, help="in each run")
    parser.add_argument("--compile", action="store_true")
    given = parser.parse_args()
    if given.comparison == "equal" and not (given.world and given.photos):
        parser.error("equal needs --world and --photos")
    {"boxes": boxes, "equal": equal}[given.comparison](given)
