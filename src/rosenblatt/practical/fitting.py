"""Fitting a learner to encoded rows, and the default learner's settings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from rosenblatt.engine.block import Block, scores_of, squared_norms
from rosenblatt.engine.source import InMemory, Source
from rosenblatt.engine.state import State
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.layout import Layout
from rosenblatt.practical.emphasis import emphasis_for, emphasised
from rosenblatt.rules.labels import class_factors
from rosenblatt.rules.linear import LinearRule
from rosenblatt.rules.perceptron import Perceptron

# Enough epochs for this many row visits, or this many multiply-adds, within these bounds.
VISITS = 50_000
WORK = 4_000_000
FEWEST_EPOCHS, MOST_EPOCHS = 5, 100
# A text's features are many and mostly its own, so a few visits fit it, and less margin.
TEXT_EPOCHS = 12
# With this many visits the average has settled, however few the epochs.
AMPLE_VISITS = 5_000_000
FEW_ROWS = 100
NARROW = 2_000


@dataclass(frozen=True)
class Recipe:
    """What `Classifier`'s parameters ask of each learner that it fits."""

    learner: Any
    max_iter: int | None
    class_factors: np.ndarray | None
    seed: int
    threads: int

    @property
    def is_linear(self) -> bool:
        return self.learner is None or isinstance(self.learner, LinearRule)

    def new_learner(self, n_rows: int, work: int, mean_norm: float, text: bool = False) -> Any:
        """A copy of the given learner, or the default: an averaged margin perceptron.

        That is stochastic descent on the hinge loss, regularised by stopping: each row can add
        at most `epochs` steps against a margin, as an SVM's C bounds its multiplier. The margin
        keeps their ratio the same for any number of epochs, and is looser on a handful of rows.
        """
        if self.learner is not None:
            return self._copy()
        most = TEXT_EPOCHS if text else MOST_EPOCHS
        epochs = max(FEWEST_EPOCHS, min(VISITS // n_rows, WORK // work, most))
        epochs = self.max_iter or min(epochs, max(2, -(-AMPLE_VISITS // n_rows)))
        margin = max(epochs, FEWEST_EPOCHS) * max(mean_norm, 1.0) ** 0.5 / (4 if text else 3)
        return Perceptron(
            max_iter=epochs,
            margin=margin * min(1, n_rows / FEW_ROWS),
            keep="average",
            multiclass="joint",
            n_iter_no_change=None,
            random_state=self.seed,
            n_jobs=self.threads,
        )

    def _copy(self) -> Any:
        learner = clone(self.learner)
        if getattr(learner, "class_weight", None) is not None:
            learner.class_weight = None  # It is in `class_factors`, since the learner sees codes.
        return learner

    def weigh(self, block: Block) -> Block:
        if self.class_factors is None:
            return block
        weights = self.class_factors[block.codes]
        given = block.row_weights
        return replace(block, row_weights=weights * given if len(given) else weights)

    def fit_block(self, block: Block, encoder: Encoder, n_classes: int) -> Any:
        block = self.weigh(block)
        if self.is_linear:
            return self.fit_source(InMemory(block), encoder, n_classes)
        weights = {"sample_weight": block.row_weights} if len(block.row_weights) else {}
        return self._copy().fit(_for_any_learner(block.X), block.codes, **weights)

    def fit_source(
        self, source: Source, encoder: Encoder, n_classes: int, resume: State | None = None
    ) -> LinearRule:
        """`resume` is a checkpoint of this same fit."""
        emphasis = None
        if encoder.layout.text_names:
            emphasis = emphasis_for(source, encoder, n_classes)
            source = source.mapped(emphasised, emphasis)
        mean_norm = source.total(_total_norm, self.threads) / source.n_rows
        learner = self.new_learner(source.n_rows, source.work, mean_norm, emphasis is not None)
        learner._fit_source(source, np.arange(n_classes), resume=resume)
        # Online learning goes on from the answer, which then weighs as much as one epoch.
        state = learner._state
        state.settle(visits=source.n_rows)
        if emphasis is not None:
            state.weights[:, :-1] *= emphasis
        return learner


def uncompacted(
    encoder: Encoder, learner: LinearRule, layout: Layout, buckets: np.ndarray
) -> tuple[Encoder, LinearRule]:
    """A model that was fitted on `layout.compacted`, with every text bucket back in its place."""
    whole = replace(encoder, layout=layout)
    text = whole.wide
    places = np.r_[: text.start, text.start + buckets, text.stop : whole.width]
    learner._state.widen(whole.width, places)
    learner.n_features_in_ = whole.width
    return whole, learner


def factors_for(class_weight: Any, classes: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
    if class_weight is None:
        return None
    if not (factors := class_factors(class_weight, classes, counts)).all():
        raise ValueError("A class_weight of 0 leaves nothing to learn of a class. Drop its rows.")
    return factors


def raw_scores(learner: Any, X: Any, n_classes: int, threads: int) -> np.ndarray:
    """A column for each class, or one for two classes."""
    if isinstance(learner, LinearRule):
        return scores_of(X, learner._state.kept(), threads)[0]
    found = learner.decision_function(_for_any_learner(X)).reshape(X.shape[0], -1)
    if len(learner.classes_) == n_classes:
        return found
    # A fold lacked a class, which therefore scores lowest.
    found = np.hstack([-found, found]) if found.shape[1] == 1 else found
    scores = np.full((len(found), n_classes), found.min() - 1.0)
    scores[:, learner.classes_] = found
    return scores


def _for_any_learner(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) and X.shape[1] <= NARROW else X


def _total_norm(block: Block, threads: int) -> float:
    return float(squared_norms(block.X, threads).sum())
