import json
import shutil
from typing import NamedTuple

import pytest

from rosenblatt.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def command(*words, status=0):
        result = Result(main([str(word) for word in words]), *capfd.readouterr())
        assert result.status == status, result.err
        return result

    return command


@pytest.fixture
def made_once(run, tmp_path, tmp_path_factory):
    """Fills the test's folder by calling `make`, or with copies of what an earlier call made."""

    def fill(name, make):
        if (kept := tmp_path_factory.getbasetemp() / f"made-{name}").exists():
            shutil.copytree(kept, tmp_path, dirs_exist_ok=True)
        else:
            make()
            shutil.copytree(tmp_path, kept)

    return fill
