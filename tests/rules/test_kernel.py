"""The kernel perceptron against the textbook, the primal rule and a slow, obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_circles, make_moons
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel

from rosenblatt import KernelPerceptron, Perceptron, separability

LI_HANG = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
KEEPS = ["auto", "last", "average", "pocket", "vote"]


def blobs(rows=120, classes=2, features=4, seed=0):
    return make_blobs(rows, features, centers=classes, cluster_std=5, random_state=seed)


def slow_history(gram, y, epochs, margin):
    """The dual weights, bias last, after each visit of one-against-the-rest training."""
    signs = np.where(y == np.unique(y)[:, None], 1, -1)[int(y.max() == 1) :]
    weights, history = np.zeros((len(signs), len(y) + 1)), []
    for i in [*range(len(y))] * epochs:
        wrong = signs[:, i] * (weights @ np.append(gram[i], 1)) <= margin
        weights[:, [i, -1]] += (wrong * signs[:, i])[:, None]
        history.append(weights.copy())
    return np.array(history)


def test_li_hang_dual_form():
    model = KernelPerceptron("linear", shuffle=False, trace=True).fit(*LI_HANG)
    assert model.alpha_.tolist() == [2, 0, 5]
    assert model.support_.tolist() == [0, 2]
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[1, 1]], [-3])
    assert model.trace_["row"].tolist() == [0, 2, 2, 2, 0, 2, 2]
    assert model.history_["mistakes"] == [2, 1, 1, 2, 1, 0]
    assert model.stop_reason_ == "converged"


@given(
    st.integers(0, 10**6),
    st.sampled_from([5, 40, 700]),
    st.integers(2, 4),
    st.sampled_from([0, 0.01, 512]),
    st.fixed_dictionaries(
        {
            "eta0": st.sampled_from([1, 0.5]),
            "margin": st.sampled_from([0, 3]),
            "keep": st.sampled_from(KEEPS[:-1]),
            "ties": st.sampled_from(["mistake", "positive"]),
            "multiclass": st.sampled_from(["ovr", "joint"]),
            "class_weight": st.sampled_from([None, {0: 2}]),
            "shuffle": st.booleans(),
            "fit_intercept": st.booleans(),
        }
    ),
)
def test_linear_kernel_is_the_primal_rule(seed, rows, classes, cache_size, settings):
    X, y = blobs(rows, classes, seed=seed)
    X, weights = X.round(), np.random.default_rng(seed).integers(0, 3, rows)
    weights[np.unique(y, return_index=True)[1]] = 1
    settings |= {"max_iter": 25, "trace": True, "random_state": seed}
    primal = Perceptron(**settings).fit(X, y, weights)
    dual = KernelPerceptron("linear", cache_size=cache_size, **settings).fit(X, y, weights)
    for name, values in primal.trace_.items():
        assert_array_equal(dual.trace_[name], values)
    assert (dual.history_, dual.stop_reason_) == (primal.history_, primal.stop_reason_)
    assert_allclose(dual.coef_, primal.coef_, atol=1e-9)
    assert_allclose(dual.decision_function(X), primal.decision_function(X), atol=1e-7)


def test_linear_defaults_stop_where_the_primal_rule_does():
    X, y = blobs(300, 3)
    primal, dual = Perceptron().fit(X, y), KernelPerceptron("linear").fit(X, y)
    assert dual.history_["mistakes"] == primal.history_["mistakes"]
    assert_array_equal(dual.predict(X), primal.predict(X))


def test_mistakes_stay_under_novikoffs_bound():
    X, y = make_blobs(200, centers=[[0, 0], [8, 8]], random_state=0)
    assert KernelPerceptron("linear").fit(X, y).alpha_.sum() <= separability(X, y).mistake_bound


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("keep", KEEPS[1:])
@pytest.mark.parametrize("kernel", [rbf_kernel, polynomial_kernel])
def test_against_the_slow_version(kernel, keep, classes):
    X, y = blobs(500, classes)
    (X, new), y = np.split(X / 10, [450]), y[:450]
    name = "rbf" if kernel is rbf_kernel else "poly"
    settings = {"max_iter": 3, "margin": 0.5, "multiclass": "ovr", "shuffle": False, "keep": keep}
    model = KernelPerceptron(name, "auto", **settings).fit(X, y)
    history = slow_history(kernel(X), y, 3, 0.5)

    def scores_and_winners(rows):
        scores = history @ np.c_[kernel(rows, X), np.ones(len(rows))].T
        return scores, (scores[:, 0] >= 0) if classes == 2 else scores.argmax(axis=1)

    scores, winners = scores_and_winners(new)
    votes = np.array([(winners == label).mean(axis=0) for label in range(classes)])
    expected = {
        "last": scores[-1],
        "average": scores.mean(axis=0),
        "pocket": scores[(scores_and_winners(X)[1] != y).sum(axis=1).argmin()],
        "vote": votes[1] - votes[0] if classes == 2 else votes,
    }[keep]
    assert_allclose(model.decision_function(new), expected.T.squeeze(), atol=1e-8)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_xor(kernel):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"]
    model = KernelPerceptron(kernel).fit(X, y)
    assert (model.predict(X).tolist(), model.stop_reason_) == (y, "converged")


@pytest.mark.parametrize(
    ("data", "floor"),
    [
        (make_moons(600, noise=0.1, random_state=0), 0.99),
        (make_moons(600, noise=0.3, random_state=0), 0.88),
        (make_circles(600, noise=0.03, random_state=0), 0.99),
        (load_digits(return_X_y=True), 0.97),
    ],
)
def test_defaults_generalise(data, floor):
    X, y = data
    assert KernelPerceptron().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) >= floor


@pytest.mark.parametrize("keep", KEEPS)
def test_precomputed_and_callable_kernels_match_the_named_one(keep):
    (X, y), (new, _) = blobs(classes=3), blobs(7, seed=1)
    weights, gamma = np.arange(len(y)) % 3, 0.02

    def rbf(A, B):
        return rbf_kernel(A, B, gamma)

    named = KernelPerceptron(gamma=gamma, keep=keep).fit(X, y, weights).decision_function(new)
    given = KernelPerceptron(rbf, keep=keep).fit(X, y, weights)
    precomputed = KernelPerceptron("precomputed", keep=keep).fit(rbf(X, X), y, weights)
    assert_allclose(given.decision_function(new), named, atol=1e-9)
    assert_allclose(precomputed.decision_function(rbf(new, X)), named, atol=1e-9)
    assert precomputed.predict_one(rbf(new, X)[0]) == named[0].argmax()


@pytest.mark.parametrize("density", [0.5, 0.02])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_sparse_matches_dense(kernel, density):
    X = sparse.random_array((600, 300), density=density, format="csr", rng=0)
    y = np.arange(600) % 3
    settings = {"kernel": kernel, "max_iter": 4, "margin": 0.123}
    dense, stored = (KernelPerceptron(**settings).fit(rows, y) for rows in (X.toarray(), X))
    assert sparse.issparse(stored.support_vectors_)
    for model, rows in [(dense, X), (stored, X), (stored, X.toarray())]:
        assert_allclose(model.decision_function(rows), dense.decision_function(X), atol=1e-8)


def test_repeated_and_unsorted_sparse_entries_add_up():
    X = sparse.csr_array(([1.0, 2, 3, 4], [90, 5, 90, 7], [0, 3, 4]), (2, 100))
    expected = KernelPerceptron().fit(X.toarray(), [0, 1]).decision_function(X.toarray())
    assert_allclose(KernelPerceptron().fit(X, [0, 1]).decision_function(X), expected)
    assert X.indices.tolist() == [90, 5, 90, 7]


@pytest.mark.parametrize("rows", [200, 2_500])
def test_rbf_is_accurate_far_from_the_origin_and_beside_an_outlier(rows):
    X, y = make_moons(rows, noise=0.1, random_state=0)
    for last in (X[-1], [1e12, 0]):
        X[-1] = last
        model = KernelPerceptron(gamma=2).fit(X + 1e6, y)
        gaps = X[:50, None] + 1e6 - model.support_vectors_
        exact = np.exp(-2 * (gaps**2).sum(axis=2)) @ model.dual_coef_[0] + model.intercept_
        assert_allclose(model.decision_function(X[:50] + 1e6), exact, atol=1e-3)
        assert model.score(X + 1e6, y) > 0.98
        assert_allclose(model.decision_function([[1e99, -1e99]]), model.intercept_, atol=1e-20)


@pytest.mark.parametrize("keep", KEEPS)
def test_warm_start_goes_on_where_it_stopped(keep):
    X, y = blobs()
    whole = KernelPerceptron(max_iter=6, keep=keep).fit(X, y)
    halves = KernelPerceptron(max_iter=3, keep=keep, warm_start=True).fit(X, y).fit(X, y)
    assert_allclose(halves.alpha_, whole.alpha_)
    assert_allclose(halves.decision_function(X), whole.decision_function(X), atol=1e-9)
    assert len(halves.fit(X[::-1], y[::-1]).alpha_) == 2 * len(y)


def test_a_vote_can_begin_on_a_warm_start():
    X, y = make_moons(100, noise=0.05, random_state=0)
    model = KernelPerceptron(warm_start=True).fit(X, y)
    model.set_params(keep="vote", trace=True).fit(X, y)
    assert_array_equal(model.decision_function(X), 2 * y - 1)
    assert len(model.trace_["row"]) == 0


@pytest.mark.parametrize("keep", ["last", "average", "vote"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_batches_and_single_rows_make_one_epoch(keep, container):
    X, y = blobs(classes=3)
    X, settings = container(X), {"gamma": 0.02, "keep": keep, "shuffle": False}
    whole = KernelPerceptron(max_iter=1, **settings).fit(X, y)
    model = KernelPerceptron(**settings).partial_fit(X[:1], y[:1], classes=[0, 1, 2])
    model.partial_fit(X[1:60], y[1:60])
    for row, label in zip(X[60:], y[60:], strict=True):
        model.learn_one(row, label)
    assert_allclose(model.alpha_, whole.alpha_)
    assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-9)
    assert [model.predict_one(row) for row in X] == whole.predict(X).tolist()
    assert model.n_iter_ == 2


def test_a_model_with_no_support_vectors_predicts():
    for keep in KEEPS:
        model = KernelPerceptron(linear_kernel, margin=0, ties="positive", keep=keep)
        assert model.partial_fit([[1.0]], [1], classes=[0, 1]).predict([[2.0]]) == [1]


def test_rows_of_weight_zero_change_nothing():
    X, y = blobs()
    padded = KernelPerceptron().fit(np.r_[X * 9, X], np.r_[y + 5, y], np.repeat([0, 1], len(y)))
    plain = KernelPerceptron().fit(X, y)
    assert_array_equal(padded.decision_function(X), plain.decision_function(X))
    assert_array_equal(padded.support_, plain.support_ + len(y))
