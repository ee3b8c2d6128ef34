"""What the player says at each step, and the pictures of a page."""

import re
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from rosenblatt import Classifier, DataWarning, Perceptron, plot
from rosenblatt.report import Section
from rosenblatt.report.player_sums import WorkedRun
from rosenblatt.report.textbook_run import textbook_run
from rosenblatt.table import Table

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]], ["ham", "ham", "ham", "spam"]
NAMES = {"F": Fraction, "V": np.array}
POINTS = np.random.default_rng(0).normal(size=(12, 2))


def play(X, y, **settings):
    section = Section("a", "A")
    model = Perceptron(shuffle=False, trace=True, keep="last", **settings).fit(X, y)
    section.player(model, X, y, ["first", "second"])
    return model, section.blocks[-1][1]


def said(run, *names):
    lines = (line for step in run["steps"] for line in step["lines"])
    return [" ".join(text.split()) for name, text in lines if name in names]


def by_hand(text):
    """The value of a printed sum, in exact fractions."""
    text = text.replace("−", "-").replace("×", "*")
    text = re.sub(r"\d[\d.]*(e[-+]\d+)?", r"F('\g<0>')", text)
    return eval(re.sub(r"\((?=[^,+*]*,)(-?F[^,]*, -?F[^)]*\))\)", r"V([\1])", text), NAMES)


@pytest.mark.parametrize("rate", [1, 0.1])
@pytest.mark.parametrize(("scale", "decimals"), [(1, 1), (300, 2), (5e4, 1), (1e-3, 6)])
def test_the_sums_check_by_hand(scale, decimals, rate):
    model, run = play((POINTS * scale).round(decimals), np.arange(12) % 2, eta0=rate, max_iter=5)
    sums = said(run, "Score", "w + ηyx", "b + ηy")
    assert len(sums) == 3 * len(model.trace_["row"])
    for line in sums:
        left, right = line.removeprefix("w·x + b = ").split(" = ")
        assert np.all(by_hand(left) == by_hand(right)), line
    last = said(run, "w + ηyx")[-1].split(" = ")[1]
    assert by_hand(last).astype(float) == pytest.approx(model.coef_[0])


def test_the_sums_of_several_classes_reach_the_models_weights():
    model, run = play(POINTS.round(2), np.arange(12) % 3, multiclass="joint", max_iter=3)
    weights = {}
    for line in said(run, "Raise", "Lower"):
        name, left, right = re.match(r"(.*): w = (.*) = (.*), b", line).groups()
        assert np.all(by_hand(left) == by_hand(right))
        weights[name] = by_hand(right).astype(float)
    assert np.allclose([weights[name] for name in sorted(weights)], model.coef_)


@pytest.mark.parametrize("X", [POINTS, POINTS.round() * 1e20])
def test_rounded_sums_say_so(X):
    _, run = play(X, np.arange(12) % 2, max_iter=2)
    for line in said(run, "Score"):
        left, sign, right = re.split(" ([=≈]) ", line.removeprefix("w·x + b = "))
        assert sign == "≈" or by_hand(left) == by_hand(right)
    for step in run["steps"]:
        assert ("≈" in dict(step["lines"])["Score"]) <= ("Rounded" in dict(step["lines"]))
    assert said(run, "Rounded")


def test_a_score_of_zero_is_worded_by_the_tie_rule():
    _, run = play(*GATE, ties="positive")
    assert said(run, "Mistake")[-1] == "In this run, a score of 0 predicts spam."
    assert said(run, "End") == ["Converged: epoch 6 passed over every row without a mistake."]
    _, run = play([[1, 0], [0, 0]], ["ham", "spam"], ties="positive")
    assert said(run, "Now")[1] == "The row scores 0, which predicts spam: right."
    _, run = play([[3, 0], [-1, 0], [0, 5]], ["ham", "ham", "spam"], ties="positive")
    assert said(run, "Now")[1] == "The row scores 0, which predicts spam: still wrong."
    _, run = play([[3, 0], [-1, 0], [0, 5]], ["ham", "ham", "spam"], ties="mistake")
    assert said(run, "Mistake")[0] == "In this run, a score of 0 counts as a mistake."
    assert "The row scores 0, which still counts as a mistake." in said(run, "Now")


def test_a_tie_that_binary_rounding_broke_is_owned_up_to():
    lines = WorkedRun(["ham", "spam"], 0.1, "positive").update(np.zeros(2), 1, [0])
    assert "binary rounding" in dict(lines)["Mistake"]


def with_an_outlier():
    X = abs(POINTS * [20, 30_000]).round()
    X[0, 1] = 9_999_999
    return X, np.arange(12) % 2


def test_an_outlier_is_marked_at_the_edge():
    _, run = play(*with_an_outlier(), max_iter=2)
    heights = [y for each in run["classes"] for _, y in each["points"]]
    assert len(heights) == 11 and np.ptp(heights) > run["canvas"].height / 2
    assert run["notes"] == ["Not drawn: 1 far outside."]
    assert run["steps"][0]["cause"][1] == run["canvas"].top and said(run, "Ring")


def test_the_reports_run_names_the_outlier_that_it_leaves_out():
    X, y = with_an_outlier()
    X, y = pl.DataFrame(X, ["age", "income"]), pl.Series(y)
    (_, words), (_, run) = textbook_run(Classifier().fit(X, y), Table(X, y)).blocks
    assert "on 11 of the rows" in words and "far from the rest: row 1." in words
    assert run["steps"][0]["title"].endswith("row 2")
    assert len({y for each in run["classes"] for _, y in each["points"]}) > 8


def test_a_picture_with_letters_that_no_font_has_warns_once():
    section = Section("a", "A")
    names = ["\U00016e40\U00016e41", "η"]  # Medefaidrin, a script that few fonts cover.
    if plot.fonts.font_with(names[0][0]):
        pytest.skip("a font for this script is installed")
    plot.scatter(*GATE, section.axes("rows", ""), feature_names=names)
    with pytest.warns(DataWarning, match=f"has '{names[0][0]}', '{names[0][1]}', so") as caught:
        assert section.pictures[0].png
    assert len(caught) == 1
