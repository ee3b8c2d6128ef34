"""What a process loads, and what it survives."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from rosenblatt import Classifier, save
from rosenblatt.cli import _is_closed_pipe

pytestmark = pytest.mark.slow


def python(*words, **options):
    return subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, timeout=300, **options
    )


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    size, kind = random.lognormal(0, 2, 200), random.choice(["a", "b"], 200)
    frame = pl.DataFrame(
        {
            "size": pl.Series(size).scatter(3, None),
            "kind": kind,
            "label": (size > 1) ^ (kind == "a"),
        }
    )
    frame.write_csv("data.csv")
    save(Classifier().fit(frame.drop("label"), frame["label"]), "m")


@pytest.mark.parametrize("command", ["predict", "evaluate", "explain", "learn"])
def test_a_small_table_loads_only_what_it_needs(table, command):
    result = python("-X", "importtime", "-m", "rosenblatt", command, "m", "data.csv")
    heavy = ["sklearn"] if command == "learn" else ["sklearn", "numba", "scipy"]
    assert (result.returncode, [name for name in heavy if f" {name}\n" in result.stderr]) == (0, [])


def test_the_uncompiled_loops_give_the_compiled_result(table):
    script = "from rosenblatt.cli import main; main('explain m data.csv --json --rows 200'.split())"
    plain, compiled = (python("-c", start + script).stdout for start in ("", "import numba; "))
    assert plain == compiled != ""


FORKED = """
import multiprocessing, numpy as np, polars as pl, rosenblatt
X = np.random.default_rng(0).normal(size=(200_000, 5))
frame = pl.DataFrame(X).with_columns(kind=pl.lit("a"))
plain, mixed = (rosenblatt.Classifier().fit(rows, X[:, 0] > 0) for rows in (X, frame))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print((pool.apply(plain.predict, [X]) == plain.predict(X)).all())
    for call, given in (mixed.predict, frame.head(9).to_dicts()), (rosenblatt.read, "iris"):
        try:
            pool.apply(call, [given])
        except RuntimeError as error:
            print(error)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_pool_works_or_names_the_cure():
    worked, *errors = python("-c", FORKED).stdout.splitlines()
    assert (worked, ['"spawn"' in error for error in errors]) == ("True", [True, True])


ONE_LOOP = """
import numpy as np
import polars as pl
from rosenblatt.engine.order import shuffled
print(shuffled(np.arange(5, dtype="u4"), 0, 0))
"""
FULL_DISK = """
from numba.core.caching import IndexDataCacheFile
def full(*_): raise OSError(28, "No space left on device")
IndexDataCacheFile._save_data = full
"""


def test_a_damaged_or_full_cache_only_costs_compiling(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    expected = python("-c", FULL_DISK + ONE_LOOP, env=environment).stdout
    assert expected == python("-c", ONE_LOOP, env=environment).stdout != ""
    for suffix in ("nbc", "nbi"):
        (path,) = tmp_path.rglob(f"*.{suffix}")
        path.write_bytes(path.read_bytes()[:40])
        assert python("-c", ONE_LOOP, env=environment).stdout == expected
        assert path.stat().st_size > 40


def test_after_a_first_run_no_kind_of_table_compiles(table, tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert "Compiling" in python("-m", "rosenblatt", "train", "iris", env=environment).stderr
    (tmp_path / "sparse.svm").write_text(
        "".join(f"{n % 2} {n % 9 + 1}:1 {n + 20}:2\n" for n in range(60))
    )
    (tmp_path / "texts.csv").write_text(
        "text,label\n" + "see you at lunch,a\nwin a cash prize now,b\n" * 9
    )
    random = np.random.default_rng(0)
    x, kind = random.uniform(-1, 1, 3_000), random.choice(list("pqr"), 3_000)
    label = (abs(x) * 9 + (kind == "p")).astype(int) % 6
    pl.DataFrame({"x": x, "kind": kind, "label": label}).write_csv(tmp_path / "bent.csv")
    vocabulary = ["".join(word) for word in random.choice(list("abcdefgh"), (30_000, 6))]
    lines = (f"{' '.join(vocabulary[n::1_000])},c{n % 150}\n" for n in range(1_000))
    (tmp_path / "classes.csv").write_text("text,label\n" + "".join(lines))
    for words in (
        "train bent.csv -o m",
        "learn m bent.csv",
        "train classes.csv",
        "train data.csv -o m --balanced",
        "learn m data.csv",
        "train sparse.svm -o m --memory 1KB",
        "learn m sparse.svm",
        "train texts.csv -o m",
        "learn m texts.csv --as a",
        "explain m texts.csv",
    ):
        result = python("-m", "rosenblatt", *words.split(), env=environment)
        assert (result.returncode, "Compiling" in result.stderr) == (0, False), words


def test_a_closed_pipe_as_windows_reports_it(monkeypatch):
    error = OSError(22, "Invalid argument")
    assert not _is_closed_pipe(error)
    monkeypatch.setattr(sys, "platform", "win32")
    assert _is_closed_pipe(error)
    assert not _is_closed_pipe(OSError(22, "Invalid argument", "a:b.csv"))
