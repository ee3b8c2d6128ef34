"""The commands, when the label is a number."""

from io import StringIO
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rosenblatt import AdalineRegressor, load, save

pytestmark = pytest.mark.slow


@pytest.fixture
def homes(run):
    random = np.random.default_rng(0)
    area, zone = random.uniform(30, 200, 3_000).round(1), random.choice(["near", "far"], 3_000)
    price = (area * np.where(zone == "near", 4_000, 2_000) + random.normal(0, 9_000, 3_000)).round()
    frame = pl.DataFrame({"id": range(3_000), "area": area, "zone": zone, "price": price})
    frame.write_csv("homes.csv")
    return frame


@pytest.mark.parametrize("memory", [[], ["--memory", "100KB"]])
@pytest.mark.parametrize("written", ["{:.0f}", "{:.2f}", "${:,.0f}"])
def test_the_task_follows_the_label_however_it_is_written(run, homes, written, memory):
    homes.with_columns(price=pl.Series(map(written.format, homes["price"]))).write_csv("homes.csv")
    result = run("train", "homes.csv", "--label", "price", "--json", "--test", "homes.csv", *memory)
    assert "The task is regression" in result.err
    assert result.json["task"] == "regression" and result.json["left_out"] == ["id"]
    assert 9_000 < result.json["rmse"] < 12_000 and result.json["r2"] > 0.99
    assert result.json["baseline_mae"] > 10 * result.json["mae"]
    assert 0.87 < result.json["test"]["coverage"] < 0.96


def test_a_last_column_of_prices_is_the_label_unless_classes_are_meant(run, homes):
    def label(*flags):
        return run("train", "homes.csv", "--linear", "--json", *flags).json["label"]

    assert label() == "price"
    assert label("--task", "classification") == label("--balanced") == "zone"
    homes.select("id", "zone", "area", "price").write_csv("homes.csv")
    assert label() == "zone"
    homes.rename({"price": "length"}).write_csv("homes.csv")
    assert "'length', could be predicted as a number" in run("train", "homes.csv").err


def test_a_bare_regressor_serves_the_commands(run, homes):
    X, y = homes.select("area"), homes["price"]
    save(rule := AdalineRegressor().fit(X, y), "m")
    for _ in range(2):
        run("predict", "m", "homes.csv", "-o", "out.csv")
    assert pl.read_csv("out.csv")["prediction"].to_numpy() == pytest.approx(rule.predict(X))
    for command in "evaluate", "learn":
        assert run(command, "m", "homes.csv", "--label", "price", "--json").json[
            "r2"
        ] == pytest.approx(rule.score(X, y))
    assert load("m").n_iter_ == rule.n_iter_ + 1
    assert "is for classes" in run("predict", "m", "homes.csv", "--costs", "1:2", status=1).err


def test_task_overrides_the_guess(run, homes):
    homes.select("id", "zone", "area", "price").write_csv("homes.csv")
    assert run("train", "homes.csv", "--task", "regression", "--json").json["label"] == "price"
    homes.select("area", stars=pl.col("area") // 40).write_csv("stars.csv")
    assert run("train", "stars.csv", "--json").json["task"] == "classification"
    assert run("train", "stars.csv", "--task", "regression", "--json").json["r2"] > 0.95
    refused = run("train", "homes.csv", "--label", "price", "--task", "classification", status=1)
    assert "--task regression" in refused.err
    refused = run("train", "homes.csv", "--label", "zone", "--task", "regression", status=1)
    assert "line 2" in refused.err and "not a number" in refused.err
    assert (
        "--costs is for classes"
        in run("train", "homes.csv", "--label", "price", "--costs", "1:2", status=1).err
    )


def test_predict_explain_evaluate_and_learn(run, homes):
    run("train", "homes.csv", "--label", "price", "-o", "m")
    model = load("m")
    homes.with_columns(price=pl.lit("unsold")).write_csv("new.csv")
    found = pl.read_csv(StringIO(run("predict", "m", "new.csv").out))
    assert found.columns == ["prediction", "low", "high"]
    expected = np.c_[model.predict(homes), model.predict_interval(homes)]
    assert found.to_numpy() == pytest.approx(expected, abs=0.1)
    top = run("predict", "m", "new.csv", "--top", 1, "--columns", "id").out
    assert top.split() == ["id", str(expected[:, 0].argmax())]
    (row,) = run("explain", "m", "new.csv", "--rows", 1, "--json").json["rows"]
    assert row["score"] == pytest.approx(row["prediction"])
    assert "usually move price" in run("explain", "m").out
    errors = run("evaluate", "m", "homes.csv", "--json").json
    assert errors["r2"] == pytest.approx(model.score(homes, homes["price"]))
    before = Path("m").read_bytes()
    assert run("learn", "m", "homes.csv", "--json").json["rmse"] == pytest.approx(
        errors["rmse"], rel=0.05
    )
    assert load("m").n_rows_ == 6_000
    run("learn", "m", "--undo")
    assert "--as is for classes" in run("learn", "m", "new.csv", "--as", "7", status=1).err
    assert Path("m").read_bytes() == before


def test_learn_starts_a_regression(run, homes):
    assert run("learn", "m", "homes.csv", "--label", "price", "--json").json["r2"] > 0.85


@pytest.mark.parametrize("memory", [[], ["--memory", "100KB"]])
def test_the_report_points_to_a_wrong_price(run, homes, memory):
    homes[700, "price"] = 5e6
    homes.write_csv("homes.csv")
    run("train", "homes.csv", "--label", "price", "--report", "page.html", *memory)
    page = Path("page.html").read_text("utf-8")
    assert page.count("data:image/png") == 2 and "log-odds" not in page
    assert page.split("The largest errors")[-1].split("<strong>")[1].startswith("line 702 of")
