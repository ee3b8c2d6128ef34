"""What `train --report` and `--names` take from the files themselves."""

import html
import re
from pathlib import Path

import numpy as np
import pytest

import rosenblatt

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coarse_pictures")]
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2_000, 2)).round(3)
ROWS = [f"{a},{'red' if b > 0 else 'blue'},{'yes' if a + b > 0 else 'no'}" for a, b in X]


def page():
    body = Path("page.html").read_text().split("<body>")[1]
    return " ".join(html.unescape(re.sub("(?s)<script.*?</script>|<.*?>", " ", body)).split())


@pytest.mark.parametrize("memory", ["1GB", "100KB"])
def test_mistakes_give_their_line_and_the_page_has_no_folder_or_flag(run, tmp_path, memory):
    lines = ["A title", "", "id,size,colour,label"]
    for n, row in enumerate(ROWS):
        lines += [f"{n},{row}", *[""] * (n % 7 == 0), *[f'{n},1,"two\nlines",'] * (n % 50 == 0)]
    Path("data.csv").write_text("\n".join([*lines, "total,1,,"]))
    path, written = tmp_path / "data.csv", Path("data.csv").read_text().splitlines()
    flags = "--use", "size", "--report", "page.html", "--memory", memory, "--json"
    result = run("train", path, "--test", path, *flags)
    listed = re.findall(r"line (\d+) of data.csv is “(\w+)”.*? id (\d+)", said := page())
    assert len(listed) == 100 and {label for _, label, _ in listed} == {"yes", "no"}
    for line, label, row in listed:
        assert re.fullmatch(f"{row},.*,{label}", written[int(line) - 1])
    (_, false), (missed, _) = result.json["confusion"]
    assert f"It got {false + missed} of the 2,000" in said and f"“no”: {missed} rows" in said
    assert "a row id." in said and "totals at data.csv" in said
    assert "--" not in said and str(tmp_path) not in said


def test_places_follow_rows_through_parts_and_formats(tmp_path):
    (tmp_path / "1.csv").write_text("a,label\n1,x\na,label\n\n2,\n3,y\n")
    (tmp_path / "2.jsonl").write_text('\n{"a": 4, "label": null}\n{"a": 4, "label": "x"}\n')
    places = rosenblatt.read(tmp_path, placed=True).labelled().places
    assert [(n, Path(file).name) for n, file in places.rows()] == [
        (2, "1.csv"),
        (6, "1.csv"),
        (3, "2.jsonl"),
    ]


@pytest.mark.parametrize(
    ("names", "flags", "label"),
    [
        ("size\ncolour\nkind\n", [], "kind"),
        ('\ufeffsize; colour;"kind"', ["--label", "kind"], "kind"),
        ("size\r\ncolour\r\n", [], "label"),
        ("size,colour", ["--label", "kind"], "kind"),
        ("| A remark: one, two.\nyes, no.\n\nsize: continuous.\ncolour: red, blue.\n", [], "label"),
    ],
)
def test_names_for_a_file_with_no_header(run, names, flags, label):
    Path("data").write_text("\n".join(ROWS[:200]))
    Path("names").write_text(names, "utf-8")
    trained = run(
        "train", "data", "--names", "names", "--test", "data", "-o", "m", "--json", *flags
    )
    assert (trained.json["label"], trained.json["test"]["rows"]) == (label, 200)
    assert [*rosenblatt.load("m").feature_names_in_] == ["size", "colour"]
    Path("named.csv").write_text("colour,size\nred,2\n")
    Path("bare.csv").write_text("2,red\n")
    assert run("predict", "m", "named.csv").out == run("predict", "m", "bare.csv").out


@pytest.mark.parametrize(
    ("header", "names", "said"),
    [
        ("", "a", "1 names for 3 columns"),
        ("a,b,c\n", "p,q,r", "its own columns"),
        ("", "\n", "no names"),
    ],
)
def test_names_that_do_not_fit(run, header, names, said):
    Path("data").write_text(header + "\n".join(ROWS[:50]))
    Path("names").write_text(names)
    assert said in run("train", "data", "--names", "names", status=1).err
    run("train", "data", "--names", "names", "--report", "names", status=1)
    assert Path("names").read_text() == names


def test_columns_with_no_name_show_examples(run):
    Path("data").write_text("\n".join(ROWS[:200]))
    run("train", "data", "--report", "page.html")
    assert re.search("column 2 such as (red, blue|blue, red)", page())


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("others", [3, 60])
def test_a_vocabulary_names_sparse_features(run, first, others):
    """With few others, the rows are full enough to be taken for columns of numbers."""
    rows = [f"{n % 2} {first + n % 2}:1 {first + 2 + n // 2 % others}:1" for n in range(240)]
    Path("data.svm").write_text("\n".join(rows))
    Path("words").write_text(
        "\n".join(["awful", "好吃", *(f"w{n}" for n in range(others))]), "utf-8"
    )
    run("train", "data.svm", "--names", "words", "-o", "m", "--report", "page.html")
    weights = dict(rosenblatt.load("m").explain().select("feature", "weight").rows())
    assert (max(weights, key=weights.get), min(weights, key=weights.get)) == ("好吃", "awful")
    assert "好吃" in page() and run("evaluate", "m", "data.svm", "--json").json["accuracy"] == 1
