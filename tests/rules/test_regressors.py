"""ADALINE predicting numbers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import rosenblatt
from rosenblatt import (
    Adaline,
    AdalineRegressor,
    AdalineSGD,
    AdalineSGDRegressor,
    Classifier,
    DataError,
    DivergenceWarning,
    Perceptron,
)
from rosenblatt.cli import main

RULES = [AdalineRegressor, AdalineSGDRegressor]


def line(n_rows=300, n_features=4, noise=0.3, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    return X, X @ random.normal(size=n_features) + 2 + noise * random.normal(size=n_rows)


def weights(model):
    return np.append(model.coef_, model.intercept_)


X, Y = line()


def order_matters(model):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return {} if isinstance(model, AdalineRegressor) else dict.fromkeys(checks, "row order matters")


@pytest.mark.slow
@parametrize_with_checks([rule() for rule in RULES], expected_failed_checks=order_matters)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("regressor", "twin"), [*zip(RULES, [Adaline, AdalineSGD], strict=True)])
def test_on_signs_it_is_the_classifier(regressor, twin):
    signs = np.where(Y > 2, 1, -1)
    ours, theirs = (rule(0.001, 20).fit(X, signs) for rule in (regressor, twin))
    assert_allclose(ours.predict(X), theirs.decision_function(X), atol=1e-12)
    assert_allclose(ours.history_["loss"], theirs.history_["loss"])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_given_rate_is_scikit_learns_constant_one(form):
    shared = {"eta0": 0.01, "max_iter": 7, "tol": None, "shuffle": False}
    theirs = SGDRegressor(penalty=None, learning_rate="constant", **shared).fit(X, Y)
    assert_allclose(weights(AdalineSGDRegressor(**shared).fit(form(X), Y)), weights(theirs))


@pytest.mark.parametrize(("rule", "error"), [(AdalineRegressor, 1e-6), (AdalineSGDRegressor, 0.02)])
@pytest.mark.parametrize(("scale", "level"), [(1, 0), (1e-20, 0), (1e30, 0), (1, 1e9)])
@pytest.mark.parametrize("n_features", [4, 2_100])
def test_the_least_squares_line_in_any_units(rule, error, scale, level, n_features):
    rows = sparse.csr_array(X)
    rows.resize(len(X), n_features)
    predicted = (rule().fit(rows, scale * Y + level).predict(rows) - level) / scale
    assert np.std(predicted - LinearRegression().fit(X, Y).predict(X)) < error
    assert abs(np.mean(predicted - Y)) < 10 * error


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("value", [0, 0.1, -7e9])
def test_a_constant_target(rule, value):
    assert_allclose(rule().fit(X, np.full(len(X), value)).predict(X), value)


def test_the_average_leaves_out_the_way_to_the_answer():
    X, y = line(noise=0)
    assert_allclose(AdalineSGDRegressor().fit(X, y).predict(X), y, atol=1e-9)


def test_a_sorted_target_is_shuffled_in_full():
    X, y = line(60_000)
    order = np.argsort(y)
    found = AdalineSGDRegressor().fit(X[order], y[order])
    assert_allclose(weights(found), weights(LinearRegression().fit(X, y)), atol=0.01)


def test_resuming_through_a_file_equals_one_run(tmp_path):
    model = AdalineSGDRegressor(max_iter=5, tol=None, warm_start=True).fit(X, Y)
    rosenblatt.save(model, tmp_path / "model")
    resumed = rosenblatt.load(tmp_path / "model").fit(X, Y)
    assert_array_equal(
        weights(resumed), weights(AdalineSGDRegressor("auto", 10, tol=None).fit(X, Y))
    )


@pytest.mark.parametrize("rule", RULES)
def test_a_saved_model_predicts_the_same_and_needs_its_columns(rule, tmp_path, capsys):
    frame = pd.DataFrame(X, columns=[*"abcd"])
    rosenblatt.save(model := rule().fit(frame, Y), tmp_path / "model")
    assert_array_equal(rosenblatt.load(tmp_path / "model").predict(frame), model.predict(frame))
    assert main(["predict", str(tmp_path / "model"), "iris"]) == 1
    assert "lacks the columns 'a', 'b', 'c', 'd'" in capsys.readouterr().err


@pytest.mark.parametrize("rule", RULES)
def test_divergence_is_judged_in_the_targets_units(rule, recwarn):
    assert rule(0.001, 5).fit(X, 1e6 * Y).stop_reason_ != "diverged" and not recwarn
    with pytest.warns(DivergenceWarning, match="largest stable rate"):
        assert np.isfinite(weights(rule(0.6, 50).fit(X, 1e-6 * Y))).all()


@pytest.mark.parametrize(
    "form", [np.asarray, list, sparse.csr_array, lambda x: dict(zip("abcd", x, strict=True))]
)
def test_rows_one_at_a_time_equal_an_epoch(form):
    model = AdalineSGDRegressor(0.01)
    for x, y in zip(X, Y, strict=True):
        model.learn_one(form(x), y)
    epoch = AdalineSGDRegressor(0.01, shuffle=False).partial_fit(X, Y)
    assert_array_equal(weights(model), weights(epoch))
    assert model.predict_one(form(X[0])) == pytest.approx(epoch.predict(X)[0])


def test_a_stream_is_averaged_while_steady_and_followed_when_it_changes():
    model = AdalineSGDRegressor()
    for seed, n_rows, error in [(1, 20_000, 0.02), (2, 2_000, 0.06)]:
        X, y = line(n_rows, seed=seed)
        for x, target in zip(X, y, strict=True):
            model.learn_one(x, target)
        assert_allclose(weights(model), weights(LinearRegression().fit(X, y)), atol=error)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "bad", [np.nan, np.inf, 1e60, None, "high", pytest.param(10**400, id="huge")]
)
def test_a_bad_target_leaves_the_model_as_it_was(rule, bad):
    model = rule().fit(X, Y).learn_one(X[0], 1)
    before = pickle.dumps(model.state_)
    for call, rows, y in [
        (model.fit, X, [*Y[1:], bad]),
        (model.partial_fit, X, [*Y[1:], bad]),
        (model.partial_fit, X[:1], [bad]),
        (model.learn_one, X[0], bad),
    ]:
        with pytest.raises(DataError, match=r"NaN|needs a number"):
            call(rows, y)
    assert pickle.dumps(model.state_) == before


def test_targets_may_be_any_series_of_numbers():
    whole = np.rint(Y * 100).astype(np.int16)
    for y in whole, pl.Series(whole), pd.Series(whole, dtype="Int64"):
        assert AdalineRegressor().fit(X, y).score(X, whole) > 0.8


SINE = np.sin(np.arange(5_000) / 17)


@pytest.mark.parametrize("model", [Perceptron(), Adaline(), Classifier()])
@pytest.mark.parametrize("signal", [250 * SINE, 15 * SINE, 2048 + 250 * SINE, 128 + 127 * SINE])
def test_classifiers_refuse_a_signal_stored_as_integers(model, signal):
    with pytest.raises(DataError, match="regression target"):
        model.fit(SINE[:, None], signal.astype(np.int16))


@pytest.mark.parametrize("sizes", [np.full(200, 9), np.arange(200, 3, -1), np.arange(150) % 7 + 3])
def test_many_numbered_classes_are_still_classes(sizes):
    y = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
    assert len(Perceptron(max_iter=1).fit(y[:, None], y).classes_) == len(sizes)
