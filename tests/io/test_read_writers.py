"""Files as pandas, R, Spark, Excel, Weka, MATLAB and fastText write them."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy.io import savemat
from sklearn import datasets

from rosenblatt import DataError, read
from rosenblatt.columns.schema import Schema
from rosenblatt.io import reader, shared_plan

ROWS = 30
X = np.random.default_rng(0).normal(size=(ROWS, 2)).round(3)
KINDS = ["p", "q", "q"] * 10
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": KINDS}, index=np.arange(ROWS)[::-1] * 7)
PLAIN = [f"{a},{b},{kind}" for (a, b), kind in zip(X, KINDS, strict=True)]


def lines(*rows):
    return lambda path: path.write_text("".join(f"{row}\n" for row in rows), "utf-8")


def workbook(*rows, merged=()):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet, clock = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
            for cells in merged:
                sheet.merge_range(cells, "")
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if cell == "#NAME?":
                        sheet.write_formula(row, column, "=nothing()", None, cell)
                    else:
                        sheet.write(row, column, cell, clock if type(cell) is timedelta else None)
            book.add_worksheet("Other").write_formula(0, 0, "=nothing()", None, "#NAME?")

    return write


@pytest.fixture
def load(tmp_path):
    def load(name, write, **options):
        write(tmp_path / name)
        return read(tmp_path / name, **options)

    return load


SAME = {
    "index.csv": FRAME.to_csv,
    "saved twice.csv": FRAME.reset_index(names="Unnamed: 0").to_csv,
    "index.xlsx": lambda path: FRAME.to_excel(path, engine="xlsxwriter"),
    "index.parquet": FRAME.to_parquet,
    "named index.parquet": FRAME.rename_axis("customer").to_parquet,
    "indented.json": lambda path: FRAME.to_json(path, indent=2),
    "wrapped.json": lines(json.dumps({"count": ROWS, "data": FRAME.to_dict("records")})),
    "lists.json": lines(json.dumps(FRAME.to_dict("list"))),
    "row names.csv": lines('"a","b","kind"', *(f'"{n}",{row}' for n, row in enumerate(PLAIN))),
    "units.csv": lines("a,b,kind", "kg,m/s,", *PLAIN),
    "described.csv": lines("a,b,kind", "How tall?,How old?,Which kind?", *PLAIN),
    "units.xlsx": workbook(FRAME.columns, ["[mm]", None, None], *FRAME.to_numpy()),
    "joined.csv": lines("a,b,kind", *PLAIN[:9], "a,b,kind", *PLAIN[9:]),
    "struct array.mat": lambda path: savemat(path, {"s": FRAME.to_records(index=False)}),
} | {
    f"{orient}.json": lambda path, orient=orient: FRAME.to_json(path, orient=orient)
    for orient in ("columns", "index", "split", "table")
}


@pytest.mark.parametrize("name", SAME)
def test_the_frame_that_was_written_comes_back(load, name):
    table = load(name, SAME[name])
    assert (table.X.columns, table.X.to_numpy().tolist()) == (["a", "b"], X.tolist())
    assert (table.y.name, table.y.to_list()) == ("kind", KINDS)


def test_an_index_is_named_or_else_is_of_use(load):
    assert "Left out 'column 1': the index" in " ".join(load("a.csv", FRAME.to_csv).notes)
    by_day = FRAME.set_axis(pd.date_range("2024", periods=ROWS))
    assert load("a.csv", by_day.to_csv).X["column 1"][0] == datetime(2024, 1, 1)
    assert load("a.parquet", FRAME.set_index("kind").to_parquet).y.to_list() == KINDS


def test_a_backslash_before_a_quote(load):
    rows = ['"a" "note" "y"', '"1" 1 "a 5\\" disk" "p"', '"2" 2 "C:\\" "q"', '"3" 3 "z" "q"']
    assert load("a.txt", lines(*rows)).X["note"].to_list() == ['a 5" disk', "C:\\", "z"]


def test_names_that_polars_takes_for_patterns(load):
    table = load("a.csv", lines("^a$,^b$,^c$", "$1,2024-01-02, p", "$2,2024-01-03,q", "$3,,q"))
    assert table.X.row(0, named=True) == {"^a$": 1, "^b$": datetime(2024, 1, 2)}
    assert (table.y.name, table.y[0]) == ("^c$", "p")


def test_what_parquet_states(load, capfd):
    india = timezone(timedelta(hours=5, minutes=30))
    columns = {
        "digits": pd.Categorical(["10", "NA"]),
        "numbers": pd.Categorical([10, 20]),
        "at": pd.date_range("2024-01-02 06:00", periods=2, tz=india),
        **{unit: pd.period_range("2024-05-08", periods=2, freq=unit) for unit in "YQMWDh"},
        "label": pd.Categorical([1, 2]),
    }
    table = load("a.parquet", pd.DataFrame(columns).to_parquet)
    assert table.X.dtypes[:2] == [pl.Categorical] * 2
    assert table.X.row(1)[:3] == ("NA", "20", datetime(2024, 1, 3, 0, 30, tzinfo=UTC))
    assert table.X.row(0)[3:] == tuple(columns[unit][0].start_time for unit in "YQMWDh")
    assert (table.y.to_list(), capfd.readouterr().err) == ([1, 2], "")


def test_columns_in_the_path(tmp_path):
    FRAME.assign(town="a/b").to_parquet(tmp_path / "set", partition_cols=["kind", "town"])
    name = str(tmp_path / "set")
    sources = shared_plan.sources_of(name, {})
    shared = shared_plan.settle(sources, name, None, 10**6, {})
    apart = reader.joined([table for source in sources for table in shared.tables(source)])
    for table in read(name), read(f"{name}/*/*/*.parquet"), apart:
        assert (table.y.to_list(), table.X["town"][0]) == (sorted(KINDS), "a/b")


@pytest.mark.parametrize("array", [False, True])
def test_wide_json_keeps_its_order(load, array):
    names = [f"f{n}" for n in range(40)]
    records = [
        dict.fromkeys(names, n % 2) | {"in": dict.fromkeys(names, 0), "z": 1} for n in range(4)
    ]
    del records[0]["f7"]
    table = load("a", lines(json.dumps(records)) if array else lines(*map(json.dumps, records)))
    assert table.X.columns == names + [f"in.{name}" for name in names]


def test_json_parts_that_omit_their_nulls(tmp_path, monkeypatch):
    lines('{"a": 1, "kind": "p"}', '{"a": 2, "kind": "q"}')(tmp_path / "0.json")
    lines('{"a": 3, "b": 18446744073709551615, "kind": "q"}', '{"kind": "p"}')(tmp_path / "1.json")
    assert read(tmp_path).X.rows() == [(1, None), (2, None), (3, 2.0**64), (None, None)]
    monkeypatch.setattr(reader, "CELLS_TO_SETTLE", 1)
    *_, (last, _) = reader.read_blocks(tmp_path, block_bytes=999)
    assert "Left out 'b'" in last.notes[0]


def test_one_json_record_is_a_row(load):
    like = Schema({"p.x": "number", "q.x": "number"}, 2)
    assert load("a", lines('{"p": {"x": 1}, "q": {"x": 2}}'), like=like).X.rows() == [(1, 2)]


def test_json_may_nest_only_so_deep(load):
    for depth in 101, 900:
        with pytest.raises(DataError, match="limit of 100 levels"):
            load("a.json", lines(*['{"a":' * depth + "1" + "}" * depth] * 2))
    assert len(load("a.json", lines(*['{"face": ":-[", "y": 1}'] * 200))) == 200


def test_a_workbook_gives_its_stored_values(load):
    rows = [
        ["tiny", "formula", "took", "label"],
        [5e-11, 1, timedelta(hours=1), "p"],
        ["n/a", "#NAME?", "n/a", None],
        [7e-11, 3, timedelta(hours=30), "q"],
        [None, 4, timedelta(0), None],
    ]
    table = load("a.xlsx", workbook(*rows, merged=["D2:D3", "D4:D5", "A4:A5"]))
    assert table.X.rows() == [(5e-11, 1, 3600), (None,) * 3, (7e-11, 3, 108000), (7e-11, 4, 0)]
    assert table.y.to_list() == ["p", "p", "q", "q"]


def test_arff_as_weka_reads_it(load):
    header = [
        *("@relation r", "@attribute gene {AA,Aa,", "  '?'} % alleles", "@attribute id string"),
        *('@attribute day date "yyyyMMdd"', "@attribute at date \"MM/yyyy'T'HH\""),
        *("@attribute n integer", "@attribute class{NA,null}", "@data"),
    ]
    rows = ["AA,1,20240131,02/2024T05,007,NA % sure", "Aa\t2 ?\t?\t? null", "'?',3,?,?,1,?,{5}"]
    table = load("a.arff", lines(*header, *rows, "{1 4,2 ?,3 ?}, {2}"))
    assert table.X.rows() == [
        ("AA", "1", datetime(2024, 1, 31), datetime(2024, 2, 1, 5), 7),
        ("Aa", "2", None, None, None),
        ("?", "3", None, None, 1),
        ("AA", "4", None, None, 0),
    ]
    assert (table.X["gene"].dtype, table.y.to_list()) == (
        pl.Categorical,
        ["NA", "null", None, "NA"],
    )
    assert "weights" in table.notes[0]
    with pytest.raises(DataError, match="line 2: a relational attribute"):
        load("a.arff", lines("@relation r", "@attribute bag relational"))


def test_images_along_either_axis(load):
    images, y = np.arange(ROWS * 6.0).reshape(ROWS, 2, 3), np.arange(ROWS) % 2
    for stack in images, np.moveaxis(images, 0, -1):
        table = load("a.mat", lambda path, stack=stack: savemat(path, {"X": stack, "y": y, "k": 3}))
        assert table.X.to_numpy().tolist() == images.reshape(ROWS, 6).tolist()
        assert "Left out 'k'" in table.notes[-1]


def test_matlab_variables_are_read_or_named(load):
    def hdf5(kind, values):
        def write(path):
            with h5py.File(path, "w", userblock_size=512) as file:
                for name, (stated, data) in {"X": ("double", X.T), "y": (kind, values)}.items():
                    file[name] = data
                    file[name].attrs["MATLAB_class"] = np.bytes_(stated)
                if kind != "char":
                    file["y"].attrs["MATLAB_object_decode"] = 3
            with path.open("r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")

        return write

    assert load("a.mat", hdf5("char", np.uint16([[*map(ord, KINDS)]]))).y.to_list() == KINDS
    with pytest.raises(DataError, match=r"'y' is a MATLAB categorical.*cellstr"):
        load("a.mat", hdf5("categorical", np.ones((6, 1), np.uint32)))
    with pytest.raises(DataError, match=r"'C' is a MATLAB .*cell array.*writecell"):
        load("a.mat", lambda path: savemat(path, {"C": FRAME.to_numpy()}))


def test_fasttext(load):
    write = lines("__label__01 a, b", "", "c d __label__NA", "__label__x __label__y e", "f")
    table = load("a.txt", write)
    assert table.X["text"].to_list() == ["a, b", "c d", "e", "f"]
    assert table.y.to_list() == ["01", "NA", "x", None]
    assert "several labels" in table.notes[-1]
    assert len(load("a.txt", write, like=Schema({"text": "string"}, 1))) == 5


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "digits"])
def test_built_in_data_sets(name):
    table, data = read(name), getattr(datasets, f"load_{name.replace('-', '_')}")()
    assert (table.X.columns, table.X.to_numpy().tolist()) == (
        [*data.feature_names],
        data.data.tolist(),
    )
    assert table.y.to_list() == data.target_names[data.target].tolist()


@pytest.mark.slow
def test_built_in_data_and_recognising_mail_need_no_heavy_import():
    code = (
        "import sys; from rosenblatt import read; from rosenblatt.io.mail import is_mail;"
        "read('iris'); is_mail('Subject: é\\n\\né'.encode()); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"sklearn", "scipy", "numba", "chardet", "pandas"} & set(done.stdout.split())
