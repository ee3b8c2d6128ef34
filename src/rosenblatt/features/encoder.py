"""Sorted columns to the matrix that a rule learns from: numbers, then text, then categories."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.errors import DataError, DataWarning
from rosenblatt.features.categories import Categories, commonest, even_rows
from rosenblatt.features.layout import Columns, Layout, with_width
from rosenblatt.features.numbers import HIGH, LOW, Numbers, NumberSummary
from rosenblatt.limits import MAX_MAGNITUDE

# A model that starts from a few rows goes on standardising until it has seen this many.
SETTLED_ROWS = 1_000


def all_rows(columns: Columns) -> np.ndarray:
    return np.arange(len(columns), dtype=np.uint32)


@dataclass
class Summary:
    """All that an encoder learns from rows. Summaries of parts add up."""

    numbers: NumberSummary
    categories: list[Counter[str]]
    # The largest size of each feature of sparse input.
    sizes: np.ndarray

    @classmethod
    def of(cls, layout: Layout, columns: Columns, rows: np.ndarray) -> Summary:
        numbers = NumberSummary.of(columns.numbers, rows)
        _refuse_huge(layout, np.maximum(-numbers.moments[LOW], numbers.moments[HIGH]))
        sizes = np.zeros(0 if layout.roles else columns.wide.shape[1], np.float64)
        if len(sizes):
            chosen = _rows_of(columns.wide, rows)
            np.maximum.at(sizes, chosen.indices, np.abs(chosen.data, dtype=np.float64))
        return cls(numbers, [column.counts(rows) for column in columns.categories], sizes)

    def __add__(self, other: Summary) -> Summary:
        pairs = zip(self.categories, other.categories, strict=True)
        width = max(len(self.sizes), len(other.sizes))
        return Summary(
            self.numbers + other.numbers,
            [commonest(left + right) for left, right in pairs],
            np.maximum(_padded(self.sizes, width), _padded(other.sizes, width)),
        )


@dataclass(eq=False)
class Encoder:
    """Sparse input is divided by `sizes`, so that it stays sparse."""

    layout: Layout
    numbers: Numbers
    categories: Categories
    sizes: np.ndarray
    # Rows still to be standardised over, in a model that started from few.
    unsettled: int = 0

    def __post_init__(self) -> None:
        layout, features = self.layout, self.categories.features
        if (
            len(self.numbers.has_gaps) != len(layout.number_names)
            or bool(layout.roles) == bool(len(self.sizes))
            or list(layout.roles) != list(layout.kinds)
            or not all(column in range(len(layout.category_names)) for column, _ in features)
            or not all(isinstance(value, str) for _, value in features)
        ):
            raise ValueError("The encoder does not fit its columns.")

    @classmethod
    def fit(cls, layout: Layout, summary: Summary, online: bool = False) -> Encoder:
        categories = Categories([])
        categories.add(summary.categories)
        unsettled = max(0, SETTLED_ROWS - summary.numbers.n_rows) * online
        return cls(layout, Numbers.fit(summary.numbers), categories, summary.sizes, unsettled)

    @property
    def wide(self) -> slice:
        """Where the features of text, or of sparse input, are."""
        start = self.numbers.width
        return slice(start, start + (len(self.sizes) or self.layout.text_width))

    @property
    def width(self) -> int:
        return self.wide.stop + len(self.categories.features)

    def grown(self, summary: Summary) -> Encoder:
        """An encoder that also knows these rows' new categories and sparse features."""
        categories, numbers = self.categories, self.numbers
        if summary.categories:
            categories = Categories(list(categories.features))
            categories.add(summary.categories)
        width = max(len(self.sizes), len(summary.sizes))
        known, seen = _padded(self.sizes, width), _padded(summary.sizes, width)
        sizes = np.where(known > 0, known, seen)
        if self.unsettled:
            numbers, sizes = numbers.absorbing(summary.numbers), np.maximum(known, seen)
        else:
            numbers = numbers.awakened(summary.numbers)
        unsettled = max(0, self.unsettled - summary.numbers.n_rows)
        return Encoder(self.layout, numbers, categories, sizes, unsettled)

    def encode(
        self, columns: Columns, rows: np.ndarray, threads: int = 1, warn: bool = False
    ) -> Any:
        """A float32 array if all columns are numbers, and otherwise a CSR matrix."""
        parts = []
        if self.numbers.width:
            features, far = self.numbers.encode(columns.numbers, rows, threads)
            if far.any():
                self._mention(far, warn)
            if self.width == self.numbers.width:
                return features
            parts.append(even_rows(features, np.arange(features.shape[1]), features.shape[1]))
        if columns.wide is not None:
            wide = _rows_of(columns.wide, rows)
            parts.append(self._divided(wide) if len(self.sizes) else wide)
        if self.categories.features:
            parts.append(self.categories.encode(columns.categories, rows))
        return parts[0] if len(parts) == 1 else sparse.hstack(parts, "csr")

    def _divided(self, X: Any) -> Any:
        X = with_width(X, len(self.sizes))
        sizes = self.sizes[X.indices]
        values = np.divide(X.data, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        values = values.clip(-1e6, 1e6).astype(np.float32)
        return sparse.csr_array((values, X.indices, X.indptr), X.shape)

    def _mention(self, far: np.ndarray, warn: bool) -> None:
        _refuse_huge(self.layout, far)
        if not warn:
            return
        moments, names = self.numbers.moments, self.layout.number_names
        columns = [
            f"{names[j]!r}"
            + f" (trained on {moments[LOW, j]:g} to {moments[HIGH, j]:g})"
            * (self.layout.roles[names[j]] != "date")
            for j in np.flatnonzero(far)
        ]
        more = f" and {len(columns) - 5} more columns" if len(columns) > 5 else ""
        message = f"Values lie far outside the training range in {', '.join(columns[:5])}{more}."
        warnings.warn(message, DataWarning, stacklevel=2)


def _refuse_huge(layout: Layout, sizes: np.ndarray) -> None:
    for j in np.flatnonzero(sizes > MAX_MAGNITUDE):
        raise DataError(
            f"Column {layout.number_names[j]!r} holds infinity or a value past ±{MAX_MAGNITUDE:g}."
        )


def _rows_of(X: Any, rows: np.ndarray) -> Any:
    """`rows` is in order, so all of them is X itself."""
    return X if len(rows) == X.shape[0] else X[rows]


def _padded(values: np.ndarray, width: int) -> np.ndarray:
    return values if len(values) == width else np.pad(values, (0, width - len(values)))
