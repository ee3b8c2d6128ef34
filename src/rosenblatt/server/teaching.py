"""One correction to a model's file, made as `rosenblatt learn` makes it."""

from pathlib import Path

import numpy as np

from rosenblatt.columns.answers import class_named
from rosenblatt.columns.inputs import Input
from rosenblatt.columns.targets import as_targets
from rosenblatt.errors import DataError
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.predictor import AnyPredictor, BareRule, any_predictor
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model_file import from_bytes, read_bytes, to_bytes, undo
from rosenblatt.server.rows import RowReader
from rosenblatt.server.schemas import AnyReceipt, Lesson, Receipt, RegressionReceipt
from rosenblatt.training.dataset import MemoryDataset, part_of
from rosenblatt.training.update import Outcome, update
from rosenblatt.training.update_regression import update_regression


def teach_file(path: Path, lesson: Lesson) -> tuple[AnyPredictor, AnyReceipt, bytes]:
    """Call holding the file's lock. It starts from the file, so it loses nobody else's work, and
    touches no model that is serving."""
    before = read_bytes(path)
    model = any_predictor(from_bytes(before, path))
    learned = teach(model, lesson)
    undo.replace(path, before, after := to_bytes(model))
    return model, learned, after


def teach(model: AnyPredictor, lesson: Lesson) -> AnyReceipt:
    if len(lesson.labels) != len(lesson.rows):
        raise DataError(f"There are {len(lesson.rows):,} rows, but {len(lesson.labels):,} labels.")
    X = RowReader(model).batch(lesson.rows)
    if isinstance(model, FittedRegression):
        dataset = MemoryDataset([part_of(X, lesson.labels, numeric=True)])
        _, errors = update_regression(model, dataset, model.options)
        return RegressionReceipt(errors.rows, errors.rmse)
    if isinstance(model, BareRule) and not len(model.classes):
        errors = model.errors_on(X, y := as_targets(lesson.labels, len(lesson.rows)))
        model.rule.partial_fit(model.features(X), y)
        return RegressionReceipt(errors.rows, errors.rmse)
    return _teach_classes(model, X, lesson)


def _teach_classes(model: FittedModel | BareRule, X: Input, lesson: Lesson) -> Receipt:
    known, answers = model.classes.tolist(), [str(label).strip() for label in lesson.labels]
    if not all(answers):
        raise DataError("A label cannot be blank.")
    if lesson.new_class and isinstance(model, BareRule):
        raise DataError("A bare rule cannot take new classes.")
    meant = {
        answer: class_named(answer, known, lesson.new_class, "new_class")
        for answer in dict.fromkeys(answers)
    }
    y = [meant[answer] for answer in answers]
    if isinstance(model, BareRule):
        outcome = Outcome(len(y), *model.learn(X, np.array(y)))
    else:
        dataset = MemoryDataset([part_of(X, y)])
        _, outcome = update(model, dataset, model.options, correcting=True, recount=True)
    new = [label for label in model.classes.tolist() if label not in known]
    return Receipt(outcome.rows, outcome.right_before / outcome.rows, outcome.right_after, new)
