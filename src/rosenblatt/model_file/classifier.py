"""A fitted `Classifier`'s plain model, to a document and back."""

from __future__ import annotations

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from rosenblatt.document import Node, require
from rosenblatt.limits import unit_count
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.log_odds import Calibration
from rosenblatt.model.options import Options
from rosenblatt.model_file.encoded import (
    encoder_document,
    encoder_from,
    weights_document,
    weights_from,
)
from rosenblatt.model_file.evaluation import evaluation_document, evaluation_from
from rosenblatt.model_file.shared import (
    EVALUATIONS,
    classes_from,
    labels_document,
    losses_from,
    settings_document,
    settings_from,
)

KIND = "classifier"


def classifier_document(model: FittedModel) -> dict[str, object]:
    weights = model.weights
    settings = {field.name: getattr(model.options, field.name) for field in fields(Options)}
    prediction: dict[str, object] = {
        "classes": labels_document(model.classes),
        **encoder_document(model.encoder),
        "thresholds": model.thresholds,
    }
    learning: dict[str, object] = {"class_rows": model.class_rows}
    record: dict[str, object] = {"losses": np.array(model.losses, np.float64)}
    if weights is not None:
        prediction["weights"], known = weights_document(weights, model.encoder)
        learning |= known
    if model.calibration is not None:
        prediction["calibration"] = asdict(model.calibration)
    if model.rule is not None:
        (prediction if weights is None else record)["rule"] = _rule_document(model.rule)
    if settings["learner"] is not None:
        settings["learner"] = _rule_document(settings["learner"])
    for name in EVALUATIONS:
        if (evaluation := getattr(model, name)) is not None:
            record[name] = evaluation_document(evaluation)
    parts = {"prediction": prediction, "learning": learning, "record": record}
    return {"kind": KIND, "settings": settings_document(settings), **parts}


def classifier_from(node: Node) -> FittedModel:
    prediction, learning, record = map(node.child, ("prediction", "learning", "record"))
    settings = settings_from(node.child("settings"), [field.name for field in fields(Options)])
    options = Options(**settings | {"learner": _rule_from(node.child("settings"), "learner")})
    classes, encoder = classes_from(prediction), encoder_from(prediction)
    units = unit_count(len(classes))
    class_rows = learning.array("class_rows", np.float64, len(classes), least=0)
    model = FittedModel(
        options,
        encoder,
        classes,
        class_rows,
        prediction.array("thresholds", np.float64, units),
        None,
    )
    if prediction.has("weights"):
        model.rule = _rule_from(record, "rule")
        model.weights = weights_from(prediction, learning, units, encoder)
    else:
        model.rule, found = _rule_from(prediction, "rule"), prediction.child("calibration")
        model.calibration = Calibration(
            found.get("scale", float), found.array("offsets", np.float64, units)
        )
        require(0 < model.calibration.scale < np.inf, "the calibration is not finite")
        codes = model.rule.classes_.tolist()
        require(
            model.rule.n_features_in_ == encoder.width and codes == [*range(len(classes))],
            "the rule does not fit",
        )
    model.losses = losses_from(record)
    for name in filter(record.has, EVALUATIONS):
        setattr(model, name, evaluation_from(record.child(name)))
    return model


# The rules need scikit-learn, which is slow to load, and the default model has none of them.


def _rule_document(rule: object) -> dict[str, object]:
    from rosenblatt.model_file.rules import rule_document

    return rule_document(rule)


def _rule_from(node: Node, key: str) -> Any:
    if not node.has(key):
        return None
    from rosenblatt.model_file.rules import rule_from

    return rule_from(node.child(key))
