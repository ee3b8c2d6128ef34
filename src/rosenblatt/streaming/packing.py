"""Frames in fewer bytes, with no loss. A number that was written with few digits is kept as those
digits, and the numbers that this would change are kept beside them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

SCALES = 10.0 ** np.arange(10)
SAMPLED_VALUES = 64
# A shorter column takes longer to pack than to write.
FEWEST_ROWS = 1_000


class Floats(NamedTuple):
    """The values are `digits / scale`, except for the `exceptions` in their `rows`."""

    digits: np.ndarray
    scale: float
    rows: np.ndarray
    exceptions: np.ndarray
    has_nulls: bool


Packed = dict[str, Floats | np.ndarray | pl.Series]


def packed(frame: pl.DataFrame) -> Packed:
    """Mostly as arrays, since Polars' own pickle copies a column several times."""
    return {column.name: _packed_column(column) for column in frame.get_columns()}


def unpacked(columns: Packed) -> pl.DataFrame:
    """The floats lie side by side, so that they can be taken as a matrix without a copy."""
    floats = {name: column for name, column in columns.items() if isinstance(column, Floats)}
    n_rows = max((len(column.digits) for column in floats.values()), default=0)
    found = {}
    for (name, column), values in zip(floats.items(), np.empty((len(floats), n_rows)), strict=True):
        np.divide(column.digits, column.scale, out=values)
        values[column.rows] = column.exceptions
        found[name] = pl.Series(name, values, nan_to_null=column.has_nulls)
    return pl.DataFrame(columns | found)


def _packed_column(column: pl.Series) -> Floats | np.ndarray | pl.Series:
    if column.dtype == pl.Float64 and len(column) >= FEWEST_ROWS:
        return _packed_floats(column.to_numpy(), column.has_nulls())
    plain = column.dtype in (pl.Float64, pl.Float32, pl.Int64) and not column.has_nulls()
    return column.to_numpy() if plain else column


def _packed_floats(values: np.ndarray, has_nulls: bool) -> Floats:
    sample = values[:: len(values) // SAMPLED_VALUES, None]
    fitting = _digits(sample, SCALES)[1].mean(axis=0)
    # An exception takes 12 bytes more than the usual 4, so they pay only while they are few.
    if fitting.max() < 2 / 3:
        return Floats(values, 1.0, np.empty(0, np.int32), np.empty(0), has_nulls)
    digits, exact = _digits(values, scale := SCALES[fitting.argmax()])
    rows = np.flatnonzero(~exact).astype(np.int32)
    digits[rows] = 0
    narrowest = np.min_scalar_type(min(int(digits.min()), -1 - int(digits.max())))
    return Floats(digits.astype(narrowest, copy=False), scale, rows, values[rows], has_nulls)


def _digits(values: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Also which values they give back, bit for bit."""
    with np.errstate(all="ignore"):
        scaled = values * scale
        digits = np.rint(scaled, out=scaled).astype(np.int32)
    return digits, np.divide(digits, scale, out=scaled).view(np.int64) == values.view(np.int64)
