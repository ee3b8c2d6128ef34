"""`Regressor`, judged on fresh rows whose truth is known."""

import pickle
from copy import deepcopy

import joblib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from messages import messages
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.model_selection import GridSearchCV

from rosenblatt import DataError, Regressor, load, plot, save
from rosenblatt.regression_errors import Errors

pytestmark = pytest.mark.slow


def homes(n_rows, seed=0, noise=0.1):
    """Skewed prices, whose errors grow with them."""
    random = np.random.default_rng(seed)
    area, zone = random.lognormal(4.5, 0.4, n_rows), random.integers(3, size=n_rows)
    age = random.uniform(0, 90, n_rows)
    worth = area * np.array([5_000, 3_000, 1_500])[zone] * (1 - 0.3 * np.sin(age / 30) ** 2)
    age[random.random(n_rows) < 0.05] = np.nan
    X = pl.DataFrame({"area": area, "zone": np.array(["centre", "edge", "far"])[zone], "age": age})
    return X, worth * random.lognormal(0, noise, n_rows)


def plane(n_rows, seed=0, turned=False):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 6))
    return X, 1e6 + 30 * X[:, int(turned)] - 10 * X[:, 2] + 10 * random.normal(size=n_rows)


def weak(n_rows, seed=0):
    X, y = plane(n_rows, seed)
    return X, y + 150 * np.random.default_rng(seed + 99).standard_t(5, n_rows)


def coverage(model, X, y):
    low, high = model.predict_interval(X).T
    return (low <= y) & (y <= high)


def test_in_a_grid_search():
    search = GridSearchCV(Regressor(), {"linear": [True, False]}, cv=2).fit(*homes(1_000))
    assert search.best_params_ == {"linear": False}


@pytest.mark.parametrize("n_rows", [2_000, 30_000])
@pytest.mark.parametrize("source", [homes, plane, weak])
def test_the_saved_model_does_what_was_reported(tmp_path, source, n_rows):
    save(fitted := Regressor().fit(*source(n_rows)), tmp_path / "m")
    model, (X, y) = load(tmp_path / "m"), source(20_000, 1)
    assert_array_equal(model.predict_interval(X), fitted.predict_interval(X))
    assert model.evaluation_.as_dict() == fitted.evaluation_.as_dict()
    assert np.abs(model.predict(X) - y).mean() == pytest.approx(model.evaluation_.mae, rel=0.08)
    assert model.score(X, y) == pytest.approx(model.evaluation_.r2, abs=0.03)
    assert 0.87 < coverage(model, X, y).mean() < 0.93
    assert bool(model.n_units_) == (source is homes)


def test_the_interval_holds_for_cheap_and_dear_alike():
    model, (X, y) = Regressor().fit(*homes(5_000, noise=0.6)), homes(20_000, 1, noise=0.6)
    for rows in np.array_split(np.argsort(model.predict(X)), 4):
        assert 0.86 < coverage(model, X[rows], y[rows]).mean() < 0.94


def test_few_rows_do_not_flatter():
    held, reported = [], []
    for seed in range(30):
        model, (X, y) = Regressor().fit(*plane(50, seed)), plane(1_000, 99)
        held.append(coverage(model, X, y).mean())
        reported.append(model.evaluation_.mae / np.abs(model.predict(X) - y).mean())
    assert 0.88 < np.mean(held) < 0.95  # The last fit has more rows than the folds had.
    assert 0.95 < np.mean(reported) < 1.1


def test_a_line_has_the_slopes_of_least_squares_in_the_targets_units():
    X, y = plane(3_000)
    slopes = Regressor().fit(X, y).explain().sort("feature")["per_unit"]
    assert_allclose(slopes, np.linalg.lstsq(np.c_[X, np.ones(3_000)], y)[0][:6], atol=0.3)


def test_noise_is_answered_with_the_mean():
    random = np.random.default_rng(0)
    model = Regressor().fit(random.normal(size=(300, 50)), random.normal(size=300))
    assert model.evaluation_.r2 < 0.02
    assert model.predict(random.normal(size=(1_000, 50))).std() < 0.2


def test_two_columns_that_matter_only_together_are_found_among_many():
    X = np.random.default_rng(0).uniform(-1, 1, (6_000, 40))
    y = X[:, 3] * (0.3 + np.sin(4 * X[:, 30]))
    for seed in range(3):
        assert (
            Regressor(random_state=seed).fit(X[:4_000], y[:4_000]).score(X[4_000:], y[4_000:]) > 0.9
        )


def test_units_and_threads_change_nothing():
    X, y = homes(5_000)
    usual = Regressor(n_jobs=1).fit(X, y).predict(X)
    assert_array_equal(Regressor(n_jobs=2).fit(X, y).predict(X), usual)
    assert_allclose(Regressor().fit(X, y / 2**40).predict(X) * 2**40, usual)


def test_a_model_that_joblib_maps_into_memory_predicts(tmp_path):
    X, y = homes(1_000)
    joblib.dump(model := Regressor().fit(X, y), tmp_path / "m")
    assert_array_equal(joblib.load(tmp_path / "m", mmap_mode="r").predict(X), model.predict(X))


def test_contributions_add_up_to_the_prediction():
    X, y = homes(1_000)
    model = Regressor().fit(X, y)
    parts = model.explain(X[:20]).group_by("row", maintain_order=True).agg(pl.sum("contribution"))
    assert_allclose(parts["contribution"], model.predict(X[:20]), 1e-6)
    assert model.explain_columns()["column"][-1] == "age"
    assert "zone" in model.explain_conjunctions()["conjunction"][0]
    assert_allclose([*map(model.predict_one, X[:20].to_dicts())], model.predict(X[:20]), 1e-6)


def test_text_and_sparse_rows():
    texts, labels = messages(1_500, stray=0)
    y = 3.0 * (np.array(labels) == "spam") + np.random.default_rng(0).normal(size=1_500) / 2
    assert Regressor().fit(texts[:1_000], y[:1_000]).score(texts[1_000:], y[1_000:]) > 0.8
    X = sparse.random_array((3_000, 200), density=0.05, format="csr", rng=0)
    y = X @ np.arange(200.0)
    assert Regressor().fit(X[:2_500], y[:2_500]).score(X[2_500:], y[2_500:]) > 0.97


def test_errors_and_a_picture_of_the_weights():
    model, (X, y) = Regressor().fit(*homes(1_000)), homes(500, 1)
    assert model.errors(X, y).coverage == coverage(model, X, y).mean()
    ax = plot.weights(model, Figure().add_subplot())
    assert "area" in [label.get_text() for label in ax.get_yticklabels()]


def test_weights_count():
    X = np.random.default_rng(0).normal(size=(2_000, 1))
    y, weights = np.tile([0.0, 10.0], 1_000), np.tile([1, 9], 1_000)
    assert Regressor().fit(X, y, weights).predict(X).mean() == pytest.approx(9, abs=0.2)


def test_a_key_that_carries_the_fit_is_named():
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(150), 10)
    X = pl.DataFrame({"customer_id": [f"c{n}" for n in who], "noise": random.normal(size=1_500)})
    y = random.normal(size=150)[who]
    known = Regressor().fit(X, y).evaluation_
    assert known.r2 > 0.9 and known.key == "customer_id" and known.new_keys.r2 < 0.05
    assert Regressor().fit(X, y, groups=who).evaluation_.r2 < 0.05


@pytest.mark.parametrize("y", [["a"] * 9, [1.0] * 8 + [np.nan], [1.0] * 8])
def test_bad_targets_leave_the_model_as_it_was(y):
    before = pickle.dumps(model := Regressor().fit(*plane(100)))
    for learn in model.fit, model.partial_fit:
        with pytest.raises(DataError):
            learn(plane(9)[0], y)
    assert pickle.dumps(model) == before


def test_errors_equal_scikit_learns_and_add_up():
    truth, predicted = np.random.default_rng(0).normal(1e6, 1, size=(2, 100))
    errors = Errors.of(truth[:30], predicted[:30], 1e6) + Errors.of(truth[30:], predicted[30:], 1e6)
    assert errors.r2 == pytest.approx(metrics.r2_score(truth, predicted))
    assert errors.rmse == pytest.approx(metrics.root_mean_squared_error(truth, predicted))
    assert errors.mae == pytest.approx(metrics.mean_absolute_error(truth, predicted))
    assert errors.baseline_mae == pytest.approx(np.abs(truth - 1e6).mean())


@pytest.fixture(scope="module")
def model():
    return Regressor().fit(*plane(50_000))


@pytest.mark.parametrize("turned", [False, True])
def test_it_follows_a_change_and_keeps_a_steady_course(model, turned):
    taught, (X, y) = deepcopy(model).partial_fit(*plane(2_000, 1, turned)), plane(20_000, 2, turned)
    assert np.std(taught.predict(X) - y) < (10.3 if turned else 10.1)
    assert 0.87 < coverage(taught, X, y).mean() < 0.93


def test_units_follow_a_rise_in_prices():
    model, (X, y) = Regressor().fit(*homes(5_000)), homes(8_000, 1)
    before = model.score(X[3_000:], y[3_000:])
    assert (
        model.partial_fit(X[:3_000], 2 * y[:3_000]).score(X[3_000:], 2 * y[3_000:]) > before - 0.03
    )


def test_a_typo_or_a_sorted_batch_does_no_harm(model):
    X, y = plane(20_000, 2)
    typo = deepcopy(model).learn_one(X[0], 1e12)
    in_order = deepcopy(model).partial_fit(X[np.argsort(y)], np.sort(y))
    assert min(typo.score(X, y), in_order.score(X, y)) > model.score(X, y) - 0.001


def test_from_nothing_a_batch_equals_its_rows_and_survives_saving(tmp_path):
    (X, y), model = plane(3_000), Regressor()
    for row, target in zip(X[:2_000], y, strict=False):
        model.learn_one(row, target)
    assert model.score(X, y) > 0.89
    assert 0.85 < coverage(model, X, y).mean() < 0.95
    save(model, tmp_path / "m")
    for row, target in zip(X[2_000:], y[2_000:], strict=True):
        model.learn_one(row, target)
    batch = load(tmp_path / "m").partial_fit(X[2_000:], y[2_000:])
    assert_allclose(batch.predict_interval(X), model.predict_interval(X), 1e-9)
    assert batch.n_rows_ == model.n_rows_ == 3_000


def test_on_a_cluster_with_rows_sorted_by_their_target(client):
    import dask.array as da

    from rosenblatt.distributed import fit

    X, y = plane(120_000)
    X, y = (da.from_array(each[np.argsort(y)], (30_000, -1)[: each.ndim]) for each in (X, y))
    model = fit(Regressor(), X, y, client)
    assert model.score(*plane(20_000, 1)) == pytest.approx(10 / 11, abs=0.005)
    assert model.evaluation_.r2 == pytest.approx(10 / 11, abs=0.005)
