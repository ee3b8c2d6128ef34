"""The perceptron in its dual form, with any kernel (Aizerman, Braverman and Rozonoer, 1964)."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils.metaestimators import available_if

from rosenblatt import parameters as allow
from rosenblatt.engine.blas import one_blas_thread
from rosenblatt.engine.block import Block
from rosenblatt.engine.driver import train
from rosenblatt.engine.kernel.functions import NAMES, Kernel
from rosenblatt.engine.kernel.source import KernelSource
from rosenblatt.engine.kernel.support import Support
from rosenblatt.engine.kernel.updates import updates_for
from rosenblatt.engine.loops.rows import Settings
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import PerceptronSteps
from rosenblatt.rules.base import unchanged_on_error
from rosenblatt.rules.kernel_model import KERNEL_NUMBERS, KernelModel, has_rows
from rosenblatt.rules.perceptron import IMPROVEMENT, PLAIN_RULE, TIES
from rosenblatt.rules.progress import epoch_bar

# The automatic margin, in updates: one update moves its own row's score by η k(x, x).
AUTO_MARGIN = 3.0
# A kernel that bends can learn any noise by heart, so its mistakes never stop falling slowly.
CURVED_IMPROVEMENT = 0.5


class KernelPerceptron(KernelModel):
    """α_i += η and b += η y_i whenever y_i (Σ α_j y_j k(x_j, x_i) + b) <= `margin`, with y = ±1.

    Parameters
    ----------
    kernel : "rbf", exp(-γ‖x - z‖²); "poly", (γ x·z + coef0)^degree; "linear", x·z; "precomputed",
        where X holds each row's kernel with every training row; or a function of two matrices
        that returns the kernel between their rows.
    gamma : a number, "scale" for 1 / (n_features * X.var()), or "auto" for 1 / n_features.
    margin : a row causes an update until it clears the boundary by more than this. "auto" is 3η
        times the mean of k(x, x), and 0 for the linear kernel, which is then `Perceptron`.
    multiclass : "ovr" or "joint", as in `Perceptron`. "auto" is "joint", which needs fewer updates
        and support vectors, and "ovr" for the linear kernel.
    keep : as in `Perceptron`, or "vote": every set of weights that training held votes, once for
        each visit that it lasted (Freund and Schapire, 1999).
    n_iter_no_change : patience, as in `Perceptron`. Unless the kernel is linear, only halving the
        mistakes counts as progress.
    cache_size : the most megabytes of kernel values to keep during training.
    trace : record every update in `trace_`.
    ties : "mistake" or "positive", as in `Perceptron`.
    eta0, max_iter, shuffle, random_state, fit_intercept, class_weight,
    warm_start, n_jobs, verbose : as in `Perceptron`.

    Examples
    --------
    >>> model = KernelPerceptron("linear", shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.alpha_, model.intercept_
    (array([2., 0., 5.]), array([-3.]))
    """

    allowed: ClassVar = {
        **PLAIN_RULE,
        "ties": allow.one_of("mistake", "positive"),
        **KERNEL_NUMBERS,
        "kernel": allow.one_of(*NAMES) | allow.Allowed("a function", callable),
        "margin": allow.NOT_NEGATIVE | allow.one_of("auto"),
        "keep": allow.one_of("auto", "last", "average", "pocket", "vote"),
        "multiclass": allow.one_of("auto", "ovr", "joint"),
        "cache_size": allow.NOT_NEGATIVE,
    }

    def __init__(
        self,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        *,
        eta0: float = 1.0,
        max_iter: int = 1000,
        margin: float | str = "auto",
        keep: str = "auto",
        ties: str = "mistake",
        multiclass: str = "auto",
        n_iter_no_change: int | None = 5,
        cache_size: float = 512,
        shuffle: bool = True,
        random_state: Any = 0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        warm_start: bool = False,
        trace: bool = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.eta0 = eta0
        self.max_iter = max_iter
        self.margin = margin
        self.keep = keep
        self.ties = ties
        self.multiclass = multiclass
        self.n_iter_no_change = n_iter_no_change
        self.cache_size = cache_size
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.trace = trace
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def n_updates_(self) -> int:
        return self._fitted_state.updates

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from all the rows. After an error or Ctrl-C the model is as it was."""
        with unchanged_on_error(self):
            resume = self.resumes()
            known = self.classes_ if resume else None
            classes, block = self._block(X, y, sample_weight, known, reset=not resume)
            if not resume:
                self._start(classes, block)
            self._learn(
                block, 0 if self.support_set_.came_from(block.X) else self.support_set_.n_rows
            )
        return self

    @available_if(has_rows)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over these rows. The first call names the `classes`, and settles gamma."""
        with unchanged_on_error(self):
            known, block = self._online_block(X, y, classes, sample_weight)
            if "state_" not in vars(self) and len(block.rows):
                self._start(known, block)
            if len(block.rows):
                self._learn(block, self.support_set_.n_rows, online=True)
        return self

    @available_if(has_rows)
    def learn_one(self, x: Any, y: Any) -> Self:
        """Learn one row: a 1-D array, a list, a sparse row, or a dict of named features."""
        row = self._one_row(x)
        with unchanged_on_error(self):
            # The row is already in the order of the names, and has none of its own.
            names, state = self.__dict__.pop("feature_names_in_", None), self.state_
            self.partial_fit(row, [y])
            self.state_.losses, self.state_.mistakes = state.losses, state.mistakes
            if names is not None:
                self.feature_names_in_ = names
        return self

    def _start(self, classes: np.ndarray, block: Block) -> None:
        X = _rows_that_count(block).X
        kernel = Kernel.for_rows(X, self.kernel, self.gamma, self.degree, self.coef0)
        vectors = (sparse.csr_array(X[:0]) if sparse.issparse(X) else X[:0]).copy()
        self.classes_ = classes
        self.state_ = State.zeros(len(classes), 0, allow.seed_from(self.random_state))
        self.support_set_ = Support(
            kernel, vectors if has_rows(self) else np.empty((0, 0)), np.empty(0, np.int64), 0
        )

    def _learn(self, block: Block, first_id: int, online: bool = False) -> None:
        """Train copies of the state and the support, so that an error leaves them whole."""
        if self.support_set_.kernel.function == "precomputed" and (
            first_id or block.X.shape[0] != block.X.shape[1]
        ):
            raise ValueError(f"A precomputed kernel must be square to fit, not {block.X.shape}.")
        old, threads, keep = self.state_, self._threads, self.keep
        state = replace(old, losses=list(old.losses), mistakes=list(old.mistakes))
        if state.stop_reason != "max_iter":
            state.best, state.stale = np.inf, 0
        support = self.support_set_.after(first_id + len(block.targets))
        recorded = self.trace or keep in ("vote", "pocket")
        support.updates = updates_for(support, state) if recorded else None
        ids, block = first_id + block.rows.astype(np.int64), _rows_that_count(block)
        shown = bool(self.verbose) and not online
        with one_blas_thread(), epoch_bar(shown, type(self).__name__, self.max_iter) as show:
            source = KernelSource(block, ids, support, state, self.cache_size * 2**20, threads)
            if not state.visits:
                self.usual_margin_ = _usual_margin(source)
            state.stop_reason = train(
                source,
                self._steps(keep == "average" and not online),
                state,
                1 if online else self.max_iter,
                lambda state: show(state.epochs - old.epochs, state.losses[-1]),
            )
        self.support_set_, stack = source.result()
        self.state_, self.voting_ = state, keep == "vote"
        state.replace(stack, "last" if keep == "last" else "average")
        if online:
            state.stop_reason = "max_iter"
        elif state.stop_reason == "converged" and keep not in ("average", "vote"):
            state.restart(state.weights)
        elif keep == "pocket":
            state.put_in_pocket(
                self.support_set_.pocket(block, len(state.weights), state.visits, threads)
            )
            state.changed("pocket")

    def _steps(self, average_must_fit: bool) -> PerceptronSteps:
        linear = self.support_set_.kernel.function == "linear"
        joint = not linear if self.multiclass == "auto" else self.multiclass == "joint"
        settings = Settings(
            float(self.eta0),
            float(self.eta0) * bool(self.fit_intercept),
            float(self.eta0 * self.usual_margin_ if self.margin == "auto" else self.margin),
            TIES[self.ties],
            joint and len(self.classes_) > 2,
            averages=True,
        )
        improvement = IMPROVEMENT if linear else CURVED_IMPROVEMENT
        return PerceptronSteps(
            settings,
            self.shuffle,
            1,
            self.n_iter_no_change,
            improvement,
            average_must_fit=average_must_fit,
        )


def _rows_that_count(block: Block) -> Block:
    return block if len(block.rows) == len(block.targets) else block.take(block.rows)


def _usual_margin(source: KernelSource) -> float:
    kernel = source.support.kernel
    if kernel.function == "linear":
        return 0.0
    return AUTO_MARGIN * float(abs(kernel.diagonal(source.running.points)).mean())
