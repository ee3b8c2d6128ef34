"""`rosenblatt learn`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.atomic import locked
from rosenblatt.cli.guards import guard_inputs
from rosenblatt.cli.inputs import Notes, dataset_of, files_of
from rosenblatt.cli.task import TaskChoice, refuse_class_flags
from rosenblatt.cli.terminal import counted, note, show, show_json
from rosenblatt.columns.answers import class_named
from rosenblatt.columns.labels import Label
from rosenblatt.columns.names import listed
from rosenblatt.columns.schema import Schema
from rosenblatt.errors import DataError
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.options import Options
from rosenblatt.model.predictor import AnyModel, BareRule, any_predictor
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model_file import from_bytes, read_bytes, to_bytes, undo
from rosenblatt.regression_errors import Errors, figure
from rosenblatt.streaming.files import Blocks, Files, labelled
from rosenblatt.table import Table
from rosenblatt.training.update import Outcome, update
from rosenblatt.training.update_regression import update_regression

# With --as and no model yet, the data can only be messages or lines of text.
_TEXT_ONLY = Schema({"text": "string"}, 1)


def run(arguments: Namespace) -> None:
    path = arguments.model
    guard_inputs([path], arguments.data)
    if path.exists() or arguments.undo:
        read_bytes(path)  # So that no lock is left beside a file that is no model.
    with locked(path):
        (_undo if arguments.undo else _learn)(path, arguments)


def _undo(path: Path, arguments: Namespace) -> None:
    left = undo.undo(path)
    if arguments.json:
        show_json({"undone": True, "more": left})
    elif path.exists():
        show(f"Undid the last `learn` in {path}. {left or 'No'} more can be undone.")
    else:
        show(f"Removed {path}, which the last `learn` had started.")


def _learn(path: Path, arguments: Namespace) -> None:
    before, notes, answer = read_bytes(path) if path.exists() else b"", Notes(), arguments.answer
    if not before:
        note(f"There is no {path}, so a new model {'of texts ' * bool(answer)}starts here.")
    model = any_predictor(from_bytes(before, path)) if before else None
    known = model.classes.tolist() if model else []
    if model and not known:
        refuse_class_flags(arguments)
    if model and arguments.task not in (None, "classification" if known else "regression"):
        raise DataError(f"{path} is no model for {arguments.task}.")
    if arguments.new_class and isinstance(model, BareRule):
        raise DataError("A bare rule keeps the classes that it was fitted with. Train it again.")
    label = answer and class_named(answer, known, arguments.new_class, "--new-class")
    files = files_of(arguments, model.schema if model else _TEXT_ONLY if answer else None)

    def answered(table: Table) -> Table:
        if answer is None and table.y is None:
            raise DataError("The data has no labels. Give the class with --as, or use --label.")
        return table if answer is None else replace(table, y=pl.Series([label] * len(table)))

    outcome: Outcome | Errors
    if isinstance(model, BareRule):
        batches = _with_labels((answered(table) for table, _ in files.blocks()), notes)
        outcome = (_teach_rule if known else _teach_regressor)(model, batches)
    else:
        data = files.whole_if_it_fits()
        data = (
            answered(data)
            if isinstance(data, Table)
            else ((answered(table), share) for table, share in data)
        )
        model, outcome = _teach(model, data, files, arguments, notes)
    notes.mention_unlabelled()
    undo.replace(path, before, to_bytes(model))
    if isinstance(outcome, Errors):
        return _show_errors(outcome, path, arguments.json)
    if new := [label for label in model.classes.tolist() if known and label not in known]:
        note(f"New classes: {listed(new)}.")
    return _show(outcome, new, label, path, arguments.json)


def _teach(
    model: AnyModel | None,
    data: Table | Blocks,
    files: Files,
    arguments: Namespace,
    notes: Notes,
) -> tuple[FittedModel, Outcome] | tuple[FittedRegression, Errors]:
    task = TaskChoice(arguments, notes, isinstance(model, FittedRegression))
    options = model.options if model else Options()
    with dataset_of(data if model else task.peek(data), files, notes, task.numeric) as dataset:
        if isinstance(model, FittedRegression):
            return update_regression(model, dataset, options)
        if task.numeric:
            return update_regression(None, dataset, options)
        return update(model, dataset, options, correcting=bool(arguments.answer), recount=True)


def _show_errors(errors: Errors, path: Path, as_json: bool) -> None:
    if as_json:
        show_json(errors.as_dict())
        return
    show(f"Learned {counted(errors.rows, 'row')}, and saved {path}.")
    show(f"Running RMSE {figure(errors.rmse)} and MAE {figure(errors.mae)}, {errors.method}.")


def _with_labels(tables: Iterable[Table], notes: Notes) -> Iterator[tuple[Any, np.ndarray]]:
    """X and y of each table's labelled rows."""
    rows = 0
    for table in tables:
        notes.notice(table)
        if len(table := labelled(table)) and table.y is not None:
            rows += len(table)
            yield table.X, table.y.to_numpy()
    if not rows:
        raise DataError("No row has a label.")


def _teach_rule(model: BareRule, batches: Iterable[tuple[Any, np.ndarray]]) -> Outcome:
    counts = [(len(y), *model.learn(X, y)) for X, y in batches]
    return Outcome(*np.sum(counts, axis=0).tolist())


def _teach_regressor(model: BareRule, batches: Iterable[tuple[Any, np.ndarray]]) -> Errors:
    errors = []
    for X, y in batches:
        errors.append(model.errors_on(X, y))
        model.rule.partial_fit(model.features(X), y)
    return replace(sum(errors[1:], errors[0]), method="predicting the rows before learning them")


def _show(
    outcome: Outcome, new: list[Label], label: Label | None, path: Path, as_json: bool
) -> None:
    rows, accuracy = outcome.rows, outcome.right_before / outcome.rows
    if as_json:
        show_json(
            {
                "rows": rows,
                "accuracy": accuracy,
                "now_right": outcome.right_after,
                "new_classes": new,
            }
        )
        return
    answer = "" if label is None else f" as {label}"
    show(f"Learned {counted(rows, 'row')}{answer}, and saved {path}.")
    if rows > 1:
        show(f"Running accuracy {accuracy:.1%}, predicting each row before it was learned.")
    else:
        show(f"The model had it {'right' if accuracy else 'wrong'}.")
    show(f"Now right: {outcome.right_after:,} of {rows:,}.")
