"""`learn`, its undo, and the files that no command may cost its user."""

import os
import threading
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from messages import messages
from reference import noisy

from rosenblatt import Perceptron, atomic, load, save
from rosenblatt.cli import learn


@pytest.fixture
def filter_(run, made_once):
    def make():
        texts, labels = messages(300)
        pl.DataFrame({"text": texts, "label": labels}).write_csv("texts.csv")
        Path("note.txt").write_text("a word from aunt Zenobia about lunch\n")
        run("train", "texts.csv", "-o", "m")

    made_once("filter", make)
    return Path("m")


def test_the_last_ten_learns_can_be_undone_exactly(run, filter_):
    versions = [filter_.read_bytes()]
    for n in range(12):
        run("learn", "m", "note.txt", "--as", ["spam", "ham"][n % 2])
        versions.append(filter_.read_bytes())
    for kept in [filter_, *Path(".m.undo").iterdir()]:
        with zipfile.ZipFile(kept) as archive:
            assert not any(b"enobia" in archive.read(name) for name in archive.namelist())
    for expected in versions[-2:-12:-1]:
        run("learn", "m", "--undo")
        assert filter_.read_bytes() == expected
    assert "no `learn` to undo" in run("learn", "m", "--undo", status=1).err


def test_undo_never_reaches_past_another_model(run, filter_):
    run("learn", "m", "note.txt", "--as", "spam")
    run("train", "iris", "-o", "other")
    filter_.write_bytes(Path("other").read_bytes())
    run("learn", "m", "--undo", status=1)
    run("train", "iris", "-o", "m")
    assert not Path(".m.undo").exists()
    run("learn", "new", "note.txt", "--as", "spam")
    assert "Removed" in run("learn", "new", "--undo").out
    assert not Path("new").exists()


def test_a_misspelled_class_is_refused(run, filter_):
    before = filter_.read_bytes()
    assert "Did you mean 'spam'?" in run("learn", "m", "note.txt", "--as", "spma", status=1).err
    assert filter_.read_bytes() == before
    result = run("learn", "m", "--as", "family", "--new-class", "--json", "note.txt").json
    assert result == {"rows": 1, "accuracy": 0, "now_right": 1, "new_classes": ["family"]}


def test_learn_predicts_each_row_before_it_learns_it(run):
    X, y = noisy(400, 3)
    pl.DataFrame(X).with_columns(label=y).write_csv("data.csv")
    run("train", "data.csv", "-o", "m")
    model, right = load("m"), []
    for row, label in zip(X, y.tolist(), strict=True):
        right.append(model.predict_one(row) == label)
        model.learn_one(row, label)
    result = run("learn", "m", "data.csv", "--json").json
    assert (result["accuracy"], result["now_right"]) == (
        np.mean(right),
        (model.predict(X) == y).sum(),
    )


def test_a_streamed_learn_makes_its_corrections(run, filter_):
    good = [
        f"{text} ref{chr(97 + n % 26)}{chr(97 + n // 26)}"
        for n, text in enumerate(messages(600, ("ham",), 1)[0])
    ]
    Path("lines.txt").write_text("\n".join(good))
    result = run("learn", "m", "lines.txt", "--as", "spam", "--memory", "50KB", "--json")
    assert "streamed" in result.err
    assert set(load("m").predict(good)) == {"spam"}


def test_a_bare_rule_learns_the_training_rows_of_a_file_with_a_test_set(run):
    X, y = noisy(100)
    np.savez("both.npz", X_train=X[:70], y_train=y[:70], X_test=X[70:], y_test=y[70:])
    save(Perceptron().fit(X, y), "m")
    assert run("learn", "m", "both.npz", "--json").json["rows"] == 70


def test_a_running_learn_does_not_put_back_the_model_that_train_replaced(run, filter_, monkeypatch):
    fresh, real = Perceptron().fit(*noisy()), learn.update
    saving = threading.Thread(target=save, args=(fresh, filter_))

    def slow(*arguments, **options):
        saving.start()
        saving.join(0.3)
        return real(*arguments, **options)

    monkeypatch.setattr(learn, "update", slow)
    run("learn", "m", "note.txt", "--as", "spam")
    saving.join()
    assert isinstance(load("m"), Perceptron)


def test_nor_the_one_that_another_program_replaced(run, filter_, monkeypatch):
    real = learn.update
    monkeypatch.setattr(
        learn, "update", lambda *a, **k: filter_.write_text("new") and real(*a, **k)
    )
    assert "replaced meanwhile" in run("learn", "m", "note.txt", "--as", "spam", status=1).err
    assert filter_.read_text() == "new"


@pytest.mark.parametrize(
    "words",
    [
        "train iris -o a1a",
        "train iris -o note.txt",
        "train iris --report a1a",
        "train iris --report m",
        "predict m note.txt -o a1a",
        "predict m note.txt -o other.model",
        "predict m note.txt -o texts.csv",
        "learn a1a note.txt --as spam",
    ],
)
def test_an_output_is_judged_by_what_the_file_holds(run, filter_, words):
    Path("a1a").write_text("-1 3:1 11:1\n+1 5:1 7:1\n" * 9)
    Path("other.model").write_bytes(filter_.read_bytes())
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run(*words.split(), status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_earlier_output_of_the_same_kind_is_replaced_whatever_its_name(run):
    for _ in range(2):
        run("train", "iris", "-o", "m.csv", "--report", "page")
        run("predict", "m.csv", "iris", "-o", "out.model")
    assert len(Path("out.model").read_text().splitlines()) == 151


def test_a_bad_test_file_does_not_cost_the_model(run, filter_):
    result = run("train", "iris", "--test", "note.txt", "-o", "iris.model", status=1)
    assert "Accuracy" in result.out and "note.txt" in result.err
    assert load("iris.model").n_rows_ == 150


@pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)(), reason="only root can give files away")
def test_root_leaves_a_users_files_theirs(run, filter_):
    os.chown(filter_, 1234, 1235)
    filter_.chmod(0o640)
    run("learn", "m", "note.txt", "--as", "spam")
    files = [filter_, *Path().glob(".m.*"), *Path(".m.undo").iterdir()]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in files} == {(1234, 1235)}
    assert {path.stat().st_mode & 0o777 for path in (files[0], files[-1])} == {0o640}


def test_a_file_that_a_reader_holds_is_replaced_once_it_lets_go(run, filter_, monkeypatch):
    """As on Windows."""
    real, refusals = os.replace, [PermissionError()] * 2

    def replace(*paths):
        if refusals:
            raise refusals.pop()
        real(*paths)

    monkeypatch.setattr(atomic, "_TRIES", 5)
    monkeypatch.setattr(os, "replace", replace)
    run("train", "iris", "-o", "m")
    assert load("m").n_rows_ == 150
