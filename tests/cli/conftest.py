import sys
from types import SimpleNamespace

import pytest

from passerby.cli.app import main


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
