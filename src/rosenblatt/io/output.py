"""Predictions as CSV that a spreadsheet can open safely."""

from __future__ import annotations

from io import BytesIO
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.evaluation import predict_codes

_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"
_HARMLESS = r"^[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?$"


def as_text(cells: pl.Series) -> pl.Series:
    """An apostrophe before whatever a spreadsheet would run. Signed numbers stay as they are."""
    risky = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)


def predictions_csv(model: Any, X: Any, beside: list[pl.Series], header: bool) -> bytes:
    """A line for each row: the class, its probability if the model has one, and then `beside`."""
    labels = as_text(pl.Series("prediction", model.classes_.tolist()).cast(pl.String))
    codes, probabilities = predict_codes(model, X)
    chances: Any = [None] * len(codes)
    if probabilities is not None:
        chances = probabilities[np.arange(len(codes)), codes]
    columns = [labels.gather(codes), pl.Series("probability", chances, pl.Float64)]
    for column in beside:
        name = as_text(pl.Series([column.name]))[0]
        name += " (input)" * (name in ("prediction", "probability"))
        columns.append(as_text(column.cast(pl.String)).alias(name))
    pl.DataFrame(columns).write_csv(out := BytesIO(), include_header=header, float_precision=4)
    return out.getvalue()
