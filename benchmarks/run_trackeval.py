"""TrackEval's pooled figures, as JSON: python benchmarks/run_trackeval.py TRUTH RESULTS [MOT17]

TRUTH is a folder of sequence folders, and RESULTS holds a NAME.txt for each.
"""

import contextlib
import io
import json
import sys
from pathlib import Path

import numpy as np
import trackeval


def trackeval_figures(truth: Path, results: Path, rules: str = "MOT17") -> dict[str, float]:
    """Scores in percent, and counts."""
    switches = ("PRINT_RESULTS", "PRINT_CONFIG", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES")
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = trackeval.datasets.MotChallenge2DBox(
            {
                "GT_FOLDER": str(truth),
                "TRACKERS_FOLDER": str(results.parent),
                "TRACKERS_TO_EVAL": [results.name],
                "TRACKER_SUB_FOLDER": "",
                "SKIP_SPLIT_FOL": True,
                "BENCHMARK": rules,
                "SEQ_INFO": {file.parents[1].name: None for file in sorted(truth.glob("*/gt/gt.txt"))},
            }
        )
        metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
        evaluator = trackeval.Evaluator(dict.fromkeys(switches, False) | {"LOG_ON_ERROR": None})
        output, _ = evaluator.evaluate([dataset], metrics)
    pooled = output[dataset.get_name()][results.name]["COMBINED_SEQ"]["pedestrian"]
    return {
        name: float(np.mean(pooled[metric.get_name()][name])) * (1 if name in metric.integer_fields else 100)
        for metric in metrics
        for name in metric.float_array_fields + metric.float_fields + metric.integer_fields
    }


if __name__ == "__main__":
    print(json.dumps(trackeval_figures(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])))
