import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import PasserbyError
from passerby.formats.files import load
from passerby.formats.mot import mot_writer, read_detections, read_result, read_truth
from passerby.formats.sequence import read_sequence, write_sequence
from passerby.tracks import Footage

ROWS = "1,7,11.5,21,30,60.25,0.5,-1,-1,-1\n1,8,-4,1,10,20,1,-1,-1,-1\n3,7,13,21,30,60,0.75,-1,-1,-1\n"
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"
LINES = ROWS.splitlines(keepends=True)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "rows.txt").write_bytes(text.encode())
        return tmp_path / "rows.txt"

    return write


def swap_first_columns(text):
    return "".join(f"{b},{a},{rest}\n" for a, b, rest in (line.split(",", 2) for line in text.splitlines()))


SPELLINGS = {
    "plain": ROWS,
    "spaces": ROWS.replace(",", "  "),
    "tabs": ROWS.replace(",", "\t"),
    "semicolons": ROWS.replace(",", ";"),
    "commas and spaces": ROWS.replace(",", ", "),
    "decimal commas": ROWS.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": ROWS.replace(",", "\t").replace(".", ","),
    "CRLF and BOM": "\ufeff" + ROWS.replace("\n", "\r\n"),
    "title and header": "Camera 3, exported 2024-05-01\n\n" + HEADER + ROWS,
    "empty rows and comments": "\n# 1 2 3\n" + ROWS.replace("\n", "\n,,,\n \n# note\n"),
    "trailing commas, no last newline": ROWS.replace("\n", ",\n").rstrip(),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in ROWS.splitlines()),
    "a column of remarks": ROWS.replace("\n", ",looks right\n", 2),
    "any order": LINES[2] + LINES[0] + LINES[1],
    "named columns in another order": swap_first_columns(HEADER + ROWS),
    "row numbers from pandas": "," + HEADER + "".join(f"{n},{line}" for n, line in enumerate(LINES)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_rows_as_people_save_them(file, spelling):
    tracks = load(file(SPELLINGS[spelling]))
    assert (tracks.frame.tolist(), tracks.ids.tolist()) == ([0, 0, 2], [7, 8, 7])
    assert tracks.people.boxes.tolist() == [[10.5, 20, 40.5, 80.25], [-5, 0, 5, 20], [12, 20, 42, 80]]
    assert tracks.people.scores.tolist() == [0.5, 1, 0.75]
    assert tracks.footage.fps_assumed


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,7,abc,1,1,1,1,-1,-1,-1", "column 3 should be a plain number"),
        ("2,7,,1,1,1,1,-1,-1,-1", "column 3 should be a plain number"),
        ("2,7,1,1,1,1", "this row has 6 columns"),
        ("2,7,nan,1,1,1,1,-1,-1,-1", "NaN"),
        ("0,7,1,1,1,1,1,-1,-1,-1", "count from 1"),
        ("2.5,7,1,1,1,1,1,-1,-1,-1", "whole numbers"),
        ("2,99999999999999999999,1,1,1,1,1,-1,-1,-1", "whole numbers"),
        ("2,7,1e99,1,1,1,1,-1,-1,-1", "too large"),
        ("1,8,1,1,1,1,1,-1,-1,-1", "already in this frame"),
        ("2,-1,1,1,1,1,1,-1,-1,-1", "needs identities"),
        ("10,7,1,1,1,1,1,-1,-1,-1", "past the last of the sequence's 9"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(file, row, message):
    with pytest.raises(PasserbyError, match=rf"rows\.txt, line 6: .*{message}"):
        read_result(file(f"{HEADER}{ROWS}\n{row}\n"), frames=9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,7,x,21,30,60,1,-1,-1,-1\n" + ROWS, "line 1: column 3"),
        ("1,2,3,4\n", "line 1: a row needs at least"),
        ("frame,id,x1,y1,x2,y2\n1,1,5,5,9,9\n", "box corners"),
        ("Nothing here is a row.\n", "found no rows"),
        ("1;7;1.234,5;21;30;60\n", "line 1: column 3"),
        (ROWS.encode("utf-16-le").decode(), "UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused(file, text, message):
    with pytest.raises(PasserbyError, match=message):
        load(file(text))


@pytest.mark.parametrize("text", ["", "\n", HEADER])
def test_no_rows_are_no_people(file, text):
    assert len(load(file(text))) == len(read_truth(file(text))) == 0


def test_rows_without_an_id_are_never_one_person(file):
    path = file("1,-1,1,1,5,5,-3\n1,4,1,1,5,5,1\n2,-1,1,1,5,5,70\n")
    assert load(path).ids.tolist() == [5, 4, 6]
    detections = read_detections(path, Footage(fps=10, frames=8))
    assert detections.people.ids is None
    assert (detections.time.tolist(), detections.people.scores.tolist()) == ([0, 0, 0.1], [-3, 1, 70])
    with pytest.raises(PasserbyError, match="no ids"):
        detections.save(path)


def test_column_eight_is_a_class_only_where_it_is_no_position(file):
    assert read_truth(file("1,1,1,1,5,5,1,4.48,5.5,0\n1,2,1,1,5,5,1,7,5.5,0\n")).classes is None
    path = file("1,1,1,1,5,5,1,1,0.5\n1,2,1,1,5,5,0,7,1\n1,3,1,1,5,5,0,1,1\n")
    truth = read_truth(path)
    assert (truth.classes.tolist(), truth.counted.tolist()) == ([1, 7, 1], [True, False, False])
    assert load(path).ids.tolist() == [1]
    assert read_truth(file("class,frame,id,left,top,width,height\n7,1,1,1,1,5,5\n")).classes.tolist() == [7]
    with pytest.raises(PasserbyError, match="line 2: column 8 should be a MOTChallenge class"):
        read_truth(file("1,1,1,1,5,5,1,1,1\n1,2,1,1,5,5,1,14,1\n"))


@given(st.integers(0, 1000))
def test_written_rows_read_back(tmp_path_factory, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("mot")
    rows = [[10**9 * n + 1, 10**12 + n, *rng.uniform(-50, 4000, 4), rng.random()] for n in range(6)]
    np.savetxt(folder / "in.txt", rows, fmt="%.15g")
    tracks = load(folder / "in.txt")
    with mot_writer(folder / "out.txt") as write:
        write(tracks[:2])
        write(tracks[2:])
    expected = np.column_stack([rows, np.full((6, 3), -1)])
    np.testing.assert_allclose(np.loadtxt(folder / "out.txt", delimiter=","), expected, rtol=0, atol=0.006)


@pytest.mark.parametrize(
    "footage", [Footage(width=640, height=480, fps=29.97, frames=9), Footage(frames=3, fps_assumed=True)]
)
def test_a_sequence_reads_back_and_times_its_files(tmp_path, footage):
    folder = tmp_path / "100% Straße"
    write_sequence(folder, footage, picture_suffix=".jpg")
    sequence = read_sequence(folder)
    assert (sequence.name, sequence.footage, sequence.pictures) == (folder.name, footage, folder / "img1")
    sequence.truth.parent.mkdir()
    sequence.truth.write_text(ROWS)
    assert load(sequence.truth).time[-1] == 2 / footage.fps


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frameRate=25", "section"),
        ("[Other]", r"no \[Sequence\]"),
        ("[Sequence]\nframeRate=29,97", "frameRate should be a number such as 29.97"),
        ("[Sequence]\nseqLength=-3", "seqLength should be a whole number"),
    ],
)
def test_a_bad_seqinfo_is_named(tmp_path, text, message):
    (tmp_path / "seqinfo.ini").write_text(text)
    with pytest.raises(PasserbyError, match=rf"seqinfo\.ini: .*{message}"):
        read_sequence(tmp_path)


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_a_spreadsheets_error_is_no_comment(file, error):
    with pytest.raises(PasserbyError, match="line 3: column 1"):
        load(file(f"1,1,1,1,5,5\n#1,2,1,1,5,5\n{error},1,1,1,5,5\n"))
