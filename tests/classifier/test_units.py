"""Association units: when they are kept, that they are true, and that all else goes on working."""

import json
import pickle
import subprocess
import sys
from copy import deepcopy
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from messages import messages
from sources import SOURCES, assert_true_to_its_report, bent, bent_and_rare, bent_classes, drawn

from rosenblatt import Classifier, Perceptron, load, save
from rosenblatt.cli import main
from rosenblatt.document import DocumentError, Node
from rosenblatt.engine.block import raw
from rosenblatt.features.units import bins as bins_module
from rosenblatt.features.units import forest as forest_module
from rosenblatt.features.units.transform import Units
from rosenblatt.features.units.wording import in_words, terms_of
from rosenblatt.training.units import search
from rosenblatt.training.units.binning import binned, choose_bins

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::rosenblatt.DataWarning")]


def customers(n_rows, random):
    """Churn needs both age > 40 and the basic plan. Spending has gaps, a long tail and a hump."""
    age, plan = random.integers(18, 80, n_rows), random.choice(["basic", "plus", "pro"], n_rows)
    logs, gaps = random.normal(size=n_rows), random.random(n_rows) < 0.1
    columns = {"age": age, "plan": plan, "spend": np.where(gaps, np.nan, np.exp(2 * logs))}
    columns["noise"] = random.normal(size=n_rows)
    hump = np.where(gaps, 1.5, -0.6 * logs**2)
    return drawn(columns, 5 * ((age > 40) & (plan == "basic")) + hump - 1.5, random)


def draw(source, n_rows, seed=0):
    return source(n_rows, np.random.default_rng(seed))[:2]


@pytest.fixture(scope="module")
def model():
    return Classifier().fit(*draw(customers, 12_000))


@pytest.fixture(scope="module")
def rows():
    """With values that the model has not met."""
    X = draw(customers, 200, 1)[0]
    odd = {"age": [None, 500], "plan": ["gold", None], "spend": [-3.0, 1e9], "noise": [None, 0.0]}
    return pl.concat([X, pl.DataFrame(odd, X.schema)])


@pytest.mark.parametrize("source", [bent, bent_and_rare, bent_classes, customers])
@pytest.mark.parametrize(("n_rows", "seed"), [(300, 0), (2_000, 1), (30_000, 2)])
def test_they_are_true_to_their_report_and_beat_the_line(source, n_rows, seed):
    model = Classifier(random_state=seed).fit(*draw(source, n_rows, seed))
    X, y, truth = source(20_000, np.random.default_rng(99))
    chances, (low, high) = model.predict_proba(X), model.evaluation_.interval
    accuracy, chance = model.score(X, y), 1.5 / np.sqrt(model.evaluation_.rows) + 0.005
    assert low - chance / 2 < accuracy < high + chance
    # One scale cannot undo the noise among a dozen unlikely classes, and leaves them modest.
    assert (
        -chance - 0.03 * (source is bent_classes) < chances.max(axis=1).mean() - accuracy < chance
    )
    assert chances.mean(axis=0) == pytest.approx(truth.mean(axis=0), abs=chance)
    if n_rows >= 2_000:
        line = Classifier(linear=True).fit(*draw(source, n_rows, seed)).predict_proba(X)
        assert np.abs(chances - truth).mean() < 0.75 * np.abs(line - truth).mean()


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("n_rows", [1_000, 30_000])
def test_where_a_line_is_the_truth_the_model_is_that_line(source, n_rows):
    X, y = draw(source, n_rows)
    model, line = Classifier().fit(X, y), Classifier(linear=True).fit(X, y)
    assert model.n_units_ == 0
    assert (model.predict_proba(X) == line.predict_proba(X)).all()


@pytest.mark.parametrize("flipped", [0, 0.05])
def test_a_sharp_straight_boundary_stays_a_line(flipped):
    random = np.random.default_rng(0)
    X = random.normal(size=(10_000, 4))
    y = (X[:, 0] > X[:, 1]) ^ (random.random(len(X)) < flipped)
    assert Classifier().fit(X, y).n_units_ == 0


def test_the_choice_does_not_flatter_the_report():
    def faint(n_rows, random):
        X = random.normal(size=(n_rows, 6))
        return drawn(X, 0.5 * X[:, 0] + np.sign(X[:, 1] * X[:, 2]), random)

    fresh = draw(faint, 40_000, 99)
    models = [Classifier().fit(*draw(faint, 400, seed)) for seed in range(30)]
    assert 3 < sum(model.n_units_ > 0 for model in models) < 30
    gaps = [each.evaluation_.accuracy - each.score(*fresh) for each in models]
    assert np.mean(gaps) < 3 * np.std(gaps) / np.sqrt(len(gaps))


def test_wrong_labels_and_copies_are_not_learned_by_heart():
    X, y = draw(bent, 400)
    y = y ^ (np.random.default_rng(1).random(len(y)) < 0.15)
    model = Classifier().fit(pl.concat([X] * 10), np.tile(y, 10))
    X, y = draw(bent, 10_000, 2)
    y = y ^ (np.random.default_rng(3).random(len(y)) < 0.15)
    assert model.evaluation_.accuracy == pytest.approx(model.score(X, y), abs=0.06)


def test_linear_and_a_chosen_rule_see_the_plain_columns(model):
    X, y = draw(customers, 12_000)
    line = Classifier(linear=True).fit(X, y)
    assert line.n_units_ == Classifier(Perceptron()).fit(X, y).n_units_ == 0 < model.n_units_
    assert model.model_.line_evaluation.log_loss == line.evaluation_.log_loss
    assert line.explain_curves().is_empty()
    assert line.explain_conjunctions().is_empty()
    assert line.explain_columns()["column"][-1] == "noise"


@pytest.mark.parametrize("n_rows", [8_000, 30_000])
def test_threads_change_nothing(n_rows):
    X, y = draw(bent_classes, n_rows)
    one, many = (Classifier(n_jobs=n_jobs).fit(X, y).predict_proba(X) for n_jobs in (1, 3))
    assert (one == many).all()


def test_a_bounded_sample_is_enough(monkeypatch):
    monkeypatch.setattr(search, "SAMPLED_ROWS", 8_000)
    model = Classifier().fit(*draw(bent, 50_000))
    assert model.n_units_
    assert_true_to_its_report(model, bent, 50_000, error=0.06)


def test_weights_say_which_rows_to_believe():
    X, y = draw(bent, 6_000)
    lies = np.arange(len(y)) % 2 == 0
    model = Classifier().fit(X, y ^ lies, np.where(lies, 1.0, 500.0))
    assert model.score(*draw(bent, 5_000, 1)) > 0.75
    X, y = draw(bent_and_rare, 10_000)
    recalls = [
        Classifier(class_weight=w).fit(X, y).predict(X)[y == 1].mean() for w in (None, "balanced")
    ]
    assert recalls[1] > recalls[0] + 0.2


def test_text_and_many_categories_beside_numbers_keep_their_say():
    random, (texts, labels) = np.random.default_rng(0), messages(12_000)
    X, shops = random.normal(size=(12_000, 2)), random.integers(300, size=12_000)
    causes = [X[:, 0] * X[:, 1] > 0, np.array(labels) == labels[0], shops % 2 == 0]
    y = np.sum(causes, axis=0) >= 2
    frame = pl.DataFrame(X).with_columns(note=pl.Series(texts), shop=shops.astype(str))
    model = Classifier(categorical=["shop"]).fit(frame[:9_000], y[:9_000])
    assert model.score(frame[9_000:], y[9_000:]) > 0.9
    assert list(model.encoder_.transforms) == ["numbers", "categories", "units", "text"]


def shops(n_rows, random):
    """Each of 120 shops has its own slope."""
    shop, x = random.integers(120, size=n_rows), random.normal(size=n_rows)
    return drawn({"shop": [f"s{n}" for n in shop], "x": x}, 3 * np.cos(shop * 7.0) * x, random)


def test_many_categories_act_in_groups(tmp_path):
    model = Classifier().fit(*draw(shops, 12_000))
    X, y, truth = shops(10_000, np.random.default_rng(1))
    assert model.score(X, y) > truth.max(axis=1).mean() - 0.03
    assert model.evaluation_.accuracy == pytest.approx(model.score(X, y), abs=0.02)
    assert " others" in model.explain_conjunctions()["conjunction"][0]
    save(model, tmp_path / "m")
    assert (load(tmp_path / "m").predict_proba(X) == model.predict_proba(X)).all()


def test_the_order_of_categories_does_not_learn_the_held_out_labels():
    random = np.random.default_rng(0)
    shop, x = random.integers(200, size=2_000), random.normal(size=2_000)
    coin = random.random(2_000) < 0.5
    X = pl.DataFrame({"shop": [f"s{n}" for n in shop], "x": x})
    model = Classifier().fit(X, np.where(abs(x) < 0.3, 2, coin))
    assert model.n_units_
    assert model.evaluation_.accuracy < 0.5 + (abs(x) < 0.3).mean() / 2 + 0.03


def test_each_row_has_the_units_whose_tests_it_passes(model, rows, monkeypatch):
    units, columns = model.encoder_.units, model.model_.columns_of(rows)
    found, nodes = units.encode(columns, 1, False).places, units.forest.nodes.tolist()
    plans = [value for _, value in units.bins.categories.features]
    for row, places in zip(rows.fill_nan(None).to_dicts(), found, strict=True):
        bins = [
            0 if row[name] is None else 1 + sum(cut < row[name] for cut in units.bins.cuts_of(j))
            for j, name in enumerate(units.bins.names[:-1])
        ] + [plans.index(row["plan"]) + 1 if row["plan"] in plans else 0]
        for at, place in zip(units.forest.roots, places, strict=True):
            while nodes[at][0] != at:
                child, _, column, low, span = nodes[at]
                at = child + (low <= bins[column] <= low + span)
            assert nodes[at][1] == place
    assert (found[-5:] == units.forest.units_of(units.bins.of(columns, 1)[-5:]).T).all()
    expected = model.decision_function(rows)
    for module in bins_module, forest_module:
        monkeypatch.setattr(module, "compiled_loops", lambda steps: None)
    assert (units.encode(columns, 1, False).places == found).all()
    assert (model.decision_function(rows) == expected).all()


@pytest.mark.parametrize("seed", range(5))
def test_training_and_prediction_bin_a_row_alike(seed):
    random, n_rows = np.random.default_rng(seed), 3_000
    scale, shift = 10.0 ** random.integers(-9, 9), 10.0 ** random.integers(0, 6)
    X = pl.DataFrame(
        {
            "plain": (random.normal(size=n_rows) + shift) * scale,
            "tail": random.standard_cauchy(n_rows) * scale,
            "gaps": np.where(random.random(n_rows) < 0.3, np.nan, random.poisson(2, n_rows)),
            "same": np.ones(n_rows),
            "kind": random.zipf(1.5, n_rows).astype(str),
        }
    )
    line = (
        Classifier(linear=True, categorical=["kind"]).fit(X, random.integers(2, size=n_rows)).model_
    )
    encoded = line.encoder.encode(columns := line.columns_of(X))
    bins, binner, _ = choose_bins(line.encoder, encoded[:2_000], line.weights.counts)
    found = binned(raw(encoded), np.arange(n_rows, dtype=np.uint32), binner)
    assert bins.names == ["plain", "tail", "gaps", "kind"]
    assert (found == bins.of(columns, 1)).all()
    assert min(bins.sizes[:2]) > 50


def test_a_unit_in_words_picks_out_its_rows(model):
    X, units = draw(customers, 2_000, 1)[0].drop_nans(), model.encoder_.units
    places = units.encode(model.model_.columns_of(X), 1, False).places
    for unit in range(0, units.size, 37):
        words = in_words(terms_of(units.forest, units.bins, units.forest.leaves[unit]), units.bins)
        for old, new in (" or missing", ""), ("is missing", "!= spend"), ("is given", "== spend"):
            words = words.replace(old, new)
        terms = [
            f"plan {'not' * ('is not' in term)} in {term.split()!r}" if "plan" in term else term
            for term in words.split(" and ")
        ]
        test = compile(" and ".join(terms), "words", "eval")
        assert [eval(test, row) for row in X.to_dicts()] == (places == unit).any(axis=1).tolist()


def test_one_row_equals_the_batch(model, rows):
    chances = [model.predict_proba_one(row)[1] for row in rows.to_dicts()]
    assert chances == pytest.approx(model.predict_proba(rows)[:, 1])
    X, y = draw(bent_classes, 3_000)
    plain, X, y = Classifier().fit(X.to_numpy(), y), X.to_numpy()[:100], y[:100]
    assert plain.n_units_
    assert [plain.predict_one(row) for row in X] == plain.predict(X).tolist()
    batch = deepcopy(plain).partial_fit(X, y)
    for row, label in zip(X, y.tolist(), strict=True):
        plain.learn_one(row, label)
    assert plain.predict_proba(X) == pytest.approx(batch.predict_proba(X))


def test_contributions_come_by_column_and_add_up(model, rows):
    parts = model.explain(rows)
    sums = parts.group_by("row", maintain_order=True).agg(pl.col("contribution").sum(), pl.len())
    assert sums["contribution"].to_numpy() == pytest.approx(model.decision_function(rows), abs=1e-9)
    assert set(parts["feature"]) == {*rows.columns, "(baseline)"}
    assert set(sums["len"]) == {5}
    sizes = dict(parts.group_by("feature").agg(pl.col("contribution").abs().mean()).rows())
    assert sizes["noise"] < min(sizes["age"], sizes["plan"], sizes["spend"]) / 3


def test_the_explanation_finds_the_truth(model):
    assert model.explain_columns()["column"][-1] == "noise"
    words, _, effect, _ = model.explain_conjunctions().row(0)
    assert words.startswith("age")
    assert " 40.5 and " in words
    assert "basic" in words
    assert (effect > 0) == (("age >" in words) == ("plan = basic" in words))
    curve = model.explain_curves().filter(column="spend")
    logs = np.log(curve["value"].to_numpy()) / 2
    truth = np.where(np.isnan(logs), 1.5, -0.6 * logs**2)
    effects, shares = curve.select("effect", "share").to_numpy().T
    assert np.abs(effects - truth + truth @ shares) @ shares < 0.2
    assert model.explain().columns == ["feature", "weight", "step", "per_unit", "class"]
    weights = dict(model.explain().select("feature", "weight").rows())
    # Two in three customers are over 40.
    assert weights["plan = basic"] - weights["plan = pro"] == pytest.approx(5 * 0.63, abs=0.5)


def test_a_column_that_acts_only_with_another_still_ranks():
    model = Classifier().fit(*draw(bent_classes, 6_000))
    assert set(model.explain_columns()["column"][:3]) == {"column_0", "column_1", "column_2"}
    assert set(model.explain_conjunctions()["class"]) == set(model.classes_)


def test_dates_are_written_as_dates():
    random = np.random.default_rng(0)
    days, size = random.integers(400, size=3_000), random.normal(size=3_000)
    when = [date(2024, 1, 1) + timedelta(int(day)) for day in days]
    model = Classifier().fit(pl.DataFrame({"when": when, "size": size}), (days > 45) ^ (size > 0))
    assert " 2024-02-1" in model.explain_conjunctions()["conjunction"][0]


def test_a_saved_model_predicts_explains_and_learns_alike(model, rows, tmp_path):
    save(model, tmp_path / "m")
    X, y = draw(customers, 300, 2)
    X = X.with_columns(plan=pl.col("plan").replace("pro", "new"))
    taught = deepcopy(model).partial_fit(X, y)
    for again in load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert (again.predict_proba(rows) == model.predict_proba(rows)).all()
        assert again.explain_conjunctions().equals(model.explain_conjunctions())
        assert again.model_.line_evaluation.accuracy == model.model_.line_evaluation.accuracy
        assert (again.partial_fit(X, y).predict_proba(X) == taught.predict_proba(X)).all()
    assert "plan = new" in taught.explain()["feature"]


@pytest.mark.parametrize(
    ("part", "name", "place", "value"),
    [
        ("trees", "child", 0, 10**6),
        ("trees", "child", 1, 0),
        ("trees", "child", 0, 2),
        ("trees", "child", 0, -1),
        ("trees", "column", 0, 4),
        ("trees", "low", 0, 256),
        ("trees", "span", 0, 255),
        ("trees", "shares", 0, 0.0),
        ("bins", "sources", -1, 3),
        ("bins", "edges", 0, 1),
        ("bins", "edges", 1, 10**6),
        ("bins", "cuts", 0, 1e9),
        ("bins", "cuts", 0, np.nan),
        ("bins", "shares", 1, 5.0),
        ("bins", "typical", 0, np.inf),
    ],
)
def test_damaged_units_are_refused(model, part, name, place, value):
    document = deepcopy(model.encoder_.units.document())
    document[part][name][place] = value
    with pytest.raises(DocumentError):
        Units.from_document(model.encoder_.layout, Node(document))


@pytest.mark.parametrize(
    "children",
    [[2, 1, 2, 3], [*range(1, 511, 2), *range(255, 511)]],
    ids=["overlapping", "too large"],
)
def test_trees_that_the_loops_cannot_follow_are_refused(children):
    child, zeros = np.array(children), np.zeros(len(children), int)
    shares = np.full((child == np.arange(len(child))).sum(), 0.1)
    document = {"child": child, "column": zeros, "low": zeros, "span": zeros, "shares": shares}
    with pytest.raises(DocumentError, match=r"overlap|too large"):
        forest_module.Forest.from_document(Node(document), 1)


def turning(n_rows, angle, bend, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 5))
    lean = X[:, :2] @ [np.cos(angle), np.sin(angle)] + bend * np.sign(X[:, 2] * X[:, 3])
    y = lean + 0.2 * random.logistic(size=n_rows) > 0
    return X, y.astype(int), ((lean > 0) == y).mean()


def test_online_learning_keeps_its_promises():
    model = Classifier().fit(*turning(60_000, 0, 0.8, 0)[:2])
    (X, y, _), (new_X, new_y, _) = turning(30_000, 0, 0.8, 1), turning(10_000, 0, 0.8, 2)
    before, wrong = model.score(X, y), np.flatnonzero(model.predict(new_X) != new_y)
    assert model.n_units_

    def after(rows, labels):
        return deepcopy(model).partial_fit(rows, labels)

    steady = after(new_X, new_y)
    assert steady.score(X, y) > before - 0.003
    assert steady.predict_proba(X).max(axis=1).mean() == pytest.approx(before, abs=0.015)
    assert after(new_X[wrong], new_y[wrong]).score(X, y) > before - 0.01
    assert after(X[:1], 1 - y[:1]).score(X, y) > before - 0.002
    *fresh, best = turning(30_000, np.pi / 2, 0, 3)
    assert after(*turning(2_000, np.pi / 2, 0, 4)[:2]).score(*fresh) > best - 0.01
    apart = np.array([0, 0, 0, 0, 5])
    taught = after(new_X[:200] + apart, [2] * 200)
    assert (taught.predict(X + apart) == 2).mean() > 0.9
    assert taught.score(X, y) > before - 0.015


def test_the_commands(tmp_path, capsys):
    X, y = draw(customers, 3_000)
    data, path = str(tmp_path / "d.csv"), str(tmp_path / "m")
    X.fill_nan(None).with_columns(churn=y).write_csv(data)
    assert main(["train", data, "--linear", "--json"]) == 0
    line = json.loads(capsys.readouterr().out)
    assert main(["train", data, "-o", path, "--json", "--report", str(tmp_path / "r.html")]) == 0
    out, err = capsys.readouterr()
    assert (line["units"], json.loads(out)["line"]["accuracy"]) == (0, line["accuracy"])
    assert f"The plain line (--linear) scored {line['accuracy']:.1%}" in err
    assert "Beyond a line" in (tmp_path / "r.html").read_text("utf-8")
    assert main(["explain", path, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert all(found[key] for key in ("features", "columns", "curves", "conjunctions"))
    script = f"""
import sys
from rosenblatt.cli import main
for words in ["explain"], ["explain", {data!r}], ["predict", {data!r}], ["evaluate", {data!r}]:
    assert main([words[0], {path!r}, *words[1:]]) == 0
assert not {{"numba", "scipy", "sklearn"}} & set(sys.modules)
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert all(words in result.stdout for words in ("Curves", "missing", "40.5 and"))


@pytest.mark.parametrize("seed", range(4))
def test_a_step_is_found_although_a_sharpened_line_would_mimic_it(seed):
    def step(n_rows, random):
        age, plan = random.integers(18, 81, n_rows), random.choice(["basic", "pro"], n_rows)
        chance = np.where(plan == "pro", 0.05, np.where(age < 40, 0.85, 0.15))
        return pl.DataFrame({"age": age, "plan": plan}), random.random(n_rows) < chance, chance

    model = Classifier().fit(*step(1_000, np.random.default_rng(seed))[:2])
    X, _, chance = step(5_000, np.random.default_rng(99))
    assert np.abs(model.predict_proba(X)[:, 1] - chance).mean() < 0.05
