import sqlite3
from datetime import datetime, timedelta

import numpy as np
import onnx
import polars as pl
import pytest
from fixtures import KINDS, WIDE, X, Y
from runtimes import RUNTIMES, as_frame, in_duckdb, in_onnx, in_sqlite, roughened, sqlite_with
from scipy import sparse

import rosenblatt
from rosenblatt import AdalineRegressor, Classifier, DataError, DataWarning, Perceptron, Regressor
from rosenblatt.cli import main
from rosenblatt.export import sql_text

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::rosenblatt.DataWarning")]
IN_SQL = in_sqlite, in_duckdb


@pytest.fixture
def agrees(tmp_path):
    """Checks that each runtime, given the `frame`, answers as the model does for the `rows`: a
    table, or a list of tables that the model takes one by one."""

    def check(model, frame, rows=None, runtimes=RUNTIMES):
        tables = rows if isinstance(rows, list) else [frame if rows is None else rows]
        expected, sureness = np.concatenate([*map(model.predict, tables)]).tolist(), None
        if not hasattr(model, "classes_"):
            expected = pytest.approx(expected, 1e-5, 1e-5)
        if isinstance(model, Classifier):
            pairs = map(model.predict_codes, tables)
            codes, chances = map(np.concatenate, zip(*pairs, strict=True))
            sureness = pytest.approx(chances[np.arange(len(codes)), codes], abs=1e-5)
        for suffix in {RUNTIMES[runtime][0] for runtime in runtimes}:
            rosenblatt.export(model, tmp_path / f"model{suffix}")
        for runtime in runtimes:
            suffix, run = RUNTIMES[runtime]
            answers, found = run(tmp_path / f"model{suffix}", frame)
            assert answers == expected, runtime
            assert found is None if sureness is None else found == sureness, runtime

    return check


def customers(n_rows, seed=0):
    """Every kind of column, and a score that no line fits."""
    random = np.random.default_rng(seed)
    age, plan = random.normal(40, 9, n_rows), random.choice(["Basic", "pro", "Émile", "NA"], n_rows)
    spend, code = random.lognormal(0, 2, n_rows), random.choice(["02134", "00501", "10001"], n_rows)
    seen = np.datetime64("2023-01-01", "us") + random.integers(6e7, size=n_rows) * 10**6
    frame = pl.DataFrame({"age": age, "plan": plan, "spend": spend, "code": code, "seen": seen})
    frame = frame.with_columns(
        age=pl.Series(np.where(random.random(n_rows) > 0.1, age, np.nan), nan_to_null=True),
        member=random.random(n_rows) > 0.5,
        constant=1,
    )
    weekend = (frame["seen"].dt.weekday() > 5).to_numpy()
    score = ((age > 40) ^ (plan == "pro")) + 1.0 * ((spend > 1) ^ weekend) + (code == "02134")
    return frame, score + frame["age"].is_null().to_numpy()


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({}, lambda score: score > 1),
        ({"linear": True, "threshold": 0.3}, lambda score: np.where(score > 1, 2.0, -1.0)),
        ({}, lambda score: np.array(["low", "middle", "high"])[score.clip(1, 3).astype(int) - 1]),
        ({"learner": Perceptron(max_iter=3), "linear": True}, lambda score: score.astype(int)),
    ],
)
def test_a_table_with_missing_unseen_and_extreme_values(agrees, options, labels):
    frame, score = customers(500)
    model = Classifier(**options).fit(frame, labels(score))
    assert bool(model.n_units_) != model.linear
    agrees(model, roughened(customers(150, seed=1)[0]))


@pytest.mark.parametrize(("linear", "scale"), [(True, 1), (False, 5e38)])
def test_a_regressor(agrees, linear, scale):
    frame, score = customers(500)
    model = Regressor(linear=linear).fit(frame, scale * (score + 10))
    assert bool(model.n_units_) != linear
    agrees(model, roughened(customers(100, seed=1)[0]))


def test_every_range_of_bins(agrees):
    """Also those that training does not choose today, with values that lie on the cuts."""
    frame, score = customers(500)
    model, random = Classifier().fit(frame, score > 1), np.random.default_rng(0)
    nodes, bins = model.encoder_.units.forest.nodes, model.encoder_.units.bins
    for at in np.flatnonzero(nodes["child"] != np.arange(len(nodes))):
        low, high = np.sort(
            random.integers(-2, bins.sizes[nodes["column"][at]] + 2, size=2).clip(0, 254)
        )
        nodes["low"][at], nodes["span"][at] = low, high - low
    cuts = bins.cuts_of(bins.names.index("age"))
    agrees(model, roughened(frame.head(len(cuts)).with_columns(age=cuts)))


def test_after_learning_online(agrees):
    frame, score = customers(300)
    model = Classifier().fit(frame, score > 1)
    later = frame.head(30).with_columns(plan=pl.lit("new"))
    agrees(model.partial_fit(later, score[:30] > 0), pl.concat([later, frame]))


def test_other_spellings_of_a_category(agrees):
    frame, score = customers(300)
    model = Classifier(linear=True).fit(frame, score > 1)
    plans = [" Basic ", "BASIC", "bAsIc", "PRO", "ÉMILE", "émile", "Emile", "n/a", "Na", " ", None]
    codes = ["2134", "501", "0501", " 02134", "134", "10001", "1", "0", "", "x", None]
    agrees(model, frame.head(len(plans)).with_columns(plan=pl.Series(plans), code=pl.Series(codes)))
    for kind in pl.Int64, pl.Float64:
        numbered = frame.head(20).with_columns(pl.col("code").cast(kind))
        agrees(model, numbered, runtimes=["sqlite", "duckdb"])
    stated = pl.DataFrame({"grade": pl.Series(["a", "A", "b"] * 20, dtype=pl.Categorical)})
    agrees(Classifier().fit(stated, [0, 1, 2] * 20), pl.DataFrame({"grade": ["a", "A", "B"]}))


def test_dates_of_every_age_and_zone(agrees):
    frame, score = customers(300)
    model = Classifier(linear=True).fit(frame := frame.select("seen"), score > 1)
    firsts = [datetime(y, m, 1) for y in (1600, 1900, 1970, 2000, 2023, 2100) for m in range(1, 13)]
    moments = pl.DataFrame(
        {"seen": [day - timedelta(seconds=s) for day in firsts for s in (0, 0.5)]}
    )
    agrees(model, moments)
    agrees(model, moments.cast(pl.Date))
    agrees(model, moments.select(pl.col("seen").dt.replace_time_zone("UTC")))
    ends = [
        "",
        "T23:30",
        " 23:30:15.25",
        "T23:30:00Z",
        "T23:30:00-08:00",
        " 01:30:00+0545",
        " 01:30+02",
    ]
    written = [pl.DataFrame({"seen": [f"2024-02-29{end}", "NA"]}) for end in ends]
    agrees(model, pl.concat(written), written, runtimes=["sqlite", "duckdb"])


def test_a_table_of_nothing_but_text_cells(agrees, tmp_path):
    """As SQLite imports a CSV file. What cannot be read gets no answer, and never a wrong one."""
    frame, score = customers(300)
    model = Classifier(linear=True).fit(frame, score > 1)
    written = roughened(frame.head(50)).cast(pl.String).fill_null("NA")
    agrees(model, written, runtimes=["sqlite", "duckdb"])
    row = written.head(1)
    bad = {"age": ["$5", "1,5", "old", "1e200", "2024-01-01"], "member": ["maybe"]}
    bad["seen"] = ["31/01/2024", "2024-01-01 03:00 PM"]
    rows = [row.with_columns(pl.lit(x).alias(name)) for name, cells in bad.items() for x in cells]
    for run in IN_SQL:
        answers, _ = run(tmp_path / "model.sql", pl.concat([row, *rows]))
        assert [answer is None for answer in answers] == [False] + [True] * len(rows)
    commas = pl.DataFrame({"x": [f"{x:.2f}".replace(".", ",") for x in X[:, 0]]})
    agrees(Classifier().fit(commas, Y), commas, runtimes=["sqlite", "duckdb"])


@pytest.mark.parametrize("kind", ["perceptron", "adaline", "adaline-sgd", "regressor"])
def test_bare_rules(agrees, tmp_path, kind):
    model = AdalineRegressor().fit(X, X @ [1, 2, 3]) if kind == "regressor" else KINDS[kind]()
    agrees(model, frame := pl.DataFrame(X, [f"column {n}" for n in (1, 2, 3)]), X)
    gapped = frame.head(1).with_columns(pl.lit(np.nan).alias("column 2"))
    assert [run(tmp_path / "model.sql", gapped)[0] for run in IN_SQL] == [[None]] * 2
    if kind == "regressor":
        assert np.isnan(in_onnx(tmp_path / "model.onnx", gapped)[0]).all()
    else:
        with pytest.raises(Exception, match="a_value_is_missing_or_too_large"):
            in_onnx(tmp_path / "model.onnx", gapped)


def test_a_rule_that_the_command_trained_without_a_column(agrees, tmp_path):
    model, frame = KINDS["perceptron-unscaled"](), pl.DataFrame(X, ["a", "b", "c"])
    for given in frame["c", "b", "a"].with_columns(b=pl.lit("words")), frame.drop("b"):
        agrees(model, given, frame["a", "c"])
    assert [each.name for each in onnx.load(tmp_path / "model.onnx").graph.input] == ["a", "c"]


def test_ties_go_as_in_predict(agrees):
    frame = pl.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    for labels in [0, 0, 0, 1], [0, 1, 2, 2]:
        model = Perceptron(fit_intercept=False, keep="last", max_iter=3).fit(frame, labels)
        assert not model.decision_function(frame)[0].any()
        agrees(model, frame)
    agrees(Perceptron(fit_intercept=False, ties="negative").fit(frame, [0, 0, 0, 1]), frame)


def test_sparse_models_and_version_1_files(agrees, request):
    saved = rosenblatt.load(request.config.rootpath / "tests/saved/version-1/sparse.model")
    rows = sparse.csr_array(np.vstack([WIDE, WIDE * 1e50]))
    for model in saved, KINDS["sparse"](), Classifier().fit(sparse.csr_array(WIDE + 1), Y):
        agrees(model, as_frame(rows, WIDE.shape[1]), rows)


def test_names_categories_and_labels_stay_text(agrees, tmp_path):
    odd = ["'); DROP TABLE data; --", 'a "b" \\', "?\r\n/* ;", "v1", "名前 🎉", "%s {0} $1", "t"]
    random = np.random.default_rng(0)
    frame = pl.DataFrame({name: random.choice(odd, 200) for name in odd[:4]})
    frame = frame.hstack(pl.DataFrame({name: random.normal(size=200) for name in odd[4:]}))
    model = Classifier(categorical=odd[:4]).fit(frame, frame[odd[0]])
    agrees(model, frame)
    for table in odd[0], odd[1], "rosenblatt_step1":
        rosenblatt.export(model, path := tmp_path / "named.sql", table=table)
        for run in IN_SQL:
            assert run(path, frame, table)[0] == model.predict(frame).tolist()


def test_names_that_a_format_cannot_hold(tmp_path):
    def fitted(*names):
        return Classifier().fit(pl.DataFrame(dict(zip(names, X.T, strict=True))), Y)

    for names, words in [(("a", "A", "b"), "'a', 'A' apart"), (("a", "b", "c\0"), "no way")]:
        with pytest.raises(DataError, match=words):
            rosenblatt.export(fitted(*names), tmp_path / "m.sql")
    with pytest.warns(DataWarning, match="label_input_input"):
        rosenblatt.export(fitted("label", "label_input", "v0"), path := tmp_path / "m.onnx")
    onnx.checker.check_model(path, full_check=True)


def test_onnx_has_the_stated_shape_and_only_standard_operators(tmp_path):
    frame, score = customers(500)
    model = Classifier().fit(frame, score > 1)
    assert model.n_units_
    rosenblatt.export(model, path := tmp_path / "m.onnx")
    onnx.checker.check_model(path, full_check=True)
    graph = onnx.load(path).graph
    assert [each.name for each in graph.output] == ["label", "probabilities"]
    assert {node.domain for node in graph.node} == {"", "ai.onnx.ml"}
    assert [each.name for each in graph.input] == frame.columns
    assert in_onnx(path, frame.head(1).with_columns(plan=pl.lit("")))[0] in ([True], [False])


def test_what_cannot_be_exported_is_refused_by_name(tmp_path, monkeypatch):
    late_key = Classifier().learn_one({"a": 1}, "x").learn_one({"a": 2, "late": 1}, "y")
    for model, words in [
        (KINDS["table"](), "text column 'text'"),
        (KINDS["kernel"](), "KernelPerceptron"),
        (KINDS["classifier-kernel"](), "KernelPerceptron"),
        (late_key, "'late'"),
        (Classifier().learn_one({"a": 1}, "x"), "two classes"),
        (Perceptron().fit(sparse.eye_array(2, 10_001), [0, 1]), "10,001 columns"),
    ]:
        with pytest.raises(DataError, match=f"{words}.*rosenblatt serve"):
            rosenblatt.export(model, tmp_path / "m.sql")
    with pytest.raises(ValueError, match="fitted"):
        rosenblatt.export(Classifier(), tmp_path / "m.sql")
    monkeypatch.setattr(sql_text, "MAX_SQL_COLUMNS", 2)
    with pytest.raises(DataError, match="ONNX"):
        rosenblatt.export(KINDS["adaline"](), tmp_path / "m.sql")
    assert not [*tmp_path.iterdir()]


def test_the_command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    frame, score = customers(100)
    rosenblatt.save(model := Classifier().fit(frame, score > 1), "m.sql")
    (tmp_path / "dump.sql").write_text(dump := "CREATE TABLE precious (a);")
    for flags, words in [
        (["-o", "m.sql"], "also an input"),
        (["-o", "dump.sql"], "not an earlier export"),
        (["-o", "m.csv"], ".onnx or .sql"),
        (["-o", "m.onnx", "--table", "t"], "only for SQL"),
        (["-o", "q.sql", "--copy", "Prediction"], "apart"),
    ]:
        assert (main(["export", "m.sql", *flags]), words in capfd.readouterr().err) == (1, True)
    assert (tmp_path / "dump.sql").read_text() == dump
    for flags in [["m.onnx"], ["q.sql", "--table", "people", "--copy", "id"]] * 2:
        assert main(["export", "m.sql", "-o", *flags]) == 0
    query = (tmp_path / "q.sql").read_text("utf-8")
    rows = sqlite_with(frame.with_row_index("id"), "people").execute(query).fetchall()
    assert [(row[2], row[0]) for row in rows] == [*enumerate(model.predict(frame))]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite_with(frame.drop("plan").with_row_index("id"), "people").execute(query)


@pytest.mark.parametrize(("file", "label"), [("adult.data", None), ("penguins.csv", "species")])
def test_public_tables(agrees, data_folder, file, label):
    table = rosenblatt.read(data_folder / file, label)
    agrees(Classifier().fit(table.X, table.y), roughened(table.X.head(300)))
