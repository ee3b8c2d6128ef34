"""Holding rows out by group or by time, and finding a key that calls for the first."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.layout import Layout, column_named
from rosenblatt.columns.profile import Profile
from rosenblatt.errors import DataError
from rosenblatt.features.columns import Columns
from rosenblatt.model.options import Options
from rosenblatt.training.dataset import Dataset, Part

# A key may carry the accuracy if its rows agree on their class by this share beyond chance.
AGREEMENT = 0.2
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Split:
    """Without a `column`, rows are held out by the marks that they came with, or else at random."""

    column: str | None = None
    by_time: bool = False

    @classmethod
    def of(cls, options: Options, layout: Layout) -> Split:
        if (column := options.time if options.group is None else options.group) is None:
            return cls()
        if layout.from_sparse:
            raise DataError("Sparse rows have no columns to hold them out by.")
        return cls(column_named(column, [*layout.roles]), options.time is not None)

    def marked(
        self, dataset: Dataset[Part[Input]], layout: Layout, profile: Profile
    ) -> Dataset[Part[Input]]:
        if (name := self.column) is None:
            return dataset
        if not self.by_time:
            return dataset.map(_with_groups, layout.of_one(name, "string", "category"))
        if (kind := profile.columns[name].kind) not in ("date", "number"):
            raise DataError(
                f"The column {name!r} holds neither dates nor numbers, so it is no time."
            )
        return dataset.map(_with_times, layout.of_one(name, kind, "number"))


def _with_groups(part: Part[Input], layout: Layout) -> Part[Input]:
    """A row that lacks the key has the mark 0, and is a group of its own."""
    codes, values = Columns.of(layout, part.X, 1).categories[0]
    keys = pl.Series(values, dtype=pl.String).str.strip_chars().str.to_lowercase()
    return replace(part, marks=(keys.hash().to_numpy() * (keys != "").to_numpy())[codes])


def _with_times(part: Part[Input], layout: Layout) -> Part[Input]:
    """A row that lacks a time counts as the earliest."""
    times = Columns.of(layout, part.X, 1).numbers[:, 0].astype(np.float64)
    return replace(part, marks=np.where(np.isnan(times), -np.inf, times))


def leaking_key(
    dataset: Dataset[Part[Input]], layout: Layout, profile: Profile, counts: np.ndarray
) -> str | None:
    """The repeated key whose rows most agree on their class. `counts` are the classes' rows."""
    names = [
        name
        for name, column in profile.columns.items()
        if column.may_group_rows(name, layout.roles[name])
    ]
    if not names:
        return None
    layouts = [layout.of_one(name, "string", "category") for name in names]
    agreeing, rows = dataset.total(_agreement, layouts)
    chance = counts @ counts / counts.sum() ** 2
    beyond = (agreeing - chance * rows) / (1 - chance) / np.maximum(rows, FEWEST_ROWS)
    return names[beyond.argmax()] if beyond.max() > AGREEMENT else None


def _agreement(part: Part[Input], layouts: list[Layout]) -> np.ndarray:
    """For each key, of the rows that share it with others: how much they agree, and their count."""
    found = np.zeros((2, len(layouts)))
    for n, layout in enumerate(layouts):
        frame = pl.DataFrame({"key": _with_groups(part, layout).marks, "class": part.codes})
        alike = frame.filter(pl.col("key") != 0).group_by("key", "class").len("alike")
        size, same = pl.col("alike").sum().over("key"), pl.col("alike").cast(pl.Float64)
        shared = alike.with_columns(size=size).filter(pl.col("size") > 1)
        totals = shared.select(
            agreeing=(same * (same - 1) / (pl.col("size") - 1)).sum(), rows=same.sum()
        )
        found[:, n] = totals.row(0)
    return found
