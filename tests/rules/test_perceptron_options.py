"""Penalties, passive-aggressive steps, early stopping, and the options for coursework."""

import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from reference import noisy, weights_of
from scipy import sparse
from sklearn import linear_model

import rosenblatt
from rosenblatt import DataError, Perceptron

pytestmark = pytest.mark.slow

IN_ORDER = {"shuffle": False, "n_iter_no_change": None}
PENALTIES = ["l2", "l1", "elasticnet"]
LI_HANG = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


def thinned(n_classes, seed, n_rows=150, n_features=12):
    X, y = noisy(n_rows, n_features, n_classes, seed)
    return X * (np.random.default_rng(seed).random(X.shape) < 0.3), y


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("alpha", [1e-4, 0.05])
def test_penalised_weights_are_scikit_learns(penalty, n_classes, alpha):
    X, y = noisy(500, 8, n_classes)
    weights = np.random.default_rng(0).random(len(y))
    shared = {"penalty": penalty, "alpha": alpha, "eta0": 0.5, "max_iter": 10, "shuffle": False}
    theirs = linear_model.Perceptron(tol=None, **shared).fit(X, y, sample_weight=weights)
    ours = Perceptron(keep="last", n_iter_no_change=None, **shared).fit(X, y, weights)
    assert_allclose(weights_of(ours), weights_of(theirs), atol=1e-9)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(24))
def test_against_shrinking_every_weight_at_every_step(form, seed):
    random = np.random.default_rng(seed)
    n_classes, joint = [(2, False), (3, False), (3, True)][seed % 3]
    X, y = thinned(n_classes, seed)
    alpha, rate, share = 10 ** random.uniform(-4, -0.7), random.uniform(0.1, 2), seed // 3 % 4 / 3
    aggressive = seed >= 12 and not joint
    visited = reference.extended_perceptron(
        X, y, 3, rate, alpha * share, alpha * (1 - share), aggressive, joint
    )
    settings = {"penalty": "elasticnet", "alpha": alpha, "l1_ratio": share, **IN_ORDER}
    settings |= {"step": ["fixed", "passive-aggressive"][aggressive]}
    settings |= {"multiclass": ["ovr", "joint"][joint]}
    for keep, expected in [("last", visited[-1]), ("average", visited.mean(axis=0))]:
        model = Perceptron(rate, 3, keep=keep, **settings).fit(form(X), y)
        assert_allclose(weights_of(model), expected, atol=1e-8)


@pytest.mark.parametrize("step", ["fixed", "passive-aggressive"])
def test_every_way_of_feeding_rows_gives_one_model(step, tmp_path):
    X, y = thinned(3, 0)
    settings = {"penalty": "elasticnet", "alpha": 0.01, "keep": "average", "step": step, **IN_ORDER}
    whole = Perceptron(max_iter=2, **settings).fit(X, y)
    rosenblatt.save(Perceptron(**settings).partial_fit(X, y), tmp_path / "model")
    model = rosenblatt.load(tmp_path / "model")
    for n, (x, label) in enumerate(zip(X, y, strict=True)):
        model = (model if n % 50 else pickle.loads(pickle.dumps(model))).learn_one(x, label)
    assert_allclose(weights_of(model), weights_of(whole), atol=1e-9)
    assert model.n_updates_ == whole.n_updates_ == sum(whole.history_["mistakes"])


def test_a_trace_holds_the_true_penalised_weights():
    X, y = thinned(2, 1)
    model = Perceptron(1, 1, penalty="elasticnet", alpha=0.01, trace=True, **IN_ORDER).fit(X, y)
    visited = reference.extended_perceptron(X, y, 1, 1, 0.0015, 0.0085)
    assert_allclose(model.trace_["coef"], visited[model.trace_["row"], 0, :-1], atol=1e-9)


def test_threads_do_not_change_penalised_weights():
    X, y = noisy(60_000, 6, 3)
    one, two = (Perceptron(1, 2, penalty="elasticnet", n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(weights_of(one), weights_of(two))


def test_l1_leaves_zeros_by_default_and_stops():
    X = np.random.default_rng(0).normal(size=(2_000, 40))
    model, last, average = (
        Perceptron(penalty="l1", alpha=0.005, keep=keep).fit(X, X[:, 0] > X[:, 1])
        for keep in ("auto", "last", "average")
    )
    assert_array_equal(model.coef_, np.where(last.coef_, average.coef_, 0))
    assert [*map(model.predict_one, X[:200])] == model.predict(X[:200]).tolist()
    assert (model.coef_ == 0).sum() > 25 and model.coef_[0, :2].all()
    assert model.stop_reason_ == "plateau"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_classes", "joint"), [(2, False), (3, False), (3, True)])
def test_passive_aggressive_steps(form, n_classes, joint):
    X, y = thinned(n_classes, 2)
    expected = reference.extended_perceptron(X, y, 3, 0.4, aggressive=True, joint=joint)
    settings = {"multiclass": ["ovr", "joint"][joint], "step": "passive-aggressive", **IN_ORDER}
    model = Perceptron(0.4, 3, **settings).fit(form(X), y)
    assert_allclose(weights_of(model), expected.mean(axis=0), atol=1e-9)


def test_a_passive_aggressive_step_lands_on_the_margin():
    repeated = sparse.csr_array(([1.0, 2.0, 4.0], [0, 0, 1], [0, 3]), (1, 2))
    model = Perceptron(step="passive-aggressive", margin=2, keep="last")
    model.partial_fit(repeated, [1], classes=[0, 1])
    assert model.decision_function([[3, 4]]) == pytest.approx(2)
    assert model.learn_one([3, 4], 1).n_updates_ == 1


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("updates", [1, 50, 333])
def test_max_updates_is_exact(n_classes, updates):
    X, y = noisy(100, 4, n_classes, noise=0.3)
    model = Perceptron(max_updates=updates, keep="last", trace=True).fit(X, y)
    assert (model.n_updates_, model.stop_reason_) == (updates, "max_updates")
    if n_classes == 2:
        endless = Perceptron(max_iter=30, trace=True).fit(X, y)
        assert_array_equal(model.coef_[0], endless.trace_["coef"][updates - 1])
    assert model.set_params(warm_start=True).fit(X, y).n_updates_ == 2 * updates


def test_pocket_with_50_updates():
    X, y = noisy(8_000, 4, noise=0.2)
    model = Perceptron(max_updates=50, keep="pocket", ties="negative", trace=True).fit(X, y)
    right = (model.trace_["coef"] @ X.T + model.trace_["intercept"][:, None] > 0) == y
    assert len(right) == 50 and model.score(X, y) == right.mean(axis=1).max()


def test_the_update_count_in_li_hangs_example():
    model = Perceptron(shuffle=False, max_updates=8).fit(*LI_HANG)
    assert (model.n_updates_, model.stop_reason_) == (7, "converged")
    assert rosenblatt.KernelPerceptron("linear", shuffle=False).fit(*LI_HANG).n_updates_ == 7


@pytest.mark.parametrize("keep", ["last", "pocket"])
def test_with_negative_ties_a_score_of_zero_is_negative_everywhere(keep, tmp_path):
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), [0, 0, 0, 1]
    model = Perceptron(ties="negative", keep=keep, **IN_ORDER).fit(X, y)
    rosenblatt.save(model, tmp_path / "model")
    model = rosenblatt.load(tmp_path / "model")
    assert model.predict(X).tolist() == [model.predict_one(x) for x in X] == y
    if keep == "last":
        visited, mistakes = reference.perceptron(X, y, 99, ties="negative")
        assert_array_equal(weights_of(model), visited[-1])
        assert model.history_["mistakes"] == mistakes and 0 in model.decision_function(X)


@pytest.mark.parametrize("keep", ["auto", "last"])
def test_early_stopping_keeps_the_best_epoch(keep, tmp_path):
    X, y = noisy(400, 5, 3, noise=0.3)
    settings = {"keep": keep, "shuffle": False}
    model = Perceptron(early_stopping=True, validation_fraction=0.25, trace=True, **settings)
    # With so wide a margin, every row that is trained on is in the trace.
    trained = np.unique(model.set_params(margin=1e9).fit(X, y).trace_["row"])
    held = np.setdiff1d(np.arange(len(y)), trained)
    assert_array_equal(np.bincount(y[held]), np.bincount(y) // 4)
    rosenblatt.save(model.set_params(margin=0).fit(X, y), tmp_path / "model")
    model = rosenblatt.load(tmp_path / "model")
    runs = [
        Perceptron(1, n + 1, n_iter_no_change=None, **settings).fit(X[trained], y[trained])
        for n in range(model.n_iter_)
    ]
    scores = [run.score(X[held], y[held]) for run in runs]
    assert_allclose(model.history_["validation_accuracy"], scores)
    assert (model.stop_reason_, model.n_iter_) == ("early_stopping", np.argmax(scores) + 6)
    assert model.score(X[held], y[held]) == max(scores)


def test_too_few_rows_to_stop_early():
    with pytest.raises(DataError, match="holds out none"):
        Perceptron(early_stopping=True).fit(*LI_HANG)


@pytest.mark.parametrize(
    "parameter",
    [
        {"penalty": "L2"},
        {"alpha": -1},
        {"alpha": 1, "penalty": "l2"},
        {"l1_ratio": 2},
        {"max_updates": 0},
        {"step": "pa"},
        {"validation_fraction": 1},
    ],
)
def test_senseless_parameters_are_named(parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        Perceptron(**parameter).fit(*LI_HANG)
