"""What the linear rules share: fitting, resuming, scoring and one-row calls."""

from __future__ import annotations

from abc import abstractmethod
from copy import deepcopy
from functools import cached_property
from typing import Any, Self

import numpy as np

from rosenblatt.compiled import thread_count
from rosenblatt.engine import loops
from rosenblatt.engine.block import scores_of
from rosenblatt.engine.driver import Report
from rosenblatt.engine.source import InMemory, Source
from rosenblatt.engine.state import Keep, State, StopReason, unit_count
from rosenblatt.engine.watchers import Trace
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.rules.base import Rule, unchanged_on_error
from rosenblatt.rules.labels import unknown_label
from rosenblatt.rules.matrices import bad_values
from rosenblatt.rules.parameters import check_parameters, seed_from
from rosenblatt.rules.progress import epoch_bar

MAX_SQUARED_NORM = MAX_MAGNITUDE**2


class LinearRule(Rule):
    """A rule that learns one weight for each feature, and a bias, for each unit."""

    max_iter: int
    fit_intercept: bool
    init: str
    random_state: Any
    trace: bool
    verbose: int

    @abstractmethod
    def _train(
        self, source: Source, epochs: int, trace: Trace | None, report: Report
    ) -> StopReason:
        """Run the epochs of a fit on `self._state`."""

    @abstractmethod
    def _train_online(self, source: Source, trace: Trace | None) -> StopReason:
        """Run one epoch of a stream."""

    @abstractmethod
    def _step(self, row: loops.Row, code: int, record: bool) -> bool:
        """Learn one row, noting it in the history if `record`. False if the row is refused."""

    @abstractmethod
    def _online_keep(self) -> Keep:
        """Which weights predict after an online call."""

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        coef_init: Any = None,
        intercept_init: Any = None,
    ) -> Self:
        """Learn from all the rows. After an error or Ctrl-C the model is as it was."""
        with unchanged_on_error(self):
            resume = self._resumes()
            known = self.classes_ if resume else None
            classes, block = self._block(X, y, sample_weight, known, reset=not resume)
            return self._fit_source(InMemory(block), classes, coef_init, intercept_init)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over these rows. The first call names the `classes`, unless y has them all."""
        first = "_state" not in vars(self)
        if not first and sample_weight is None and self._is_one_row(X, y, classes):
            self._learn_row(self._row(X[0]), self._code(y[0]), record=True)
            return self
        with unchanged_on_error(self):
            known, block = self._online_block(X, y, classes, sample_weight)
            if first:
                self._start(known, block.X.shape[1], None, None)
            elif self.trace:  # A trace can pass its limit halfway.
                self._state = deepcopy(self._state)
            self._learn_source(InMemory(block))
        return self

    def learn_one(self, x: Any, y: Any) -> Self:
        """Learn one row: a 1-D array, a list, a sparse row, or a dict of named features."""
        row = self._row(x)
        if self._online[1]:
            self._learn_row(row, self._code(y), False)
            return self
        return self.partial_fit(self._as_batch(row), [y])

    def predict_one(self, x: Any) -> Any:
        """The class of one row."""
        row, state = self._row(x), self._state
        if state.keep == "pocket":
            return self.predict(self._as_batch(row)).tolist()[0]
        code = loops.class_of(row, state.planes, state.share, 0.0)
        if code < 0:
            raise bad_values(row[0])
        return self._labels[code]

    def decision_function(self, X: Any) -> np.ndarray:
        """w·x + b for each row; with more than two classes, for each row and class."""
        self._require_fitted()
        X = self._matrix(X, reset=False, read_once=True)
        scores, finite = scores_of(X, self._state.kept(), thread_count(self.n_jobs))
        if not finite:
            raise bad_values(X if isinstance(X, np.ndarray) else X.data)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    @property
    def coef_(self) -> np.ndarray:
        return self._fitted_state.kept()[:, :-1]

    @property
    def intercept_(self) -> np.ndarray:
        return self._fitted_state.kept()[:, -1]

    def _fit_source(
        self,
        source: Source,
        classes: np.ndarray,
        coef_init: Any = None,
        intercept_init: Any = None,
        resume: State | None = None,
    ) -> Self:
        """Fit on checked rows, wherever they are. `resume` is a checkpoint of this same fit."""
        if self._resumes() and coef_init is None and intercept_init is None:
            self._state = deepcopy(self._state)
            if self._state.stop_reason != "max_iter":
                self._state.best, self._state.stale = np.inf, 0
        else:
            self._start(classes, source.n_features, coef_init, intercept_init)
        trace, start = self._open_trace(), self._state.epochs
        if resume is not None and resume.planes.shape == self._state.planes.shape:
            self._state = resume
        epochs = self.max_iter - (self._state.epochs - start)
        with epoch_bar(bool(self.verbose), type(self).__name__, self.max_iter) as show:
            reason = self._train(
                source, epochs, trace, lambda state: show(state.epochs - start, state.losses[-1])
            )
        self._finish(reason, trace)
        if not np.isfinite(self._state.planes).all():
            raise ValueError("The weights overflowed. Use a smaller eta0, or scale X down.")
        return self

    def _learn_source(self, source: Source) -> None:
        trace = self._open_trace()
        reason = self._train_online(source, trace)
        self._state.changed(self._online_keep())
        self._finish(reason, trace)

    def _start(self, classes: np.ndarray, width: int, coef: Any, intercept: Any) -> None:
        self.classes_, self.n_features_in_ = classes, width
        self._state = State.zeros(len(classes), width, seed_from(self.random_state))
        self.__dict__.pop("trace_", None)
        weights = self._state.weights
        if self.init == "random":
            weights[:] = np.random.default_rng(self._state.seed).random(weights.shape)
            weights[:, -1] *= self.fit_intercept
        _copy_start(coef, weights[:, :-1], "coef_init")
        _copy_start(intercept, weights[:, -1], "intercept_init")

    def _open_trace(self) -> Trace | None:
        shape = self._state.weights.shape
        return Trace.after(vars(self).get("trace_"), shape) if self.trace else None

    def _finish(self, reason: StopReason, trace: Trace | None) -> None:
        self._state.stop_reason = reason
        if trace:
            self.trace_ = trace.arrays()

    def _check_loaded(self) -> None:
        check_parameters(self, self._allowed)
        expected = (2, unit_count(len(self.classes_)), self.n_features_in_ + 1)
        if len(self.classes_) < 2 or self._state.planes.shape != expected:
            raise ValueError("The weights do not fit the classes and features.")

    # One row at a time. What these calls need is worked out once, and again after any change.

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = self.__dict__
        attributes[name] = value
        for cached in ("_online", "_labels", "_codes"):
            attributes.pop(cached, None)

    @cached_property
    def _labels(self) -> list[Any]:
        return list(self.classes_.tolist())

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {label: code for code, label in enumerate(self._labels)}

    @cached_property
    def _online(self) -> tuple[loops.Settings, bool, Keep]:
        """The loop's settings, whether the one-row loop can serve, and the weights to keep."""
        check_parameters(self, self._allowed)
        return self._settings(), not self.trace and self.class_weight is None, self._online_keep()

    @abstractmethod
    def _settings(self) -> loops.Settings: ...

    def _code(self, label: Any) -> int:
        try:
            return self._codes[label]
        except (KeyError, TypeError):
            raise unknown_label(label, self.classes_) from None

    def _is_one_row(self, X: Any, y: Any, classes: Any) -> bool:
        return (
            type(X) is np.ndarray
            and X.shape == (1, self.n_features_in_)
            and (y.shape == (1,) if type(y) is np.ndarray else type(y) is list and len(y) == 1)
            and (classes is None or np.asarray(classes).tolist() == self._labels)
            and self._online[1]
        )

    def _learn_row(self, row: loops.Row, code: int, record: bool) -> None:
        if not self._step(row, code, record):
            raise bad_values(row[0])
        state = self._state
        state.visits += 1
        state.changed(self._online[2])


def _copy_start(given: Any, weights: np.ndarray, name: str) -> None:
    if given is None:
        return
    given = np.asarray(given, np.float64)
    if np.squeeze(given).shape != np.squeeze(weights).shape:
        raise ValueError(f"{name} has shape {given.shape}, but must have {weights.shape}.")
    if not (np.abs(given) < MAX_MAGNITUDE).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    weights[:] = given.reshape(weights.shape)
