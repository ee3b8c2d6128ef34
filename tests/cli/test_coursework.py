"""`train`'s flags for coursework."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference import noisy
from sklearn.preprocessing import scale

from rosenblatt import Perceptron

LI_HANG = "x1,x2,y\n3,3,1\n4,3,1\n1,1,-1\n"


def test_li_hangs_example(run):
    Path("li.csv").write_text(LI_HANG)
    result = run("train", "li.csv", "--unscaled", "--file-order", "--trace", "-o", "li.model")
    printed = " ".join(result.out.split())
    assert "4 3 3 (0, 0) -2 5 4 1 (3, 3) -1" in printed
    assert "7 updates in 6 epochs; it converged" in printed and "x1 1 x2 1 (bias) -3" in printed
    assert run("evaluate", "li.model", "li.csv", "--json").json["accuracy"] == 1


@pytest.mark.parametrize(
    ("flags", "plays"),
    [("--trace", True), ("--trace --rule adaline", False), ("--rule kernel", False)],
)
def test_the_page_of_an_exercise_shows_that_very_run(run, flags, plays):
    Path("li.csv").write_text(LI_HANG)
    order = ["--file-order"] * plays
    run("train", "li.csv", "--unscaled", "--report", "page.html", *order, *flags.split())
    page = Path("page.html").read_text("utf-8")
    assert "3 of 3 right" in page and "<img" in page
    assert ("Update 7 of 7: epoch 5, row 3" in page) == ("<dd>(1, 1)</dd>" in page) == plays


def test_pocket_with_50_updates(run):
    X, y = noisy(600, 4)
    np.savetxt("train.dat", np.c_[X, y][:300], fmt=["%.17g"] * 4 + ["%d"])
    np.savetxt("test.dat", np.c_[X, y][300:], fmt=["%.17g"] * 4 + ["%d"])
    flags = ["--keep", "pocket", "--max-updates", 50, "--ties", "negative", "--seed", 3, "--json"]
    found = run("train", "train.dat", "--test", "test.dat", "--unscaled", *flags).json
    model = Perceptron(keep="pocket", max_updates=50, ties="negative", random_state=3)
    assert found["weights"] == model.fit(X[:300], y[:300]).coef_.tolist()
    assert (found["updates"], found["test"]["accuracy"]) == (50, model.score(X[300:], y[300:]))


def test_file_order_on_scaled_features(run):
    X, y = noisy(100, 3)
    np.savetxt("rows.dat", np.c_[X, y], fmt=["%.17g"] * 3 + ["%d"])
    found = run("train", "rows.dat", "--file-order", "--epochs", 2, "--json").json
    model = Perceptron(max_iter=2, shuffle=False).fit(scale(X), y)
    assert found["updates"] == model.n_updates_
    assert_allclose(found["weights"], model.coef_, rtol=0.02)
    assert "column 3 (scaled)" in run("train", "rows.dat", "--file-order").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--trace", "needs --unscaled"),
        ("--rule adaline --keep pocket", "has no --keep"),
        ("--unscaled --costs 1:2", "has no --costs"),
        ("--file-order --memory 1GB", "in memory"),
        ("--unscaled", "gaps in 'x2'"),
    ],
)
def test_what_cannot_be_done_is_named(run, flags, message):
    Path("li.csv").write_text(LI_HANG + "5,,1\n")
    assert message in run("train", "li.csv", "--label", "y", *flags.split(), status=1).err


def test_a_saved_rule_reads_a_file_as_it_was_read_in_training(run):
    X, y = noisy(100, 3)
    Path("rows.csv").write_text(
        "".join(f"{a},{['no', 'yes'][k]},{b},{c}\n" for (a, b, c), k in zip(X, y, strict=True))
    )
    flags = ["--label", 2, "--ignore", "column 3", "--json", "-o", "rule.model"]
    found = run("train", "rows.csv", "--unscaled", *flags).json
    assert found["features"] == ["column 1", "column 4"]
    again = run("evaluate", "rule.model", "rows.csv", "--json").json
    assert again["confusion"] == found["training"]["confusion"]
