"""Rosenblatt's perceptron."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rosenblatt import parameters as allow
from rosenblatt.engine.block import Block, without_repeats
from rosenblatt.engine.driver import Report, train
from rosenblatt.engine.early_stopping import split, train_until_no_gain
from rosenblatt.engine.loops import perceptron
from rosenblatt.engine.loops.rows import Row, Settings
from rosenblatt.engine.penalty import Penalty
from rosenblatt.engine.rounded import Rounded, worth_rounding
from rosenblatt.engine.source import Source
from rosenblatt.engine.state import Keep, StopReason
from rosenblatt.engine.steps import PerceptronSteps
from rosenblatt.engine.watchers import Trace
from rosenblatt.limits import unit_count
from rosenblatt.rules.base import by_row_kind
from rosenblatt.rules.linear_classifier import LinearClassifier
from rosenblatt.threads import thread_count

# Mistakes wander by about this share on large noisy data, so less is no improvement.
IMPROVEMENT = 0.02
# The y for which a score exactly on the margin is right.
TIES = {"mistake": 0.0, "positive": 1.0, "negative": -1.0}
# The parameters that the dual form has too.
PLAIN_RULE = allow.SHARED | {
    "eta0": allow.RATE,
    "margin": allow.NOT_NEGATIVE,
    "keep": allow.one_of("auto", "last", "average", "pocket"),
    "ties": allow.one_of(*TIES),
    "multiclass": allow.one_of("ovr", "joint"),
    "n_iter_no_change": allow.COUNT | allow.NONE,
    "shuffle": allow.FLAG,
}


class Perceptron(LinearClassifier):
    """w += η y x and b += η y whenever y(w·x + b) <= `margin`, with y = ±1.

    Parameters
    ----------
    eta0 : the rate η.
    max_iter : the most epochs in one `fit`.
    margin : a row causes an update until it clears the boundary by more than this.
    keep : which weights predict: "last", "average" (over every row visit), "pocket" (the fewest
        training errors seen), or "auto": the last if training converged, else the average,
        which in online calls begins afresh when the rows change. With an L1 penalty, the average
        has the zeros of the last.
    ties : a score of exactly 0 in training is a "mistake", or a "positive" or "negative"
        prediction. With "negative", `predict` says the same.
    step : "fixed", or "passive-aggressive": just far enough to reach the margin, and at most η.
        A margin of 0 is then taken as 1.
    penalty, alpha, l1_ratio : as in scikit-learn: None, "l2", "l1" or "elasticnet"; its strength;
        and L1's share of an elastic net.
    max_updates : stop `fit` after this many updates, and not on a plateau before them.
    early_stopping : in `fit`, hold out the `validation_fraction` of each class, stop after
        `n_iter_no_change` epochs with no gain on it, and keep the best epoch's weights.
    multiclass : "ovr" (each class against the rest), or "joint" (the true class up, its best
        rival down).
    init : "zeros", or "random" (uniform on 0..1).
    n_iter_no_change : patience on a plateau, each unit an epoch or 500 updates, whichever is
        longer. None turns it off.
    trace : record every update in `trace_`.
    shuffle, random_state, fit_intercept, class_weight, warm_start, n_jobs, verbose :
        as in scikit-learn.

    Examples
    --------
    >>> model = Perceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.history_["mistakes"]
    (array([[1., 1.]]), array([-3.]), [2, 1, 1, 2, 1, 0])
    """

    allowed: ClassVar = PLAIN_RULE | {
        "init": allow.one_of("zeros", "random"),
        "step": allow.one_of("fixed", "passive-aggressive"),
        "penalty": allow.one_of(None, "l1", "l2", "elasticnet"),
        "alpha": allow.NOT_NEGATIVE,
        "l1_ratio": allow.Allowed(
            "from 0 to 1", lambda share: allow.is_number(share) and 0 <= share <= 1
        ),
        "max_updates": allow.COUNT | allow.NONE,
        "early_stopping": allow.FLAG,
        "validation_fraction": allow.SHARE,
    }

    def __init__(
        self,
        eta0: float = 1.0,
        max_iter: int = 1000,
        *,
        margin: float = 0.0,
        keep: str = "auto",
        ties: str = "mistake",
        step: str = "fixed",
        penalty: str | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
        max_updates: int | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        multiclass: str = "ovr",
        init: str = "zeros",
        n_iter_no_change: int | None = 5,
        shuffle: bool = True,
        random_state: Any = 0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        warm_start: bool = False,
        trace: bool = False,
        n_jobs: int | None = -1,
        verbose: int = 0,
    ) -> None:
        self.eta0 = eta0
        self.max_iter = max_iter
        self.margin = margin
        self.keep = keep
        self.ties = ties
        self.step = step
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.max_updates = max_updates
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.multiclass = multiclass
        self.init = init
        self.n_iter_no_change = n_iter_no_change
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.trace = trace
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def history_(self) -> dict[str, list[Any]]:
        history = {**super().history_, "mistakes": list(self.state_.mistakes)}
        if self.state_.validation:
            history["validation_accuracy"] = list(self.state_.validation)
        return history

    @property
    def n_updates_(self) -> int:
        """All the updates so far. One against the rest, each unit's update counts."""
        return self._fitted_state.updates

    def _settings(self) -> Settings:
        return Settings(
            float(self.eta0),
            float(self.eta0) * bool(self.fit_intercept),
            float(self.margin or self.step != "fixed"),
            TIES[self.ties],
            self._is_joint(len(self.classes_)),
            self._online_keep() != "last",
        )

    def _is_joint(self, n_classes: int) -> bool:
        return self.multiclass == "joint" and n_classes > 2

    def _strengths(self) -> tuple[float, float]:
        """Those of L1 and L2, times the rate."""
        strength = 0.0 if self.penalty is None else float(self.eta0 * self.alpha)
        share = {"l1": 1.0, "elasticnet": float(self.l1_ratio)}.get(self.penalty or "", 0.0)
        return share * strength, (1 - share) * strength

    def _penalty(self) -> Penalty | None:
        (l1, l2), state = self._strengths(), self.state_
        if l2 >= 1 or l1 >= 1e50:
            raise ValueError(
                f"alpha={self.alpha} at eta0={self.eta0} would wipe out the weights at every step."
            )
        if not l1:
            state.received = None
        elif state.received is None:
            state.received = np.zeros_like(state.weights)
        received = np.empty((0, 0)) if state.received is None else state.received
        return Penalty(1 - l2, l1, received) if l1 or l2 else None

    def _steps(self, follows: bool = False) -> PerceptronSteps:
        penalty, self.state_.tie_class = self._penalty(), int(self.ties != "negative")
        return PerceptronSteps(
            self._settings(),
            self.shuffle,
            thread_count(self.n_jobs),
            self.n_iter_no_change,
            IMPROVEMENT,
            follows=follows,
            aggressive=self.step != "fixed",
            penalty=penalty,
        )

    def _train(
        self, source: Source, epochs: int, trace: Trace | None, report: Report
    ) -> StopReason:
        state, keep = self.state_, self.keep
        steps = replace(self._steps(), average_must_fit=keep == "average")
        if self.max_updates:
            # A checkpoint has made some of them. Threads would race for the last.
            left = min(self.max_updates, 2**62) - (0 if self.warm_start else state.updates)
            steps = replace(steps, budget=np.array([left]), threads=1, n_iter_no_change=None)
        if self.early_stopping:
            source, held_out = split(source, float(self.validation_fraction), state.seed)
            source.watch(state, trace, pocket=False)
            judged = "last" if keep == "pocket" else self._online_keep()
            steps, patience = replace(steps, n_iter_no_change=None), self.n_iter_no_change or np.inf
            return train_until_no_gain(
                source, held_out, steps, state, judged, epochs, patience, report
            )
        source.watch(state, trace, keep == "pocket", self.max_updates)
        reason = train(source, steps, state, epochs, report)
        if reason == "converged" and keep != "average":
            # Later online calls average onward from this answer, not from the way to it.
            state.restart(state.weights)
        else:
            state.changed("pocket" if keep == "pocket" else self._online_keep())
        return reason

    def _train_online(self, source: Source, trace: Trace | None) -> StopReason:
        source.watch(self.state_, trace, pocket=False)
        train(source, self._steps(self._follows()), self.state_, 1)
        return "max_iter"

    def _online_keep(self) -> Keep:
        if self.keep == "auto" and self._strengths()[0]:
            return "sparse_average"
        return "last" if self.keep == "last" else "average"

    def _follows(self) -> bool:
        # Between folds, penalised weights are not in a form that can be compared.
        return super()._follows() and not any(self._strengths())

    def _checked(self, block: Block, n_classes: int, online: bool) -> Block:
        epochs = 0 if online or self._is_joint(n_classes) or self.penalty else self.max_iter
        if worth_rounding(block.X, unit_count(n_classes), epochs):
            block.rounded = Rounded.of(block.X, thread_count(self.n_jobs))
            if block.rounded.in_range:  # Which saves reading X again.
                return block
        if self.step != "fixed":
            block.X = without_repeats(block.X)
        return super()._checked(block, n_classes, online)

    @cached_property
    def _extras(self) -> tuple[object, ...]:
        """The one-row loop's arguments that do not change from row to row."""
        state, steps, online = self.state_, self._steps(), self._online
        penalty = steps.penalty.shrinkage(0, state.weights.shape) if steps.penalty else None
        lead = state.lead if online.follows else None
        return online.settings, lead, steps.aggressive or None, penalty

    @cached_property
    def _learn_loop(self) -> tuple[Any, ...]:
        return by_row_kind(perceptron.learn_one, 0, self.state_.stack, 0, *self._extras)

    def _step(self, row: Row, target: float, record: bool) -> bool:
        state, (settings, lead, aggressive, penalty) = self.state_, self._extras
        loss, mistakes, state.visits = self._learn_loop[len(row)](
            row, target, state.stack, state.visits, settings, lead, aggressive, penalty
        )
        if mistakes < 0:
            return False
        state.updates += mistakes
        if record:
            state.losses.append(loss)
            state.mistakes.append(mistakes)
            state.stop_reason = "max_iter"
        return True
