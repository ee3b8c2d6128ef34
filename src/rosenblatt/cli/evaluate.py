"""`rosenblatt evaluate`, and how any evaluation is printed."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from rosenblatt.cli.inputs import Notes, files_of, tables_of
from rosenblatt.cli.models import loaded
from rosenblatt.cli.terminal import show, show_json, show_table, table_width
from rosenblatt.errors import DataError
from rosenblatt.evaluation import Evaluation, evaluation_of
from rosenblatt.model.predictor import AnyPredictor, BareRule
from rosenblatt.model.regression import FittedRegression
from rosenblatt.regression_errors import Errors
from rosenblatt.streaming.files import labelled
from rosenblatt.table import Table

WIDEST_TABLE = 100
MOST_CLASSES = 20
CONFUSED_PAIRS = 10


def run(arguments: Namespace) -> None:
    model, notes = loaded(arguments), Notes()
    tables = tables_of(files_of(arguments, model.schema), notes)
    result = score(model, tables, arguments.data, notes)
    if arguments.json:
        show_json(result.as_dict())
    else:
        show_evaluation(result)


def score(
    model: AnyPredictor, tables: Iterable[Table], name: str, notes: Notes
) -> Evaluation | Errors:
    total: Any = None
    for table in filter(len, map(labelled, tables)):
        part = _score_part(model, table)
        total = part if total is None else total + part
    if total is None:
        raise DataError(f"No row of {name} has a label.")
    total.method = f"on {total.rows:,} rows of {'standard input' if name == '-' else name}"
    notes.mention_unlabelled()
    if isinstance(total, Evaluation) and total.unknown:
        counts = [f"{label!r} ({count:,} rows)" for label, count in total.unknown.items()]
        notes.say(f"Labels that the model never saw count as wrong: {', '.join(counts[:10])}.")
    return total


def _score_part(model: AnyPredictor, table: Table) -> Evaluation | Errors:
    if isinstance(model, FittedRegression) or (
        isinstance(model, BareRule) and not len(model.classes)
    ):
        return model.errors_on(table.X, table.y)
    about = () if isinstance(model, BareRule) else (model.positive, model.options.costs)
    codes, chances = model.predict_codes(table.X)
    return evaluation_of(model.classes, codes, chances, table.y, *about)


def show_evaluation(result: Evaluation | Errors) -> None:
    if isinstance(result, Evaluation):
        return _show_classes(result)
    show(str(result))
    if result.coverage is not None:
        show(f"The 90% interval held for {result.coverage:.1%} of them.")
    show()
    return show_table(result.table())


def _show_classes(result: Evaluation) -> None:
    show(str(result))
    loss = "" if result.log_loss is None else f", log loss {result.log_loss:.3f}"
    show(f"Balanced accuracy {result.balanced_accuracy:.1%}, MCC {result.mcc:.3f}{loss}.")
    if result.auc is not None:
        show(
            f"AUC {result.auc:.3f}. For {result.positive}: average precision "
            f"{result.average_precision:.3f}, and lift {result.lift:.1f} in the top tenth."
        )
    if result.cost is not None:
        show(
            f"Cost {result.cost:,.3f} a row, against {result.cost_of_doing_nothing:,.3f} "
            "for doing nothing."
        )
    show()
    names = [str(label) for label in result.classes]
    lines = [["class", "rows", "precision", "recall"]] + [
        [name, f"{rows:,}", f"{precision:.1%}", f"{recall:.1%}"]
        for name, rows, precision, recall in zip(
            names, result.support, result.precision, result.recall, strict=True
        )
    ]
    if len(names) <= MOST_CLASSES:
        counts = [[f"{count:,}" for count in line] for line in result.confusion.tolist()]
        beside = [[f"as {name}" for name in names], *counts]
        whole = [line + more for line, more in zip(lines, beside, strict=True)]
        if table_width(whole) <= WIDEST_TABLE:
            return show_table(whole)
    show_table(lines)
    if pairs := result.most_confused(CONFUSED_PAIRS):
        show()
        cells = ((true, taken, f"{rows:,}") for true, taken, rows in pairs)
        show_table([("most confused", "taken for", "rows"), *cells], left=2)
    return None
