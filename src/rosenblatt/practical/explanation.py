"""Weights and scores in the user's own names and units."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from rosenblatt.features.encoder import Encoder
from rosenblatt.features.layout import TEXT_LENGTH, sparse_name
from rosenblatt.features.numbers import GAIN, LOG_SLOPE
from rosenblatt.features.text import TEXT_WIDTH, fragments

BASELINE = "(baseline)"
Part = tuple[str, str | None, float]


def strongest(encoder: Encoder, weights: np.ndarray, classes: list[Any]) -> pl.DataFrame:
    """Every feature but hashed text, strongest first.

    `weight` is the change in score for a `step`: one standard deviation of a number, in the
    column's units, or a category being present. `per_unit` is weight over step. For a heavy-tailed
    number, whose effect is curved, these describe the straight line that fits it best.
    """
    numbers, layout = encoder.numbers, encoder.layout
    gain = numbers.scales[GAIN]
    spread = np.divide(1, gain, out=np.zeros_like(gain), where=gain > 0)
    logs, gaps = numbers.slots
    names = list(layout.number_names)
    names += [f"{name} is missing" for name, slot in zip(names, gaps, strict=True) if slot >= 0]
    filled = np.flatnonzero(encoder.sizes)
    names += map(sparse_name, filled.tolist())
    names += [" = ".join(_category(encoder, *feature)) for feature in encoder.categories.features]
    table = np.hstack(
        [
            weights[:, : len(gain)] * (gain > 0) + weights[:, logs] * numbers.scales[LOG_SLOPE],
            weights[:, gaps[gaps >= 0]],
            weights[:, filled],
            weights[:, encoder.wide.stop : encoder.width],
        ]
    )
    steps = np.ones(len(names))
    steps[: len(gain)], steps[: len(filled)] = spread, encoder.sizes[filled]
    frames = [
        pl.DataFrame({"feature": pl.Series(names, dtype=pl.String), "weight": line, "step": steps})
        .with_columns(per_unit=(pl.col("weight") / pl.col("step")).fill_nan(0))
        .with_columns(pl.lit(label).alias("class"))
        for label, line in zip(classes[-len(table) :], table, strict=True)
    ]
    return pl.concat(frames).sort(pl.col("weight").abs(), descending=True, maintain_order=True)


def contributions(
    encoder: Encoder,
    X: Any,
    features: Any,
    weights: np.ndarray,
    units: list[int],
    labels: list[Any],
) -> pl.DataFrame:
    """For each row, parts that add up to the score of its unit, largest first."""
    columns = encoder.layout.typed(X) if encoder.layout.roles else {}
    cells = {name: _as_written(column) for name, column in columns.items()}
    features, lines = sparse.csr_array(features), []
    owners = _owners(encoder)
    for i, (unit, label) in enumerate(zip(units, labels, strict=True)):
        span = slice(features.indptr[i], features.indptr[i + 1])
        places, values = features.indices[span], features.data[span]
        row = {name: column[i] for name, column in cells.items()}
        parts = [
            *_column_parts(encoder, owners, row, places, values, weights[unit]),
            *_text_parts(encoder, row, weights[unit]),
        ]
        parts.sort(key=lambda part: -abs(part[2]))
        parts.append((BASELINE, None, weights[unit, -1]))
        lines += [(i, *part, label) for part in parts]
    names = ["row", "feature", "value", "contribution", "class"]
    return pl.DataFrame(lines, names, schema_overrides={"value": pl.String}, orient="row")


def _as_written(column: pl.Series) -> list[str | None]:
    cells = column.cast(pl.String)
    if column.dtype.is_float() or column.dtype.is_temporal():
        cells = cells.str.replace(r"( 00:00:00)?\.0+$", "")
    return cells.to_list()


def _category(encoder: Encoder, column: int, value: str) -> tuple[str, str]:
    name, part = encoder.layout.category_names[column]
    return f"{name} {part}" if part else name, value or "(missing)"


def _owners(encoder: Encoder) -> dict[int, str]:
    """The column that each feature of a number or category comes from."""
    layout = encoder.layout
    owners: dict[int, str] = {}
    for j, name in enumerate(layout.number_names):
        owners |= dict.fromkeys([j, *encoder.numbers.slots[:, j].tolist()], name)
    for place, (column, _) in enumerate(encoder.categories.features, encoder.wide.stop):
        owners[place] = layout.category_names[column][0]
    return owners


def _column_parts(
    encoder: Encoder,
    owners: dict[int, str],
    row: dict[str, str | None],
    places: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
) -> Iterator[Part]:
    terms = (values * weights[places]).tolist()
    if not encoder.layout.roles:
        for j, value, term in zip(places, values * encoder.sizes[places], terms, strict=True):
            yield sparse_name(j), f"{value:g}", term
        return
    sums = {name: 0.0 for name in row if encoder.layout.roles[name] != "text"}
    for place, term in zip(places.tolist(), terms, strict=True):
        if place in owners:
            sums[owners[place]] += term
    yield from ((name, row[name], total) for name, total in sums.items())


def _text_parts(
    encoder: Encoder, row: dict[str, str | None], weights: np.ndarray
) -> Iterator[Part]:
    for n, name in enumerate(encoder.layout.text_names):
        own = weights[encoder.wide.start + n * TEXT_WIDTH :]
        for fragment, places, values in fragments(row[name] or ""):
            yield name, fragment, TEXT_LENGTH * float(values @ own[places])
