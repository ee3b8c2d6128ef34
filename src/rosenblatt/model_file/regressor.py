"""A fitted `Regressor`'s plain model, to a document and back."""

from __future__ import annotations

from dataclasses import asdict
from math import isfinite

import numpy as np

from rosenblatt.document import Node, require
from rosenblatt.model.interval import Interval
from rosenblatt.model.options import REGRESSION_OPTIONS, Options
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model_file.encoded import (
    encoder_document,
    encoder_from,
    weights_document,
    weights_from,
)
from rosenblatt.model_file.shared import EVALUATIONS, settings_document, settings_from
from rosenblatt.regression_errors import Errors

KIND = "regressor"


def regressor_document(model: FittedRegression) -> dict[str, object]:
    settings = {name: getattr(model.options, name) for name in REGRESSION_OPTIONS}
    weights, learning = weights_document(model.weights, model.encoder)
    prediction = {"weights": weights, "interval": asdict(model.interval)}
    return {
        "kind": KIND,
        "settings": settings_document(settings),
        "prediction": encoder_document(model.encoder) | prediction,
        "learning": {**learning, "mean": model.mean, "rows": model.rows},
        "record": {name: asdict(each) for name in EVALUATIONS if (each := getattr(model, name))},
    }


def regressor_from(node: Node) -> FittedRegression:
    prediction, learning, record = map(node.child, ("prediction", "learning", "record"))
    options = Options(**settings_from(node.child("settings"), REGRESSION_OPTIONS))
    encoder, interval = encoder_from(prediction), _interval_from(prediction.child("interval"))
    weights = weights_from(prediction, learning, 1, encoder)
    mean, rows = learning.get("mean", float), learning.get("rows", int)
    require(isfinite(mean) and rows > 0, "the targets' mean is malformed")
    model = FittedRegression(options, encoder, weights, interval, mean, rows)
    for name in filter(record.has, EVALUATIONS):
        setattr(model, name, _errors_from(record.child(name)))
    return model


def _interval_from(node: Node) -> Interval:
    at = node.array("at", np.float64, None)
    require(len(at) and (np.diff(at) > 0).all(), "the interval is malformed")
    sides = (node.array(name, np.float64, len(at)) for name in ("below", "above"))
    return Interval(at, next(sides), next(sides), node.array("width", np.float64, 1, least=0))


def _errors_from(node: Node) -> Errors:
    errors = Errors(
        node.get("rows", int),
        node.get("mean", float),
        node.get("scatter", float),
        node.array("sizes", np.float64, 2, least=0),
        node.array("baseline_sizes", np.float64, 2, least=0),
        node.get("inside", int, None),
        node.get("method", str),
    )
    require(errors.rows > 0, "the evaluation is malformed")
    if node.has("new_keys"):
        errors.key, errors.new_keys = node.get("key", str), _errors_from(node.child("new_keys"))
    return errors
