"""What the linear rules share: fitting, resuming, scoring and one-row calls."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.exceptions import NotFittedError

from rosenblatt.columns.matrices import as_matrix, bad_values
from rosenblatt.engine.block import Block
from rosenblatt.engine.driver import Report
from rosenblatt.engine.loops.rows import Row, Settings
from rosenblatt.engine.scores import scores_of
from rosenblatt.engine.source import InMemory, Source
from rosenblatt.engine.state import Keep, State, StopReason
from rosenblatt.engine.watchers import Trace
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.parameters import check_parameters, seed_from
from rosenblatt.rules.base import ArrayModel, unchanged_on_error
from rosenblatt.rules.progress import epoch_bar
from rosenblatt.threads import thread_count


class OneRowCalls(NamedTuple):
    """The loop's settings as a plain tuple, whether the one-row loop can serve, the weights to
    keep, and whether their average follows change."""

    settings: tuple[float | bool, ...]
    serves: bool
    keep: Keep
    follows: bool


class LinearModel(ArrayModel):
    """One weight for each feature, and a bias, for each unit."""

    def _scores(self, X: Any) -> np.ndarray:
        scores = self._read(X, scores_of)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _read(self, X: Any, find: Callable[..., tuple[np.ndarray, bool]], **options: int) -> Any:
        """What `find` gives for X under the kept weights. Bad values show in the scores."""
        weights = self._fitted_state.kept()
        matrix = self._matrix(X, reset=False, read_once=True)
        found, finite = find(matrix, weights, threads=thread_count(self.n_jobs), **options)
        if not finite:
            raise bad_values(as_matrix(X))
        return found


class LinearRule(LinearModel):
    """A linear model that learns, from all its rows or from a stream."""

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
        """Run the epochs of a fit on `self.state_`."""

    @abstractmethod
    def _train_online(self, source: Source, trace: Trace | None) -> StopReason:
        """Run one epoch of a stream."""

    @abstractmethod
    def _step(self, row: Row, target: float, record: bool) -> bool:
        """Learn one row, noting it in the history if `record`. False if the row is refused."""

    @abstractmethod
    def _online_keep(self) -> Keep:
        """Which weights predict after an online call."""

    @abstractmethod
    def _settings(self) -> Settings: ...

    # Classifiers and regressors differ in these, and `classes` is None for a regressor.

    @abstractmethod
    def _fit_block(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray | None, Block]:
        """The classes and the checked rows of a `fit`."""

    @abstractmethod
    def _target(self, y: Any) -> float:
        """One row's y as the loops take it."""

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
            classes, block = self._fit_block(X, y, sample_weight)
            return self.fit_source(InMemory(block), classes, coef_init, intercept_init)

    def learn_one(self, x: Any, y: Any) -> Self:
        """Learn one row: a 1-D array, a list, a sparse row, or a dict of named features."""
        try:
            row = self._row(x)
        except NotFittedError:
            return self._learn_first(x, y)
        if self._online.serves:
            self._learn_row(row, self._target(y), False)
            return self
        return self.partial_fit(self._as_batch(row), [y])

    @abstractmethod
    def _learn_first(self, x: Any, y: Any) -> Self:
        """Start a model from one row, if that can be done."""

    def fit_source(
        self,
        source: Source,
        classes: np.ndarray | None = None,
        coef_init: Any = None,
        intercept_init: Any = None,
        resume: State | None = None,
    ) -> Self:
        """Fit on checked rows, wherever they are. `resume` is a checkpoint of this same fit."""
        if self.resumes() and coef_init is None and intercept_init is None:
            self.state_ = deepcopy(self.state_)
            if self.state_.stop_reason != "max_iter":
                self.state_.best, self.state_.stale = np.inf, 0
        else:
            self._start(source, classes, coef_init, intercept_init)
        trace, start = self._open_trace(), self.state_.epochs
        if resume is not None and resume.stack.shape == self.state_.stack.shape:
            self.state_ = resume
        epochs = self.max_iter - (self.state_.epochs - start)
        with epoch_bar(bool(self.verbose), type(self).__name__, self.max_iter) as show:
            reason = self._train(
                source, epochs, trace, lambda state: show(state.epochs - start, state.losses[-1])
            )
        self._finish(reason, trace)
        if not np.isfinite(self.state_.stack).all():
            raise ValueError("The weights overflowed. Use a smaller eta0, or scale X down.")
        return self

    def _learn_block(self, block: Block, classes: np.ndarray | None) -> None:
        source = InMemory(block)
        if "state_" not in vars(self):
            self._start(source, classes, None, None)
        elif self.trace:  # A trace can pass its limit halfway.
            self.state_ = deepcopy(self.state_)
        if source.n_rows:
            trace = self._open_trace()
            reason = self._train_online(source, trace)
            self.state_.changed(self._online_keep())
            self._finish(reason, trace)

    def _start(self, source: Source, classes: np.ndarray | None, coef: Any, intercept: Any) -> None:
        if classes is not None:
            self.classes_ = classes
        self.n_features_in_, n_classes = source.n_features, 1 if classes is None else len(classes)
        self.state_ = State.zeros(n_classes, source.n_features, seed_from(self.random_state))
        self.__dict__.pop("trace_", None)
        if self.init == "zeros" and coef is None and intercept is None:
            return
        weights = np.zeros_like(self.state_.weights)
        if self.init == "random":
            weights[:] = np.random.default_rng(self.state_.seed).random(weights.shape)
            weights[:, -1] *= self.fit_intercept
        _copy_start(coef, weights[:, :-1], "coef_init")
        _copy_start(intercept, weights[:, -1], "intercept_init")
        self.state_.restart(weights)

    def _open_trace(self) -> Trace | None:
        shape = self.state_.weights.shape
        return Trace.after(vars(self).get("trace_"), shape) if self.trace else None

    def _finish(self, reason: StopReason, trace: Trace | None) -> None:
        self.state_.stop_reason = reason
        if trace:
            self.trace_ = trace.arrays()

    @cached_property
    def _online(self) -> OneRowCalls:
        check_parameters(self, self.allowed)
        serves = not self.trace and getattr(self, "class_weight", None) is None
        return OneRowCalls(tuple(self._settings()), serves, self._online_keep(), self._follows())

    def _follows(self) -> bool:
        """An average that was not asked for by name need not be exact, so it follows change."""
        return self._online_keep() == "average" and getattr(self, "keep", "auto") != "average"

    def _is_one_row(self, X: Any, y: Any, sample_weight: Any) -> bool:
        return (
            type(X) is np.ndarray
            and sample_weight is None
            and "state_" in vars(self)
            and X.shape == (1, self.n_features_in_)
            and (y.shape == (1,) if type(y) is np.ndarray else type(y) is list and len(y) == 1)
            and self._online.serves
        )

    def _learn_row(self, row: Row, target: float, record: bool) -> None:
        if not self._step(row, target, record):
            raise bad_values(row[0])
        self.state_.changed(self._online.keep)


def _copy_start(given: Any, weights: np.ndarray, name: str) -> None:
    if given is None:
        return
    given = np.asarray(given, np.float64)
    if np.squeeze(given).shape != np.squeeze(weights).shape:
        raise ValueError(f"{name} has shape {given.shape}, but must have {weights.shape}.")
    if not (np.abs(given) < MAX_MAGNITUDE).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    weights[:] = given.reshape(weights.shape)
