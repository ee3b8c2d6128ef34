"""A request's rows, in the form that the model takes."""

from __future__ import annotations

from collections.abc import Sequence
from http import HTTPStatus
from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.columns.inputs import Input, Records, frame_of
from rosenblatt.columns.layout import sparse_name
from rosenblatt.columns.names import fold, listed
from rosenblatt.errors import DataError
from rosenblatt.limits import MAX_FEATURE_INDEX, MAX_MAGNITUDE
from rosenblatt.model.predictor import AnyPredictor, BareRule
from rosenblatt.server.refusals import MAX_CELLS, Refusal

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Cell = str | float | int | bool | None
Cells = dict[str, Cell]
JsonRow = str | Cells | list[Cell]
_INDEX_PREFIX = sparse_name(0).removesuffix("0")


class RowReader:
    """A row is a text, an object of cells by name, or an array of cells in the columns' order."""

    def __init__(self, model: AnyPredictor) -> None:
        schema = model.schema
        self.names, self.used, self.width = [*schema.columns], schema.used, schema.width
        self._places = {name: place for place, name in enumerate(self.names)}
        self._folded = {*map(fold, self.used)}
        self.text_column = schema.text_column
        if isinstance(model, BareRule):
            self._is_bare, self._is_text, self._takes_new_keys = True, False, False
            self._is_matrix = not hasattr(model.rule, "feature_names_in_")
        else:
            self._is_bare, self._is_matrix = False, model.layout.from_sparse
            self._is_text = model.layout.text_names == [self.text_column]
            self._takes_new_keys = model.layout.from_dicts and not model.has_fixed_keys

    def single(self, row: JsonRow) -> str | Cells | None:
        """As `OneRow` takes it. None for a model that takes only a matrix."""
        if self._is_matrix:
            return None
        return row if self._is_text and isinstance(row, str) else self._cells(row)

    def batch(self, rows: Sequence[JsonRow]) -> Input:
        if self._is_matrix:
            return self._matrix(rows)
        if len(rows) * len(self.used) > MAX_CELLS:
            most = MAX_CELLS // len(self.used)
            words = f"This model has so many columns that a request may have only {most:,} rows."
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, words)
        cells = [*map(self._cells, rows)]
        if not self._is_bare:
            return Records(cells)
        numbers = [{name: _number(row.get(name), name) for name in self.used} for row in cells]
        return frame_of(numbers, self.used)

    def _cells(self, row: JsonRow) -> Cells:
        if isinstance(row, str):
            if self.text_column is None:
                raise DataError(f"This model takes the columns {listed(self.used)}, not a text.")
            return {self.text_column: row}
        if isinstance(row, list):
            names = self.used if len(row) == len(self.used) else self.names
            _check_length(row, len(names))
            row = dict(zip(names, row, strict=True))
        elif row and not self._takes_new_keys and self._shares_no_column(row):
            raise DataError(f"A row has none of the model's columns, {listed(self.used)}.")
        for name, cell in row.items():
            if type(cell) is int and abs(cell) > MAX_MAGNITUDE:  # No float may be able to hold it.
                _number(cell, name)
        return row

    def _shares_no_column(self, row: Cells) -> bool:
        return self._places.keys().isdisjoint(row) and self._folded.isdisjoint(map(fold, row))

    def _matrix(self, rows: Sequence[JsonRow]) -> csr_array:
        """An object holds the features that are not zero."""
        from scipy.sparse import csr_array

        values, places, starts = list[float](), list[int](), [0]
        for row in rows:
            if isinstance(row, str):
                raise DataError(f"This model takes {self.width:,} numbers, not a text.")
            if isinstance(row, list):
                _check_length(row, self.width)
                places += range(self.width)
                values += [_number(cell, place) for place, cell in enumerate(row)]
            else:
                places += map(self._place, row)
                values += [_number(cell, name) for name, cell in row.items()]
            starts.append(len(places))
        shape = len(rows), max(self.width, max(places, default=0) + 1)
        matrix = csr_array((np.array(values, float), np.array(places, np.int32), starts), shape)
        matrix.sum_duplicates()
        return matrix

    def _place(self, key: str) -> int:
        if key in self._places:
            return self._places[key]
        digits = key.removeprefix(_INDEX_PREFIX)
        if not (digits.isdecimal() and len(digits) < 10 and int(digits) <= MAX_FEATURE_INDEX):
            raise DataError(f"This model's features go by their index, and {key[:60]!r} is none.")
        return int(digits)


def _check_length(row: list[Cell], width: int) -> None:
    if len(row) != width:
        raise DataError(f"A row has {len(row):,} values, but the model takes {width:,}.")


def _number(cell: Cell, name: str | int) -> float:
    if isinstance(cell, str | None) or abs(cell) > MAX_MAGNITUDE:
        raise DataError(f"Feature {name!r:.60} needs a number within ±{MAX_MAGNITUDE:g}.")
    return float(cell)
