import os
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from passerby.cli.app import main

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside data, which is not part of the repository."""
    folder = Path(os.environ.get("PASSERBY_DATA", ROOT.parent / "shared"))
    if not (folder / "sequences").is_dir():
        pytest.skip(f"no outside data at {folder}; set PASSERBY_DATA")
    return folder


@pytest.fixture(scope="session")
def street():
    """The first twelve frames of the example clip, at 10 fps."""
    from passerby import read

    return [frame.image for frame in islice(read(ROOT / "examples" / "pets.mp4"), 12)]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `passerby` in an empty folder. `code` is 0, another number, or the one line of an error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["passerby", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        assert "\n" not in str(stop.value.code)
        printed = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=printed.out, err=printed.err)

    return run
