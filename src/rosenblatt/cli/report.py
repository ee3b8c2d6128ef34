"""`train --report`. The page is for other readers, so it names no folders and no flags."""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rosenblatt.atomic import replacing
from rosenblatt.classifier import Classifier
from rosenblatt.evaluation import Evaluation
from rosenblatt.io.reader import parts
from rosenblatt.model.predictor import AnyModel
from rosenblatt.model.regression import FittedRegression
from rosenblatt.regression_errors import Errors
from rosenblatt.report.classification import classification_page
from rosenblatt.report.exercise import exercise_page
from rosenblatt.report.regression import regression_page
from rosenblatt.table import RowStore

Figures = TypeVar("Figures", bound=Evaluation | Errors)
_FLAG_HINT = re.compile(r" \(--[a-z][^()]*\)|(?<=\.) --[a-z][^.]*\.$")


def write_report(
    model: AnyModel,
    rows: RowStore,
    test: Evaluation | Errors | None,
    notes: list[str],
    arguments: Namespace,
) -> None:
    said = [_FLAG_HINT.sub("", text) for text in notes]
    for path in parts(arguments.data):
        said = [text.replace(str(path), path.name) for text in said]
    test = _without_folder(test, arguments)
    about: dict[str, Any] = {"title": _name(arguments.data), "notes": said, "test": test}
    if isinstance(model, FittedRegression):
        page = regression_page(model, rows, **about)
    else:
        page = classification_page(Classifier.around(model), rows, **about)
    _write(page, arguments.report)


def write_exercise(
    rule: Any, X: Any, y: Any, training: Any, test: Any, arguments: Namespace
) -> None:
    page = exercise_page(
        rule, X, y, _name(arguments.data), training, _without_folder(test, arguments)
    )
    _write(page, arguments.report)


def _without_folder(test: Figures | None, arguments: Namespace) -> Figures | None:
    if not (test and arguments.test):
        return test
    return replace(test, method=test.method.replace(arguments.test, _name(arguments.test)))


def _write(page: str, path: Path) -> None:
    with replacing(path) as stream:
        stream.write(page.encode())


def _name(source: str) -> str:
    return "standard input" if source == "-" else Path(source).absolute().name
