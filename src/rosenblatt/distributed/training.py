"""Fitting a rule, a `Classifier` or a `Regressor` to Dask collections."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from distributed import Client, get_client

from rosenblatt.columns.inputs import Input
from rosenblatt.columns.labels import (
    check_classes,
    class_factors,
    encode_labels,
    require_weight,
    weighed,
)
from rosenblatt.columns.matrices import as_matrix, check_values
from rosenblatt.distributed.dataset import DaskDataset
from rosenblatt.distributed.partitions import Partitions
from rosenblatt.distributed.tasks import running
from rosenblatt.engine.block import Block, Features
from rosenblatt.errors import DataError
from rosenblatt.parameters import check_parameters
from rosenblatt.training import fit as training
from rosenblatt.training.census import Census
from rosenblatt.training.dataset import Part, no_progress, part_of

if TYPE_CHECKING:
    from rosenblatt.rules.linear_classifier import LinearClassifier

Model = TypeVar("Model")


def fit(model: Model, X: object, y: object, client: Client | None = None) -> Model:
    """Fit `model` to a Dask array or frame, and return it. After an error it is as it was.

    `model` is a `Perceptron`, `Adaline`, `AdalineSGD`, `Classifier` or `Regressor`, and `client` is
    by default the current one. The same seed and parts give the same model on any number of
    workers.
    """
    # Only here, so that workers need not load scikit-learn.
    from rosenblatt.classifier import Classifier
    from rosenblatt.regressor import Regressor
    from rosenblatt.rules.base import unchanged_on_error

    options = model.options() if isinstance(model, Classifier | Regressor) else None
    rule: Any = options.learner if options else model
    if rule is not None or not options:
        refuse_unmixable(rule)
    partitions = Partitions(client or get_client(), X, y)
    futures = partitions.map(
        _numeric_part if isinstance(model, Regressor) else _part if options else _checked_part
    )
    dataset: DaskDataset[Part[Any]] = DaskDataset(partitions.client, futures, no_progress)
    with running(), unchanged_on_error(model):
        if not (dataset := dataset.without_empty()).items:
            raise DataError("X has no rows.")
        if options and isinstance(model, Classifier):
            model.model_ = training.fit(dataset, options)
        elif options and isinstance(model, Regressor):
            model.model_ = training.fit_regression(dataset, options)
        else:
            _fit_rule(rule, dataset, partitions.empty_frame)
    return model


def refuse_unmixable(rule: Any) -> None:
    name, reason = type(rule).__name__, None
    if name == "KernelPerceptron":
        reason = "its model is the training rows themselves, so it has no weights to mix"
    elif not hasattr(rule, "fit_source") or not hasattr(rule, "decision_function"):
        reason = "only Perceptron, Adaline, AdalineSGD, Classifier and Regressor train there"
    elif getattr(rule, "keep", None) == "pocket":
        name, reason = "keep='pocket'", "it tests every update's weights on all the rows"
    elif getattr(rule, "max_updates", None):
        name, reason = "max_updates", "updates made on several workers at once have no one order"
    elif getattr(rule, "penalty", None) in ("l1", "elasticnet"):
        name, reason = "An L1 penalty", "a mean of the workers' weights would lose its zeros"
    elif rule.trace:
        name, reason = "trace=True", "updates made on several workers at once have no one order"
    if reason:
        raise ValueError(f"{name} cannot train on a cluster: {reason}.")
    check_parameters(rule, rule.allowed)


def _part(X: object, y: object, index: int) -> Part[Input]:
    return part_of(X, y, None, index)


def _numeric_part(X: object, y: object, index: int) -> Part[Input]:
    return part_of(X, y, None, index, numeric=True)


def _checked_part(X: object, y: object, index: int) -> Part[Features]:
    check_values(matrix := as_matrix(X))
    return Part(matrix, *encode_labels(y, matrix.shape[0]), np.empty(0), index, None, None)


def _fit_rule(
    rule: LinearClassifier, dataset: DaskDataset[Part[Features]], empty_frame: object
) -> None:
    from sklearn.utils.validation import validate_data

    widths = dict(reversed([*dataset.each(_width_and_index)]))
    if len(widths) > 1:
        sizes = ", ".join(f"part {index} has {width}" for width, index in widths.items())
        raise DataError(f"The parts' numbers of columns disagree: {sizes}.")
    named = np.empty((0, *widths)) if empty_frame is None else empty_frame
    validate_data(rule, named, reset=not rule.resumes(), skip_check_array=True)
    census = dataset.total(Census.of, False)
    if not rule.resumes():
        check_classes(census.labels, census.counts)
    classes = rule.classes_ if rule.resumes() else census.labels
    require_weight(
        factors := class_factors(rule.class_weight, classes, census.totals_among(classes))
    )
    rule.fit_source(dataset.map(_block, classes, factors).source(), classes)


def _width_and_index(part: Part[Features]) -> tuple[int, int]:
    return part.X.shape[1], part.index


def _block(part: Part[Features], classes: np.ndarray, factors: np.ndarray) -> Block:
    codes = part.codes_among(classes)
    return Block(part.X, codes, weighed(part.weights, factors, codes))
