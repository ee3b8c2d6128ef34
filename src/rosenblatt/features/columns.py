"""Rows sorted by their columns' roles, with nothing learned yet."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from rosenblatt.columns.coding import Coded, coded
from rosenblatt.columns.inputs import Input, Records, is_sparse, standard_input
from rosenblatt.columns.layout import DATE_PARTS, Layout
from rosenblatt.errors import DataError
from rosenblatt.threads import claim_polars

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MICROSECONDS_A_DAY = 86_400e6


@dataclass
class Columns:
    """`texts` are hashed. `keys` has each dict's cells that are in no column, if any has some."""

    numbers: np.ndarray
    categories: list[Coded] = field(default_factory=list)
    texts: csr_array | None = None
    sparse: csr_array | None = None
    keys: list[dict[str, Any]] | None = None
    # The threads that work on these rows may use.
    n_jobs: int | None = 1

    def __len__(self) -> int:
        return len(self.numbers)

    @classmethod
    def of(cls, layout: Layout, X: Input, n_jobs: int | None) -> Columns:
        nothing = np.empty((X.shape[0], 0))
        if layout.is_sparse:
            return cls(nothing, sparse=_as_sparse(X))
        if not isinstance(X, pl.DataFrame | Records) and layout.only_numbers and layout.roles:
            return cls(_as_floats(layout.used_of(X)), n_jobs=n_jobs)
        if isinstance(X, pl.DataFrame) and _is_all_floats(X, layout):
            claim_polars()
            return cls(X.to_numpy(), n_jobs=n_jobs)
        if not (layout.roles or isinstance(X, Records)):
            raise DataError("This model was trained on dicts of counts, and takes only dicts.")
        cells = layout.typed(X)
        numbers = [_as_number(cells[name]) for name in layout.number_names]
        columns = cls(pl.DataFrame(numbers).to_numpy() if numbers else nothing, n_jobs=n_jobs)
        for name, part in layout.category_names:
            columns.categories.append(_date_part(cells[name], part) if part else coded(cells[name]))
        if layout.text_names:
            from rosenblatt.features.hashing import hash_columns

            texts = [cells[name] for name in layout.text_names]
            columns.texts = hash_columns(texts, n_jobs, layout.text_feature_set)
        if isinstance(X, Records) and any(keys := [layout.split(row)[1] for row in X.rows]):
            columns.keys = keys
        return columns

    @classmethod
    def of_pandas(cls, layout: Layout, X: Any, n_jobs: int | None) -> Columns | None:
        """If X is a pandas frame whose columns need no matching, nor its numbers any parsing.
        They are then taken as one block, since each column by itself has a fixed cost."""
        if not (hasattr(X, "iloc") and X.ndim == 2 and len(X) and layout.has_plain_numbers):
            return None
        places = {str(name): place for place, name in enumerate(X.columns.tolist())}
        if len(places) < X.shape[1] or not all(map(places.__contains__, layout.used)):
            return None
        numbers = _pandas_columns(X, [places[name] for name in layout.number_names])
        if not all(isinstance(t, np.dtype) and t.kind in "if" for t in {*numbers.dtypes.tolist()}):
            return None
        columns, rest = cls(_as_floats(numbers.to_numpy()), n_jobs=n_jobs), layout.without_numbers
        if not rest.used:
            return columns
        others = standard_input(_pandas_columns(X, [places[name] for name in rest.used]))
        return replace(cls.of(rest, others, n_jobs), numbers=columns.numbers)


def _is_all_floats(frame: pl.DataFrame, layout: Layout) -> bool:
    ours = layout.has_plain_numbers and frame.columns == layout.used == layout.number_names
    return ours and {*frame.dtypes} == {pl.Float64()}


def _pandas_columns(frame: Any, places: list[int]) -> Any:
    """A run of them needs no copy."""
    first, stop = places[0], places[0] + len(places)
    return frame.iloc[:, slice(first, stop) if places == [*range(first, stop)] else places]


def _as_floats(X: np.ndarray) -> np.ndarray:
    return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)


def _as_sparse(X: Input) -> csr_array:
    from scipy.sparse import csr_array

    if isinstance(X, Records):
        raise DataError("This model was trained on a sparse matrix, and cannot take dicts.")
    return X if is_sparse(X) else standard_input(csr_array(np.asarray(X)))


def _as_number(column: pl.Series) -> pl.Series:
    if (dtype := column.dtype).is_temporal():
        return column.cast(pl.Datetime("us")).to_physical() / MICROSECONDS_A_DAY
    return column if dtype.is_float() else column.cast(pl.Float64)


def _date_part(column: pl.Series, part: str) -> Coded:
    """Only one time with each month, weekday or hour is spelled out."""
    times = column.cast(pl.Datetime("us"))
    numbers = getattr(times.dt, part)().fill_null(-1)
    firsts, codes = numbers.arg_unique(), np.zeros(25, np.uint8)
    spelled = coded(times.gather(firsts).dt.to_string(DATE_PARTS[part]))
    codes[numbers.gather(firsts).to_numpy()] = spelled.codes
    return Coded(codes.take(numbers.to_numpy()), spelled.values)
