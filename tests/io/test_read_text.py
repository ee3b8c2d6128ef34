"""Delimited text: the same table however it was saved, and clear errors."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from rosenblatt import DataError, limits, read

HEADER = ["size", "count", "town", "kind"]
ROWS = [[f"{n / 4 + 0.1:.2f}", str(n * n), "ab"[n % 2], ["x", "z", "w"][n % 3]] for n in range(24)]


def text(separator=",", rows=None, end="\n"):
    return "".join(separator.join(row) + end for row in rows or [HEADER, *ROWS])


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", data)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, *label, **options):
        path = tmp_path / "data [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, *label, **options)

    return load


SAVED = {
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "runs of spaces": "  " + text(" \t ", end=" \n  "),
    "stray spaces": text(" , "),
    "decimal commas": text(";").replace(".", ","),
    "decimal commas and spaces": text(" ").replace(".", ","),
    "quoted": '"' + text('","', end='"\n"')[:-1],
    "quoted and spaced": '"' + text('", "', end='" \n"')[:-1],
    "single quotes": "'" + text("','", end="'\n'")[:-1],
    "quoted decimal commas": '"' + text('","', end='"\n"')[:-1].replace(".", ","),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "no last newline": text()[:-1],
    "blank lines": "\n" + text(end="\n\n") + "  \n,,,\n",
    "title": "Sales, by town\nExported:,today\n\n" + text(),
    "padded title": "Sales,,,\n,,,\n" + text(),
    "group names": "Measures,,Other,\n" + text(),
    "comments": "# one, two\n# three\n" + text(),
    "sep line": "sep=;\n" + text(";"),
    "trailing separator": text(end=",\n"),
    "trailing separator below the header": text(end=",\n").replace(",\n", "\n", 1),
    "totals": text() + "Total,99,,\n",
    "label spellings": text().replace("x\n", "X. \n", 2),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text().encode("utf-16"),
    "UTF-16 without a BOM": text().encode("utf-16-be"),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "xz": lzma.compress(text().encode()),
    "zip": zipped(text()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_same_table(load, way, monkeypatch):
    saved = SAVED[way]
    data = saved.encode() if isinstance(saved, str) else saved
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    for table in (load(data), read("-")):
        assert table.X.columns == HEADER[:3]
        assert table.X.rows() == [(float(a), float(b), c) for a, b, c, _ in ROWS]
        assert (table.y.name, table.y.to_list()) == ("kind", [row[3] for row in ROWS])


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["花萼长度", "花瓣数量", "城市", "类别"]),
        ("cp1252", ["größe", "durée", "città", "clé"]),
    ],
)
def test_legacy_encodings(load, encoding, names):
    assert load(text(rows=[names, *ROWS]).encode(encoding)).X.columns == names[:3]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_may_first_come_late(load, encoding):
    table = load((text(rows=[HEADER, *ROWS * 1000]) + "1,2,Orléans café,x\n").encode(encoding))
    assert table.X["town"][-1] == "Orléans café"


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        (text(rows=ROWS), ["column 1", "column 2", "column 3"], 24),
        ("Title,,,\n,,,\n" + text(rows=ROWS), ["column 1", "column 2", "column 3"], 24),
        ("junk\n" + text(rows=ROWS), ["column 1", "column 2", "column 3"], 24),
        (text(rows=[["0", "1", "2", "3"], *ROWS]), ["0", "1", "2"], 24),
        (text(rows=[["2019", "2020", "town", "class"], *ROWS]), ["2019", "2020", "town"], 24),
        (text(rows=[["a", "A", "", "kind"], *ROWS]), ["a", "A (column 2)", "column 3"], 24),
        (text(rows=[["*", "^a.*$", "c", "kind"], *ROWS]), ["*", "^a.*$", "c"], 24),
        (text(rows=[row[2:] for row in ROWS]), ["column 1"], 24),
        (text(rows=[row[2:] for row in [HEADER, *ROWS]]), ["town"], 24),
        ("0,0,0\n0,1,0\n1,0,0\n1,1,1\n", ["column 1", "column 2"], 4),
        ("?,?,?,a\n1,2,3,a\n4,5,6,b\n", ["column 1", "column 2", "column 3"], 3),
        ('"a" "b" "y"\n"1" 5 7 "no way"\n"2" 6 8 "yes"\n', ["a", "b"], 2),
        ("ham\tsee you\nspam\twin cash\n", ["column 2"], 2),
    ],
)
def test_the_header_is_told_from_data(load, content, columns, rows):
    table = load(content)
    assert (table.X.columns, len(table)) == (columns, rows)


@pytest.mark.parametrize("line", [1, 2, 3, 24])
@pytest.mark.parametrize("row", ["1,2,a", "1,2", "1,2,a,x,9", "7"])
@pytest.mark.parametrize("headed", [True, False])
def test_a_ragged_row_is_named(load, line, row, headed):
    lines = text(rows=[HEADER] * headed + ROWS).splitlines()
    lines[line - 1 + headed] = row
    with pytest.raises(DataError, match=rf"data \[1\].csv, line {line + headed}, column \d"):
        load("\n".join(lines))


def test_a_word_in_a_number_column_is_named(load):
    content = text().replace(",a,", ',"a\n",', 1).replace(",25,", ",many,").replace("x\n", "x\n\n")
    with pytest.raises(DataError, match=r"line 10, column 'count': 'many'.*--categorical 'count'"):
        load(content)
    assert load(content, categorical=["COUNT"]).X["count"][4:6].to_list() == ["16", "many"]


def test_stray_quotes_swallow_no_rows(load):
    texts = ["plain"] * 500 + ['"Hi there', "between", 'bye"', '"a" b', '5" disk']
    table = load("".join(f"{'ab'[n % 2]}\t{cell}\n" for n, cell in enumerate(texts)), 1)
    assert table.X.to_series().to_list() == texts
    assert load(text().replace(",a,", ',5" disk,', 1)).X["town"][:3].to_list() == [
        '5" disk',
        "b",
        "a",
    ]
    with pytest.raises(DataError, match=r"line 2: a quotation mark is not closed.*--quote none"):
        load(text().replace(",a,", ',"a,', 1))


def test_a_lost_closing_quote_does_not_merge_two_rows(load):
    content = SAVED["quoted"].replace('"x"\n', '"x\n', 2).replace('"0.35","1","b",', "")
    with pytest.raises(DataError, match="line 2: a quotation mark is not closed"):
        load(content)


def test_options_override_each_guess(load):
    content = "1:2:3\nday:amount:n\n01/02/2024:1,234:'a:b'\n03/04/2024:5:c\n".encode("cp500")
    options = {"separator": ":", "skip_rows": 1, "header": True, "quote": "'", "decimal": ","}
    table = load(content, 3, encoding="cp500", day_first=True, format="csv", **options)
    assert table.X["day"].dt.month().to_list() == [2, 4]
    assert (table.X["amount"][0], table.y[0], table.label_position) == (1.234, "a:b", 2)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1.0", "+2", "?"], [1, 2, None]),
        (["0.5", "1"], [0.5, 1.0]),
        ([str(2**60), str(2**60 + 1)], [str(2**60), str(2**60 + 1)]),
        (["TRUE", "false"], [True, False]),
        (["1", "2", "other"], ["1", "2", "other"]),
        (["Yes", " yes.", "Yes", "None"], ["Yes", "Yes", "Yes", "None"]),
    ],
)
def test_labels(load, labels, expected):
    y = load("a,label\n" + "".join(f"1,{label}\n" for label in labels)).y
    assert (y.to_list(), y.dtype) == (expected, pl.Series(expected).dtype)


def test_the_label_is_chosen_and_said(load):
    rows = [[d, a, str(2000 + n % 2)] for n, (a, _, _, d) in enumerate(ROWS)]
    table = load(text(rows=[["kind", "y", "year"], *rows]))
    assert table.y.name == "kind"
    assert "The label is 'kind' (--label)." in table.notes
    assert load("x,y,side\n1,2,0\n3,4,1\n1,4,1\n1,2,0\n").y.name == "side"
    assert load(text(), " TOWN").y.name == load(text(), "3").y.name == "town"
    with pytest.raises(DataError, match=r"no column 5.*'size'"):
        load(text(), 5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b,label\n", "no rows"),
        ("1\n2\n3\n", "too few"),
        (gzip.compress(text().encode())[:-20], "cut short"),
        (bytes(range(256)) * 9, "--format"),
    ],
)
def test_unusable_files(load, content, message):
    with pytest.raises(DataError, match=message):
        load(content)


def test_limits(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_DATA_BYTES", 100)
    for packed in ("gzip", "zip"):
        with pytest.raises(DataError, match="unpacks to more than"):
            load(SAVED[packed])
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    with pytest.raises(DataError, match="4 columns, and the limit is 3"):
        load(text())
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 1000)
    with pytest.raises(DataError, match="row longer than"):
        load("a," + "b" * 300_000)


@pytest.mark.parametrize("source", ["https://example.invalid/a.csv", "missing.csv", "none/*.csv"])
def test_only_files_that_exist_are_opened(source):
    with pytest.raises(DataError, match=r"URL|[Nn]o file"):
        read(source)


@pytest.mark.parametrize(
    "option", [{"separator": "ab"}, {"decimal": ";"}, {"encoding": "rot13"}, {"format": "pickle"}]
)
def test_a_bad_option_names_its_flag(option):
    with pytest.raises(ValueError, match=f"--{min(option)}"):
        read("iris", **option)


@pytest.mark.slow
def test_plain_text_needs_no_heavy_import():
    code = "import sys, rosenblatt; rosenblatt.read('-'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], input=text(), capture_output=True, text=True
    )
    assert "polars" in done.stdout.split()
    assert not {"sklearn", "scipy", "numba", "chardet", "pandas"} & set(done.stdout.split())


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Crème brûlée à Orléans", "cp1252"),
        ("Świętokrzyska część Łodzi która także będzie miała", "cp1250"),
    ],
)
def test_latin_code_pages_are_told_apart(tmp_path, name, encoding):
    (tmp_path / "a.csv").write_text(f"name,label\n{name},1\nplain,0\n", encoding)
    assert read(tmp_path / "a.csv").X["name"][0] == name
