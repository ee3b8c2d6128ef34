"""Predictions as CSV that a spreadsheet can open safely."""

from __future__ import annotations

from io import BytesIO
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.evaluation import predict_codes
from rosenblatt.table import Table

_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"
_HARMLESS = r"^[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?$"


def as_text(cells: pl.Series) -> pl.Series:
    """An apostrophe before whatever a spreadsheet would run. Signed numbers stay as they are."""
    if cells.dtype != pl.String:
        return cells
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)


def predictions_csv(model: Any, table: Table, header: bool, named: bool) -> bytes:
    """A line for each row: the class, its probability if the model has one, and, if `named` and
    the rows are messages, which message."""
    labels = as_text(pl.Series("prediction", model.classes_.tolist()))
    codes, probabilities = predict_codes(model, table.X)
    chances: Any = [None] * len(codes)
    if probabilities is not None:
        chances = probabilities[np.arange(len(codes)), codes]
    columns = [labels.gather(codes), pl.Series("probability", chances, pl.Float64)]
    if named and table.row_names is not None:
        columns.append(as_text(table.row_names).alias("message"))
    pl.DataFrame(columns).write_csv(out := BytesIO(), include_header=header, float_precision=4)
    return out.getvalue()
