"""`rosenblatt train` for coursework: a textbook rule, run as the exercise says."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

import polars as pl

from rosenblatt.cli.arguments import RULE_FLAGS
from rosenblatt.cli.evaluate import score, show_evaluation
from rosenblatt.cli.inputs import Notes, tables_of
from rosenblatt.cli.rule_run import run_document, show_run, show_trace
from rosenblatt.cli.terminal import note, show, show_json
from rosenblatt.cli.train_notes import mention_ids
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.names import listed
from rosenblatt.columns.profile import Profile
from rosenblatt.errors import DataError
from rosenblatt.model.options import Options
from rosenblatt.model.predictor import BareRule
from rosenblatt.model_file import save
from rosenblatt.rules import rule_named
from rosenblatt.streaming.files import Files, labelled

# These need held-out rows, probabilities or the encoder.
PIPELINE_FLAGS = (
    *("threshold", "costs", "false_positive_rate", "positive", "group", "time"),
    *("text", "categorical", "workers", "scheduler", "memory"),
)


def rule_settings(arguments: Namespace) -> dict[str, object]:
    """The parameters that the coursework flags give to the `--rule`."""
    given = {name: getattr(arguments, name) for name in RULE_FLAGS}
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("trace") and not arguments.unscaled:
        raise DataError("--trace needs --unscaled, so that the updates can be checked by hand.")
    if "shuffle" in given and (arguments.memory or arguments.workers or arguments.scheduler):
        raise DataError("--file-order needs every row in memory on one machine.")
    known = rule_named(arguments.rule).allowed.keys()
    if lacking := [RULE_FLAGS[name] for name in given if name not in known]:
        raise DataError(f"--rule {arguments.rule} has no {lacking[0]}.")
    if arguments.unscaled and arguments.epochs:  # An exercise that names its epochs means them all.
        given |= dict.fromkeys({"n_iter_no_change", "tol"} & known)
    return given


def train_unscaled(files: Files, options: Options, arguments: Namespace) -> None:
    """One run of the bare rule, on the numbers as they are."""
    for name in PIPELINE_FLAGS:
        if getattr(arguments, name):
            flag = name.replace("_", "-")
            raise DataError(f"--unscaled runs the bare rule once, so it has no --{flag}.")
    if arguments.task == "regression":
        raise DataError("--unscaled is for classes. In Python there is AdalineRegressor.")
    notes = Notes()
    notes.notice(whole := files.whole())
    if not len(table := labelled(whole)):
        raise DataError(f"No row of {arguments.data} has a label.")
    rule, X = options.learner.set_params(class_weight=options.class_weight), table.X
    if isinstance(X, pl.DataFrame):
        layout = _numbers_of(X, options, notes)
        layout.label, layout.label_position = getattr(table.y, "name", None), table.label_position
        rule.schema_, X = layout.schema(X.width), X.select(layout.used)
    rule.fit(X, table.y)
    if arguments.output:
        save(rule, arguments.output)
    model, tests = BareRule(rule), [] if whole.test is None else [whole.test]
    fitted = score(model, [table], "the training data", notes)
    if arguments.test:
        tests = [*tables_of(replace(files, source=arguments.test, like=model.schema), notes)]
    test = score(model, tests, arguments.test or "the test set", notes) if tests else None
    if arguments.report:
        from rosenblatt.cli.report import write_exercise

        write_exercise(rule, X, table.y, fitted, test, arguments)
    if arguments.json:
        result = {"training": fitted.as_dict(), "test": test and test.as_dict()}
        features = getattr(X, "columns", None)
        show_json({**run_document(rule), "features": features, **result, "notes": notes.said})
    else:
        if rule.trace:
            show_trace(rule)
        show_run(rule, model.schema.used, rule.classes_)
        for evaluation in filter(None, [fitted, test]):
            show()
            show_evaluation(evaluation)
        show()
    if arguments.report:
        note(f"Wrote {arguments.report}.")
    note(f"Saved {arguments.output}." if arguments.output else "To save the model, add -o MODEL.")


def _numbers_of(X: pl.DataFrame, options: Options, notes: Notes) -> Layout:
    layout = Layout.of(Profile.of(X), options.chosen_roles)
    mention_ids(layout, notes)
    X = X.select(layout.used)
    unfit = [
        c.name for c in X if c.null_count() or not (c.dtype.is_numeric() or c.dtype == pl.Boolean)
    ]
    if unfit:
        raise DataError(
            f"--unscaled needs a number in every cell, but there are words or gaps in "
            f"{listed(unfit)}. Use --ignore, or train without --unscaled."
        )
    return layout
