import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from messages import write_mail
from reference import noisy

from rosenblatt import Perceptron, load, save

PROGRAM = [sys.executable, "-m", "rosenblatt"]


def write_table(path="data.csv", labels=("no", "yes"), n_rows=300, header=True):
    X, y = noisy(n_rows, 3, len(labels), noise=0.02)
    frame = pl.DataFrame(X.round(4), ["a", "b", "c"]).with_columns(kind=np.array(labels)[y])
    frame.write_csv(path, include_header=header)
    return frame


@pytest.fixture
def trained(run, made_once):
    def make():
        write_table()
        run("train", "data.csv", "-o", "m")

    made_once("table", make)


@pytest.mark.parametrize("header", [True, False])
def test_train_predict_evaluate(run, header):
    frame = write_table(header=header)
    trained = run("train", "data.csv", "-o", "m", "--json").json
    assert (trained["rows"], trained["classes"]) == (300, ["no", "yes"])
    assert trained["accuracy"] > 0.9 > trained["baseline"]
    predicted = pl.read_csv(run("predict", "m", "data.csv").out.encode())
    assert predicted.columns == ["prediction", "probability"]
    scored = run("evaluate", "m", "data.csv", "--json").json
    assert scored["accuracy"] == (predicted["prediction"] == frame["kind"]).mean()
    frame.drop("kind").write_csv("new.csv", include_header=header)
    run("predict", "m", "new.csv", "-o", "out.csv")
    assert pl.read_csv("out.csv").equals(predicted)


def test_train_prints_the_accuracy_beside_the_baseline(run):
    printed = run("train", "iris").out
    assert "5-fold cross-validation. Majority baseline 33.3%" in printed
    assert "as virginica" in printed
    assert not os.listdir()


@pytest.mark.parametrize("rule", ["perceptron", "adaline", "adaline-sgd", "kernel"])
def test_each_rule(run, rule):
    write_table()
    result = run("train", "data.csv", "--rule", rule, "--epochs", 20, "-o", "m", "--json")
    assert result.json["accuracy"] > 0.9
    assert load("m").learner_.max_iter == 20


def test_divergence_writes_no_model_and_names_a_rate_that_works(run):
    write_table()
    message = run("train", "data.csv", "--rule", "adaline", "--rate", 1, "-o", "m", status=1).err
    assert not Path("m").exists()
    rate = float(message.split("this data is ")[1].split(". ")[0])
    run("train", "data.csv", "--rule", "adaline", "--rate", 0.9 * rate, "-o", "m")


def test_a_test_file_with_a_label_never_seen(run):
    write_table()
    write_table("test.csv", ("no", "yes", "maybe"))
    result = run("train", "data.csv", "--test", "test.csv", "--json")
    assert list(result.json["test"]["unknown_labels"]) == ["maybe"]
    assert "never saw" in result.err


def test_ids_and_unlabelled_rows_are_left_out_aloud(run):
    frame = write_table().with_row_index("id")
    frame.with_columns(kind=pl.when(pl.col("id") > 4).then("kind")).write_csv("data.csv")
    notes = run("train", "data.csv").err
    assert "Left out 'id'" in notes
    assert "Left out 5 rows that have no label" in notes


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train absent.csv", "absent.csv"),
        ("train data.csv --label a --task classification", "regression target"),
        ("train data.csv --label z", "'z'"),
        ("train data.csv --ignore z", "no column 'z'"),
        ("train data.csv --rate 1", "--rule"),
        ("train data.csv --rule perceptron --rate -1", "positive"),
        ("train data.csv -o data.csv", "also an input"),
        ("train data.csv -o m --report m", "Two outputs"),
        ("train data.csv -o nowhere/m", "no folder"),
        ("train iris --false-positive-rate 1%", "two classes"),
        ("predict data.csv data.csv", "not a Rosenblatt model"),
        ("predict absent data.csv", "No such file"),
        ("predict m data.csv -o m", "also an input"),
        ("predict m data.csv -o ./data.csv", "also an input"),
        ("predict m iris -o kept", "'a'"),
        ("predict m data.csv -o out.xlsx", "are CSV"),
        ("predict m data.csv --copy z", "'z'"),
        ("train iris -o data.csv", "looks like a data file"),
        ("learn data.csv data.csv", "also an input"),
        ("demo nothing", "xor"),
        ("cancel a.wav b.wav -o c.mp3", "is a WAV file"),
    ],
)
def test_a_mistake_gets_one_message_and_harms_no_file(run, trained, words, message):
    Path("kept").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(*words.split(), status=1)
    assert (result.out, result.err.count("Error: ")) == ("", 1)
    assert message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_labels_stay_text_in_a_spreadsheet_and_a_terminal(run):
    labels = ["=1+1", "-1", "@x\x1b[2J", "+"]
    pl.DataFrame({"x": [*"abcd"] * 9, "label": labels * 9}).write_csv("data.csv")
    assert "\x1b" not in run("train", "data.csv", "-o", "m").out
    run("predict", "m", "data.csv", "-o", "out.csv")
    with open("out.csv") as file:
        written = {row["prediction"] for row in csv.DictReader(file)}
    assert written == {"'=1+1", "-1", "'@x\x1b[2J", "+"}


def test_one_row_under_titles_keeps_its_id(run):
    write_table().with_row_index("id").write_csv("data.csv")
    run("train", "data.csv", "-o", "m")
    Path("one.csv").write_text("Report,,,,\nMade:,today,,,\n,,,,\nid,a,b,c,who\n007,1,1,1,=Zoe\n")
    header, line = run("predict", "m", "one.csv", "--copy", "ID", "--copy", "who").out.splitlines()
    assert (header, line.split(",")[2:]) == ("prediction,probability,id,who", ["007", "'=Zoe"])


def test_an_unquoted_glob_is_told_how_to_quote(run, trained, capfd):
    with pytest.raises(SystemExit, match="2"):
        run("predict", "m", "data.csv", "data.csv")
    assert "glob in quotes: 'parts/*'. See `rosenblatt predict --help`" in capfd.readouterr().err


def test_names_among_the_features_are_pointed_out(run):
    names = pl.Series([f"Ann {a}{b}son" for a in "BCDFGHJKLM" for b in "aeiou"])
    write_table(n_rows=50).insert_column(0, names.alias("Name")).write_csv("data.csv")
    assert "The words of 'Name' are features" in run("train", "data.csv").err
    assert "The words of" not in run("train", "data.csv", "--text", "name").err


def test_explain(run, trained):
    assert {line["feature"] for line in run("explain", "m", "--json").json["features"]} == {*"abc"}
    assert "log-odds of yes" in run("explain", "m").out
    assert "score for yes" in run("explain", "m", "data.csv", "--top", 1).out
    (row,) = run("explain", "m", "data.csv", "--rows", 1, "--json").json["rows"]
    assert row["score"] == pytest.approx(load("m").decision_function(pl.read_csv("data.csv"))[0])


def test_separable(run):
    Path("li.csv").write_text("a,b,y\n3,3,1\n4,3,1\n1,1,-1\n")
    assert "117 mistakes. That is (R / margin)², with R = 5.099" in run("separable", "li.csv").out
    Path("xor.csv").write_text("a,b,y\nno,no,0\nno,yes,1\nyes,no,1\nyes,yes,0\n")
    assert run("separable", "xor.csv", "--json").json["witness"]["positive_rows"] == [1, 2]


def test_a_rule_saved_from_python_serves_the_commands(run):
    frame = write_table(header=False)
    save(Perceptron().fit(frame.drop("kind").to_numpy(), frame["kind"]), "m")
    assert run("evaluate", "m", "data.csv", "--json").json["accuracy"] > 0.9
    assert "Learned 300 rows" in run("learn", "m", "data.csv").out
    assert len(run("predict", "m", "data.csv").out.splitlines()) == 301


@pytest.mark.slow
def test_a_mail_folder_becomes_a_filter_that_takes_corrections(run):
    write_mail()
    run("train", "mail", "-o", "m", "--report", "page.html")
    assert "<html" in Path("page.html").read_text(encoding="utf-8")
    predicted = pl.read_csv(run("predict", "m", "mail").out.encode())
    message = Path("mail", predicted.filter(prediction="ham")["message"][0])
    run("learn", "m", message, "--as", "Junk")
    piped = subprocess.run(
        [*PROGRAM, "predict", "m", "-"], input=message.read_bytes(), capture_output=True
    )
    assert piped.stdout.decode().startswith("prediction,probability\nspam,0.")


def test_a_model_starts_from_nothing(run):
    write_mail()
    assert "new model" in run("learn", "m", "mail/spam", "--as", "spam").err
    assert "New classes: 'ham'" in run("learn", "m", "mail/ham", "--as", "ham").err
    run("learn", "m", "mail")
    assert run("evaluate", "m", "mail", "--json").json["accuracy"] > 0.8


@pytest.mark.slow
def test_learn_commands_at_once_lose_no_update(trained):
    command = [*PROGRAM, "learn", "m", "data.csv"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert load("m").n_rows_ == 4 * 300


@pytest.mark.slow
def test_a_closed_pipe_ends_quietly(trained):
    write_table(n_rows=50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "predict", "m", "data.csv"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.slow
def test_help_loads_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "train", "--help"], capture_output=True
    )
    assert b"--label" in result.stdout
    assert not [name for name in (b"numba", b"sklearn", b"numpy") if name in result.stderr]


@pytest.mark.slow
def test_a_second_run_compiles_nothing(run):
    run("train", "iris")
    environment = {**os.environ, "NUMBA_DEBUG_CACHE": "1"}
    printed = subprocess.run(
        [*PROGRAM, "train", "iris"], env=environment, capture_output=True
    ).stdout
    assert (b"data loaded" in printed, b"data saved" in printed) == (True, False)


def test_every_public_table(run, data_folder):
    labels = {"crabs.dat": "sp", "penguins.csv": "species"}
    others = ("README.md", "adult.test", "a1a.t")
    for path in sorted(data_folder.iterdir()):
        if path.is_file() and path.name not in others:
            label = ["--label", labels[path.name]] if path.name in labels else []
            trained = run("train", path, *label, "-o", "m", "--json").json
            assert trained["accuracy"] > trained["baseline"], path
            scored = run("evaluate", "m", path, "--json").json
            assert scored["accuracy"] > trained["accuracy"] - 0.06, path
