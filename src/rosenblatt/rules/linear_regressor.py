"""ADALINE with no threshold: its one unit's score is the prediction."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import isfinite
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from rosenblatt.columns.labels import as_sample_weights, require_weight
from rosenblatt.columns.matrices import bad_values, check_values
from rosenblatt.columns.targets import as_target, as_targets
from rosenblatt.engine.block import Block, target_sums
from rosenblatt.engine.loops import scoring
from rosenblatt.engine.source import Source
from rosenblatt.parameters import check_parameters
from rosenblatt.rules.base import by_row_kind, unchanged_on_error
from rosenblatt.rules.lms import LmsRule
from rosenblatt.threads import thread_count


class LinearRegressor(RegressorMixin, LmsRule):
    @property
    def coef_(self) -> np.ndarray:
        return self._fitted_state.kept()[0, :-1]

    @property
    def intercept_(self) -> float:
        return float(self._fitted_state.kept()[0, -1])

    def predict(self, X: Any) -> np.ndarray:
        """w·x + b for each row."""
        return self._scores(X)

    def predict_one(self, x: Any) -> float:
        """w·x + b for one row."""
        row, state = self._row(x), self.state_
        if not isfinite(value := self._predict_loop[len(row)](row, state.stack, state.share)):
            raise bad_values(row[0])
        return value

    @cached_property
    def _predict_loop(self) -> tuple[Any, ...]:
        return by_row_kind(scoring.value_of, self.state_.stack, 0.0)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One epoch over these rows."""
        if self._is_one_row(X, y, sample_weight):
            self._learn_row(self._row(X[0]), as_target(y[0]), record=True)
            return self
        with unchanged_on_error(self):
            first = "state_" not in vars(self)
            self._learn_block(self._block(X, y, sample_weight, first, may_be_idle=not first), None)
        return self

    def _learn_first(self, x: Any, y: Any) -> Self:
        if hasattr(x, "tocsr"):
            return self.partial_fit(x.reshape(1, -1), [y])
        names = list(x.keys()) if hasattr(x, "keys") else []
        if not names or not all(isinstance(name, str) for name in names):
            x = self._in_order(x, range(len(x))) if isinstance(x, Mapping) else x
            return self.partial_fit(np.atleast_2d(x), [y])
        self.partial_fit([self._in_order(x, names)], [y])
        self.feature_names_in_ = np.array(names, object)
        return self

    def check_loaded(self) -> None:
        if self.state_.stack.shape != (2, 1, self.n_features_in_ + 1):
            raise ValueError("The weights do not fit the features.")

    def _fit_block(self, X: Any, y: Any, sample_weight: Any) -> tuple[None, Block]:
        return None, self._block(X, y, sample_weight, reset=not self.resumes())

    def _block(
        self, X: Any, y: Any, sample_weight: Any, reset: bool, may_be_idle: bool = False
    ) -> Block:
        check_parameters(self, self.allowed)
        X = self._matrix(X, reset)
        targets, weights = as_targets(y, X.shape[0]), as_sample_weights(sample_weight, X.shape[0])
        if not may_be_idle:
            require_weight(weights)
        check_values(X, thread_count(self.n_jobs))
        return Block(X, targets, weights)

    _target = staticmethod(as_target)

    def _start(self, source: Source, classes: np.ndarray | None, coef: Any, intercept: Any) -> None:
        # From zero, the climb to a large mean would throw every weight off.
        automatic = self.eta0 == "auto" and self.init == "zeros" and self.fit_intercept
        if automatic and coef is None and intercept is None:
            weight, total, _ = source.total(target_sums)
            intercept = total / weight
        super()._start(source, classes, coef, intercept)

    def _target_square(self, source: Source) -> float:
        weight, _, squares = source.total(target_sums)
        self.state_.target_square = max(self.state_.target_square, float(squares / weight))
        return self.state_.target_square
