"""The report's section on the held-out rows that the model got most wrong."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rosenblatt.columns.cells import as_written
from rosenblatt.model.explanation import contributions
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.predictor import AnyModel
from rosenblatt.model.regression import FittedRegression
from rosenblatt.regression_errors import figure
from rosenblatt.report.accuracy import mistaken, percent
from rosenblatt.report.page import Section
from rosenblatt.table import RowStore, Table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# These are shared out among the kinds of mistake.
AT_FIRST, ON_REQUEST = 10, 100
MOST_COLUMNS = 30
LONGEST_CELL = 5_000


@dataclass
class Mistake:
    place: str
    verdict: str
    cells: list[tuple[str, str]]


def worst_mistakes(model: FittedModel, store: RowStore) -> Section | None:
    if (held := model.held_out) is None:
        return None
    section = Section("mistakes", "The worst mistakes")
    wrong = np.flatnonzero(held.true != held.predicted)
    if not len(wrong):
        section.say("Every held-out row was predicted correctly.")
        return section
    section.say(
        f"It got {len(wrong):,} of the {len(held.rows):,} held-out rows wrong. Those of which it "
        "was surest come first. Check their labels: some may be errors in the data."
    )
    wrong = wrong[np.argsort(-held.probability[wrong], kind="stable")]
    kinds = [("", wrong)]
    if len(labels := model.classes.tolist()) == 2:
        by_class = [wrong[held.true[wrong] == label] for label in labels]
        headings = map(mistaken, labels, labels[::-1], map(len, by_class))
        kinds = [*zip(headings, by_class, strict=True)]
    listed = [own[: ON_REQUEST // len(kinds)] for _, own in kinds]

    def verdict(n: int) -> str:
        taken = f"“{held.predicted[n]}” at {percent(held.probability[n])}"
        return f"is “{held.true[n]}”, but was taken for {taken}"

    mistakes = _mistakes(model, store, section, np.concatenate(listed), verdict)
    for (heading, own), first in zip(kinds, listed, strict=True):
        if heading:
            section.add("heading", heading)
        section.some("mistakes", [mistakes[n] for n in first], AT_FIRST // len(kinds), len(own))
    return section


def largest_errors(model: FittedRegression, store: RowStore) -> Section | None:
    if (held := model.held_out) is None:
        return None
    section, errors = Section("mistakes", "The largest errors"), held.predicted - held.true
    section.say("On held-out rows. Check their values: some may be errors in the data.")

    def verdict(n: int) -> str:
        miss = f"{figure(abs(errors[n]))} too {'high' if errors[n] > 0 else 'low'}"
        return f"is {figure(held.true[n])}. The prediction, {figure(held.predicted[n])}, was {miss}"

    worst = np.argsort(-np.abs(errors), kind="stable")[:ON_REQUEST]
    mistakes = _mistakes(model, store, section, worst, verdict)
    section.some("mistakes", [mistakes[n] for n in worst], AT_FIRST, len(worst))
    return section


def _mistakes(
    model: AnyModel,
    store: RowStore,
    section: Section,
    chosen: np.ndarray,
    verdict: Callable[[int], str],
) -> dict[int, Mistake]:
    """By their places among the held-out rows."""
    held, chosen = model.held_out, np.sort(chosen)
    assert held is not None
    table = store.take(held.rows[chosen])
    if len(model.layout.roles) > MOST_COLUMNS:
        which = "that weighed most in it" if model.weights else "that come first"
        section.say(f"Each shows the {MOST_COLUMNS} columns {which}.")
    found = zip(chosen, _places(table, held.rows[chosen]), _cells(model, table), strict=True)
    return {n: Mistake(place, verdict(n), cells) for n, place, cells in found}


def _places(table: Table, rows: np.ndarray) -> list[str]:
    if table.row_names is not None:
        return table.row_names.to_list()
    if table.places is None:
        return [f"row {row + 1}" for row in rows]
    files = [os.path.basename(file) for file in table.places["file"]]
    if len({*files}) < table.places["file"].n_unique():  # Parts differ only in their folders.
        paths = [*map(os.path.abspath, table.places["file"])]
        files = [os.path.relpath(path, os.path.commonpath(paths)) for path in paths]
    numbers = table.places.drop("file").iter_rows(named=True)
    return [
        f"{unit} {number} of {file}"
        for file, by_unit in zip(files, numbers, strict=True)
        for unit, number in by_unit.items()
        if number is not None
    ]


def _cells(model: AnyModel, table: Table) -> list[list[tuple[str, str]]]:
    if not isinstance(X := table.X, pl.DataFrame):
        return [[("features", _sparse_row(model, X[[row]]))] for row in range(len(table))]
    layout = model.layout
    wanted = [X.columns[:MOST_COLUMNS]] * len(X)
    if X.width > MOST_COLUMNS and model.weights:
        parts = contributions(model, X).filter(pl.col("feature").is_in(layout.used))
        heaviest = pl.col("feature").unique(maintain_order=True).head(MOST_COLUMNS)
        lists = parts.group_by("row", maintain_order=True).agg(heaviest)["feature"]
        wanted = [layout.named("id")[:1] + names for names in lists.to_list()]
    written = {name: as_written(X[name]) for name in set().union(*wanted)}
    return [[(name, _cell(written[name][i])) for name in names] for i, names in enumerate(wanted)]


def _sparse_row(model: AnyModel, row: csr_array) -> str:
    columns = [*model.layout.roles]
    name_of = columns.__getitem__ if columns else model.layout.feature_name
    pairs = zip(row.indices[:LONGEST_CELL].tolist(), row.data, strict=False)
    return _cell(", ".join(name_of(j) + f" = {x:g}" * bool(x != 1) for j, x in pairs) or "(none)")


def _cell(cell: str | None) -> str:
    if not cell or cell == "NaN":
        return "(missing)"
    rest = f" … and {len(cell) - LONGEST_CELL:,} more letters" * (len(cell) > LONGEST_CELL)
    return " ".join(cell[:LONGEST_CELL].split()) + rest
