"""The tracker's accuracy on other people's detections, without frames.

python benchmarks/tracker.py DATA/detections/score DATA/detections/score-5fps
"""

import argparse
from pathlib import Path

import passerby
from passerby.formats.mot import read_truth
from passerby.formats.sequence import read_sequence
from passerby.metrics.tracking import pool, score_tracks

FIGURES = ("HOTA", "MOTA", "IDF1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", help="folders of sequences with gt/ and det/")
    print("| set | detector | mode |", " | ".join(FIGURES), "| ID switches |")
    print("|---" * (len(FIGURES) + 4) + "|")
    for folder in parser.parse_args().sets:
        for name in sorted({path.name for path in folder.glob("*/det/*.txt")}):
            for online in (True, False):
                scores = []
                for detections in sorted(folder.glob(f"*/det/{name}")):
                    sequence = read_sequence(detections.parent.parent)
                    tracks = passerby.track(sequence.folder, detections=detections, online=online)
                    scores.append(score_tracks(read_truth(sequence.truth), tracks))
                figures = pool(scores).figures()
                cells = [folder.name, Path(name).stem, "online" if online else "repair"]
                cells += [*(f"{figures[key]:.1f}" for key in FIGURES), f"{figures['IDSW']:.0f}"]
                print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
