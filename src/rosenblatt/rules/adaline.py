"""ADALINE by batch gradient descent."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any, ClassVar

import numpy as np

from rosenblatt import parameters as allow
from rosenblatt.engine.blas import one_blas_thread
from rosenblatt.engine.descent import descend
from rosenblatt.engine.driver import Report
from rosenblatt.engine.quadratic import Quadratic
from rosenblatt.engine.source import Source
from rosenblatt.engine.state import Keep, StopReason
from rosenblatt.engine.steps import LmsSteps
from rosenblatt.engine.watchers import Trace
from rosenblatt.rules.linear_classifier import LinearClassifier
from rosenblatt.rules.linear_regressor import LinearRegressor
from rosenblatt.rules.lms import LmsRule
from rosenblatt.threads import THREAD_WORK, thread_count


class BatchDescent(LmsRule):
    """One step an epoch, for classes or numbers."""

    allowed: ClassVar = allow.FOR_ANY_TARGET | {
        "eta0": allow.POSITIVE | allow.one_of("auto"),
        "tol": allow.NOT_NEGATIVE | allow.NONE,
        "init": allow.one_of("zeros", "random"),
    }

    def __init__(
        self,
        eta0: float | str = "auto",
        max_iter: int = 1000,
        *,
        tol: float | None = 1e-7,
        init: str = "zeros",
        random_state: Any = 0,
        fit_intercept: bool = True,
        warm_start: bool = False,
        trace: bool = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.eta0 = eta0
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.warm_start = warm_start
        self.trace = trace
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _train(
        self, source: Source, epochs: int, trace: Trace | None, report: Report
    ) -> StopReason:
        state = self.state_
        state.restart(state.kept())
        quadratic = Quadratic(
            source, len(state.weights), bool(self.fit_intercept), thread_count(self.n_jobs)
        )
        rate = None if self.eta0 == "auto" else float(self.eta0)
        # Between products, BLAS's threads would spin on the cores that the passes need.
        in_passes = quadratic.gram is None and source.work >= THREAD_WORK
        with (
            np.errstate(over="ignore", invalid="ignore"),
            one_blas_thread() if in_passes else nullcontext(),
        ):
            reason = descend(quadratic, state, rate, epochs, self.tol, trace, report)
        state.visits += source.n_rows
        state.changed("last")
        return self._diverged(quadratic.stable_rate()) if reason == "diverged" else reason

    def _steps(self, n_rows: int) -> LmsSteps:
        return LmsSteps(self._settings(n_rows), False, thread_count(self.n_jobs), batch_size=n_rows)

    def _train_online(self, source: Source, trace: Trace | None) -> StopReason:
        reason = super()._train_online(source, trace)
        self.state_.losses[-1] *= source.n_rows  # This rule's loss is a sum, not a mean.
        return reason

    def _online_keep(self) -> Keep:
        return "average" if self.eta0 == "auto" else "last"


class Adaline(LinearClassifier, BatchDescent):
    """w += η Xᵀ(y - Xw - b) and b += η Σ(y - Xw - b), once an epoch, with y = ±1.

    Parameters
    ----------
    eta0 : the rate η. "auto" takes each step from the data: it cannot diverge, and reaches the
        least-squares answer whatever the features' scales.
    max_iter : the most epochs in one `fit`.
    tol : stop when the gradient is this share of its size at zero weights. None turns it off.
    init : "zeros", or "random" (uniform on 0..1).
    trace : record every update in `trace_`.
    random_state, fit_intercept, class_weight, warm_start, n_jobs, verbose : as in scikit-learn.

    Examples
    --------
    >>> model = Adaline().fit([[100], [200], [300], [400]], [0, 0, 1, 1])
    >>> model.coef_.round(9), model.intercept_.round(9)
    (array([[0.008]]), array([-2.]))
    """

    allowed: ClassVar = BatchDescent.allowed | allow.SHARED

    def __init__(
        self,
        eta0: float | str = "auto",
        max_iter: int = 1000,
        *,
        tol: float | None = 1e-7,
        init: str = "zeros",
        random_state: Any = 0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        warm_start: bool = False,
        trace: bool = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            eta0,
            max_iter,
            tol=tol,
            init=init,
            random_state=random_state,
            fit_intercept=fit_intercept,
            warm_start=warm_start,
            trace=trace,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.class_weight = class_weight


class AdalineRegressor(LinearRegressor, BatchDescent):
    """`Adaline` with no threshold: y is a number, and w·x + b predicts it.

    The parameters are `Adaline`'s, but for `class_weight`. By default it finds the least-squares
    line, whatever the features' scales.

    Examples
    --------
    >>> model = AdalineRegressor().fit([[1], [2], [3]], [12, 14, 16])
    >>> model.coef_.round(9), round(model.intercept_, 9)
    (array([2.]), 10.0)
    """
