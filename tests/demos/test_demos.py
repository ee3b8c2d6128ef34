import code
import html
import os
import re
import subprocess
import sys

import pytest
from PIL import Image

from rosenblatt import demos
from rosenblatt.report.page import Picture

pytestmark = pytest.mark.slow

PRINTED = {
    "iris": ["2, 2, 3, 2, 1, 0", "weights: -0.68, 1.82", "bias: -0.4"],
    "and-gate": ["positive 2, 1 -3 2, 3, 3, 2, 1, 0", "mistake 3, 2 -4", "1 1 0 spam"],
    "two-clouds": ["last 98% 96.9% 91%", "average 99% 98.1% 95%", "pocket"],
    "learning-rate": ["≈ 0.000494", "50, 2232.1706, … 7.813e+28", "48.066525, … 40.236099", "2.43"],
    "standardise": ["50, 33.830432, … 2.571995", "-0.126516, 1.10509"],
    "sgd": ["0.201372, 0.071378, … 0.024966", "end: 0.086343", "-0.157458, 1.06897 0.0222173"],
    "dual": ["7 3 (1, 1) -3 (2, 0, 5)", "R²: 26", "γ²: 0.2222", "mistake bound: 117"],
    "noise-cancelling": ["0.03 (0.72, -0.61) 37 dB", "0.3 (0.72, -0.61) 16 dB"],
    "xor": ["4, 4, 4, 4, 4, 4, 4, 4, 4, 4", "witness: (0.5, 0.5)", "kernel's accuracy: 100%"],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", demos.DEMOS)
def test_a_demo_prints_the_books_numbers_and_writes_its_figures(tmp_path, name):
    shown = []
    page = demos.run([name], tmp_path / "new" / "folder", shown.append)
    printed = " ".join(" ".join(shown).split())
    assert [text for text in PRINTED[name] if text not in printed] == []
    figures = list(page.parent.glob(f"{name}-*.png"))
    assert len(figures) == page.read_text(encoding="utf-8").count("<img ") >= 2
    for figure in figures:
        with Image.open(figure) as image:
            assert image.convert("L").getextrema() == (0, 255)


@pytest.mark.parametrize("name", demos.DEMOS)
def test_the_code_on_the_page_runs_when_pasted_at_the_prompt(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Picture, "png", b"")  # The test above draws them.
    shown = []
    page = demos.run([name], tmp_path, shown.append).read_text(encoding="utf-8")
    prompt = code.InteractiveConsole()
    for line in html.unescape(re.search("<pre.*?>(.*?)</pre>", page, re.S)[1]).splitlines():
        prompt.push(line)
    printed = capsys.readouterr()
    assert printed.err == "" and shown[0] in printed.out
    written = {file.name for file in (tmp_path / f"my-{name}").iterdir()}
    assert written == {file.name for file in tmp_path.glob(f"{name}*")}


def test_an_unknown_name_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match=r"no demo 'irises'.*and-gate"):
        demos.run(["iris", "irises"], tmp_path / "out", print)
    assert not (tmp_path / "out").exists()


def test_demos_need_no_display_and_leave_matplotlib_alone(tmp_path):
    program = """
import sys
from rosenblatt import demos
assert not {"matplotlib", "numpy"} & set(sys.modules)
import matplotlib
before = repr(matplotlib.rcParams)
page = demos.run(["dual", "and-gate"], sys.argv[1], str)
assert page.read_bytes().count(b"<section") == 2
assert "matplotlib.pyplot" not in sys.modules and repr(matplotlib.rcParams) == before
"""
    environment = {**os.environ, "MPLBACKEND": "TkAgg", "DISPLAY": ""}
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True, env=environment)
