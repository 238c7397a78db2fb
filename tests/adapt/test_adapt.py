"""`passerby adapt` on a small rendered crowd, whose labels are drawn much wider than the network's boxes."""

import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import films
import numpy as np
import pytest
from clips import write_clip
from onnx import numpy_helper

import passerby
from passerby import stopping
from passerby.adapt import adapt, clock, excerpts
from passerby.adapt.exams import RenderedExam
from passerby.adapt.learning import POLICIES, Effort
from passerby.adapt.lessons import Teacher
from passerby.adapt.site import background, visit
from passerby.adapt.staging import Stage
from passerby.boxes import BoxRows, to_ltwh
from passerby.detection.model import SHIPPED, read_model, write_model
from passerby.formats.sequence import write_sequence
from passerby.metrics.tracking import score_tracks
from passerby.pairs.attachment import trunk_name
from passerby.pairs.patterns import designed
from passerby.tracks import Footage
from passerby.training.loop import starting_point
from passerby.world import Walker, World
from passerby.world.filming import aimed

SIZE, FPS, FRAMES = (320, 192), 4, 36
CAMERA = aimed(SIZE, 1000, np.array([0.0, -18, 5]), np.pi / 2, 0.22)
SCENERY = cv2.addWeighted(
    films.scenery()[: SIZE[1], : SIZE[0]], 0.3, np.zeros((192, 320, 3), np.uint8), 0, 120
)


def sequence(folder, images, fps=FPS):
    (folder / "img1").mkdir(parents=True)
    for n, image in enumerate(images, 1):
        cv2.imwrite(str(folder / "img1" / f"{n:06}.bmp"), image[..., ::-1])
    height, width = images[0].shape[:2]
    write_sequence(folder, Footage(width=width, height=height, fps=fps, frames=len(images)))
    return folder


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    walkers = [
        Walker(x, y, 0, 0.3) for x, y in ((-2.5, -1), (-2.3, 0.2), (-1.2, -0.5), (-0.3, 1), (-0.15, 2))
    ]
    scene = World().stage(1, CAMERA, walkers, backdrop=SCENERY)
    images, truths = zip(*(scene.render(n / FPS) for n in range(FRAMES)), strict=True)
    boxes = np.concatenate([truth.boxes for truth in truths])
    boxes += (boxes[:, 3:] - boxes[:, 1:2]) * (-0.25, 0, 0.25, 0)
    frame = np.repeat(np.arange(FRAMES), [len(truth) for truth in truths])
    truth = BoxRows(frame=frame, ids=np.concatenate([truth.ids for truth in truths]), boxes=boxes)
    folder = sequence(tmp_path_factory.mktemp("crowd") / "<b>hall", images)
    (folder / "gt").mkdir()
    np.savetxt(folder / "gt/gt.txt", np.column_stack([frame + 1, truth.ids, to_ltwh(boxes + 1)]), "%g", ",")
    return SimpleNamespace(folder=folder, unlabelled=folder / "img1", truth=truth, images=images)


def quickly(source, output, steps, **options):

    effort = Effort(rounds=1, scenes=3, exam_scenes=3, steps=steps, pictures=6)
    return adapt(source, output, camera=CAMERA, fps=FPS, threads=1, effort=effort, **options)


@pytest.fixture(scope="module")
def site(crowd, tmp_path_factory):
    video, scratch = passerby.read(crowd.folder), tmp_path_factory.mktemp("site")
    options = {"model": SHIPPED, "threads": 1, "clock": clock.Clock(np.inf), "show": lambda *_: None}
    return visit("hall", video, None, CAMERA, scratch=scratch, **options)


def test_labels_teach_a_model_that_track_and_train_take(crowd, tmp_path):
    result = quickly(crowd.folder, tmp_path / "new" / "hall.onnx", steps=100)
    assert result.gained and result.after["MOTA"] > result.before["MOTA"] + 20
    tracks = passerby.track(crowd.folder, model=result.model, threads=1)
    assert score_tracks(crowd.truth, tracks).figures()["MOTA"] > result.before["MOTA"] + 20

    assert starting_point(result.model).data[-1] == "adapted to <b>hall"
    assert trunk_name(result.model) == trunk_name(SHIPPED)
    old, new = (read_model(model)[1].ranges for model in (SHIPPED, result.model))
    assert {name for name in old if old[name] != new[name]} == {name for name in old if "/person/" in name}

    page = result.page.read_text(encoding="utf-8")
    assert "&lt;b&gt;hall" in page and "<b>hall" not in page and "//" not in page.split("base64")[0]
    assert f"{result.after['MOTA']:.1f}" in page and page.count("data:image/jpeg") == 3


def test_without_a_gain_the_model_is_the_one_it_started_from(crowd, tmp_path, monkeypatch):
    monkeypatch.setattr("passerby.training.heads.RATE", 1.0)  # wrecks the heads
    monkeypatch.setitem(POLICIES, False, POLICIES[False]._replace(evens=[99.0]))  # silences the pairs
    lines = []
    result = quickly(crowd.unlabelled, tmp_path / "hall.onnx", steps=8, tell=lines.append)
    assert not result.gained and result.before == result.after and "MODA on renders" in result.before
    assert result.summary.startswith("Nothing was gained") and result.summary in result.page.read_text(
        "utf-8"
    )
    assert result.model.read_bytes() == SHIPPED.read_bytes()
    assert [line.count("dropped") for line in lines] == [0, 1, 1]


def test_time_that_runs_out_in_a_round_leaves_a_usable_model(crowd, tmp_path, monkeypatch):
    time = SimpleNamespace(now=0.0, monotonic=lambda: time.now)
    monkeypatch.setattr(clock, "time", time)
    shown = []

    def show(what, done, total):
        shown.append(what)
        time.now += 1200 * ("rendering" in what)

    result = quickly(crowd.unlabelled, tmp_path / "hall.onnx", steps=10**9, show=show)
    assert "time ran out" in result.summary and not any("fine-tuning" in what for what in shown)
    assert result.model.read_bytes() == SHIPPED.read_bytes() and result.page.exists()


def test_a_share_of_the_time_ends_quietly_but_ctrl_c_does_not():
    with clock.Clock(100).share(0):
        stopping.check()
        pytest.fail("there was no time for this")
    with pytest.raises(stopping.Stopped), stopping.when(lambda: 2), clock.Clock(100).share(0):
        stopping.check()


@pytest.mark.parametrize(("bias", "fault"), [(0, ""), (-9, "lost"), (9, "empty background")])
def test_without_labels_a_model_must_keep_real_people_and_invent_none(site, tmp_path, bias, fault):

    graph, record = read_model(SHIPPED)
    (tensor,) = (t for t in graph.graph.initializer if t.name == "network.centre.bias")
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) + np.float32(bias), tensor.name))
    write_model(tmp_path / "model.onnx", graph, record)
    shot, exam = site.shots[0], RenderedExam(site, SHIPPED, 1)
    stage = Stage(World(), CAMERA, shot.background, shot.tracks.people.boxes)
    exam.add(list(stage.renders(designed(count=4), [0.0], np.random.default_rng(0))))
    marks = exam.marks(tmp_path / "model.onnx")
    assert fault in marks.fault and bool(marks.fault) == bool(fault)
    assert fault or marks.score > 30


def test_someone_untracked_is_background_only_if_they_are_part_of_it(site, crowd, tmp_path):
    cv2.imwrite(str(tmp_path / "0.bmp"), crowd.images[0][..., ::-1])
    shot = site.shots[0]
    shot = replace(shot, studied=excerpts.Excerpt(tmp_path, FPS, 1, None), tracks=shot.tracks[:0])
    taught = {}
    for name, empty in (("walkers", SCENERY), ("statues", crowd.images[0])):
        (cells,) = Teacher(replace(site, shots=[replace(shot, background=empty)]), SHIPPED, 1).real()
        assert not cells.targets[:, 0].any()
        taught[name] = np.count_nonzero(cells.weights[:, 0] == 1)  # cells at which the network sees someone
    assert taught["statues"] > 20 and taught["walkers"] < taught["statues"] / 5


def test_the_background_has_no_people_not_even_one_who_never_moves(tmp_path):
    boxes = np.array([[(10 + 12 * n, 20, 40 + 12 * n, 90), (250, 100, 280, 170)] for n in range(20)])
    for n, pair in enumerate(boxes):
        image = SCENERY.copy()
        for x1, y1, x2, y2 in pair:
            image[y1:y2, x1:x2] = 0
        cv2.imwrite(str(tmp_path / f"{n}.bmp"), image)
    people = BoxRows(
        frame=np.arange(40) // 2, ids=np.arange(40) % 2, boxes=boxes.reshape(-1, 4).astype(float)
    )
    empty = background(excerpts.Excerpt(tmp_path, 4, 20, None), people, 1)
    assert (empty[:, :240] == SCENERY[:, :240]).all() and empty.min() > 100


@pytest.mark.parametrize(
    ("name", "fps", "first"), [("long.mp4", None, 320), ("long.mp4", 1, 0), ("long.ts", None, 0)]
)
def test_of_a_long_video_the_busiest_stretches_are_taken_if_it_can_seek(tmp_path, name, fps, first):
    write_clip(
        tmp_path / name, [np.full((32, 32, 3), 200 * (320 <= n < 480), np.uint8) for n in range(600)], fps=1
    )

    def detector(frame):
        count = 5 * int(frame.image.mean() > 100)
        return passerby.People(boxes=np.zeros((count, 4)), scores=np.ones(count))

    spans = excerpts.spans(passerby.read(tmp_path / name, fps), None, detector)
    assert np.ravel(spans) == pytest.approx(first + 40 * np.array([0, 1, 1, 2, 2, 3, 3, 4]), abs=1)


def test_labels_follow_their_frames_when_a_quick_video_is_thinned(tmp_path):
    video = passerby.read(
        sequence(tmp_path / "in", [np.full((8, 8, 3), 5 * n, np.uint8) for n in range(48)], 24)
    )
    truth = BoxRows(frame=np.arange(48), ids=np.arange(48), boxes=np.zeros((48, 4)))
    whole = excerpts.copy(video, truth, (0.5, 1.5), tmp_path / "out", clock.Clock(np.inf))
    excerpt = whole.split(2)[1]
    assert excerpt.fps == 8 and excerpt.truth.ids.tolist() == list(range(18, 36, 3))
    shades = {frame.index: round(frame.image.mean() / 5) for frame in excerpt.frames(99)}
    assert shades == dict(zip(excerpt.truth.frame.tolist(), excerpt.truth.ids.tolist(), strict=True))


@pytest.mark.parametrize(
    ("pictures", "options", "message"),
    [
        (lambda crowd: crowd.images[:20], [], "too short"),
        (lambda crowd: [SCENERY] * FRAMES, [], "no people"),
        (lambda crowd: [np.roll(im, 9 * n, axis=1) for n, im in enumerate(crowd.images)], [], "camera moves"),
        (lambda crowd: crowd.images, ["--minutes", "1e-6"], "more --minutes"),
        (lambda crowd: crowd.images, ["--minutes", "nan"], "positive number"),
    ],
)
def test_footage_that_can_teach_nothing_is_refused(cli, crowd, pictures, options, message):
    sequence(Path("clip"), pictures(crowd))
    assert message in cli("adapt", "clip", "-o", "out/model.onnx", "--threads", "1", *options).code
    assert not Path("out").exists()


def test_a_live_source_is_refused_unopened(cli):
    assert "live source" in cli("adapt", "0", "-o", "model.onnx").code


def test_an_output_that_would_destroy_something_is_refused(cli, crowd):
    Path("mine.onnx").write_bytes(SHIPPED.read_bytes())
    Path("other.onnx.html").write_text("mine")
    for options, message in (
        (["mine.onnx"], "--overwrite"),
        (["other.onnx"], "--overwrite"),
        (["mine.onnx", "--model", "mine.onnx", "--overwrite"], "is an input"),
        ([crowd.folder / "gt/gt.txt", "--overwrite"], "is an input"),
        ([crowd.folder, "--overwrite"], "not a file"),
        (["mine.onnx/model.onnx"], "cannot be written"),
    ):
        assert message in cli("adapt", crowd.folder, "-o", *options).code
    assert Path("mine.onnx").read_bytes() == SHIPPED.read_bytes() and len(list(Path().iterdir())) == 2


def test_a_missing_extra_is_named(cli, crowd, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "passerby.training.heads", raising=False)
    assert "`train` extra" in cli("adapt", crowd.folder, "-o", "model.onnx").code


def test_a_calibration_without_heights_is_refused(crowd, tmp_path):
    with pytest.raises(passerby.PasserbyError, match="knows heights"):
        adapt(crowd.folder, tmp_path / "model.onnx", camera=replace(CAMERA, pose=CAMERA.pose * [1, 1, 0, 1]))
