"""Filters in a network's model file, trained in seconds on one pattern."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from clips import write_clip
from stopped import resumed_and_whole
from test_package import loaded_by

import passerby
from passerby import PasserbyError
from passerby.adapt.studio import Studio
from passerby.adapt.trainer import Trainer
from passerby.adapt.trial import try_out
from passerby.boxes import BoxRows, iou_matrix
from passerby.detection.model import SHIPPED
from passerby.detection.runtime import Runner
from passerby.pairs.attachment import KEY
from passerby.pairs.behind import Behind
from passerby.pairs.model_file import read_from_network, write_model, write_with_network
from passerby.pairs.patterns import OVERLOOKING, pair, single
from passerby.video.source import Frame

ALONE = single(count=60)
BEHIND = pair("behind", OVERLOOKING, np.tile([0.3, 1.2], (40, 1)), np.zeros((40, 2)))
EAGER = -9.0  # an `even` at which nearly everyone is given a companion


@pytest.fixture(scope="module")
def studio(tmp_path_factory, street):
    folder = tmp_path_factory.mktemp("photos")
    for n in range(4):
        cv2.imwrite(str(folder / f"{n}.png"), street[0][400:, 100 * n : 100 * n + 200, ::-1])
    return Studio(sorted(folder.iterdir()))


@pytest.fixture(scope="module")
def trainer(studio):
    return Trainer.on_network(studio, threads=1)


@pytest.fixture(scope="module")
def model(trainer):
    return trainer.train([ALONE, BEHIND])


@pytest.fixture(scope="module")
def eager(model, tmp_path_factory):
    write_with_network(
        path := tmp_path_factory.mktemp("model") / "eager.onnx", replace(model, even=EAGER), SHIPPED
    )
    return path


@pytest.fixture(scope="module")
def scenes(street):
    return [image[128:352, 320:704] for image in street]


@pytest.mark.parametrize("side", [1, -1])
def test_the_second_of_a_new_pair_is_added_with_joints_and_nobody_else(studio, model, side):
    run, behind = Runner(SHIPPED, 1, False, trunk=True), Behind(replace(model, even=0.0))
    for pattern in (ALONE, BEHIND):
        fresh, right = (
            replace(pattern, name="new", places=pattern.places[:24], headings=pattern.headings[:24]),
            [],
        )
        for image, boxes, bystanders in studio.pictures(fresh):
            if len(bystanders):
                continue
            if side < 0:
                image, boxes = (
                    image[:, ::-1],
                    [image.shape[1], 0] * 2 + boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1],
                )
            output, boxes = run(cv2.resize(image, None, fx=1.25, fy=1.25)), 1.25 * boxes
            front = passerby.People(boxes=boxes[:1], scores=[0.9], joints=np.zeros((1, 14, 2)))
            added = behind(output, front)
            right.append(
                len(boxes) == 1 if added is None else iou_matrix(added.boxes, boxes)[0, 1:].sum() > 0.5
            )
            if added:
                middle, size = (
                    (added.boxes[0, 2:] + added.boxes[0, :2]) / 2,
                    added.boxes[0, 3] - added.boxes[0, 1],
                )
                assert (np.abs(added.joints[0] - middle) < size).all() and 0.3 <= added.scores[0] < 0.9
        assert len(right) > 4 and np.mean(right) > 0.7, pattern.name


@pytest.mark.parametrize("as_picture", [Frame.of, np.asarray])
def test_the_networks_own_people_are_left_alone(eager, scenes, as_picture):
    own, more = (passerby.Detector(path, threads=1)(as_picture(scenes[0])) for path in (None, eager))
    same = (more.boxes[:, None] == own.boxes).all(axis=2).any(axis=1)
    np.testing.assert_equal(more[same].columns(), own.columns())
    assert not same.all() and iou_matrix(more.boxes[~same], own.boxes[own.scores > 0.5]).max() < 0.8


@pytest.mark.parametrize("shape", [(1, 1, 3), (120, 160, 3)])
def test_a_blank_picture_has_nobody(eager, shape):
    detector, picture = passerby.Detector(eager, threads=1), np.full(shape, 128, np.uint8)
    assert not (detector(picture).scores > 0.3).any() and not (detector(Frame.of(picture)).scores > 0.3).any()


def test_detect_applies_the_filters(cli, eager, scenes):
    cv2.imwrite("a.png", scenes[0][..., ::-1])
    for name, options in (("own", []), ("more", ["--model", eager])):
        assert cli("detect", "a.png", "-o", name, "--threads", 1, *options).code == 0
    own, more = (json.loads(Path(name).read_text()) for name in ("own", "more"))
    assert len(more) > len(own) > 0 and all(person in more for person in own)


def test_a_stopped_track_resumes_with_the_filters(cli, eager, scenes):
    write_clip("a.mp4", scenes, fps=10)
    resumed, whole = resumed_and_whole(cli, "a.mp4", "--model", eager, frames=6)
    np.testing.assert_equal(resumed.columns(), whole.columns())
    assert len(whole) > len(passerby.track("a.mp4", threads=1))


def test_a_trial_picks_the_even_that_tracks_best(trainer, model, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr("passerby.adapt.trial._LEADS", (EAGER, 9.0))
    clip = write_clip(tmp_path / "a.mp4", scenes[:6], fps=10)
    own = passerby.track(clip, threads=1)
    truth = BoxRows(frame=own.frame, ids=own.people.ids, boxes=own.people.boxes)
    assert try_out(model, passerby.read(clip), truth, trainer.features).model.even == 9


def test_the_file_holds_both_and_runs_in_plain_onnx_runtime(model, eager, tmp_path):
    write_with_network(path := tmp_path / "again.onnx", model, eager)
    read = read_from_network(path)
    assert read_from_network(SHIPPED) is None and read.even == model.even
    np.testing.assert_equal(
        [read.basis, *map(vars, read.components)], [model.basis, *map(vars, model.components)]
    )
    assert onnx.load(path).graph == onnx.load(SHIPPED).graph
    assert KEY in onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map


@pytest.mark.parametrize(("layer", "harmless"), [("person", True), ("centre", True), ("last", False)])
def test_only_the_person_branch_may_change_under_the_filters(model, eager, tmp_path, layer, harmless):
    graph, path = onnx.load(eager), tmp_path / "tuned.onnx"
    tensor = next(t for t in graph.graph.initializer if t.name.startswith(f"network.{layer}."))
    tensor.raw_data = (2 * onnx.numpy_helper.to_array(tensor)).tobytes()
    onnx.save(graph, path)
    for use in (lambda: passerby.Detector(path, threads=1), lambda: write_with_network(path, model, path)):
        with nullcontext() if harmless else pytest.raises(PasserbyError, match="trained on the features"):
            use()


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: text[:400], lambda text: "é", lambda _: ""]
)
def test_damaged_filters_are_refused(eager, tmp_path, damage):
    graph = onnx.load(eager)
    graph.metadata_props[-1].value = damage(graph.metadata_props[-1].value)
    onnx.save(graph, tmp_path / "damaged.onnx")
    with pytest.raises(PasserbyError, match="damaged"):
        passerby.Detector(tmp_path / "damaged.onnx", threads=1)


def test_filters_that_could_not_run_are_refused(trainer, model, tmp_path):
    with pytest.raises(PasserbyError, match="do not fit"):
        Behind(replace(model, basis=model.basis[1:]))
    with pytest.raises(PasserbyError, match="single"):
        Behind(replace(model, components=model.components[1:]))
    with pytest.raises(PasserbyError, match="single"):
        trainer.train([BEHIND])
    with pytest.raises(PasserbyError, match="write_with_network"):
        write_model(tmp_path / "alone.model", model)


def test_a_network_without_filters_loads_none_of_the_search():
    loaded = {name for name in loaded_by("passerby.Detector()") if name.startswith("passerby.pairs.")}
    assert loaded == {"passerby.pairs.combined", "passerby.pairs.attachment"}


def test_training_resumes_from_the_network_and_drops_the_filters(eager, tmp_path):
    torch = pytest.importorskip("torch")
    from passerby.training import export

    network, record = export.load(eager)
    clips = torch.zeros((1, 8, 64, 64, 3), dtype=torch.uint8)
    export.save(network, path := tmp_path / "next.onnx", clips=clips, data=record.data, crops_seen=0)
    assert read_from_network(path) is None
    write_with_network(path, read_from_network(eager), path)  # no step was taken, so the trunk is the same
