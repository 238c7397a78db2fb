"""HOTA, CLEAR and IDF1 against TrackEval, and on cases worked out by hand."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.boxes import BoxRows
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.calibration import read_camera
from passerby.formats.mot import read_truth
from passerby.formats.sequence import write_sequence
from passerby.metrics.pairs import MAX_ROWS_PER_FRAME
from passerby.metrics.tracking import pool, score_on_ground, score_tracks
from passerby.scoring.evaluate import evaluate
from passerby.tracks import Footage

# Looks straight down, so that a pixel is a centimetre.
OVERHEAD = Camera(intrinsics=np.diag([1000, 1000, 1]), pose=np.eye(3, 4) + np.eye(3, 4, 3)[::-1] * 10)


@pytest.fixture(scope="module")
def agrees_with_trackeval():
    oracle = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/run_trackeval.py"))

    def check(folder, rules):
        ours = evaluate(folder / "truth", folder / "results", rules=rules).pooled
        theirs = oracle["trackeval_figures"](folder / "truth", folder / "results", rules)
        assert ours == pytest.approx({name: theirs[name] for name in ours}, abs=1e-6)
        return ours

    return check


def add_sequence(folder, name, truth, result, frames):
    write_sequence(folder / "truth" / name, Footage(frames=frames))
    for path, rows in (
        (folder / "truth" / name / "gt/gt.txt", truth),
        (folder / f"results/{name}.txt", result),
    ):
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, rows, fmt="%.10g", delimiter=",")


def spoil(truth, rng, noise):
    """A poor tracker's view of the truth: shifted and lost boxes, broken tracks and doubles."""
    result = np.concatenate([truth[rng.random(len(truth)) < share, :7] for share in (0.85, 0.15)])
    result[:, 2:6] += noise(result)
    result[:, 1] = 1000 * result[:, 1] + (result[:, 0] + 3 * result[:, 1]) // 23
    result[int(0.85 * len(truth)) :, 1] += 500
    result = result[np.unique(result[:, :2], axis=0, return_index=True)[1]]
    return rng.permutation(result[result[:, 0] % 11 != 5])


def crowd(rng, *, grid):
    """Walkers who cross often. On a coarse grid, equal boxes and overlaps of exactly 0.5 are common."""
    rows = []
    for person in range(1, 13):
        frames = np.arange(rng.integers(1, 15), rng.integers(16, 41))
        frames = frames[(rng.random(len(frames)) < 0.9) & (frames % 13 != 0)]
        corner = rng.uniform(-20, 100, 2) + frames[:, None] * rng.normal(0, 2, 2)
        kind = rng.choice([1, 1, 1, 1, 2, 3, 6, 7, 8, 12])
        flag = int(kind == 1 and rng.random() < 0.9)
        rows += [
            [f, person, *xy, 30, 60, flag, kind, 1]
            for f, xy in zip(frames, corner // grid * grid, strict=True)
        ]
    truth = rng.permutation(np.array(rows))
    return truth, spoil(truth, rng, lambda rows: np.rint(rng.normal(0, 5, (len(rows), 4)) / grid) * grid)


@pytest.mark.parametrize("rules", ["MOT15", "MOT17", "MOT20"])
@pytest.mark.parametrize("grid", [0.01, 10, 30])
def test_random_crowds_score_as_in_trackeval(tmp_path, agrees_with_trackeval, rules, grid):
    rng = np.random.default_rng([int(rules[3:]), int(grid)])
    for n in range(5):
        add_sequence(tmp_path, f"crowd-{n}", *crowd(rng, grid=grid), frames=40)
    truth, result = crowd(rng, grid=grid)
    add_sequence(tmp_path, "nobody-found", truth, result[:0], frames=40)
    add_sequence(tmp_path, "nobody-there", truth[:0], result, frames=40)
    figures = agrees_with_trackeval(tmp_path, rules)
    assert min(figures[name] for name in ("IDSW", "Frag", "CLR_FP", "CLR_TP", "PT", "ML")) > 0


def test_real_tracker_output_scores_as_in_trackeval(tmp_path, data, agrees_with_trackeval):
    for name, frames in (("TUD-Campus", 71), ("TUD-Stadtmitte", 179)):
        files = (data / "formats/samples" / name / file for file in ("gt.txt", "test.txt"))
        add_sequence(tmp_path, name, *(np.loadtxt(file, delimiter=",") for file in files), frames)
    assert agrees_with_trackeval(tmp_path, "MOT15")["MOTA"] == pytest.approx(55.512, abs=1e-3)
    # Positions in column 8 look like classes, but the rules are found without being told.
    assert evaluate(tmp_path / "truth", tmp_path / "results").pooled["HOTA"] == pytest.approx(
        39.996, abs=1e-3
    )


def test_real_distractors_score_as_in_trackeval(tmp_path, data, agrees_with_trackeval):
    truth = np.loadtxt(data / "detections/score/MOT17-02b/gt/gt.txt", delimiter=",")
    rng = np.random.default_rng(0)
    result = spoil(truth, rng, lambda rows: rng.normal(0, 0.1, (len(rows), 4)) * rows[:, 4:5])
    add_sequence(tmp_path, "MOT17-02b", truth, result, frames=299)
    agrees_with_trackeval(tmp_path, "MOT17")


def boxes(frames, ids, left):
    frames, ids, left = np.broadcast_arrays(np.asarray(frames, np.int64), ids, left)
    return BoxRows(frame=frames, ids=ids, boxes=left[:, None] * [1.0, 0, 1, 0] + [0, 0, 40, 100])


@given(st.integers(0, 1000), st.integers(1, 10**12))
def test_scores_ignore_row_order_and_how_large_frames_and_ids_are(seed, factor):
    rng = np.random.default_rng(seed)
    frames, ids = np.divmod(np.arange(60), 4)
    left = ids * 15.0 + frames
    found = (ids + frames // 6) % 5, left + rng.normal(0, 6, 60)
    plain = score_tracks(boxes(frames, ids, left), boxes(frames, *found))
    result = boxes(frames * factor, found[0] * factor, found[1])[rng.permutation(60)]
    assert score_tracks(boxes(frames * factor, ids * factor, left), result).figures() == pytest.approx(
        plain.figures()
    )


def test_thousands_of_identities():
    rows = np.arange(9000)
    figures = score_tracks(boxes(rows, rows // 3, 0), boxes(rows, (rows + 1) // 3, 0)).figures()
    assert (figures["IDTP"], figures["IDSW"]) == (6000, 3000)


def test_pooling_adds_counts_rather_than_averaging_scores():
    long, short = boxes(range(90), 1, 0), boxes(range(10), 1, 0)
    scores = [score_tracks(long, long), score_tracks(short, boxes(range(10), 1, 500))]
    assert pool(scores).figures()["MOTA"] == pytest.approx(80)


def test_too_many_people_in_a_frame_are_refused():
    many = boxes(np.zeros(MAX_ROWS_PER_FRAME + 1), np.arange(MAX_ROWS_PER_FRAME + 1), 0)
    with pytest.raises(PasserbyError, match="frame 1 has over"):
        score_tracks(many, many)


@pytest.mark.parametrize(("apart", "mota", "motp"), [(0, 100, 100), (75, 100, 25), (101, -100, 0)])
def test_on_the_ground_people_match_within_a_metre(apart, mota, motp):
    figures = score_on_ground(boxes(range(5), 1, 0), boxes(range(5), 1, apart), OVERHEAD).figures()
    assert (figures["MOTA"], figures["MOTP"]) == pytest.approx((mota, motp))


def test_leaving_the_area_ends_a_track():
    left = np.array([0, 0, 900, 900, 0, 0])
    truth, result = boxes(range(6), 1, left), boxes(range(6), np.array([1, 1, 1, 2, 2, 2]), left)
    assert score_on_ground(truth, result, OVERHEAD).figures()["IDSW"] == 1
    figures = score_on_ground(truth, result, OVERHEAD, area=(0, 0, 5, 5)).figures()
    assert (figures["CLR_TP"], figures["IDSW"], figures["MT"]) == (4, 0, 2)


def test_the_pets_area_holds_the_published_people(data):
    truth = read_truth(data / "sequences/PETS09-S2L1/gt/gt.txt")
    truth = replace(truth, boxes=truth.boxes + 1)  # the published count takes the file's pixels as they are
    camera = read_camera(data / "sequences/PETS09-View_001.xml")
    figures = score_on_ground(truth, truth, camera, area=(-14.0696, -14.274, 4.9813, 1.7335)).figures()
    assert (figures["CLR_TP"], figures["MT"]) == (3955, 23)
