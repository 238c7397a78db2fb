"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from clips import write_clip
from conftest import ROOT

from passerby.cli.app import app

PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    lines = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines())
    return [words[words.index("passerby") + 1 :] for words in lines if "passerby" in words]


@pytest.fixture
def desk(cli, street):
    """The files that the examples name."""
    images = [image[128:352, 192:704] for image in street]
    for folder in ("recorder", "photos", "MOT17-09/gt"):
        Path(folder).mkdir(parents=True)
    for name in ("video", "street", "crowd", "recorder/20260504_081500", "recorder/20260504_081501"):
        write_clip(f"{name}.mp4", images[:10], fps=10)
    cv2.imwrite("photos/a.jpg", images[0])
    Path("MOT17-09/gt/gt.txt").write_text("1,1,62,91,33,92,1,1,1\n")
    calibration = cv2.FileStorage("calibration.xml", cv2.FILE_STORAGE_WRITE)
    calibration.write("camera_matrix", np.array([[1100.0, 0, 256], [0, 1100, 112], [0, 0, 1]]))
    calibration.write("rvec", np.array([1.871, 0, 0]))
    calibration.write("tvec", np.array([0, 5.732, 1.773]))
    calibration.release()
    return cli


def test_the_readmes_commands_work_in_turn(desk):
    for words in commands("README.md"):
        if words[0] != "adapt":  # it takes minutes, and has its own tests
            expanded = [path for word in words for path in sorted(Path().glob(word)) or [word]]
            assert desk(*expanded).code == 0, words
    for name in ("out/report.html", "site/counts.csv", "site/check.mp4", "walks.txt", "people.json"):
        assert Path(name).stat().st_size > 100


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/formats.md", "docs/own-detector.md"])
def test_the_examples_run_and_print_what_they_say(page, desk, capsys):
    if page == "docs/formats.md":
        desk("track", "street.mp4", "-o", "out", "--no-video")
    names = {}
    for example in blocks(page, "python"):
        exec(example, names)
        printed = capsys.readouterr().out.splitlines()
        if promised := re.findall(r"print\(.*\)  # (.*)", example):
            assert printed == promised
    assert "passerby" in names


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_exists(page):
    known = typer.main.get_command(app).commands
    for name, *words in commands(page):
        options = {option for parameter in known[name].params for option in parameter.opts}
        assert {word.split("=")[0] for word in words if re.match("--?[a-z]", word)} <= options


@pytest.mark.parametrize("page", PAGES)
def test_links_and_named_modules_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", PAGES[page])):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
    for name in re.findall(r"[`\s]([\w/]+\.py)\b", PAGES[page]):
        assert any(ROOT.glob(f"[sbt]*/**/{name}")) or (ROOT / name).exists(), name
