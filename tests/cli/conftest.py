import json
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
