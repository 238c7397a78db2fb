import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pedpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from walkers import walkers

from passerby import JOINTS, Camera, PasserbyError, People, Tracks, load
from passerby.tracks import Footage

LIMBS = list(range(2, 14))
ABOVE = Camera(intrinsics=np.diag([100.0, 100, 1]), pose=np.c_[np.eye(3), [0, 0, 1]])  # 100 pixels a metre


@pytest.fixture(scope="module")
def samples(data):
    return data / "formats" / "samples"


def posed(seed=0):
    """Three people who come and go over six frames, of which the first and the last are empty."""
    random = np.random.default_rng(seed)
    frame, ids = np.array([[1, 1, 2, 2, 4, 4, 4], [1, 7, 1, 3, 1, 3, 7]])
    corner = random.uniform(-20, 300, (7, 2))
    hidden = random.random((7, 14)) < 0.3
    people = People(
        boxes=np.hstack([corner, corner + np.array([40, 90])]),
        scores=random.uniform(0.1, 1, 7),
        joints=corner[:, None] + random.uniform(21, 40, (7, 14, 2)),
        joint_scores=random.uniform(0.1, 1, (7, 14)),
        hidden=hidden,
        seen=random.random(7) < 0.7,
        ids=ids,
    )
    return Tracks(
        frame=frame, time=frame / 8, people=people, footage=Footage(width=640, height=480, fps=8, frames=6)
    )


@pytest.mark.parametrize(
    ("name", "format", "kept", "joints"),
    [
        ("a.csv", None, "boxes scores seen joints joint_scores hidden", slice(None)),
        ("a.txt", None, "boxes scores", None),
        ("a.zip", None, "boxes scores", None),
        ("a.json", None, "boxes scores joints joint_scores hidden", LIMBS),
        ("a.json", "posetrack", "boxes scores joints joint_scores hidden", slice(None)),
        ("a.json", "jta", "joints hidden", slice(None)),
        ("a", "openpose", "joints joint_scores", slice(1, None)),
        ("a.xml", None, "boxes seen joints hidden", slice(None)),
    ],
)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), rows=st.sampled_from([7, 0]))
def test_what_a_format_holds_comes_back(tmp_path_factory, name, format, kept, joints, seed, rows):
    tracks, path = posed(seed)[:rows], tmp_path_factory.mktemp("Straße") / name
    tracks.save(path, format)
    back = load(path)
    assert (back.frame.tolist(), back.ids.tolist()) == (tracks.frame.tolist(), tracks.ids.tolist())
    for column in kept.split() if rows else ():
        which = joints if column in ("joints", "joint_scores", "hidden") else ...
        before, after = (getattr(t.people, column)[:, which].astype(float) for t in (tracks, back))
        np.testing.assert_allclose(after, before, atol=0.011)


def test_pycocotools_reads_our_coco_and_we_read_its_results(tmp_path):
    tracks = posed()
    tracks.save(tmp_path / "a.json")
    coco = COCO(tmp_path / "a.json")
    [first, _] = coco.imgToAnns[2]
    wrist = 3 * coco.cats[1]["keypoints"].index("left_wrist")
    assert len(coco.imgs) == 6 and first["keypoints"][:15] == [0] * 15
    np.testing.assert_allclose(first["keypoints"][wrist : wrist + 2], tracks.people.joints[0, 7], atol=0.01)
    (tmp_path / "results.json").write_text(json.dumps(coco.dataset["annotations"]))
    assert len(coco.loadRes(str(tmp_path / "results.json")).anns) == len(load(tmp_path / "results.json")) == 7


def test_crowdpose_sample(samples):
    tracks = load(samples / "crowdpose.json")
    assert len(set(tracks.ids)) == len(tracks) == 5 and tracks.footage.frames == 2
    person = tracks.people[:1]
    np.testing.assert_allclose(person.boxes, [[106.01, 13.43, 379.16, 365.85]], atol=1e-3)
    assert person.joints[0, :3].tolist() == [[256, 27], [220, 89], [208, 108]]
    assert person.hidden[0, :3].tolist() == [True, True, False] and np.isnan(person.joints[0, 5]).all()


def test_posetrack_sample_is_written_again_as_it_was(samples, tmp_path):
    path = samples / "posetrack18_012834_mpii_test.json"
    load(path).save(tmp_path / "012834_mpii_test.json", "posetrack")
    theirs, ours = COCO(path), COCO(tmp_path / "012834_mpii_test.json")
    assert theirs.cats[1]["keypoints"] == ours.cats[1]["keypoints"] and theirs.imgs.keys() == ours.imgs.keys()
    assert ours.imgs[10128340000]["file_name"].endswith("/012834_mpii_test/000000.jpg")
    assert len(ours.anns) == 11
    for one, other in zip(theirs.anns.values(), ours.anns.values(), strict=True):
        assert one["track_id"] == other["track_id"]
        np.testing.assert_allclose(one["keypoints"][3:], other["keypoints"][3:], atol=0.01)  # we have no nose


def test_openpose_sample_is_written_again_as_it_was(samples, tmp_path):
    path = samples / "openpose_000000000000_keypoints.json"
    tracks = load(path)
    assert tracks.people.joints[0, JOINTS.index("right_wrist")] == pytest.approx([509.946, 464.823])
    assert np.isnan(tracks.people.joints[0, 8:]).all()
    tracks.save(tmp_path / "v", "openpose")
    [theirs], [ours] = (
        json.loads(p.read_text())["people"] for p in (path, tmp_path / "v/v_000000000000_keypoints.json")
    )
    assert theirs.keys() == ours.keys()
    np.testing.assert_allclose(ours["pose_keypoints_2d"][3:45], theirs["pose_keypoints_2d"][3:45], atol=0.01)


def test_openpose_coco_18_has_no_mid_hip(tmp_path):
    content = {"people": [{"pose_keypoints_2d": [v for k in range(18) for v in (k, 50, 0.5)]}]}
    (tmp_path / "a.json").write_text(json.dumps(content))
    assert load(tmp_path / "a.json").people.joints[0, 1:, 0].tolist() == list(range(1, 14))


def test_cvat_samples(samples):
    boxes = load(samples / "cvat_video_datumaro.xml")
    assert boxes.frame.tolist() == [10] and boxes.footage.frames == 20
    skeletons = load(samples / "cvat_video_skeleton.xml")
    assert skeletons.frame.tolist() == [0, 6, 13] and skeletons.footage.size == (640, 480)
    np.testing.assert_allclose(skeletons.people.boxes[0], [112.07, 223.27, 195.37, 333.23], atol=1e-3)


def test_cvat_tracks_end_outside_and_all_shapes_are_keyframes(tmp_path):
    posed().save(tmp_path / "a.xml")
    root = ElementTree.parse(tmp_path / "a.xml").getroot()
    shapes = [(int(box.get("frame")), box.get("outside")) for box in root.find("track")]
    assert shapes == [(1, "0"), (2, "0"), (3, "1"), (4, "0"), (5, "1")]
    assert {shape.get("keyframe") for track in root.iter("track") for shape in list(track.iter())[1:]} == {
        "1"
    }
    assert len(ElementTree.fromstring(f"<svg>{root.findtext('.//svg')}</svg>").findall("circle")) == 14


def test_cvml_has_the_boxes_of_its_motchallenge_copy(data):
    folder = data / "sequences/PETS09-S2L1/gt"
    cvml, mot = load(folder / "PETS2009-S2L1.xml"), load(folder / "gt.txt")
    one, other = (np.c_[t.time, t.ids, t.people.boxes][np.lexsort((t.ids, t.frame))] for t in (cvml, mot))
    np.testing.assert_allclose(one, other, atol=0.01)


def test_pedpy_reads_its_sample_back_from_us(samples, tmp_path):
    load(samples / "pedpy_bottleneck.txt").save(tmp_path / "a.csv")
    load(tmp_path / "a.csv").save(tmp_path / "a.txt", "pedpy")
    theirs, ours = (
        pedpy.load_trajectory(trajectory_file=p)
        for p in (samples / "pedpy_bottleneck.txt", tmp_path / "a.txt")
    )
    columns = ["id", "frame", "x", "y"]
    assert ours.frame_rate == 25
    np.testing.assert_allclose(ours.data[columns], theirs.data[columns], atol=1e-4)


def test_pedpy_gets_even_times_and_only_true_metres(tmp_path):
    times = np.array([n / 25 for n in range(50) if n % 10 < 6])
    tracks = replace(walkers({1: 120 * times}, fps=15), time=times)
    tracks = replace(
        tracks, people=replace(tracks.people, ground=ABOVE.locate(tracks.people.boxes)), camera=ABOVE
    )
    tracks.save(tmp_path / "a.txt", "pedpy")
    theirs = pedpy.load_trajectory(trajectory_file=tmp_path / "a.txt")
    np.testing.assert_allclose(
        pedpy.compute_individual_speed(traj_data=theirs, frame_step=1).speed, 1.2, atol=1e-3
    )
    for doubtful, message in (
        (replace(tracks, camera=replace(ABOVE, estimated=True)), "only estimates"),
        (replace(tracks, footage=Footage(fps_assumed=True)), "--fps"),
        (posed(), "have none"),
    ):
        with pytest.raises(PasserbyError, match=message):
            doubtful.save(tmp_path / "b.txt", "pedpy")
    assert not (tmp_path / "b.txt").exists()


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", ", "])
@pytest.mark.parametrize(
    "rows",
    [
        ["frame time id x1 y1 x2 y2 ground_x ground_y", "0 0 4 1 2 3 4 1.5 2", "5 0.5 4 1 2 3 4 2.5 2"],
        ["ID Frame Time Ground-Y Ground-X X1 Y1 X2 Y2", "4 5 0.5 2 2.5 1 2 3 4", "4 0 0 2 1.5 1 2 3 4"],
        ["# framerate: 10 fps\r\n# id frame x/cm y/cm", "4 5 250 200", "4 0 150 200"],
    ],
)
def test_rows_as_people_save_them(tmp_path, rows, separator):
    lines = [row if row[0] == "#" else row.replace(" ", separator) for row in rows]
    (tmp_path / "a.csv").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    tracks = load(tmp_path / "a.csv")
    assert np.c_[tracks.time, tracks.ids, tracks.people.ground].tolist() == [[0, 4, 1.5, 2], [0.5, 4, 2.5, 2]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "frame,id,x1,y1,x2,y2\n0,1,1,2,3,4\n1,1,1,x,3,4", "line 3: column 4"),
        ("a.csv", "frame,id,x1,y1,x2,y2\n0,1,1,2,3,4\n1,1,1,,3,4", "line 3: a corner"),
        ("a.csv", "frame,id,x1,y1,x2,y2\n0,1,1,2,3,4\n0,1,1,2,3,4", "line 3: this id"),
        ("a.txt", "# framerate: 25\n# x/m\n1 0 2 3\n1 1.5 2 3", "line 4: the id and the frame"),
        ("a.txt", "# id frame x y\n1 0 2 3", "unit is not stated"),
        ("a.json", "{", "not JSON"),
        ("a.json", '{"images": [{}]}', "lacks 'id'"),
        ("a.json", '[{"image_id": 3, "bbox": [1, null, 2, 2]}]', "bbox in image 3"),
        ("a.json", "[1]", "not COCO"),
        ("a.json", '{"people": [{"pose_keypoints_2d": [1, 2, 3]}]}', "neither BODY_25"),
        ("a.xml", "<a", "not XML"),
        ("a.xml", "<annotations><image/></annotations>", "CVAT for images"),
        ("a.zip", "no zip", "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(PasserbyError, match=f"{name}.*{message}"):
        load(tmp_path / name)


def test_boxes_with_the_id_first_are_not_taken_for_trajectories(tmp_path):
    (tmp_path / "a.csv").write_text("id,frame,x,y,w,h\n4,1,11,21,30,40\n")
    assert load(tmp_path / "a.csv").people.boxes.tolist() == [[10, 20, 40, 60]]


def test_tables_for_pandas_and_polars(tmp_path):
    tracks = posed()
    pandas, polars = tracks.to_pandas(), tracks.to_polars()
    assert pandas["neck_y"].tolist() == polars["neck_y"].to_list() == tracks.people.joints[:, 1, 1].tolist()
    pandas.to_csv(tmp_path / "pandas.csv")
    polars.write_csv(tmp_path / "polars.csv", separator=";", decimal_comma=True)
    for name in ("pandas.csv", "polars.csv"):
        back = load(tmp_path / name)
        assert back.footage.fps == 8 and (back.people.hidden == tracks.people.hidden).all()
        np.testing.assert_allclose(back.people.joints, tracks.people.joints)


@pytest.mark.parametrize("format", ["cvat", "openpose"])
def test_a_person_numbered_zero_stays_one_person(tmp_path, format):
    tracks, path = posed(), tmp_path / ("a.xml" if format == "cvat" else "a")
    replace(tracks, people=replace(tracks.people, ids=tracks.ids - 1)).save(path, format)
    assert load(path).ids.tolist() == tracks.ids.tolist()
