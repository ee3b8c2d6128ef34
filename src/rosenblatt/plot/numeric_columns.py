"""The columns that can be a picture's axes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rosenblatt.columns.names import listed, positional_name
from rosenblatt.columns.schema import Schema
from rosenblatt.plot.data import take
from rosenblatt.plot.protocols import Rows

if TYPE_CHECKING:
    import pandas as pd

# Sparse rows wider than this are words or categories, and no two columns make a view of them.
WIDEST_DENSE = 2_000


class NumericColumns:
    """The numeric columns of X as floats, and the way back to input that the model accepts.

    A `Classifier`'s `schema` tells which numbers are really row ids or categories.
    """

    def __init__(self, X: Rows, names: Sequence[str] | None, schema: Schema | None = None) -> None:
        self.X = X
        self.unused = set(schema.unused if schema else ())
        self.kinds = schema.columns if schema else {}
        self.keys: list[Hashable] = []
        self.numbers = np.empty((0, 0))
        self.others: dict[Hashable, pl.Series | pd.Series] = {}
        if hasattr(X, "columns"):
            self._read_frame(X)
        elif not hasattr(X, "toarray"):
            self._read_array(X)
        elif np.shape(X)[1] <= WIDEST_DENSE:
            self._read_array(X.toarray())
        self.numbers[~np.isfinite(self.numbers)] = np.nan
        self.width = len(self.keys) + len(self.others.keys() - self.unused)
        self.names = [
            str(key) if hasattr(X, "columns") else positional_name(place)
            for place, key in enumerate(self.keys)
        ]
        if names is not None and self.width:
            keys = getattr(X, "columns", self.keys)
            if len(names) != len(keys):
                raise ValueError(f"There are {len(names)} feature names for {len(keys)} features.")
            named = dict(zip(keys, names, strict=True))
            self.names = [str(named[key]) for key in self.keys]

    def _read_array(self, X: Rows) -> None:
        if not isinstance(X, np.ndarray) and isinstance(next(iter(X)), str):
            return
        try:
            numbers = np.array(X, dtype=float)
        except (TypeError, ValueError):
            return
        if numbers.ndim == 2:
            self.numbers, self.keys = numbers, list(range(numbers.shape[1]))

    def _read_frame(self, X: pl.DataFrame | pd.DataFrame) -> None:
        numbers = []
        for key in X.columns:
            column = X[key]
            dtype = column.dtype
            numeric = dtype.is_numeric() if isinstance(dtype, pl.DataType) else dtype.kind in "iuf"
            if numeric and key not in self.unused and self.kinds.get(key, "number") == "number":
                self.keys.append(key)
                numbers.append(np.asarray(column.to_numpy(), float))
            else:
                self.others[key] = column
        if numbers:
            self.numbers = np.column_stack(numbers)

    def place(self, feature: str | int) -> int:
        """Where a feature, given by name or by position in X, is among the numeric columns."""
        if isinstance(feature, str) and feature in self.names:
            return self.names.index(feature)
        for position, key in enumerate(getattr(self.X, "columns", self.keys)):
            if position == feature and key in self.keys:
                return self.keys.index(key)
        raise ValueError(f"{feature!r} is not a numeric feature. Choose from {listed(self.names)}.")

    def rebuild(self, numbers: np.ndarray) -> Rows:
        """Rows like X's that hold these numbers, and the commonest value of any other column."""
        if not hasattr(self.X, "columns"):
            return type(self.X.tocsr())(numbers) if hasattr(self.X, "tocsr") else numbers
        columns = dict(zip(self.keys, numbers.T, strict=True))
        for key, column in self.others.items():
            values = list(map(str, column.to_list()))
            commonest = values.index(Counter(values).most_common(1)[0][0])
            repeated = take(column, np.full(len(numbers), commonest))
            columns[key] = getattr(repeated, "array", repeated)  # Without pandas' index.
        frame: type[pl.DataFrame | pd.DataFrame] = type(self.X)
        return frame({key: columns[key] for key in self.X.columns})
