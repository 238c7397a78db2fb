import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.files import load
from passerby.formats.mot import mot_writer
from passerby.formats.parquet import parquet_writer, read_parquet_chunks
from passerby.people import People
from passerby.tracks import Footage, Tracks

FOOTAGE = Footage(width=640, height=480, fps=12.5, frames=20)
CAMERA = Camera(intrinsics=np.diag([900, 900, 1]), pose=np.eye(3, 4) + np.eye(3, 4, 3)[::-1], size=(640, 480))
OPTIONAL = ["joints", "joint_scores", "hidden", "seen", "ground"]


def example(count=9, without=()):
    def ramp(*shape):
        return np.arange(count * np.prod(shape, dtype=int)).reshape(count, *shape)

    columns = {
        "ids": ramp() % 3 + 1,
        "boxes": ramp(4) + 0.5,
        "scores": ramp() / 8,
        "joints": ramp(14, 2) / 4,
        "joint_scores": ramp(14) / 128,
        "hidden": ramp(14) % 3 == 0,
        "seen": ramp() % 4 > 0,
        "ground": np.where(ramp(1) < 4, np.nan, ramp(2)),
    }
    people = People(**{name: column for name, column in columns.items() if name not in without})
    return Tracks(
        frame=ramp() // 3 * 2, time=ramp() // 3 * 0.16, people=people, footage=FOOTAGE, camera=CAMERA
    )


def assert_same(a, b):
    np.testing.assert_equal((a.frame, a.time, a.people.columns()), (b.frame, b.time, b.people.columns()))
    assert a.footage == b.footage
    assert (a.camera and a.camera.to_dict()) == (b.camera and b.camera.to_dict())


@given(st.integers(0, 20), st.sets(st.sampled_from(OPTIONAL)), st.integers(1, 8), st.integers(1, 8))
@settings(max_examples=20)
def test_tracks_written_and_read_in_any_pieces_are_the_same(tmp_path_factory, count, without, step, rows):
    tracks, path = example(count, without), tmp_path_factory.mktemp("东") / "tracks.parquet"
    with parquet_writer(path) as write:
        for start in range(0, count + 1, step):
            write(tracks[start : start + step])
    assert_same(load(path.parent), tracks)
    chunks = list(read_parquet_chunks(path, rows))
    assert_same(Tracks.concatenate(chunks), tracks)
    assert max(map(len, chunks)) < rows + 3
    assert sum(len(set(chunk.frame)) for chunk in chunks) == len(set(tracks.frame))


def test_a_long_run_reaches_the_disk_as_it_goes(tmp_path):
    tracks = example(60_000, without=OPTIONAL)
    with parquet_writer(tmp_path / "tracks.parquet") as write:
        for start in range(0, 60_000, 7000):
            write(tracks[start : start + 7000])
        assert sum(file.stat().st_size for file in tmp_path.iterdir()) > 100_000
    assert_same(load(tmp_path), tracks)


def test_the_last_stretch_says_what_the_footage_was(tmp_path):
    with parquet_writer(tmp_path / "tracks.parquet") as write:
        write(replace(example(), footage=Footage(), camera=None))
        write(Tracks.from_frames([], replace(FOOTAGE, frames=np.int64(20)), CAMERA))
    assert_same(load(tmp_path), example())


def test_other_programs_see_plain_columns(tmp_path):
    example(without=["seen"]).save(tmp_path / "a.parquet")
    table = pq.read_table(tmp_path / "a.parquet")
    assert " ".join(table.column_names[:11]) == "frame time id x1 y1 x2 y2 score seen ground_x ground_y"
    row = table.to_pylist()[0]
    assert (row["neck_x"], row["neck_y"], row["neck_hidden"], row["ground_x"]) == (0.5, 0.75, False, None)
    assert json.loads(table.schema.metadata[b"passerby"])["fps"] == 12.5


def test_a_table_edited_elsewhere_loads_without_its_metadata(tmp_path):
    tracks = example(without=["ground"])
    tracks.save(tmp_path / "a.parquet")
    table = pq.read_table(tmp_path / "a.parquet").replace_schema_metadata()
    pq.write_table(table.sort_by("id"), tmp_path / "b.parquet")
    assert_same(load(tmp_path / "b.parquet"), replace(tracks, footage=Footage(fps_assumed=True), camera=None))


@given(seed=st.integers(0, 1000), rows=st.integers(1, 30))
def test_rows_in_another_order_load_but_are_never_given_as_stretches(tmp_path_factory, seed, rows):
    tracks, path = example(30), tmp_path_factory.mktemp("sorted") / "a.parquet"
    order = np.argsort(np.arange(30) + np.random.default_rng(seed).normal(0, seed % 12, 30))
    pq.write_table(tracks.to_arrow().take(order), path)
    assert sorted(load(path).people.scores) == sorted(tracks.people.scores)
    try:
        chunks = list(read_parquet_chunks(path, rows))
    except PasserbyError as error:
        assert "not in the order of frames" in str(error) and (np.diff(tracks.frame[order]) < 0).any()
    else:
        assert [frame for chunk in chunks for frame in np.unique(chunk.frame)] == sorted(set(tracks.frame))


def test_a_stored_file_of_version_one_loads():
    assert_same(load(Path(__file__).with_name("tracks-v1.parquet")), example())


def test_files_that_cannot_be_read_say_why(tmp_path):
    path = tmp_path / "a.parquet"
    example().save(path)
    table, content = pq.read_table(path), path.read_bytes()
    pq.write_table(table.replace_schema_metadata({"passerby": '{"format_version": 2}'}), path)
    with pytest.raises(PasserbyError, match=r"a\.parquet: format version 2 is newer.*upgrade"):
        load(path)
    pq.write_table(pa.table({"frame": [1]}), path)
    with pytest.raises(PasserbyError, match="lacks the columns time, id"):
        load(path)
    for broken in (b"", content[: len(content) // 2]):
        path.write_bytes(broken)
        with pytest.raises(PasserbyError, match="damaged"):
            load(path)
    with pytest.raises(PasserbyError, match=r"saved as \.parquet"):
        example().save(tmp_path / "a.xlsx")


@pytest.mark.parametrize("writer", [parquet_writer, mot_writer])
def test_an_interrupted_writer_leaves_the_old_file_and_nothing_else(tmp_path, writer):
    (tmp_path / "tracks").write_text("old")
    with pytest.raises(KeyboardInterrupt), writer(tmp_path / "tracks") as write:
        write(example())
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
