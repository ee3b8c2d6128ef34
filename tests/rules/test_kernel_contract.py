"""The kernel perceptron as a scikit-learn estimator, and under bad input, threads and Ctrl-C."""

import pickle
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification, make_moons
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

from rosenblatt import KernelPerceptron

X, Y = make_moons(60, noise=0.2, random_state=0)


def order_matters(model):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks, "row order matters")


@pytest.mark.slow
@parametrize_with_checks(
    [KernelPerceptron(), KernelPerceptron("poly", keep="vote"), KernelPerceptron("precomputed")],
    expected_failed_checks=order_matters,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_cross_validation_cuts_a_precomputed_kernel():
    scores = cross_val_score(KernelPerceptron("precomputed"), X @ X.T, Y)
    assert scores.mean() > 0.7


@pytest.mark.parametrize(
    "setting",
    [
        {"kernel": "cubic"},
        {"kernel": np.eye(2)},
        {"gamma": 0},
        {"degree": 1.5},
        {"coef0": np.nan},
        {"margin": -1},
        {"keep": "best"},
        {"cache_size": -1},
    ],
)
def test_bad_parameters(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        KernelPerceptron(**setting).fit(X, Y)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("precomputed", "square"),
        (lambda A, B: 1.0, "must return a matrix"),
        (lambda A, B: A @ B.T * np.nan, "finite"),
    ],
)
def test_bad_kernels(kernel, message):
    with pytest.raises(ValueError, match=message):
        KernelPerceptron(kernel).fit(X, Y)


@pytest.mark.parametrize("keep", ["auto", "vote"])
@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (1e90, "overflowed")])
def test_an_error_leaves_the_model_as_it_was(value, message, keep):
    model = KernelPerceptron("poly", 1, 5, keep=keep, warm_start=True, trace=True).fit(X, Y)
    before, bad = pickle.dumps(model), np.r_[X, [[value, value]]]
    for learn in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match=message):
            learn(bad, [*Y, 0])
    with pytest.raises(ValueError, match=message):
        model.learn_one(bad[-1], 0)
    with pytest.raises(ValueError, match=message):
        model.predict(bad)
    with pytest.raises(ValueError, match="not among the classes"):
        model.learn_one(X[0], 7)
    assert pickle.dumps(model) == before


def test_an_interrupt_leaves_the_model_as_it_was():
    calls_left = [np.inf]

    def kernel(A, B):
        calls_left[0] -= 1
        if calls_left[0] == 0:
            raise KeyboardInterrupt
        return A @ B.T

    model = KernelPerceptron(kernel, warm_start=True, max_iter=3).fit(X, Y)
    before, calls_left[0] = (model.alpha_.tolist(), model.history_), 3
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    assert (model.alpha_.tolist(), model.history_) == before


def test_threads_do_not_change_the_model():
    rows, labels = make_classification(4_000, 50, random_state=0)
    one, three = (KernelPerceptron(n_jobs=jobs).fit(rows, labels) for jobs in (1, 3))
    assert_array_equal(one.decision_function(rows), three.decision_function(rows))


@pytest.mark.parametrize(
    "rows",
    [
        np.random.default_rng(0).normal(size=(12_000, 3)),
        sparse.random_array((3_000, 2**24), density=1e-6, format="csr", rng=0),
    ],
    ids=["tall", "wide"],
)
def test_memory_stays_far_below_the_gram_matrix(rows):
    labels = np.arange(rows.shape[0]) % 2
    model = KernelPerceptron(max_iter=1, cache_size=1, n_jobs=1)
    model.fit(rows[:2_000], labels[:2_000]).predict(rows[:2])
    tracemalloc.start()
    model.fit(rows, labels).predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 2**20


def test_fits_side_by_side_give_blas_its_threads_back():
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: KernelPerceptron(random_state=seed).fit(X, Y), range(16)))
    assert all(library in threadpool_info() for library in before)


def test_the_model_keeps_its_own_copy_of_the_rows():
    rows = X.copy()
    model = KernelPerceptron().fit(rows, Y)
    rows[:] = 0
    assert_array_equal(model.predict(X), KernelPerceptron().fit(X, Y).predict(X))


def test_named_features_one_row_at_a_time():
    model = KernelPerceptron(keep="last").fit(pd.DataFrame(X, columns=["a", "b"]), Y)
    with warnings.catch_warnings(action="error"):
        for _ in range(50):
            model.learn_one({"b": 9, "a": -9}, 1)
        assert model.predict_one([-9, 9]) == 1
    assert model.feature_names_in_.tolist() == ["a", "b"]


def test_attributes_that_do_not_apply_are_absent():
    model = KernelPerceptron("precomputed").fit(X @ X.T, Y)
    assert not any(hasattr(model, name) for name in ("coef_", "trace_", "partial_fit", "learn_one"))


def test_progress_bar(capsys):
    KernelPerceptron(verbose=1, max_iter=3).fit(X, Y)
    assert "epoch 3/3" in capsys.readouterr().err
