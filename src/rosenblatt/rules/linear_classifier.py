"""A linear rule with a threshold: it learns ±1 for each class."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from rosenblatt.columns.labels import unknown_label
from rosenblatt.columns.matrices import bad_values
from rosenblatt.engine.block import Block
from rosenblatt.engine.loops import scoring
from rosenblatt.engine.scores import classes_of
from rosenblatt.limits import unit_count
from rosenblatt.rules.base import Rule, by_row_kind, unchanged_on_error
from rosenblatt.rules.linear import LinearModel, LinearRule


class ThresholdUnits(Rule, LinearModel):
    """A unit for each class, or one for two classes."""

    def decision_function(self, X: Any) -> np.ndarray:
        """w·x + b for each row; with more than two classes, for each row and class."""
        return self._scores(X)

    @property
    def coef_(self) -> np.ndarray:
        return self._fitted_state.kept()[:, :-1]

    @property
    def intercept_(self) -> np.ndarray:
        return self._fitted_state.kept()[:, -1]


class LinearClassifier(ThresholdUnits, LinearRule):
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over these rows. The first call names the `classes`, unless y has them all."""
        if self._is_one_row(X, y, sample_weight) and (
            classes is None or np.asarray(classes).tolist() == self._labels
        ):
            self._learn_row(self._row(X[0]), self._target(y[0]), record=True)
            return self
        with unchanged_on_error(self):
            known, block = self._online_block(X, y, classes, sample_weight)
            self._learn_block(block, known)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row. A score of 0 is positive, unless `ties="negative"`."""
        codes = self._read(X, classes_of, tie_class=self._fitted_state.tie_class)
        return self.classes_.take(codes)

    def predict_one(self, x: Any) -> Any:
        """The class of one row."""
        row, state = self._row(x), self.state_
        if state.keep in ("pocket", "sparse_average") or not state.tie_class:
            return self.predict(self._as_batch(row)).tolist()[0]
        code = self._predict_loop[len(row)](row, state.stack, state.share)
        if code < 0:
            raise bad_values(row[0])
        return self._labels[code]

    def check_loaded(self) -> None:
        expected = (2, unit_count(len(self.classes_)), self.n_features_in_ + 1)
        if len(self.classes_) < 2 or self.state_.stack.shape != expected:
            raise ValueError("The weights do not fit the classes and features.")

    def _fit_block(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, Block]:
        resume = self.resumes()
        return self._block(X, y, sample_weight, self.classes_ if resume else None, reset=not resume)

    def _learn_first(self, x: Any, y: Any) -> Self:
        raise NotFittedError(
            f"This {type(self).__name__} has no classes yet. Call fit or partial_fit first."
        ) from None

    def _target(self, y: Any) -> int:
        try:
            return self._codes[y]
        except (KeyError, TypeError):
            raise unknown_label(y, self.classes_) from None

    @cached_property
    def _predict_loop(self) -> tuple[Any, ...]:
        return by_row_kind(scoring.class_of, self.state_.stack, 0.0)

    @cached_property
    def _labels(self) -> list[Any]:
        return list(self.classes_.tolist())

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {label: code for code, label in enumerate(self._labels)}
