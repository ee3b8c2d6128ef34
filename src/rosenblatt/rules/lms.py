"""What the two ADALINE rules share: the safe row-by-row rate, online steps and divergence."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

from rosenblatt.engine.block import Block, squared_norms, without_repeats
from rosenblatt.engine.driver import Report, train
from rosenblatt.engine.loops import lms, scoring
from rosenblatt.engine.loops.rows import Row, Settings
from rosenblatt.engine.source import Source
from rosenblatt.engine.state import StopReason
from rosenblatt.engine.steps import LmsSteps
from rosenblatt.engine.watchers import Trace
from rosenblatt.errors import DivergenceWarning
from rosenblatt.limits import MAX_SQUARED_NORM
from rosenblatt.rules.base import by_row_kind
from rosenblatt.rules.linear import LinearRule
from rosenblatt.threads import thread_count

# Zero weights have a mean ½e² of ½y² for each unit. Ten times that has run away.
RUNAWAY_LOSS = 5.0


class LmsRule(LinearRule):
    """A rule that descends the squared error."""

    eta0: float | str

    @abstractmethod
    def _steps(self, n_rows: int) -> LmsSteps:
        """The row-by-row loop for a source of `n_rows`."""

    def _settings(self, batch_size: int = 1) -> Settings:
        rate = bias_rate = 0.0 if isinstance(self.eta0, str) else float(self.eta0)
        if self.eta0 == "auto":
            # The bias acts as one more feature, as large as a usual row, so that the features'
            # scale does not matter. A step then removes at most half of any batch's error.
            state = self.state_
            usual = state.usual_norm or state.largest_norm or 1.0
            rate = 0.5 / (batch_size * (state.heaviest or 1.0) * (state.largest_norm + usual))
            bias_rate = rate * usual
        average = self._online_keep() == "average"
        return Settings(rate, bias_rate * bool(self.fit_intercept), averages=average)

    def _measure(self, source: Source) -> None:
        """Note how long and heavy the rows are, which bounds the stable rate."""
        tops, sums, weights = zip(*source.each(_extent, thread_count(self.n_jobs)), strict=True)
        self._note_norms(max(tops), sum(sums) / source.n_rows, max(weights))

    def _note_norms(self, largest: float, usual: float, heaviest: float) -> None:
        state = self.state_
        state.largest_norm, state.heaviest = (
            max(state.largest_norm, largest),
            max(state.heaviest, heaviest),
        )
        state.usual_norm = state.usual_norm or usual
        self.__dict__.pop("_online", None)

    def _run(
        self,
        source: Source,
        trace: Trace | None,
        epochs: int,
        report: Report,
        follows: bool = False,
        averages_tail: bool = False,
    ) -> StopReason:
        state = self.state_
        if self.eta0 == "auto":
            self._measure(source)
        source.watch(state, trace, pocket=False)
        steps = replace(self._steps(source.n_rows), follows=follows, averages_tail=averages_tail)
        reason = train(source, steps, state, epochs, report)
        state.changed(self._online_keep())
        if self.eta0 == "auto":
            return reason
        runaway = RUNAWAY_LOSS * len(state.weights) * self._target_square(source)
        if reason != "diverged" and state.losses[-1] <= runaway:
            return reason
        self._measure(source)
        stable = 2 / (
            min(steps.batch_size, source.n_rows) * state.heaviest * (state.largest_norm + 1)
        )
        if reason != "diverged" and (
            float(self.eta0) <= stable or state.losses[-1] < runaway * state.heaviest
        ):
            return reason
        return self._diverged(stable)

    def _target_square(self, source: Source) -> float:
        """The mean of y²."""
        return 1.0

    def _train_online(self, source: Source, trace: Trace | None) -> StopReason:
        reason = self._run(source, trace, 1, lambda state: None, follows=self._follows())
        return "diverged" if reason == "diverged" else "max_iter"

    def _step(self, row: Row, target: float, record: bool) -> bool:
        state = self.state_
        # The loop refuses a row longer than the automatic rate allows for.
        limit = state.largest_norm if self.eta0 == "auto" else MAX_SQUARED_NORM
        loss, blown = self._step_within(row, target, limit)
        if blown < 0:
            norm = scoring.squared_norm(row)
            if not norm < MAX_SQUARED_NORM:
                return False
            self._note_norms(norm, norm, 1.0)
            loss, blown = self._step_within(row, target, MAX_SQUARED_NORM)
        if record:
            state.losses.append(loss)
        if blown:
            state.stop_reason = self._diverged(2 / (scoring.squared_norm(row) + 1))
        return True

    def _step_within(self, row: Row, target: float, limit: float) -> tuple[float, int]:
        state, online = self.state_, self._online
        lead = state.lead if online.follows else None
        loss, blown, state.visits = self._learn_loop[len(row)](
            row, target, state.stack, state.visits, online.settings, limit, lead
        )
        return loss, blown

    @cached_property
    def _learn_loop(self) -> tuple[Any, ...]:
        state, online, target = self.state_, self._online, 0 if hasattr(self, "classes_") else 0.0
        lead = state.lead if online.follows else None
        return by_row_kind(lms.learn_one, target, state.stack, 0, online.settings, 0.0, lead)

    def _diverged(self, stable_rate: float) -> StopReason:
        warnings.warn(
            f"{type(self).__name__} diverged at a rate of {self.eta0}: the largest stable rate for "
            f"this data is {stable_rate:.3g}. Lower the rate, or leave it automatic.",
            DivergenceWarning,
            stacklevel=2,
        )
        return "diverged"


def _extent(block: Block, threads: int) -> tuple[float, float, float]:
    """The largest squared row norm, the sum of them all, and the largest row weight."""
    norms, weights = squared_norms(without_repeats(block.X), threads), block.row_weights
    norms = norms[block.rows] if len(weights) else norms
    return float(norms.max()), float(norms.sum()), float(weights.max()) if len(weights) else 1.0
