import struct

import cv2
import numpy as np
import pytest
from clips import difference, number_of, picture, write_clip
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import PasserbyError
from passerby.formats.sequence import write_sequence
from passerby.sources import NoPictures, read
from passerby.tracks import Footage
from passerby.video.pictures import read_photo, to_rgb


def save(path, array):
    if array.ndim == 3:
        array = array[..., [2, 1, 0, 3][: array.shape[2]]]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), array)[1].tobytes())
    return path


def save_frames(folder, names):
    for n, name in enumerate(names):
        save(folder / name, picture(n))
    return folder


GREY = picture()[..., 0]


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (GREY, np.dstack([GREY] * 3)),
        (GREY.astype(np.uint16) * 257, np.dstack([GREY] * 3)),
        (picture().astype(np.uint16) * 257, picture()),
        (np.dstack([picture(), GREY // 4]), picture()),
    ],
    ids=["grey", "grey16", "rgb16", "rgba"],
)
def test_files_and_arrays_agree(tmp_path, array, expected):
    np.testing.assert_array_equal(to_rgb(array), expected, strict=True)
    np.testing.assert_array_equal(
        read_photo(save(tmp_path / "Straße 东/a.png", array)), expected, strict=True
    )


def test_sixteen_bits_are_scaled_in_either_byte_order():
    for kind in ("<u2", ">u2"):
        assert to_rgb(np.array([[0, 256, 32896, 65535]], kind))[0, :, 0].tolist() == [0, 1, 128, 255]


@pytest.mark.parametrize(
    "array",
    [np.zeros(shape, np.uint8) for shape in [(9,), (9, 9, 2), (3, 9, 9), (1, 9, 9, 3), (0, 9, 3)]]
    + [np.zeros((9, 9, 3)), None],
)
def test_other_arrays_are_told_what_is_accepted(array):
    with pytest.raises(PasserbyError, match=r"uint8 or uint16.*\(height, width, 3\)"):
        to_rgb(array)


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1), (3, 2), (8, 3)])
def test_photos_are_turned_upright(tmp_path, orientation, turns):
    path = save(tmp_path / "a.jpg", np.rot90(picture(), turns))
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    content = path.read_bytes()
    path.write_bytes(content[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + content[2:])
    assert difference(read_photo(path), picture()) < 3


@pytest.mark.parametrize(("suffix", "layout", "size"), [("png", ">II", (96, 64)), ("jpg", ">HH", (64, 96))])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, suffix, layout, size):
    path = save(tmp_path / f"a.{suffix}", picture())
    path.write_bytes(
        path.read_bytes().replace(struct.pack(layout, *size), struct.pack(layout, 30000, 30000), 1)
    )
    with pytest.raises(PasserbyError, match="30000x30000 is over the limit"):
        read_photo(path)


@given(st.sets(st.integers(0, 10**6), min_size=1, max_size=6), st.sampled_from(["{}", "cam2_{}", "{:04}"]))
def test_frames_are_read_in_numeric_order(tmp_path_factory, numbers, pattern):
    folder = save_frames(
        tmp_path_factory.mktemp("frames"), [pattern.format(n) + ".bmp" for n in sorted(numbers)]
    )
    assert [number_of(frame.image) for frame in read(folder)] == list(range(len(numbers)))


def test_timestamps_as_names_are_in_numeric_order_too(tmp_path):
    source = read(save_frames(tmp_path, ["1.png", "1.25.png", "1.5.png", "10.0.png"]))
    assert [number_of(frame.image) for frame in source] == [0, 1, 2, 3]


def test_letter_case_and_stray_files_do_not_matter(tmp_path):
    save_frames(tmp_path, ["1.PNG", "2.png", "10.JPG", "._1.png", "cover.jpg", "old.png/3.png"])
    (tmp_path / "Thumbs.db").write_text("")
    source = read(tmp_path)
    assert [(number_of(frame.image), frame.time) for frame in source] == [(0, 0), (1, 0.04), (2, 0.08)]
    assert source.footage.fps_assumed
    assert [file.name for file in source.files] == ["1.PNG", "2.png", "10.JPG"]


def test_damaged_frames_are_counted_and_keep_their_place(tmp_path):
    save_frames(tmp_path, [f"{n}.png" for n in range(4)])
    (tmp_path / "0.png").write_bytes(b"")
    (tmp_path / "2.png").write_bytes(b"not a picture")
    source = read(tmp_path, fps=2)
    assert [(frame.index, frame.time) for frame in source] == [(1, 0.5), (3, 1.5)]
    assert (source.frames_read, source.frames_lost, source.footage.fps_assumed) == (2, 2, False)


def test_a_sample_is_spread_over_the_folder(tmp_path):
    source = read(save_frames(tmp_path, [f"{n}.bmp" for n in range(12)]))
    assert [number_of(frame.image) for frame in source.sample(3)] == [2, 6, 10]
    assert len(list(source.sample(50))) == 12


def test_folders_that_are_no_footage_say_why(tmp_path):
    with pytest.raises(NoPictures, match="no frames"):
        read(tmp_path)
    write_clip(tmp_path / "clip.mp4", 1)
    with pytest.raises(PasserbyError, match="holds videos"):
        read(tmp_path)
    save(tmp_path / "1.png", picture())
    save(tmp_path / "2.png", picture())
    save(tmp_path / "2.jpg", picture())
    with pytest.raises(PasserbyError, match=r"2\.jpg and 2\.png are the same frame"):
        read(tmp_path)


def test_a_sequence_keeps_its_numbering_when_frames_are_missing(tmp_path):
    save_frames(tmp_path / "img1", ["000001.jpg", "000002.jpg", "000004.jpg"])
    write_sequence(tmp_path, Footage(fps=10, frames=5), picture_suffix=".jpg")
    source = read(tmp_path)
    assert [(frame.index, frame.time) for frame in source] == [(0, 0), (1, 0.1), (3, 0.3)]
    assert source.frames_lost == 2
    assert source.footage == Footage(width=96, height=64, fps=10, frames=5)
    assert tmp_path / "seqinfo.ini" in source.files


def test_a_sequence_with_a_video_takes_its_rate_from_seqinfo(tmp_path):
    write_clip(tmp_path / "video.mp4", 3)
    save(tmp_path / "preview.png", picture())
    write_sequence(tmp_path, Footage(fps=5, frames=3))
    assert [frame.time for frame in read(tmp_path)] == [0, 0.2, 0.4]
