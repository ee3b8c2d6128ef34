"""`Classifier` on tables as people have them."""

import pickle
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from reference import noisy
from scipy import sparse
from sklearn import metrics
from sklearn.model_selection import GridSearchCV

from rosenblatt import (
    Adaline,
    AdalineSGD,
    Classifier,
    DataError,
    DataWarning,
    KernelPerceptron,
    Perceptron,
    evaluate,
    load,
    read,
    save,
)
from rosenblatt.features.number_summary import NumberSummary


def customers(n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    age, income = random.normal(40, 10, n_rows).round(1), random.lognormal(10, 1.2, n_rows)
    plan, days = random.choice(["basic", "plus", "pro"], n_rows), random.integers(700, size=n_rows)
    member = random.random(n_rows) < 0.4
    lean = (age - 40) / 10 + np.log(income) - 10 + 2 * (plan == "pro") - member - days / 700
    frame = pl.DataFrame(
        {
            "age": age,
            "income": pl.Series(income).scatter(range(0, n_rows, 50), None),
            "plan": plan,
            "member": member,
            "joined": [date(2020, 1, 1) + timedelta(int(day)) for day in days],
            "constant": 7,
        }
    )
    return frame, np.where(lean > 0, "stays", "leaves")


X, Y = customers()


@pytest.fixture(scope="module")
def model():
    return Classifier().fit(X, Y)


def test_it_learns_every_kind_of_column(model):
    assert model.score(*customers(seed=1)) > 0.93
    assert list(model.encoder_.layout.roles.values()) == [
        *("number", "number", "category", "number", "date", "number")
    ]


def test_pandas_dicts_and_strings_give_the_same_model(model):
    frame = pd.DataFrame(X.to_dict(as_series=False)).astype({"joined": "datetime64[ns]"})
    typed_in = X.cast(pl.String).fill_null("?").with_columns(pl.col("plan").str.to_uppercase())
    for form in frame, frame.astype({"plan": "category"}), X.to_dicts(), typed_in:
        assert_allclose(
            Classifier().fit(form, pd.Series(Y)).predict_proba(X), model.predict_proba(X)
        )


def test_columns_go_by_name(model):
    other = X.select(X.columns[::-1]).rename({"age": " AGE"}).with_columns(extra=pl.lit("x"))
    assert_array_equal(model.predict_proba(other), model.predict_proba(X))
    with pytest.raises(DataError, match="lacks the columns 'age', 'plan'"):
        model.predict(X.drop("age", "plan"))


def test_one_row_equals_the_batch():
    frame = X.drop("joined").with_columns(note=pl.Series(Y) + " as far as we know")
    model = Classifier().fit(frame, Y)
    assert [model.predict_one(row) for row in frame.to_dicts()] == model.predict(frame).tolist()
    array, y = noisy(n_classes=3)
    model = Classifier().fit(array, y)
    assert [model.predict_one(row) for row in array] == model.predict(array).tolist()


def test_an_unseen_category_adds_nothing(model):
    parts = model.explain(X[:1].with_columns(plan=pl.lit("gold")))
    assert parts.filter(feature="plan")["contribution"].to_list() == [0]


def test_far_values_are_mentioned_and_infinity_is_refused(model):
    with pytest.warns(DataWarning, match="far outside.*'age'"):
        model.predict(X.with_columns(pl.col("age") * 100))
    for call in model.predict, lambda frame: Classifier().fit(frame, Y):
        with pytest.raises(DataError, match=r"'age'.*(finite|infinity)"):
            call(X.with_columns(pl.col("age").shift(1, fill_value=np.inf)))


def test_one_wild_value_does_not_blind_a_column():
    array, y = noisy(1_000, 2, noise=0)
    array[0] = 1e12
    assert Classifier().fit(array, y).evaluation_.accuracy > 0.9


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("x", np.arange(600)),
        ("x", np.random.default_rng(0).integers(1, 50, 600).cumsum()),
        ("customer_id", np.arange(600) // 2),
        ("x", [f"C-{n:05}" for n in range(600)]),
        ("id", [None, *range(599)]),
    ],
)
def test_an_id_in_a_file_sorted_by_class_is_left_out(name, ids):
    frame = pl.DataFrame({name: ids, "noise": np.random.default_rng(0).normal(size=600)})
    model = Classifier().fit(frame, np.arange(600) >= 300)
    assert model.schema_.unused == (name,)
    assert model.evaluation_.accuracy < 0.6
    assert len(model.predict(frame.drop(name))) == 600
    assert Classifier(use=[name]).fit(frame, np.arange(600) >= 300).schema_.unused == ()


def test_an_id_in_order_is_left_out_wherever_it_stands():
    frame = X.with_columns(reference=np.arange(600) * 7 + 1_000)
    assert Classifier().fit(frame, Y).schema_.unused == ("reference",)


def test_measurements_and_groups_are_not_taken_for_ids():
    random = np.random.default_rng(0)
    columns = {
        "income": np.sort(random.integers(10**4, 10**6, 600)),
        "pixels": random.integers(10**4, 10**6, 600),
        "year": random.permutation(600) + 1_400,
        "NO": random.integers(500, size=600),
        "store_id": random.integers(100, size=600),
        "Title": random.choice(["Mr", "Mrs"], 600),
    }
    roles = Classifier().fit(pl.DataFrame(columns), Y).encoder_.layout.roles
    assert list(roles.values()) == [*["number"] * 4, "category", "category"]


def test_a_category_with_many_values_is_kept():
    products = np.random.default_rng(0).integers(20_000, size=200_000)
    frame = pl.DataFrame({"sku": [f"P{n}" for n in products], "constant": 1})
    assert Classifier().fit(frame, products % 2).evaluation_.accuracy > 0.98


@pytest.mark.parametrize("note", ["ok", "nothing at all was found to be wrong with it"])
def test_a_stock_phrase_is_no_repeated_message(note):
    frame = X.with_columns(comment=np.where(Y == "stays", note, f"not {note}"))
    model = Classifier(text=["comment"]).fit(frame, Y)
    assert model.evaluation_.accuracy > 0.95
    assert np.bincount(model.held_out_.folds).tolist() == [120] * 5


@pytest.mark.parametrize(("n_rows", "copies"), [(40, 3), (500, 50)])
def test_copied_rows_do_not_inflate_the_accuracy(n_rows, copies):
    random = np.random.default_rng(0)
    array, y = random.normal(size=(n_rows, 400)), random.integers(2, size=n_rows)
    model = Classifier().fit(np.tile(array, (copies, 1)), np.tile(y, copies))
    assert model.evaluation_.accuracy < 0.7


def test_rows_of_weight_zero_change_nothing(model):
    frame, y = pl.concat([X, X]), [*Y, *Y[::-1]]
    weighted = Classifier().fit(frame, y, [1] * 600 + [0] * 600)
    assert weighted.evaluation_.rows == 600
    assert weighted.evaluation_.accuracy > 0.9


def test_pandas_columns_of_every_kind():
    array, y = noisy()
    frame = pd.DataFrame(array)
    frame["band"], frame["huge"] = (
        pd.cut(frame[0], 3),
        [10**30 * n for n in array[:, 1].astype(int).tolist()],
    )
    frame["code"] = pd.Categorical((array[:, 2] > 0) * 1.0)
    frame["gappy"] = pd.array([None, *range(3)] * 50, "Int64")
    model = Classifier().fit(frame, y)
    other = frame[frame.columns[::-1]].assign(code=(array[:, 2] > 0) * 1)
    assert_array_equal(model.predict_proba(other), model.predict_proba(frame))
    assert model.predict_one(frame.iloc[0]) == model.predict(frame)[0]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (X["age"], "regression target"),
        (X["income"].fill_null(1).cast(int), "regression target"),
        ([f"name {n}" for n in range(600)], "names rows"),
        (["a"] * 600, "one class"),
        (pl.Series([None, *Y[1:]]), "missing"),
        (Y[1:], "599 labels"),
    ],
)
def test_bad_labels_are_refused_and_the_model_stays(y, message):
    model = Classifier().fit(X, Y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]),
        ([[1], [2], [3], [4]], [False, False, False, True]),
        ([[100], [200], [300], [400]], ["a", "a", "b", "b"]),
        (sparse.csr_array([[1.0], [2.0]]), [1, 2]),
        ([[0, 0], [0, 1], [1, 0]], [0.5, 0.5, 1.5]),
        ([[0, 0], [0, 1], [1, 0]], [0, 1, 2]),
    ],
)
def test_a_handful_of_rows_is_learned(X, y):
    model = Classifier().fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y


@pytest.mark.parametrize("form", [np.asarray, "text"])
def test_labels_that_are_noise_score_as_noise(form):
    random = np.random.default_rng(0)
    words = random.integers(26, size=(300, 20, 4)) + ord("a")
    texts = [" ".join("".join(map(chr, word)) for word in text) for text in words]
    X = texts * 3 if form == "text" else np.tile(random.normal(size=(300, 500)), (3, 1))
    y = np.tile(random.integers(2, size=300), 3)
    model = Classifier().fit(X, y)
    assert metrics.roc_auc_score(y, model.decision_function(X)) > 0.9
    assert model.evaluation_.accuracy < 0.6
    assert model.predict_proba(X).max() < 0.9


def test_held_out_labels_do_not_reach_the_weights_that_score_them():
    random = np.random.default_rng(0)
    keys = random.integers(8_000, size=25_000)
    frame = pl.DataFrame({"shop": pl.Series(keys.astype(str), dtype=pl.Categorical)})
    y = random.integers(2, size=len(keys))
    model = Classifier().fit(frame, y)
    assert model.score(frame, y) > 0.65 > 0.53 > model.evaluation_.accuracy


@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities_are_calibrated(n_classes):
    random = np.random.default_rng(0)
    array = random.normal(size=(12_000, 5))
    y = (
        array @ random.normal(size=(5, n_classes)) + random.gumbel(size=(12_000, n_classes))
    ).argmax(1)
    model = Classifier().fit(array[:4_000], y[:4_000])
    sure, right = (
        model.predict_proba(array[4_000:]).max(axis=1),
        model.predict(array[4_000:]) == y[4_000:],
    )
    for third in np.array_split(np.argsort(sure), 3):
        assert abs(sure[third].mean() - right[third].mean()) < 0.04


def test_the_figures_equal_scikit_learns():
    array, y = noisy(500, n_classes=3, noise=0.3)
    model = Classifier().fit(array, y)
    result = evaluate(model, array[:200], y[:200]) + evaluate(model, array[200:], y[200:])
    predicted = model.predict(array)
    assert_array_equal(result.confusion, metrics.confusion_matrix(y, predicted))
    assert_allclose(result.mcc, metrics.matthews_corrcoef(y, predicted))
    assert_allclose(result.balanced_accuracy, metrics.balanced_accuracy_score(y, predicted))
    assert_allclose(result.precision, metrics.precision_score(y, predicted, average=None))
    assert_allclose(result.log_loss, metrics.log_loss(y, model.predict_proba(array)))
    assert result.interval[0] < result.accuracy < result.interval[1]


def test_labels_never_seen_are_reported(model):
    result = evaluate(model, X[:3], ["stays", "gone", "gone"])
    assert (result.unknown, result.classes[-1]) == ({"gone": 2}, "gone")


def test_contributions_add_up_to_the_score(model):
    parts = model.explain(X[:60])
    sums = parts.group_by("row", maintain_order=True).agg(pl.sum("contribution"))
    assert_allclose(sums["contribution"], model.decision_function(X[:60]))
    assert set(parts["feature"]) == {*X.columns, "(baseline)"}


def test_weights_come_in_the_columns_units():
    array, y = noisy(n_classes=3)
    model = Classifier().fit(array * [1, 10, 100, 1, 1], y)
    found = model.explain().filter(pl.col("feature") == "column 3").sort("class")
    moved = np.diff(model.decision_function([[0, 0, 0, 0, 0], [0, 0, 1, 0, 0]]), axis=0)
    assert_allclose(found["per_unit"], moved[0], rtol=1e-3)


def test_wide_data_stays_sparse():
    random = np.random.default_rng(0)
    y = random.integers(2, size=2_000)
    columns = np.column_stack([y, random.integers(2, 5_000_000, (2_000, 4))])
    matrix = sparse.csr_array((np.ones(10_000), columns.ravel(), np.arange(0, 10_001, 5)))
    model = Classifier().fit(matrix, y)
    assert model.evaluation_.accuracy == 1
    assert model.explain()["feature"][0] in ("feature 0", "feature 1")


@pytest.mark.parametrize("rule", [Perceptron, Adaline, AdalineSGD, KernelPerceptron])
def test_any_rule_inside(rule):
    model = Classifier(rule(class_weight={"stays": 1.1})).fit(X, Y)
    assert model.evaluation_.accuracy > 0.85
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))


def test_class_weights_move_the_boundary():
    array, y = noisy(2_000, noise=0.4)
    plain, heavy = (Classifier(class_weight=w).fit(array, y) for w in (None, {1: 3}))
    assert heavy.predict(array).mean() > plain.predict(array).mean() + 0.1


def test_threads_change_nothing_and_grid_search_works():
    array, y = noisy(30_000)
    one, two = (Classifier(n_jobs=n).fit(array, y).predict_proba(array) for n in (1, 2))
    assert_array_equal(one, two)
    assert GridSearchCV(Classifier(), {"max_iter": [2, 5]}, cv=2).fit(X, Y).best_score_ > 0.85


@given(st.integers(0, 10**6), st.integers(1, 699), st.sampled_from([0, 1e9]))
def test_summaries_of_parts_add_up(seed, cut, offset):
    values = np.random.default_rng(seed).exponential(size=(700, 2)) + offset
    values[::7, 0] = np.nan
    moments = (NumberSummary.of(values[:cut]) + NumberSummary.of(values[cut:])).moments
    count, mean, squares, low, high = moments
    assert_allclose([mean, squares / count], [np.nanmean(values, 0), np.nanvar(values, 0)], 1e-6)
    assert_array_equal([low, high], [np.nanmin(values, 0), np.nanmax(values, 0)])


@pytest.mark.filterwarnings("ignore::rosenblatt.DataWarning")
def test_accuracy_on_public_tables(data_folder):
    table = read(data_folder / "adult.data")
    model = Classifier().fit(table.X, table.y)
    test = read(data_folder / "adult.test", like=model.schema_)
    result = evaluate(model, test.X, test.y)
    assert result.accuracy >= 0.853
    assert result.log_loss <= 0.325
    for name, least, ids in [
        ("spambase.data", 0.935, ()),
        ("wdbc.data", 0.96, ("column 1",)),
        ("breast-cancer-wisconsin.data", 0.95, ("column 1",)),
        ("Raisin_Dataset.xlsx", 0.85, ()),
    ]:
        table = read(data_folder / name)
        model = Classifier().fit(table.X, table.y)
        assert (model.evaluation_.accuracy >= least, model.schema_.unused) == (True, ids), name


def test_labels_as_pandas_makes_them():
    array, y = noisy()
    bands = pd.cut(pd.Series(array[:, 0]), 3)
    assert Classifier().fit(array, bands).score(array, bands) > 0.9
    for kind in Classifier, Perceptron:
        assert kind().fit(array, y.astype(object)).score(array, pd.Series(y, dtype=object)) > 0.85


@pytest.mark.parametrize("name", ["", "^a$", "*"])
@pytest.mark.parametrize("kind", [float, str])
def test_any_name_for_a_column(name, kind):
    array, y = noisy(n_features=2)
    frame = pd.DataFrame({"a": array[:, 0], name: array[:, 1].round().astype(kind)})
    model = Classifier(categorical=[name] * (kind is str)).fit(frame, y)
    assert model.feature_names_in_.tolist() == ["a", name]
    assert_allclose(model.predict_proba(frame[[name, "a"]]), model.predict_proba(frame))
    assert set(model.explain(frame[:1])["feature"]) == {"a", name, "(baseline)"}
    assert not hasattr(Classifier().fit(array, y), "feature_names_in_")


def test_repeated_names_are_named():
    with pytest.raises(DataError, match="more than one column named 'a'"):
        Classifier().fit(pd.DataFrame(np.eye(3), columns=["a", "b", "a"]), [0, 1, 0])


def test_too_many_weights_are_refused_before_any_encoding(monkeypatch):
    monkeypatch.setattr("rosenblatt.training.fit.sort_columns", None)
    with pytest.raises(DataError, match="past the limit"):
        Classifier().fit(sparse.eye_array(3_000, 2**20, format="csr"), np.arange(3_000) % 500)


def test_stated_categories_that_differ_in_case_stay_apart():
    frame = pl.DataFrame({"gene": pl.Series(["AA", "Aa", "aa"] * 30, dtype=pl.Categorical)})
    model = Classifier().fit(frame, [0, 1, 2] * 30)
    assert [model.predict_one({"gene": gene}) for gene in ("AA", "Aa", "aa")] == [0, 1, 2]
    assert model.score(frame, [0, 1, 2] * 30) == 1


def test_a_model_keeps_how_its_columns_were_written(tmp_path):
    lines = [
        f"{n}.200,50;{n % 28 + 1:02}/03/2024;2024-01-01 {n % 24:02}:00+02:00;{n > 20}"
        for n in range(1, 41)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["price;day;time;label", *lines]))
    (tmp_path / "b.csv").write_text("price,day,time\n2.500,01/02/2024,2024-01-01 12:00\n")
    table = read(tmp_path / "a.csv")
    save(Classifier().fit(table.X, table.y), tmp_path / "m")
    new = read(tmp_path / "b.csv", like=(model := load(tmp_path / "m")).schema_)
    assert (new.X["price"][0], new.X["day"][0].month) == (2_500, 2)
    assert any("zone" in note for note in new.notes)
    with pytest.warns(DataWarning, match="no zone"):
        typed_in = model.decision_function(
            [{"price": "2.500", "day": "01/02/2024", "time": "2024-01-01 12:00"}]
        )
    assert_allclose(typed_in, model.decision_function(new.X))
