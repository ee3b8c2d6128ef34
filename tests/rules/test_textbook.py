"""The classic experiments, and faults that users of other libraries have met."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import weights_of
from scipy import sparse
from sklearn.datasets import load_iris

from rosenblatt import Adaline, AdalineSGD, DivergenceWarning, Perceptron

LI_HANG = np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])
GATE = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
IRIS = load_iris().data[:100, [0, 2]], load_iris().target[:100]
STANDARD_IRIS = (IRIS[0] - IRIS[0].mean(axis=0)) / IRIS[0].std(axis=0), IRIS[1]
RULES = [Perceptron, Adaline, AdalineSGD]


def textbook(**options):
    return Perceptron(**{"shuffle": False, "keep": "last", **options})


def test_li_hang():
    model = textbook(trace=True).fit(*LI_HANG)
    assert model.trace_["row"].tolist() == [0, 2, 2, 2, 0, 2, 2]
    assert model.trace_["epoch"].tolist() == [0, 0, 1, 2, 3, 3, 4]
    assert model.trace_["intercept"].tolist() == [1, 0, -1, -2, -1, -2, -3]
    assert weights_of(model).tolist() == [[1, 1, -3]]
    assert model.history_["mistakes"] == [2, 1, 1, 2, 1, 0]
    assert (model.stop_reason_, model.n_iter_) == ("converged", 6)


def test_an_average_goes_on_until_it_is_right_too():
    model = textbook(keep="average", max_iter=6).fit(*LI_HANG)
    assert_allclose(weights_of(model) * 18, [[31, 31, -23]])
    assert model.stop_reason_ == "max_iter"
    model = textbook(keep="average").fit(*LI_HANG)
    assert (model.stop_reason_, model.score(*LI_HANG)) == ("converged", 1)


def test_iris_perceptron():
    model = textbook(ties="positive", eta0=0.2).fit(*IRIS)
    assert model.history_["mistakes"] == [2, 2, 3, 2, 1, 0]
    assert_allclose(weights_of(model), [[-0.68, 1.82, -0.4]])


def test_and_gate():
    model = textbook(ties="positive").fit(GATE, [0, 0, 0, 1])
    assert model.history_["mistakes"] == [2, 3, 3, 2, 1, 0]
    assert weights_of(model).tolist() == [[2, 1, -3]]
    model = textbook().fit(GATE, [0, 0, 0, 1])
    assert (model.n_iter_, weights_of(model).tolist()) == (9, [[3, 2, -4]])


def test_and_gate_decided_by_the_last_bit():
    model = textbook(ties="positive", eta0=0.1).fit(GATE, [0, 0, 0, 1])
    assert weights_of(model).tolist() == [[0.2, 0.1, -0.20000000000000004]]
    assert model.predict(GATE).tolist() == [0, 0, 0, 1]
    assert model.predict(sparse.csr_array(GATE)).tolist() == [0, 0, 0, 1]
    assert [model.predict_one(x) for x in GATE] == [0, 0, 0, 1]


def test_four_points():
    X, y = [[5, 5.8], [6.2, 5.5], [1.2, 2.8], [1.9, 1.7]], [1, 1, -1, -1]
    assert Perceptron().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(("keep", "mean", "low"), [("last", 0.95, 0.88), ("average", 0.975, 0.96)])
def test_two_clouds(keep, mean, low):
    scores = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        y = random.permutation(np.repeat([0, 1], 250))
        X = random.normal(size=(500, 2)) + np.where(y, 5, 2)[:, None]
        model = textbook(init="random", eta0=0.1, max_iter=100, keep=keep, random_state=seed)
        scores.append(model.fit(X[:400], y[:400]).score(X[400:], y[400:]))
    assert np.mean(scores) >= mean
    assert np.percentile(scores, 10) >= low


@pytest.mark.parametrize("rule", RULES)
def test_xor_has_no_line(rule):
    model = rule().fit(GATE, [0, 1, 1, 0])
    assert model.score(GATE, [0, 1, 1, 0]) < 1
    assert rule is not Perceptron or model.stop_reason_ != "converged"


def test_sonar_converges_in_the_end(data_folder):
    table = np.loadtxt(data_folder / "sonar.all-data", str, delimiter=",")
    X, y = table[:, :-1].astype(float), table[:, -1]
    model = textbook(max_iter=300_000, n_iter_no_change=None).fit(X, y)
    assert (model.n_iter_, model.stop_reason_, model.score(X, y)) == (275_227, "converged", 1)


def test_adaline_diverges_and_names_the_stable_rate():
    with pytest.warns(DivergenceWarning, match="0.000494"):
        model = Adaline(eta0=0.01, max_iter=10).fit(*IRIS)
    assert_allclose(np.array(model.history_["loss"])[[0, 1, 9]], [50, 2232.1706, 7.8130e28], 1e-5)
    assert model.stop_reason_ == "diverged"


@pytest.mark.parametrize("rule", [Adaline, AdalineSGD])
@pytest.mark.parametrize("rate", [1.0, 1e30, 1e300])
def test_divergence_leaves_finite_weights(rule, rate):
    with pytest.warns(DivergenceWarning):
        model = rule(eta0=rate).fit(*IRIS)
    assert model.stop_reason_ == "diverged"
    assert np.isfinite(weights_of(model)).all()
    assert np.isfinite(model.history_["loss"]).all()


def test_adaline_crawls():
    model = Adaline(eta0=0.0001, max_iter=10).fit(*IRIS)
    assert_allclose(np.array(model.history_["loss"])[[0, 1, 9]], [50, 48.066525, 40.236099])
    assert_allclose(weights_of(model), [[-0.021247, 0.096501, -0.011747]], atol=1e-6)
    assert model.stop_reason_ == "max_iter"


def test_adaline_standardised():
    model = Adaline(eta0=0.01, max_iter=15).fit(*STANDARD_IRIS)
    assert_allclose(np.array(model.history_["loss"])[[0, 1, 14]], [50, 33.830432, 2.571995], 1e-6)
    assert_allclose(model.coef_, [[-0.126516, 1.105088]], atol=1e-6)


def test_adaline_by_sgd():
    model = AdalineSGD(eta0=0.01, max_iter=15, shuffle=False).fit(*STANDARD_IRIS)
    losses = np.array(model.history_["loss"])[[0, 1, 14]]
    assert_allclose(losses, [0.201372, 0.071378, 0.024966], atol=1e-6)
    assert_allclose(weights_of(model), [[-0.157458, 1.068974, 0.022217]], atol=1e-6)


def test_small_data_does_not_stop_early():
    X, y = [[1], [2], [3], [4]], [0, 0, 0, 1]
    assert Perceptron().fit(X, y).score(X, y) == 1
    assert weights_of(Perceptron(shuffle=False).fit(X, y)).tolist() == [[3, -10]]


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_the_sparse_bias_learns_at_full_speed(index):
    X = sparse.csr_array([[1.0], [2.0]])
    X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    assert weights_of(Perceptron(shuffle=False).fit(X, [0, 1])).tolist() == [[2, -3]]


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("label", [-1, 7])
def test_a_row_of_weight_zero_changes_nothing(shuffle, label):
    model = Perceptron(keep="average", max_iter=6, shuffle=shuffle)
    expected = weights_of(model.fit(*LI_HANG))
    X, y = np.insert(LI_HANG[0], 1, [9, 9], axis=0), np.insert(LI_HANG[1], 1, label)
    assert_array_equal(weights_of(model.fit(X, y, sample_weight=[1, 0, 1, 1])), expected)


def test_a_warm_start_goes_on_averaging():
    model = textbook(keep="average", max_iter=3, warm_start=True).fit(*LI_HANG).fit(*LI_HANG)
    assert_allclose(weights_of(model) * 18, [[31, 31, -23]])


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_adaline_at_any_scale(scale):
    X, y = np.array([[100], [200], [300], [400]]) * scale, [0, 0, 1, 1]
    assert_allclose(weights_of(Adaline().fit(X, y)), [[0.008 / scale, -2]])
    assert AdalineSGD().fit(X, y).score(X, y) == 1


def test_adaline_with_duplicated_and_constant_columns():
    X = np.column_stack([IRIS[0], IRIS[0][:, 0], np.full(100, 0.1), np.zeros(100)])
    expected = Adaline().fit(*IRIS).decision_function(IRIS[0])
    assert_allclose(Adaline().fit(X, IRIS[1]).decision_function(X), expected)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (False, True), ("ham", "spam"), (2.0, 5.0)])
def test_the_labels_given_come_back(rule, labels):
    y = [labels[code] for code in IRIS[1]]
    model = rule().fit(IRIS[0], y)
    assert model.predict(IRIS[0]).tolist() == y
    assert type(model.predict_one(IRIS[0][0])) is type(labels[0])
