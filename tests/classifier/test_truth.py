"""On fresh rows, the saved model scores what was reported and gives true probabilities."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sources import (
    SOURCES,
    assert_true_to_its_report,
    categories_only,
    many_classes,
    rare_class,
    two_plans,
    weak_signal,
)

from rosenblatt import (
    Adaline,
    AdalineSGD,
    Classifier,
    KernelPerceptron,
    Perceptron,
    load,
    read,
    save,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::rosenblatt.DataWarning")]


def saved(model, folder):
    save(model, folder / "m")
    return load(folder / "m")


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("n_rows", "seed"), [(50, 0), (50, 1), (600, 2), (600, 3), (5_000, 4), (50_000, 5)]
)
def test_the_default_rule(tmp_path, source, n_rows, seed):
    X, y, _ = source(n_rows, np.random.default_rng(seed))
    assert_true_to_its_report(
        saved(Classifier(random_state=seed).fit(X, y), tmp_path), source, n_rows
    )


@pytest.mark.parametrize("source", [two_plans, rare_class, weak_signal, categories_only])
@pytest.mark.parametrize(
    "rule", [Perceptron(), Adaline(), AdalineSGD(), KernelPerceptron(max_iter=5)], ids=repr
)
@pytest.mark.parametrize("seed", range(2))
def test_a_chosen_rule(tmp_path, source, rule, seed):
    """A perceptron may find less of the signal, but must not claim more than it has."""
    X, y, _ = source(600, np.random.default_rng(seed))
    model = saved(Classifier(rule).fit(X, y), tmp_path)
    X, y, _ = source(20_000, np.random.default_rng(99))
    assert model.score(X, y) == pytest.approx(model.evaluation_.accuracy, abs=0.055)
    chances = model.predict_proba(X)[:, 1]
    for half in np.array_split(np.argsort(chances, kind="stable"), 2):
        assert chances[half].mean() == pytest.approx(y[half].mean(), abs=0.1)


def test_a_hundred_classes_of_ten_rows():
    model = Classifier().fit(*many_classes(1_000, np.random.default_rng(0))[:2])
    X, y, _ = many_classes(10_000, np.random.default_rng(1))
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.03)


@pytest.mark.parametrize(("width", "copies"), [(1, 50), (5, 50), (5, 1)])
def test_the_interval_holds_as_often_with_copies(width, copies):
    def rows(count, random):
        X = random.normal(size=(count, width))
        return X, X[:, 0] + random.logistic(size=count) > 0

    fresh, held = rows(20_000, np.random.default_rng(99)), 0
    for seed in range(30):
        X, y = rows(200, np.random.default_rng(seed))
        model = Classifier().fit(X.repeat(copies, axis=0), y.repeat(copies))
        low, high = model.evaluation_.interval
        held += low <= model.score(*fresh) <= high
    assert held >= 26


@pytest.mark.parametrize("rule", [None, Perceptron(), Adaline()], ids=repr)
@pytest.mark.parametrize("n_rows", [2_000, 30_000])
def test_the_false_positive_rate_holds_where_many_rows_score_alike(rule, n_rows):
    X, y, _ = categories_only(40_000, np.random.default_rng(99))
    for seed in range(4):
        rows, labels, _ = categories_only(n_rows, np.random.default_rng(seed))
        model = Classifier(rule, false_positive_rate=0.1).fit(rows.select("p"), labels)
        assert model.predict(X)[y == 0].mean() < 0.12


def test_weights_of_any_scale_give_the_same_model():
    X, y, _ = weak_signal(2_000, random := np.random.default_rng(0))
    weights = random.exponential(size=len(y))
    small, large = (
        Classifier().fit(X, y, weights * scale).predict_proba(X) for scale in (1e-6, 1e6)
    )
    assert small == pytest.approx(large, abs=1e-3)
    assert np.average(small[:, 1], weights=weights) == pytest.approx(
        np.average(y, weights=weights), abs=0.01
    )


# Logistic regression has 0.76. Now and then a fold keeps units on a gain that was luck.
@pytest.mark.parametrize(("linear", "least"), [(True, 0.755), (False, 0.75)])
def test_the_bank_table_without_its_strongest_column(data_folder, linear, least):
    table = read(data_folder / "bank-additional.csv")
    X, y = table.X.drop("duration"), (table.y == "yes").to_numpy()
    scores, folds = np.empty(len(y)), np.arange(len(y)) % 5
    for fold in range(5):
        model = Classifier(linear=linear).fit(X.filter(pl.Series(folds != fold)), y[folds != fold])
        scores[folds == fold] = model.predict_proba(X.filter(pl.Series(folds == fold)))[:, 1]
    assert roc_auc_score(y, scores) > least
    profile = X[:, :8]
    assert Classifier().fit(profile, y).predict_proba(profile)[:, 1].sum() == pytest.approx(
        y.sum(), rel=0.05
    )
