"""The rules as scikit-learn estimators, and under bad input, threads and Ctrl-C."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
from _thread import interrupt_main
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from reference import noisy, weights_of
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rosenblatt import Adaline, AdalineSGD, Perceptron

RULES = [Perceptron, Adaline, AdalineSGD]
X, Y = noisy(40, 3)


def order_matters(model):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return {} if isinstance(model, Adaline) else dict.fromkeys(checks, "row order matters")


@pytest.mark.slow
@parametrize_with_checks([rule() for rule in RULES], expected_failed_checks=order_matters)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), Perceptron())
    search = GridSearchCV(pipeline, {"perceptron__margin": [0, 5]}).fit(*noisy())
    assert pickle.loads(pickle.dumps(search)).score(*noisy()) > 0.85


def spoiled(value):
    copy = X.copy()
    copy[-1, -1] = value
    return copy


BAD_DATA = {
    "NaN": (spoiled(np.nan), Y),
    "infinity": (spoiled(np.inf), Y),
    "past": (spoiled(1e200), Y),
    "contains NaN": (sparse.csr_array(spoiled(np.nan)), Y),
    "0 sample": (X[:0], Y[:0]),
    "2D array": (X[:, 0], Y),
    "39 labels": (X, Y[1:]),
    "y contains NaN": (X, np.where(Y, 1, np.nan)),
    "label": (X, [None, *Y[1:]]),
    "sample_weight": (X, Y, -np.ones(40)),
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("message", BAD_DATA)
def test_bad_data_leaves_the_model_as_it_was(rule, method, message):
    model = rule().fit(X, Y)
    before = pickle.dumps(model)
    data = dict(zip(["X", "y", "sample_weight"], BAD_DATA[message], strict=False))
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(**data)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("rule", RULES)
def test_a_bad_row_leaves_the_model_as_it_was(rule):
    model = rule().fit(X, Y)
    before = weights_of(model)
    for x, y in [([1, 2, np.nan], 0), ([1, 2, np.inf], 0), ([1, 2], 0), (X[0], 7), (X, 0)]:
        with pytest.raises(ValueError, match=r"NaN|infinity|shape|label"):
            model.learn_one(x, y)
    with pytest.raises(ValueError, match="NaN"):
        model.predict_one(np.array([1, 2, np.nan]))
    assert_array_equal(weights_of(model), before)


@pytest.mark.parametrize("rule", RULES)
def test_a_failed_first_fit_leaves_no_model(rule):
    model = rule()
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, np.zeros(40))
    with pytest.raises(NotFittedError):
        model.predict_one(X[0])
    with pytest.raises(NotFittedError):
        model.learn_one(X[0], 0)


@pytest.mark.parametrize(
    "parameter",
    [
        *[{"eta0": value} for value in (0, -1, np.nan, np.inf, "fast", None)],
        *[{"max_iter": value} for value in (0, 1.5, True)],
        {"init": "ones"},
        {"n_jobs": 0},
        {"random_state": -1},
        {"class_weight": {0: -1}},
        {"class_weight": {"cat": 2}},
    ],
)
@pytest.mark.parametrize("rule", RULES)
def test_senseless_parameters_are_named(rule, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        rule(**parameter).fit(X, Y)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("array", "place", "value"),
    [("indices", 5, 10**6), ("indices", 5, -1), ("indptr", 1, 10**6), ("indptr", -1, 10**6)],
)
def test_a_malformed_sparse_matrix_is_refused(form, array, place, value):
    model, matrix = Perceptron().fit(X, Y), form(X)
    getattr(matrix, array)[place] = value
    for call in (model.predict, lambda X: model.fit(X, Y), lambda X: model.partial_fit(X, Y)):
        with pytest.raises(ValueError, match="malformed"):
            call(matrix)


def test_a_parameter_set_between_rows_takes_effect():
    model = Perceptron(keep="last").partial_fit([[1.0]], [1], [0, 1]).learn_one([1.0], 1)
    model.eta0 = 10
    assert weights_of(model.learn_one([1.0], 0)).tolist() == [[-9, -9]]


def test_named_features_go_by_name():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = Perceptron().fit(frame, Y)
    rows = frame[["c", "a", "b"]].to_dict("records")
    assert [model.predict_one(row) for row in rows] == model.predict(frame).tolist()


def test_several_threads_fit_at_once():
    problems = [noisy(60_000, 10, 3, seed) for seed in range(4)]

    def fit(problem):
        return weights_of(Perceptron(max_iter=2).fit(*problem))

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(fit, problems)), [fit(problem) for problem in problems])


@pytest.mark.parametrize("n_rows", [100, 100_000])
def test_ctrl_c_stops_an_endless_fit(n_rows):
    model = Perceptron().fit(X, Y).set_params(max_iter=10**12, n_iter_no_change=None)
    before, problem = weights_of(model), noisy(n_rows, 3, 3, noise=0.5)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.2, interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*problem)
    assert_array_equal(weights_of(model), before)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_x_is_not_copied(rule, form):
    dense, y = noisy(40_000, 150)
    matrix, model = form(dense), rule(max_iter=1)
    model.fit(matrix[:50], y[:50]).predict(matrix[:50])
    tracemalloc.start()
    model.fit(matrix, y).predict(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < dense.nbytes / 3


@pytest.mark.slow
def test_it_works_where_no_cache_can_be_written():
    script = "from rosenblatt import Perceptron as P; print(P().fit([[0], [1]], [0, 1]).n_iter_)"
    # This locator serves only notebook cells, so Numba finds no folder, as on a read-only disk.
    environment = {**os.environ, "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert result.stdout.strip().isdigit(), result.stderr


def test_the_progress_bar_goes_to_standard_error(capsys):
    Perceptron(verbose=1, max_iter=7).fit(X, Y)
    printed = capsys.readouterr()
    assert (printed.out, "epoch 7/7" in printed.err) == ("", True)
