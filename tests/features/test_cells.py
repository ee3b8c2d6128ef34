import pickle
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rosenblatt.columns.cells import infer_kind, kind_of, typed
from rosenblatt.columns.number_cells import plain_numbers
from rosenblatt.columns.raw_cells import CellError
from rosenblatt.errors import DataError


def column(*cells):
    return pl.Series("c", cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" 1", "2.5 ", "?", "NA", "", "n/a", "-", "#DIV/0!"], [1, 2.5, *[None] * 6]),
        (["1,5", "2", "1.234,5", "1\u00a0234,5"], [1.5, 2, 1234.5, 1234.5]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["−5", "(5)", "5-", "５", "+5", "5e-1"], [-5, -5, -5, 5, 5, 0.5]),
        (["$5", "-$6", "7 €", "8%"], [5, -6, 7, 0.08]),
        ([" $1,922.74 ", " $(810.43)", "($5)", " $-   ", "R$ 5"], [1922.74, -810.43, -5, 0, 5]),
        (["1.234,50 €", "-   €", "EUR 5"], [1234.5, 0, 5]),
        (["02134", "10001"], ["02134", "10001"]),
        ([f"{n:03}" for n in range(40)], [*range(40)]),
        ([f"0:{n:02}" for n in range(40)] + ["1 days 00:00:01"], [*range(0, 2400, 60), 86401]),
        (["05.07.20", "13.12.21"], [datetime(2020, 7, 5), datetime(2021, 12, 13)]),
        (["1.2.10", "10.20.30"], ["1.2.10", "10.20.30"]),
        (["5 kg", "6.5 kg"], [5, 6.5]),
        (["TRUE", "false", None], [True, False, None]),
        ([" a", "None", "NA", "-"], ["a", "None", None, "-"]),
        (["2", "3", "4", "5more"] * 5, ["2", "3", "4", "5more"] * 5),
        (["13/01/2024", "01/02/2024"], [datetime(2024, 1, 13), datetime(2024, 2, 1)]),
        (["1/13/24", "1/2/2024 3:04 PM"], [datetime(2024, 1, 13), datetime(2024, 1, 2, 15, 4)]),
        (["01.02.2024", "3 Mar 2024"], [datetime(2024, 2, 1), datetime(2024, 3, 3)]),
        (["2024-01-02T06:00:00+05:30", "2024-01-02T00:30:00Z"], [datetime(2024, 1, 2, 0, 30)] * 2),
        (["Jan 2024", "02-Mar-24"], [datetime(2024, 1, 1), datetime(2024, 3, 2)]),
        (["May 5, 2024", "2024-01-02 00:00:00 UTC"], [datetime(2024, 5, 5), datetime(2024, 1, 2)]),
        (["Marketing 2024", "Decor 2023"], ["Marketing 2024", "Decor 2023"]),
        ([1.5, float("nan")], [1.5, None]),
        ([Decimal("1.5")], [1.5]),
        ([timedelta(minutes=1)], [60]),
    ],
)
def test_cells_get_their_values(cells, values):
    result = typed(column(*cells))
    assert (result.name, result.to_list()) == ("c", values)


@pytest.mark.parametrize(
    ("cells", "row", "flags"),
    [
        (["1", "2", "about 3", "4"], 2, "--categorical"),
        ([*map(str, range(30)), *["unknown"] * 20], 30, "--categorical"),
        (["7", "1,234"], 1, "--decimal"),
        (["1.5", "2.5", "3,5"], 2, "--decimal"),
        (["01/01/2024", "01/02/2024"], 1, "--day-first or --month-first"),
        (["2024-01-01", "2024-02-30"], 1, "--categorical"),
        (["13/01/2024", "01/14/2024"], 1, "--month-first"),
        (["1", "inf"], 1, ""),
        ([1.0, float("-inf")], 1, ""),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_row(cells, row, flags):
    with pytest.raises(CellError) as caught:
        typed(column(*cells))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.column, error.row, error.flags) == ("c", row, flags)


def test_a_way_of_writing_dates_may_first_appear_late():
    days = [date(2000, 1, 1) + timedelta(n) for n in range(200)]
    dates = typed(column(*map(str, days), "01/13/2024"))
    assert dates.dt.date().to_list() == [*days, date(2024, 1, 13)]


@pytest.mark.parametrize("cells", [("$1,200.50", None, "5%", "?"), ("13/01/2024", "2024-05-06")])
def test_repeated_cells_read_as_they_do_alone(cells):
    assert typed(column(*cells * 1_000)).to_list() == typed(column(*cells)).to_list() * 1_000
    with pytest.raises(CellError) as caught:
        typed(column(*cells * 1_000, "soon"))
    assert caught.value.row == len(cells) * 1_000


def test_a_kind_can_be_enforced():
    assert typed(column(1.0, 2.5, None), "string").to_list() == ["1", "2.5", None]
    assert typed(column(1, 0), "boolean").to_list() == [True, False]
    assert typed(column(True, False), "number").to_list() == [1, 0]
    assert typed(column("1,234"), "number", decimal=",").to_list() == [1.234]
    assert typed(column("1.234"), "number", decimal=",").to_list() == [1234]
    assert typed(column("01/02/2024"), "date", day_first=True)[0] == datetime(2024, 2, 1)
    for kind in ("number", "boolean", "date", "string"):
        empty = typed(column(None, None), kind)
        assert (kind_of(empty), empty.null_count()) == (kind, 2)
    with pytest.raises(CellError, match="'5 kg' is not a number"):
        typed(column("5 kg", "500 g"), "number")
    with pytest.raises(CellError, match="not a number"):
        typed(column(date(2024, 1, 2)), "number")


def test_free_text_is_left_alone():
    texts = column(" long " * 40, "NA")
    assert typed(texts).to_list() == texts.to_list()


def test_a_rare_value_is_seen_in_a_long_column():
    assert infer_kind(column(*["true", "false"] * 5000, "true", "maybe")) == "string"
    assert infer_kind(column(*[None] * 10001, "a")) == "string"


def test_lists_are_refused():
    with pytest.raises(DataError, match="one plain value"):
        typed(column(["a"], ["b"]))


def test_only_plain_columns_become_numbers_in_bulk():
    columns = plain_numbers([column("1,5", "?"), column("1.234", "2")], ",")
    assert [cells.to_list() for cells in columns] == [[1.5, None], ["1.234", "2"]]


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_digits_come_back(cents, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert typed(column(*cells)).to_list() == [n / 100 for n in cents]
