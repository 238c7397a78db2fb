"""The report in a real browser."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from clips import write_clip
from playwright.sync_api import expect, sync_playwright
from walkers import later, rows_of, walkers

import passerby

NASTY = "<script>hit=1</script><img src=x onerror=hit=1>'$(x)\"/* data */"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a folder's page, which must neither fail nor ask any host for anything."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )
    yield lambda folder: page.goto(Path(folder, "report.html").absolute().as_uri()) and page
    page.close()
    assert faults == []


def test_people_sort_and_seek_the_video_and_names_stay_text(cli, visit, street):
    walkers({1: np.r_[215:420:10], 2: later(10, np.r_[100:130:1]), 3: later(25, [500] * 12)}).save("det.txt")
    clip = write_clip("&lt;b&gt; =1+1.mp4", [street[n % 12][:480, :640] for n in range(40)], fps=10)
    assert (
        cli("track", clip, "--detections", "det.txt", "-o", "out", f"--line={NASTY}=320,100,320,400").code
        == 0
    )
    page = visit("out")
    assert page.inner_text("h1") == clip and page.evaluate("window.hit") is None
    assert page.locator("#totals td").all_inner_texts() == [NASTY, "1", "1 right, 0 left"]

    page.click("#people-table th >> text=Seconds")
    assert page.locator("#people-table td:first-child").all_inner_texts() == ["3", "1", "2"]
    page.click("#people-table td")
    expect(page.locator("#now")).to_have_text("0:02", timeout=60_000)
    assert page.evaluate("[video.currentTime, video.videoWidth]") == [pytest.approx(2.5, abs=0.11), 640]
    page.set_viewport_size({"width": 340, "height": 700})
    expect(page.locator("html")).to_have_js_property("scrollWidth", 340, timeout=60_000)


def test_the_page_seeks_through_the_pieces_of_a_long_video(cli, visit, monkeypatch):
    monkeypatch.setattr("passerby.video.pieces.PIECE_SECONDS", 2)
    walkers({1: later(25, [500] * 12)}).save("det.txt")
    cli("track", write_clip("a.mp4", 40, fps=10), "--detections", "det.txt", "-o", "out")
    page = visit("out")
    page.click("#people-table td")
    expect(page.locator("#now")).to_have_text("0:02", timeout=60_000)
    assert page.evaluate("[video.currentTime, video.src.split('-').pop()]") == [
        pytest.approx(0.5, abs=0.11),
        "000h00m02s.mp4",
    ]


def test_what_is_drawn_becomes_a_command_that_runs(cli, visit):
    walkers({1: np.r_[215:480:10]}).save("my run's/tracks.parquet")
    cli("report", "my run's", "--line", "old=250,100,250,400")
    page = visit("my run's")
    picture = page.locator("#scene svg")

    def draw(tool, *points):
        page.click(f"text={tool}")
        for x, y in points:
            box = picture.bounding_box()
            scale = box["height"] / 480  # the picture is in the middle of a wider stage
            picture.click(position={"x": box["width"] / 2 + (x - 320) * scale, "y": y * scale})

    draw("Draw a line", (320, 100), (320, 400))
    page.locator("#drawn input").last.fill(NASTY)
    corners = [(200, 200), (400, 200), (400, 400), (200, 400)]
    draw("Draw a zone", *corners, corners[0])
    draw("Pick calibration points", *corners)
    for field, pixel in zip(page.locator("#drawn [type=number]").all(), np.ravel(corners), strict=True):
        field.fill(str(pixel / 100))
    program, *arguments = shlex.split(page.inner_text("#command"))
    assert program == "passerby" and cli(*arguments).code == 0

    assert rows_of("my run's/crossings.csv", "name") == [("old",), (NASTY,), ("zone 1",)]
    np.testing.assert_allclose(passerby.load("my run's").people.ground[0], [2.15, 3], atol=0.03)
    page = visit("my run's")
    assert page.is_visible("#above svg") and page.locator("#points tbody tr").count() == 4
    assert "estimated" not in page.inner_text("main")


def test_estimates_are_marked_and_bare_pages_open(cli, visit):
    tracks = walkers({1: np.r_[215:420:10]})
    camera = passerby.Camera(intrinsics=np.eye(3), pose=np.c_[np.eye(3), [0, 0, 100]], estimated=True)
    tracks.on_ground(camera).save("guessed/tracks.parquet")
    tracks[:0].save("empty/tracks.parquet")
    Path("a.txt").write_text(
        "# framerate: 5\n# id frame x/m y/m\n" + "".join(f"1 {n} {n / 4} 1\n" for n in range(20))
    )
    cli("convert", "a.txt", "metres/tracks.parquet")
    for folder, estimates in (("guessed", 3), ("empty", 0), ("metres", 0)):
        assert cli("report", folder, "--line", "2,0,2,5").code == 0
        page = visit(folder)
        assert page.locator(".tile").count() == 4 and page.locator(".badge:visible").count() == estimates
    assert "1 right" in page.inner_text("#totals")
