"""Short text beside a table stays only if it helps on held-out rows."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from rosenblatt import Classifier, Regressor, load, save
from rosenblatt.training import name_columns

pytestmark = pytest.mark.slow


def people(n_rows, seed=0):
    """The `job`'s first word matters, and the `name` does not."""
    random = np.random.default_rng(seed)
    words = ["".join(letters) for letters in random.choice(list("aeioulmnrst"), (3 * n_rows, 6))]
    rank, age = random.choice(["senior", "junior"], n_rows), random.normal(size=n_rows)
    frame = pl.DataFrame(
        {
            "name": [f"{a} {b}" for a, b in zip(words[::3], words[1::3], strict=True)],
            "job": [f"{a} {b}" for a, b in zip(rank, words[2::3], strict=True)],
            "age": age,
        }
    )
    score = age + 2.0 * (rank == "senior") - 1
    return frame, random.random(n_rows) < expit(score), score + random.normal(size=n_rows)


def left_out(model):
    return list(model.schema_.unused)


@pytest.mark.parametrize("seed", range(3))
def test_names_go_and_telling_words_stay(seed):
    X, classes, numbers = people(600, seed)
    assert left_out(Classifier().fit(X, classes)) == ["name"]
    assert left_out(Regressor().fit(X, numbers)) == ["name"]


def test_the_training_rows_are_not_learned_by_heart(tmp_path):
    X, y, _ = people(600)
    save(Classifier().fit(X.drop("job"), y), tmp_path / "m")
    model = load(tmp_path / "m")
    assert model.score(X.select("age"), y) == pytest.approx(model.evaluation_.accuracy, abs=0.02)


def test_a_column_that_is_asked_for_stays():
    X, y, _ = people(600)
    assert left_out(Classifier(text=["name"]).fit(X, y)) == []
    assert left_out(Classifier().fit(X.rename({"name": "comment"}), y)) == []


def test_many_rows_are_judged_by_a_sample(monkeypatch):
    monkeypatch.setattr(name_columns, "SAMPLED_ROWS", 400)
    X, y, _ = people(1_200)
    labels = np.where(np.arange(len(y)) == 7, "rare", y.astype(str))
    for rows in X, X.to_dicts():
        assert left_out(Classifier().fit(rows, labels, np.ones(len(y)))) == ["name"]
