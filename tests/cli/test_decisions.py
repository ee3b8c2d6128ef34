"""From a file to a ranked list, a priced decision or a submission."""

from io import StringIO
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

pytestmark = pytest.mark.slow

ROWS = 3_000


def frame(result):
    return pl.read_csv(StringIO(result.out))


@pytest.fixture
def passengers(run):
    random = np.random.default_rng(0)
    age, fare = random.integers(1, 80, ROWS), random.normal(size=ROWS).round(2)
    survived = (fare - age / 40 + random.logistic(size=ROWS) > 1).astype(int)
    data = pl.DataFrame({"PassengerId": range(1, ROWS + 1), "Age": age, "Fare": fare})
    data.write_csv("test.csv")
    data.with_columns(Survived=survived).write_csv("train.csv")
    run("train", "train.csv", "--linear", "-o", "m")
    return survived


def test_a_submission_is_one_command_and_can_be_made_again(run, passengers):
    for _ in range(2):
        run("predict", "m", "test.csv", "--columns=PassengerId,prediction=Survived", "-o", "s.csv")
    made = pl.read_csv("s.csv")
    assert made.columns == ["PassengerId", "Survived"]
    assert made["PassengerId"].to_list() == [*range(1, ROWS + 1)]
    assert made["Survived"].equals(frame(run("predict", "m", "test.csv"))["prediction"])


def test_copied_cells_are_as_the_file_has_them(run, passengers):
    Path("new.csv").write_text("PassengerId,Age,Fare\n007,30,1.50\n8,NA,2e0\n9,4,\n")
    out = run("predict", "m", "new.csv", "--columns", "PassengerId,Age,Fare").out
    assert out == Path("new.csv").read_text()
    pl.DataFrame({"Age": [30, 4], "Fare": [1.5, 2.0]}).write_parquet("new.parquet")
    assert (
        run("predict", "m", "new.parquet", "--columns", "Age,Fare").out == "Age,Fare\n30,1.5\n4,2\n"
    )


def test_copying_from_a_file_with_no_header_changes_no_prediction(run):
    Path("sms").write_text(
        "".join(f"spam\twin {n} in cash now\nham\tsee you at {n}\n" for n in range(40))
    )
    run("train", "sms", "-o", "m")
    copied = frame(run("predict", "m", "sms", "--copy", "column 1", "--copy", "column 2"))
    assert copied[:, :2].equals(frame(run("predict", "m", "sms")))
    assert copied.row(0)[2:] == ("spam", "win 0 in cash now")
    assert "no column 'id'" in run("predict", "m", "sms", "--copy", "id", status=1).err


@pytest.mark.parametrize("memory", ["1GB", "100KB"])
def test_probabilities_give_the_figures_and_the_top(run, passengers, memory):
    every = frame(run("predict", "m", "test.csv", "--probabilities"))
    figures = run("evaluate", "m", "train.csv", "--json", "--memory", memory).json
    assert np.allclose(every["p_0"] + every["p_1"], 1, atol=2e-6)
    assert figures["auc"] == pytest.approx(
        metrics.roc_auc_score(passengers, every["p_1"]), abs=1e-3
    )
    for label in "01":
        top = frame(
            run("predict", "m", "test.csv", "--top", 20, "--positive", label, "--memory", memory)
        )
        chances = every[f"p_{label}"]
        assert top[chances.name].to_list() == chances.sort(descending=True)[:20].to_list()
        assert chances[top["row"] - 1].equals(top[chances.name])


def test_costs_at_prediction_are_costs_at_training(run, passengers):
    saved = Path("m").read_bytes()
    late = run("predict", "m", "test.csv", "--costs", "1:4", "--probabilities")
    trained = run("train", "train.csv", "--linear", "--costs", "1:4", "-o", "priced")
    assert "from a probability of 0.2." in trained.err and "for doing nothing" in trained.out
    assert run("predict", "priced", "test.csv", "--probabilities") == late
    assert run("predict", "m", "test.csv", "--threshold", "20%", "--probabilities").out == late.out
    flagged, chances = (frame(late)[name].to_numpy() for name in ("prediction", "p_1"))
    assert (flagged == (chances >= 0.2)).all() and Path("m").read_bytes() == saved
    expected = np.where(flagged, 1 - chances, 4 * chances).sum()
    assert f"cost of {expected:,.2f}"[:-1] in late.err
    cost = run("evaluate", "m", "train.csv", "--costs", "1:4", "--json").json["cost"]
    assert cost == pytest.approx(np.mean((flagged > passengers) + 4 * (flagged < passengers)))


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--costs", "5"], 2, "such as 1:5"),
        (["--threshold", "1"], 2, "not a rate"),
        (["--columns", "Cabin"], 1, "'Cabin'"),
        (["--columns", "Age=x,Fare=x"], 1, "one name"),
        (["--top", "3", "--positive", "maybe"], 1, "maybe"),
    ],
)
def test_bad_flags_write_nothing(run, passengers, flags, status, said, capfd):
    if status == 2:
        with pytest.raises(SystemExit, match="2"):
            run("predict", "m", "test.csv", "-o", "out.csv", *flags)
        assert said in capfd.readouterr().err
    else:
        assert said in run("predict", "m", "test.csv", "-o", "out.csv", *flags, status=1).err
    assert not Path("out.csv").exists()


def test_a_model_that_ranks_is_not_called_useless(run):
    basic = np.arange(2_000) % 2 == 0
    churn = np.random.default_rng(0).random(2_000) < np.where(basic, 0.3, 0.02)
    pl.DataFrame({"plan": np.where(basic, "basic", "pro"), "churn": churn}).write_csv("data.csv")
    result = run("train", "data.csv", "--report", "page.html")
    assert "tell rows apart" in result.err and "AUC 0.7" in result.out
    assert "better than the baseline" not in result.err + Path("page.html").read_text()


@pytest.mark.parametrize(("prefix", "is_whole"), [("", True), ("a class with a long name ", False)])
def test_the_confusion_table_gives_way_only_if_it_is_too_wide(run, prefix, is_whole):
    codes = np.arange(1_800) % 10
    x = codes + np.random.default_rng(0).normal(0, 0.3, 1_800)
    pl.DataFrame({"x": x, "label": [f"{prefix}{code}" for code in codes]}).write_csv("data.csv")
    table = run("train", "data.csv", "--linear").out.split("\n\n", 1)[1]
    assert ("as 9" in table, "most confused" in table) == (is_whole, not is_whole)
    assert max(map(len, table.splitlines())) <= 100


@pytest.fixture(params=["memory", "streamed", "cluster"])
def where(request, monkeypatch):
    if request.param != "cluster":
        return ["--memory", "1GB" if request.param == "memory" else "100KB"]
    monkeypatch.setattr("rosenblatt.distributed.dataset.GATHERED_BYTES", 0)
    return ["--scheduler", request.getfixturevalue("client").scheduler.address]


def test_honest_splits_wherever_the_rows_are(run, where):
    """Each customer has rows in every part. `flips` reverses in the last fifth of the days."""
    random = np.random.default_rng(0)
    owners, days, x = (
        np.arange(ROWS) % 150,
        random.permutation(ROWS) // 30,
        random.normal(size=ROWS),
    )
    data = pl.DataFrame(
        {"customer_id": owners, "day": pl.Series(days + 18_000).cast(pl.Date), "x": x}
    )
    data = data.with_columns(
        churn=random.integers(2, size=150)[owners], flips=(x > 0) ^ (days >= 80)
    )
    Path("parts").mkdir()
    for n, part in enumerate(data.iter_slices(1_000)):
        part.write_csv(f"parts/{n}.csv")
    words = "train", "parts", "--linear", "--epochs", 2, "--json", *where
    churn = *words, "--label", "churn", "--ignore", "flips"

    grouped = run(*churn, "--group", "customer_id")
    assert grouped.json["accuracy"] < 0.62 and "new values of" in grouped.json["method"]
    assert "Left out 'customer_id'" in grouped.err
    both = run(*churn).json
    assert both["accuracy"] > 0.9 > 0.62 > both["new_keys"]["accuracy"]
    later = run(*words, "--label", "flips", "--time", "day").json
    assert later["held_out_rows"] == 600 and later["accuracy"] < 0.2


def test_a_key_is_not_offered_as_a_label(run):
    rows = np.arange(200)
    data = {"customer_id": rows % 20, "plan": rows % 3, "x": rows**0.5, "churn": rows % 2}
    pl.DataFrame(data).write_csv("data.csv")
    assert "classes too, such as 'plan'." in run("train", "data.csv", "--linear").err
