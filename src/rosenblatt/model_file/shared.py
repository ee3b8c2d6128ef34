"""The parts that every kind of model's document has."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from rosenblatt.document import Node, require
from rosenblatt.errors import ModelFileError
from rosenblatt.limits import MAX_CLASSES

EVALUATIONS = "evaluation", "line_evaluation"


def settings_document(settings: Mapping[str, object]) -> dict[str, object]:
    document = dict(settings)
    if isinstance(weights := document.get("class_weight"), Mapping):
        document["class_weight"] = [*map(list, weights.items())]  # JSON's keys are only strings.
    if isinstance(document["random_state"], np.random.RandomState | np.random.Generator):
        document["random_state"] = None
    if callable(document.get("kernel")):
        raise ModelFileError(
            "A model with a callable kernel cannot be saved, since a model file holds no code. "
            "Use a named kernel, or kernel='precomputed'."
        )
    return document


def settings_from(node: Node, names: Collection[str]) -> dict[str, Any]:
    """A setting that is absent takes its default."""
    settings = {name: value for name, value in node.fields.items() if name in names and value != []}
    if isinstance(settings.get("class_weight"), list):
        settings["class_weight"] = dict(settings["class_weight"])
    if isinstance(settings.get("costs"), list):
        settings["costs"] = tuple(settings["costs"])
    return settings


def labels_document(labels: np.ndarray) -> object:
    return labels.tolist() if labels.dtype == object else labels


def classes_from(node: Node) -> np.ndarray:
    found = node.fields["classes"]
    classes = (
        found if isinstance(found, np.ndarray) else np.array(node.items("classes", str), object)
    )
    require(classes.ndim == 1 and 0 < len(classes) <= MAX_CLASSES, "the classes are malformed")
    require((classes[:-1] < classes[1:]).all(), "the classes are out of order")
    return classes


def losses_from(node: Node) -> list[float]:
    return node.get("losses", np.ndarray).astype(float).ravel().tolist()
