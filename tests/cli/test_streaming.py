import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
from messages import messages
from numpy.testing import assert_allclose
from reference import noisy
from sklearn.datasets import dump_svmlight_file

from rosenblatt import load
from rosenblatt.streaming import files, memory
from rosenblatt.streaming.buckets import Buckets

pytestmark = pytest.mark.slow

# A file is streamed if it takes over a quarter of this.
SMALL = ("--memory", "1600KB")


@pytest.fixture(autouse=True)
def nothing_is_left_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert not list(scratch.iterdir())


def sorted_clouds(n_rows=40_000, seed=0):
    y = np.arange(n_rows) * 2 // n_rows
    X = np.random.default_rng(seed).normal(size=(n_rows, 2)) + 2 + 2 * y[:, None]
    return pl.DataFrame({"a": X[:, 0].round(3), "b": X[:, 1].round(3), "class": y})


def accuracies(run, data, test, *flags):
    results = [run("train", data, "--test", test, "--json", *flags, *more) for more in ((), SMALL)]
    assert ["streamed" in result.err for result in results] == [False, True]
    assert results[0].json["rows"] == results[1].json["rows"]
    return [result.json["test"]["accuracy"] for result in results]


@pytest.mark.parametrize("rule", [(), ("--rule", "adaline"), ("--rule", "adaline-sgd")])
def test_a_file_sorted_by_class_trains_as_in_memory(run, rule):
    sorted_clouds().write_csv("data.csv")
    sorted_clouds(seed=1).write_csv("test.csv")
    whole, streamed = accuracies(run, "data.csv", "test.csv", *rule)
    assert streamed > max(0.91, whole - 0.003)


def test_parquet_parts_svmlight_and_text(run):
    for n, part in enumerate(sorted_clouds().iter_slices(9_000)):
        part.write_parquet(f"part-{n}.parquet")
    X, y = noisy(10_000, 40)
    order = np.argsort(y)
    dump_svmlight_file(np.where(abs(X) > 1.3, X, 0)[order].round(2), y[order], "data.svm")
    for name, seed in ("text.csv", 0), ("more.csv", 1):
        texts, labels = messages(10_000, seed=seed)
        pl.DataFrame({"text": texts, "label": labels}).sort("label").write_csv(name)
    for data, test in [("part-*.parquet",) * 2, ("data.svm",) * 2, ("text.csv", "more.csv")]:
        whole, streamed = accuracies(run, data, test)
        assert streamed > whole - 0.005, data


def test_a_category_a_class_and_a_decimal_that_first_appear_at_the_end(run):
    lines = [f"{n % 7},{'ab'[n % 2]},{'xy'[n % 2]}" for n in range(70_000)]
    Path("data.csv").write_text("\n".join(["n,kind,label", *lines, *["2.5,c,z"] * 40]))
    assert run("train", "data.csv", *SMALL, "-o", "m", "--json").json["classes"] == [*"xyz"]
    assert load("m").predict_one({"n": 2.5, "kind": "c"}) == "z"


def test_the_first_block_does_not_decide_what_the_columns_are(run):
    random = np.random.default_rng(0)
    texts, labels = messages(4_000)
    late_text = {"said": ["ok"] * 12_000 + texts, "n": 1, "label": ["ham"] * 12_000 + labels}
    products = random.integers(8_000, size=60_000)
    many_values = {"sku": [f"P{n}" for n in products], "n": 1, "label": products % 2}
    for columns, role in (late_text, "text"), (many_values, "category"):
        pl.DataFrame(columns).write_csv("data.csv")
        result = run("train", "data.csv", *SMALL, "-o", "m", "--json")
        assert "streamed" in result.err and result.json["accuracy"] > 0.95
        assert next(iter(load("m").encoder_.layout.roles.values())) == role
    lines = [
        f"{label} 1:{random.random():.3f}{' 2:1' * label}"
        for label in (0, 1)
        for _ in range(20_000)
    ]
    Path("data.svm").write_text("\n".join(lines))
    assert accuracies(run, "data.svm", "data.svm") == [1, 1]


def test_predict_evaluate_and_learn_in_blocks(run):
    sorted_clouds().write_csv("data.csv")
    sorted_clouds(40).write_csv("few.csv")
    run("train", "few.csv", "-o", "m")
    assert run("predict", "m", "data.csv", *SMALL).out == run("predict", "m", "data.csv").out
    whole, streamed = (run("evaluate", "m", "data.csv", "--json", *f).json for f in ((), SMALL))
    assert streamed["confusion"] == whole["confusion"]
    assert_allclose(streamed["log_loss"], whole["log_loss"])
    assert "Learned 40,000 rows" in run("learn", "m", "data.csv", *SMALL).out
    assert run("evaluate", "m", "data.csv", "--json").json["accuracy"] > 0.915


def test_repeated_messages_do_not_inflate_a_streamed_accuracy(run):
    random = np.random.default_rng(0)
    texts = [" ".join(map("".join, random.choice([*"abcdefgh"], (8, 6)))) for _ in range(1_000)]
    frame = pl.DataFrame({"text": texts, "label": random.choice(["ham", "spam"], 1_000)})
    pl.concat([frame] * 10).write_csv("data.csv")
    result = run("train", "data.csv", *SMALL, "--json", "--report", "page.html")
    assert result.json["accuracy"] < 0.62
    assert "streamed" in result.err and "rows/s" in result.err


def test_a_broken_last_line_is_named_and_cleaned_up_after(run):
    sorted_clouds().write_csv("data.csv")
    with open("data.csv", "a") as file:
        file.write("1,oops,1\n")
    assert "40002" in run("train", "data.csv", *SMALL, "-o", "m", status=1).err.replace(",", "")
    assert sorted(os.listdir()) == ["data.csv", "scratch"]


# Ends the process in the third epoch as a kill would, with no clean-up.
KILLED = """
import os, sys
from rosenblatt.cli import inputs, main
from contextlib import nullcontext
inputs.row_progress = lambda: nullcontext(lambda stage, *_: stage == "Epoch 3" and os._exit(9))
main(sys.argv[1:])
"""


@pytest.mark.parametrize("stop", ["kill", "ctrl-c", "full disk"])
def test_a_stopped_run_resumes_to_the_same_model(run, monkeypatch, stop):
    sorted_clouds().write_csv("data.csv")
    run("train", "data.csv", *SMALL, "-o", "whole")
    words, epochs, interrupt = ["train", "data.csv", *SMALL, "-o", "m"], [], stop != "kill"
    real = Buckets.epochs

    def watched(self, steps, state, count):
        for tally in real(self, steps, state, count):
            if interrupt and state.epochs == 2:
                raise KeyboardInterrupt if stop == "ctrl-c" else OSError(28, "No space left")
            epochs.append(state.epochs)
            yield tally

    monkeypatch.setattr(Buckets, "epochs", watched)
    if interrupt:
        run(*words, status=130 if stop == "ctrl-c" else 1)
    else:
        assert subprocess.run([sys.executable, "-c", KILLED, *words]).returncode == 9
    assert not os.listdir("scratch")
    assert (Path("m").exists(), Path("m.checkpoint").exists()) == (False, True)
    epochs, interrupt = [], False
    run(*words)
    assert epochs[0] == 2
    assert Path("m").read_bytes() == Path("whole").read_bytes()
    assert not Path("m.checkpoint").exists()


def test_a_run_resumes_although_more_memory_is_free(run, monkeypatch):
    sorted_clouds().write_csv("data.csv")
    monkeypatch.setattr(files, "free_memory", lambda: 2_000_000)
    with monkeypatch.context() as patch:
        patch.setattr("rosenblatt.cli.train.save", lambda *_: sys.exit(1))
        with pytest.raises(SystemExit):
            run("train", "data.csv", "-o", "m")
    run("train", "data.csv", "-o", "whole")
    monkeypatch.setattr(files, "free_memory", lambda: 10**10)
    assert "Resuming" in run("train", "data.csv", "-o", "m").err
    assert Path("m").read_bytes() == Path("whole").read_bytes()


@pytest.mark.parametrize(
    ("groups", "limit"),
    [
        ("0::/", "memory.max"),
        ("0::/a/b", "a/memory.max"),
        ("4:memory:/docker/x", "memory/memory.limit_in_bytes"),
    ],
)
def test_a_containers_limit_bounds_the_memory(tmp_path, monkeypatch, groups, limit):
    (tmp_path / "own").write_text(groups)
    (tmp_path / limit).parent.mkdir(exist_ok=True)
    (tmp_path / "memory.max").write_text("max")
    (tmp_path / limit).write_text(str(psutil.Process().memory_info().rss + 10**8))
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    assert memory.free_memory() == pytest.approx(10**8, rel=0.2)


def test_a_block_of_short_numbers_fits_its_share_of_the_budget(tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c,label\n" + "1,2,3,0\n4,5,6,1\n" * 50_000)
    source = files.Files(str(tmp_path / "a.csv"), memory=4_000_000)
    sizes = [table.X.estimated_size() for table, _ in source.blocks_ahead()]
    assert sum(sizes) == 100_000 * 3 * 8
    assert np.median(sizes) <= source.block_bytes


def test_the_kernel_rule_cannot_stream(run):
    sorted_clouds().write_csv("data.csv")
    assert "linear" in run("train", "data.csv", *SMALL, "--rule", "kernel", status=1).err
