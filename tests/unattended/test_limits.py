import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from clips import write_clip
from films import MODEL, film
from hypothesis import given, settings
from hypothesis import strategies as st

import passerby
from passerby.finders import Given
from passerby.formats import mot, table
from passerby.tracks import Footage
from passerby.video import pictures

# After its imports, the process may take half a gigabyte and twenty seconds of CPU more.
CAPPED = """
import resource, sys, time
import passerby.results.batch
from passerby.cli.app import main

taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 20,) * 2)
for line in sys.stdin:
    sys.argv = ["passerby", "track", *line.split(), "-o", "out", "--threads", "1"]
    try:
        main()
    except SystemExit as stop:
        print(stop.code)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
def test_past_a_limit_the_refusal_is_quick_clear_and_small(cli):
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    png = cv2.imencode(".png", np.zeros((8, 8, 3), np.uint8))[1].tobytes()
    Path("a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    for name in ("a.mjpeg", "a.avi"):
        content = Path(write_clip(name, 3, codec="mjpeg", pixels="yuvj420p")).read_bytes()
        Path(name).write_bytes(
            content.replace(b"\x08\x00\x40\x00\x60", b"\x08" + struct.pack(">HH", 16_000, 16_000))
        )
    Path("a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 Ip C420\nFRAME\n" + bytes(999))
    Path("seq").mkdir()
    Path("crowd.txt").write_text("".join(f"7,-1,{n % 500},{n // 500},20,50,0.9\n" for n in range(500_000)))
    Path("late.txt").write_text("1700000000,-1,0,0,20,50,0.9\n")
    cases = dict.fromkeys(["a.png", "a.mjpeg", "a.avi", "a.y4m"], "limit of 128 megapixels") | {
        "seq --detections crowd.txt": "frame 7 has more boxes than the limit of 2000",
        "seq --detections late.txt": "limit of 100,000,000",
    }
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], input="\n".join(cases), text=True, capture_output=True
    )
    for words, line in zip(cases.values(), done.stdout.splitlines(), strict=True):
        assert words in line
    assert not done.stderr and not Path("out").exists()


@pytest.mark.parametrize("kind", ["png", "jpg", "bmp", "tif", "webp", "lossy webp"])
def test_a_pictures_size_is_known_before_it_is_unpacked(kind):
    quality = [cv2.IMWRITE_WEBP_QUALITY, 80] if "lossy" in kind else []
    assert pictures._stated_size(cv2.imencode(f".{kind.split()[-1]}", film(1)[0], quality)[1].tobytes()) == (
        320,
        180,
    )


@given(st.lists(st.integers(1, 9), max_size=30), st.booleans(), st.integers(1, 200))
@settings(max_examples=20)
def test_detections_read_in_blocks_are_those_read_whole(tmp_path_factory, frames, ordered, block):
    path = tmp_path_factory.mktemp("boxes") / "det.txt"
    rows = [
        f"{frame};-1;{n},5;0;20;50;1\r\n" for n, frame in enumerate(sorted(frames) if ordered else frames)
    ]
    path.write_text("".join(["frame;id;x;y;w;h;conf\r\n", *rows]), newline="")
    whole = mot.read_detections(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(table.read_tables.__kwdefaults__, "block", block)
        given = Given(path, Footage())
        for frame in range(10):
            np.testing.assert_equal(given.at(frame).boxes, whole.at(frame).boxes)
        path.write_text(
            "".join([rows[0] if rows else "1;-1;0;0;2;5;1\n", *rows, "1;-1;0;oops;2;5;1\n"]), newline=""
        )
        with pytest.raises(passerby.PasserbyError, match=f"line {len(rows) + 2}: column 4"):
            Given(path, Footage())


def test_a_stored_model_of_version_one_runs_and_a_newer_one_says_so(cli):
    for exact in (False, True):
        people = passerby.Detector(MODEL, exact=exact)(film(1)[0])
        np.testing.assert_allclose((people.boxes[0, :2] + people.boxes[0, 2:]) / 2, (40, 60), atol=3)
    model = onnx.load(MODEL)
    model.metadata_props[0].value = model.metadata_props[0].value.replace('version": 1', 'version": 2')
    onnx.save(model, "newer.onnx")
    assert "upgrade" in cli("track", write_clip("a.mp4"), "-o", "out", "--model", "newer.onnx").code
