"""The rounded copy only saves reading, so every result is that of the plain loop."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from reference import noisy, weights_of

from rosenblatt import Perceptron
from rosenblatt.engine import rounded, sweep
from rosenblatt.engine.rounded import Rounded
from rosenblatt.rules import perceptron

OPTIONS = {
    "eta0": st.sampled_from([1.0, 0.1, 1e-30, 1e30]),
    "margin": st.sampled_from([0.0, 1.0]),
    "ties": st.sampled_from(["mistake", "positive", "negative"]),
    "fit_intercept": st.booleans(),
    "init": st.sampled_from(["zeros", "random"]),
    "keep": st.sampled_from(["last", "average"]),
    "early_stopping": st.booleans(),
}
SHAPES = {
    "plain": lambda X, random: X,
    "ties": lambda X, random: X.round() / 10,
    "tiny": lambda X, random: X * 1e-170,
    "huge": lambda X, random: X * 1e60,
    "offset": lambda X, random: X + 1e6,
    "one large column": lambda X, random: X * np.r_[1e5, np.ones(X.shape[1] - 1)],
    "uneven rows": lambda X, random: X * 10.0 ** random.integers(-200, 30, (len(X), 1)),
    "zero rows": lambda X, random: X * (random.random((len(X), 1)) < 0.8),
}


def fitted(screened, X, y, weights=None, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(perceptron, "worth_rounding", lambda *_: screened)
        patch.setattr(sweep, "MOST_DOUBT", 1.0)
        return Perceptron(max_iter=12, **options).fit(X, y, weights)


@pytest.mark.parametrize("shape", SHAPES)
@given(st.fixed_dictionaries(OPTIONS), st.sampled_from([1, 7, 16, 45]), st.sampled_from([2, 4]))
def test_the_result_is_the_same(shape, options, width, n_classes):
    X, y = noisy(150, width, n_classes)
    random = np.random.default_rng(width)
    X, weights = SHAPES[shape](X, random), random.integers(4, size=len(y))
    plain, screened = (fitted(choice, X, y, weights, **options) for choice in (False, True))
    assert_array_equal(weights_of(screened), weights_of(plain))
    assert screened.history_ == plain.history_


def test_a_score_nearer_to_zero_than_the_rounding_is_still_judged_exactly():
    random = np.random.default_rng(0)
    start, X = random.normal(size=200), random.normal(size=(300, 200))
    scores = random.choice([-1e-7, 1e-7], 300)
    X += np.outer(scores - X @ start, start / (start @ start))
    y = np.arange(300) % 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(perceptron, "worth_rounding", lambda *_: True)
        model = Perceptron(1e-20, 1).fit(X, y, coef_init=start)
    assert model.history_["mistakes"] == [np.sum((scores > 0) != y)]


def test_most_rows_are_passed_over(monkeypatch):
    screens, against = [], Rounded.against
    monkeypatch.setattr(
        Rounded, "against", lambda *given: screens.append(against(*given)) or screens[-1]
    )
    model = fitted(True, *noisy(2_000, 50, noise=0.02))
    doubts = sum(screen.doubts.sum() for screen in screens)
    assert model.n_updates_ <= doubts < 1.05 * model.n_updates_


@pytest.mark.parametrize("value", [np.nan, np.inf, 2e100, 1e200])
def test_bad_values_are_still_refused(value):
    X, y = noisy(100, 20)
    X[70, 19] = value
    with pytest.raises(ValueError, match="Input X contains"):
        fitted(True, X, y)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_threads_change_nothing(n_classes):
    X, y = noisy(65_000, 64, n_classes, noise=0.02)
    assert rounded.worth_rounding(X, 1, 12)
    one, three = fitted(False, X, y, n_jobs=1), Perceptron(max_iter=12, n_jobs=3).fit(X, y)
    assert_array_equal(weights_of(one), weights_of(three))
    assert one.history_ == three.history_
