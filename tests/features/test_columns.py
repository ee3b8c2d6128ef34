import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from rosenblatt.columns.inputs import standard_input
from rosenblatt.columns.layout import DATE_PARTS, Layout
from rosenblatt.columns.profile import Profile
from rosenblatt.features.columns import Columns

FRAME = pd.DataFrame({"a": [1.5, np.nan, 3], "town": ["x", " y", None], "b": [4, 6, 5]})
LAYOUT = Layout.of(Profile.of(standard_input(FRAME)), [("town", "category")])


def spelled(columns):
    return [[values[code] for code in codes] for codes, values in columns.categories]


@pytest.mark.parametrize("order", [["a", "town", "b"], ["town", "a", "b"], ["b", "c", "town", "a"]])
def test_a_pandas_frames_numbers_are_taken_as_one_block(order):
    columns = Columns.of_pandas(LAYOUT, FRAME.assign(c=7)[order], 1)
    assert_array_equal(columns.numbers, [[1.5, 4], [np.nan, 6], [3, 5]])
    assert spelled(columns) == [["x", "y", ""]]


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.rename(columns={"town": "Town"}),
        FRAME.assign(b=["4", "6", "5"]),
        FRAME[["a", "town", "b", "b"]],
        FRAME[:0],
    ],
)
def test_one_that_needs_judgement_goes_column_by_column(frame):
    assert Columns.of_pandas(LAYOUT, frame, 1) is None


def test_the_parts_of_dates_are_those_of_each_row():
    hours = np.random.default_rng(0).integers(-(10**5), 10**6, 300)
    times = pl.Series("when", hours * 3_600_000_000).cast(pl.Datetime("us")).scatter(5, None)
    columns = Columns.of(Layout.of(Profile.of(times.to_frame())), times.to_frame(), 1)
    parts = [times.dt.to_string(pattern).fill_null("").to_list() for pattern in DATE_PARTS.values()]
    assert spelled(columns) == parts
