import numpy as np
import polars as pl
import pytest
from scipy import sparse

from rosenblatt.engine.block import Block, joined
from rosenblatt.streaming.buckets import Buckets
from rosenblatt.streaming.cache import DiskCache
from rosenblatt.training.dataset import itself, no_progress

NORMAL = np.random.default_rng(0).normal(size=5_000)
ODD = [-0.0, 1e300, -1e-300, 0.1 + 0.2, 2.0**31, np.inf]


@pytest.mark.parametrize(
    ("values", "most_bytes"),
    [
        pytest.param(NORMAL.round(6) + 0.0, 4, id="six decimals"),
        pytest.param(NORMAL.round(2) + 0.0, 2, id="two decimals"),
        pytest.param(np.arange(5_000.0) % 256 - 128, 1, id="a byte"),
        pytest.param(np.arange(5_000.0) % 129, 2, id="just past a byte"),
        pytest.param(np.append(NORMAL.round(6), ODD), 4, id="some that do not fit"),
        pytest.param(np.where(NORMAL > 2, np.nan, NORMAL.round(2) + 0.0), 2.3, id="gaps"),
        pytest.param(NORMAL, 8, id="all the digits"),
    ],
)
def test_numbers_come_back_bit_for_bit_from_fewer_bytes(values, most_bytes):
    frame, cache = pl.DataFrame({"a": values}, nan_to_null=True), DiskCache()
    extents = cache.put(frame)
    back = cache.get(extents)["a"]
    assert back.null_count() == np.isnan(values).sum()
    assert back.to_numpy().tobytes() == frame["a"].to_numpy().tobytes()
    assert sum(size for _, size in extents) < most_bytes * len(values) + 1_000


def test_columns_keep_their_order_and_types():
    frame = pl.DataFrame({"s": NORMAL.astype(str), "a": NORMAL, "n": 1, "b": NORMAL.round(1)})
    back = (cache := DiskCache()).get(cache.put(frame))
    assert back.schema == frame.schema and back.equals(frame)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_buckets_hold_each_row_once_and_the_tagged_ones_in_the_same_order(form):
    numbers = np.arange(1.0, 3_001).reshape(30, 100)
    blocks = (
        Block(form(np.c_[n, -n]), n, tags=np.where((n % 50 == 0) & (n < 2_000), n, -1).astype("i4"))
        for n in numbers
    )
    buckets = Buckets.dealt(blocks, 30, 2_000, no_progress)
    every, tagged = (joined([*each.each(itself)]) for each in (buckets, buckets.tagged()))
    assert buckets.file.count > 5 and sorted(every.targets) == [*numbers.flat]
    assert tagged.tags.tolist() == every.tags[every.tags >= 0].tolist()
    for block in every, tagged:
        assert (block.X @ np.array([2, 1]) == block.targets).all()
