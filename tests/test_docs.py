"""The examples in the manual and in docstrings run, and the manual's links lead somewhere."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest
import soundfile
from matplotlib import pyplot
from messages import write_mail

from rosenblatt.cli import main

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON = r"```python\n(.*?)```"
# Commands, and any block that follows with lines of what they print.
SHELL = r"```sh\n(.*?)```(?:\n\n```output\n(.*?)```)?"
WITH_DOCTESTS = sorted(
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "src").rglob("*.py")
    if ">>> " in path.read_text("utf-8")
)


def examples(pattern):
    found = {page.name: re.findall(pattern, page.read_text("utf-8"), re.S) for page in PAGES}
    return [pytest.param(blocks, id=name) for name, blocks in found.items() if blocks]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, random, n = tmp_path_factory.mktemp("files"), np.random.default_rng(0), 1_000
    age, plan = random.integers(18, 80, n), random.choice(["basic", "pro"], n)
    churn = random.random(n) < np.where(np.where(plan == "pro", age > 70, age < 40), 0.8, 0.05)
    frame = pl.DataFrame({"id": [f"C-{1_001 + row}" for row in range(n)], "age": age, "plan": plan})
    frame = frame.with_columns(churn=np.where(churn, "yes", "no"))
    frame.write_csv(folder / "customers.csv")
    frame.drop("churn").head(20).write_csv(folder / "new.csv")
    (folder / "parts").mkdir()
    for number, part in enumerate(frame.iter_slices(n // 4)):
        part.write_csv(folder / "parts" / f"{number}.csv")
    area, zone = random.uniform(30, 200, n).round(), random.choice(["centre", "edge"], n)
    price = (area * np.where(zone == "centre", 5_000, 3_000) * random.normal(1, 0.08, n)).round(-3)
    homes = pl.DataFrame({"area": area.astype(int), "zone": zone, "price": price.astype(int)})
    homes.write_csv(folder / "homes.csv")
    homes.drop("price").head(3).write_csv(folder / "listings.csv")
    fan, voice = random.normal(0, 0.1, 16_000), 0.02 * np.sin(np.arange(16_000) / 5)
    soundfile.write(folder / "fan.wav", fan, 8_000)
    soundfile.write(folder / "voice.wav", voice + np.convolve(fan, [0.6, -0.3], "same"), 8_000)
    write_mail(folder / "Mail", 250)
    shutil.copy(min((folder / "Mail/ham").iterdir()), folder / "message.eml")
    return folder


@pytest.fixture
def users_files(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.filterwarnings("ignore::rosenblatt.DivergenceWarning")
@pytest.mark.parametrize("blocks", examples(PYTHON))
def test_python_examples(users_files, blocks):
    pyplot.switch_backend("agg")
    exec("\n".join(blocks), {"__name__": "__main__"})
    pyplot.close("all")


def test_a_bare_import_gives_every_name_that_the_examples_use():
    source = "".join(block for page in examples(PYTHON) for block in page.values[0])
    names = {*re.findall(r"(?<!from )\brosenblatt(?:\.\w+)+", source)}
    program = "\n".join(["import rosenblatt", *sorted(names)])
    subprocess.run([sys.executable, "-c", program], check=True)


def run(line):
    """A plain command runs in this process, which is far quicker. The shell takes any other."""
    program, *words = shlex.split(line, comments=True) or [""]
    source = os.devnull
    if words[-2:-1] == ["<"]:
        *words, _, source = words
    if program != "rosenblatt" or re.search(r"[|<>&;$]", " ".join(words)):
        return subprocess.run(["sh", "-ec", line]).returncode
    with open(source) as stream, mock.patch("sys.stdin", stream):
        return main(words)


def wording(text):
    """The lines, with every number alike, since last digits differ among machines."""
    return [" ".join(re.sub(r"[-+]?\d[\d,.]*", "0", line).split()) for line in text.splitlines()]


@pytest.mark.skipif(not shutil.which("sh"), reason="there is no shell")
@pytest.mark.parametrize("blocks", examples(SHELL))
def test_shell_examples(users_files, coarse_pictures, blocks, capfd):
    for source, shown in blocks:
        assert not re.search("pip install|--scheduler", source), "Tests stay on this machine."
        for line in source.replace("\\\n", "").splitlines():
            assert run(line) == 0, capfd.readouterr().err
        printed = ["", "...", *wording("".join(capfd.readouterr()))]
        assert [line for line in wording(shown) if line not in printed] == []


@pytest.mark.parametrize("module", WITH_DOCTESTS)
def test_docstring_examples(module):
    result = doctest.testmod(import_module(module))
    assert (result.failed, result.attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
