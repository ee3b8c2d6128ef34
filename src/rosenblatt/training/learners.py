"""One fit of the default rule, or of a chosen one, to encoded rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from rosenblatt.engine.block import Block
from rosenblatt.engine.driver import train
from rosenblatt.engine.loops.rows import Settings
from rosenblatt.engine.scores import scores_of
from rosenblatt.engine.source import InMemory, Source
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import LogisticSteps
from rosenblatt.features.encoder import Encoder
from rosenblatt.limits import unit_count
from rosenblatt.model.log_odds import for_any_learner, learner_scores
from rosenblatt.model.options import Options
from rosenblatt.training.dataset import itself
from rosenblatt.training.log_count_ratios import log_count_ratios, stretched
from rosenblatt.training.rates import rates_for, with_unit_rates
from rosenblatt.training.supported import ClassLists, needs_support, supported_scores
from rosenblatt.training.units.fitted import FittedUnits
from rosenblatt.training.units.steps import UnitSteps


class Checkpoints(Protocol):
    """Keeps each named fit's latest state, so that a stopped run can go on."""

    def state_of(self, name: str) -> State | None: ...

    def keep(self, name: str, state: State) -> None: ...


@dataclass
class Learned:
    """`weights`, unless the `rule` is not linear. A default fit has no `rule`, and can `go_on`."""

    weights: np.ndarray | sparse.csc_array | None
    rule: Any = None
    losses: list[float] = field(default_factory=list)
    go_on: Callable[[Source], Learned] | None = None
    # If there are any, their weights come just before the bias.
    units: FittedUnits | None = None


def is_linear(learner: object) -> bool:
    return learner is None or hasattr(learner, "fit_source")


@dataclass(frozen=True)
class Trainer:
    """What every fit of one run shares. `sums` are the column sums of all the rows."""

    options: Options
    encoder: Encoder
    n_classes: int
    sums: np.ndarray
    epochs: int
    seed: int
    threads: int
    checkpoints: Checkpoints | None

    def fit(self, source: Source, name: str, units: FittedUnits | None = None) -> Learned:
        if not is_linear(self.options.learner):
            assert isinstance(source, InMemory)
            return self._fit_other(source.block)
        resumed = self.checkpoints.state_of(name) if self.checkpoints else None
        if self.checkpoints:
            keep = self.checkpoints.keep
            source = source.watched(lambda state: keep(name, state))
        if needs_support(self.options, self.encoder, self.n_classes):
            return self._fit_supported(source, resumed)
        stretch = log_count_ratios(source, self.encoder, self.n_classes)
        if self.options.learner is None:
            return self._fit_default(source, stretch, resumed, units)
        rule = self._copy_of_learner()
        rule.fit_source(
            source if stretch is None else source.mapped(stretched, stretch),
            np.arange(self.n_classes),
            resume=resumed,
        )
        if stretch is not None:
            rule.state_.restart(rule.state_.kept() * np.append(stretch, 1))
        return Learned(rule.state_.kept(), rule)

    def _fit_default(
        self,
        source: Source,
        stretch: np.ndarray | None,
        resumed: State | None,
        units: FittedUnits | None,
    ) -> Learned:
        rates = rates_for(self.sums, self.encoder, self.epochs, stretch)
        settings = Settings(1.0, 1.0, joint=True, averages=True)
        if units is None:
            steps, n_epochs = LogisticSteps(settings, True, self.threads, rates=rates), self.epochs
            state = resumed or State.zeros(self.n_classes, self.encoder.width, self.seed)
        else:
            forest, n_epochs = units.units.forest, self.epochs if units.lacks_rare else 1
            rates = with_unit_rates(rates, self.sums, forest.unit_shares, n_epochs)
            steps = UnitSteps(settings, True, 1, rates=rates, binner=units.binner, forest=forest)
            state = resumed or State.starting_from(units.weights, self.seed)
        return _averaged(source, steps, state, n_epochs, itself, units)

    def _fit_supported(self, source: Source, resumed: State | None) -> Learned:
        lists = ClassLists(source, self.encoder, self.n_classes, self.sums)
        steps = lists.steps(rates_for(self.sums, self.encoder, self.epochs, lists.stretch()))
        state = resumed or State.starting_from(lists.start(), self.seed)
        return _averaged(source, steps, state, self.epochs, lambda kept: lists.weights(kept[0]))

    def _fit_other(self, block: Block) -> Learned:
        block = block.take(block.rows) if len(block.rows) < len(block.targets) else block
        if not np.ptp(block.targets):  # A fold has one class, and nothing to tell it from.
            return Learned(np.zeros((unit_count(self.n_classes), block.X.shape[1] + 1)))
        weights = {"sample_weight": block.row_weights} if (block.row_weights != 1).any() else {}
        return Learned(
            None, self._copy_of_learner().fit(for_any_learner(block.X), block.targets, **weights)
        )

    def _copy_of_learner(self) -> Any:
        from sklearn.base import clone

        learner = clone(self.options.learner)
        if getattr(learner, "class_weight", None) is not None:
            learner.class_weight = None  # It is in the rows' weights.
        return learner

    def scores(self, learned: Learned, source: Source, wanted: np.ndarray) -> np.ndarray:
        """A line for each row of the sample, filled in for those `wanted`."""
        scores = np.zeros((len(wanted), unit_count(self.n_classes)))
        if not wanted.any():
            return scores
        scorer = learned.rule if learned.weights is None else learned.weights
        scorer = replace(learned.units, weights=scorer) if learned.units else scorer
        for places, found in source.each(_scores, scorer, np.append(wanted, False), self.n_classes):
            scores[places] = found
        return scores


def _averaged(
    source: Source,
    steps: LogisticSteps,
    state: State,
    n_epochs: int,
    weights_of: Callable[[np.ndarray], Any],
    units: FittedUnits | None = None,
) -> Learned:
    """The averaged weights after `n_epochs` in all."""

    def run(source: Source, epochs: int = 1) -> Learned:
        train(source, steps, state, epochs)
        state.changed("average")
        return Learned(weights_of(state.kept()), None, state.losses[:n_epochs], run, units)

    return run(source, n_epochs - state.epochs)


def _scores(
    block: Block, scorer: Any, wanted: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(wanted.take(block.tags))
    if not len(rows):
        return rows, np.empty((0, unit_count(n_classes)))
    block = block.take(rows) if len(rows) < len(block.targets) else block
    if sparse.issparse(scorer):
        return block.tags, supported_scores(block.X, scorer)
    if isinstance(scorer, FittedUnits):
        return block.tags, scorer.scores(block.X)
    if isinstance(scorer, np.ndarray):
        return block.tags, scores_of(block.X, scorer, 1)[0]
    return block.tags, learner_scores(scorer, block.X, n_classes)
