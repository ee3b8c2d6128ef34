"""Whatever a model file holds: a plain fitted model, or a bare rule saved from Python."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rosenblatt.columns.names import positional_name
from rosenblatt.columns.schema import Schema
from rosenblatt.columns.targets import as_targets
from rosenblatt.errors import DataError
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.regression import FittedRegression
from rosenblatt.regression_errors import Errors

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from rosenblatt.rules.base import Rule


@dataclass
class BareRule:
    """A rule with the members of a `FittedModel` that the commands and the server use."""

    rule: Rule
    # A rule keeps no mean target, so that of the first rows scored is the baseline.
    mean: float | None = None

    @property
    def classes(self) -> np.ndarray:
        """A regressor has none."""
        return getattr(self.rule, "classes_", np.empty(0))

    @property
    def schema(self) -> Schema:
        width = self.rule.n_features_in_
        names = getattr(self.rule, "feature_names_in_", map(positional_name, range(width)))
        schema = getattr(self.rule, "schema_", None) or Schema(
            dict.fromkeys(names, "number"), width
        )
        classes = tuple(self.classes.tolist())
        return replace(schema, classes=classes, numeric_label=not classes)

    def features(self, X: pl.DataFrame | csr_array) -> object:
        if not isinstance(X, pl.DataFrame):
            return X[:, : self.rule.n_features_in_]
        X = X.select(self.schema.used) if hasattr(self.rule, "schema_") else X
        return X if hasattr(self.rule, "feature_names_in_") else X.to_numpy()

    def predict(self, X: pl.DataFrame | csr_array) -> np.ndarray:
        return self.rule.predict(self.features(X))

    def predict_codes(self, X: pl.DataFrame | csr_array) -> tuple[np.ndarray, None]:
        return np.searchsorted(self.classes, self.predict(X)), None

    def errors_on(self, X: pl.DataFrame | csr_array, y: object) -> Errors:
        truth = as_targets(y, len(predicted := self.predict(X)))
        self.mean = float(truth.mean()) if self.mean is None else self.mean
        return Errors.of(truth, predicted, self.mean)

    def learn(self, X: pl.DataFrame | csr_array, y: np.ndarray) -> tuple[int, int]:
        """One pass. Returns how many of the rows were right before it, and how many are after."""
        features = self.features(X)
        before = int((self.rule.predict(features) == y).sum())
        return before, int((self.rule.partial_fit(features, y).predict(features) == y).sum())


AnyModel = FittedModel | FittedRegression
Predictor = FittedModel | BareRule
AnyPredictor = Predictor | FittedRegression


def any_predictor(model: AnyModel | Rule) -> AnyPredictor:
    return model if isinstance(model, AnyModel) else BareRule(model)


def with_probabilities(model: Predictor) -> FittedModel:
    if isinstance(model, BareRule):
        raise DataError(f"That needs a Classifier, and this is a bare {type(model.rule).__name__}.")
    return model
