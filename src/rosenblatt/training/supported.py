"""Text in many classes. A feature has a weight only for the classes whose rows have it, so time and
memory follow what occurs, and not features times classes."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from rosenblatt.engine.block import Block, Features
from rosenblatt.engine.loops import supported
from rosenblatt.engine.loops.rows import Call, Log, Settings
from rosenblatt.engine.source import Source
from rosenblatt.engine.steps import LogisticSteps
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.text import Text
from rosenblatt.limits import check_weight_count
from rosenblatt.model.options import Options
from rosenblatt.training.log_count_ratios import stretch_from

# Every weight is learned for this many classes, or while that is cheap: it is a little better.
FEW_CLASSES, FEW_WEIGHTS = 10, 2**22
# A fitted model holds every class's weight for the features that it keeps: this many, at most.
MOST_WEIGHTS = 2**24
# Learning starts from this share of naive Bayes' weights. Each of its counts gains a little, and a
# share of the feature's mean count, so that chance differences in common features matter less.
BAYES_SHARE, ADDED_COUNT, ADDED_SHARE = 0.1, 0.1, 0.5


def needs_support(options: Options, encoder: Encoder, n_classes: int) -> bool:
    if options.learner is not None or Text.name not in encoder.transforms:
        return False
    few = FEW_WEIGHTS if len(encoder.transforms) == 1 else MOST_WEIGHTS  # Tables lose more.
    return n_classes > FEW_CLASSES and n_classes * encoder.width > few


@dataclass(frozen=True, eq=False)
class SupportedSteps(LogisticSteps):
    """The state is one line of weights, in the order of the classes in `lists`."""

    lists: supported.Lists = field(kw_only=True)
    n_classes: int = field(kw_only=True)

    def run(self, call: Call, log: Log, lead: np.ndarray | None) -> tuple[int, int, int]:
        return supported.epochs(call, self.lists, self.rates, np.empty(self.n_classes))

    def units_a_feature(self, state_lines: int) -> int:
        return self.n_classes // 4

    def settling_rates(self) -> None:  # type: ignore[override]
        return None


class ClassLists:
    """Which classes have each feature in one fit's rows. `sums` are all the rows' column sums."""

    def __init__(self, source: Source, encoder: Encoder, n_classes: int, sums: np.ndarray) -> None:
        self.encoder, self.sums, self.text = encoder, sums, encoder.features_of(Text.name)
        found = sparse.csr_array(source.total(_presence, n_classes))
        # As though every class had as much text.
        totals = found[self.text].sum(axis=0)
        even = sums[2, self.text].sum() / n_classes / np.where(totals > 0, totals, np.inf)
        found.data *= even[found.indices]
        self.counts = sparse.vstack([found, sparse.csr_array(np.ones((1, n_classes)))], "csr")

    def stretch(self) -> np.ndarray:
        counts = self.counts[self.text]
        most, total = counts.max(axis=1).toarray(), counts.sum(axis=1)
        return stretch_from(most, total, counts.shape[1], self.encoder)

    def steps(self, rates: np.ndarray) -> SupportedSteps:
        lists = self.counts.indptr.astype(np.int64), self.counts.indices.astype(np.uint16)
        settings = Settings(1.0, 1.0, joint=True, averages=True)
        return SupportedSteps(
            settings, True, 1, rates=rates, lists=lists, n_classes=self.counts.shape[1]
        )

    def start(self) -> np.ndarray:
        """The delta rule stops at a row that it has right. Counts take in what else that shows."""
        line = np.zeros(self.counts.nnz)
        text = slice(*self.counts.indptr[[self.text.start, self.text.stop]])
        added = ADDED_COUNT + ADDED_SHARE * self.counts.mean(axis=1)
        ratios = self.counts.data / np.repeat(added, np.diff(self.counts.indptr))
        line[text] = BAYES_SHARE * np.log1p(ratios[text])
        return line[None]

    def weights(self, line: np.ndarray) -> sparse.csc_array:
        """A line for each class, without the features of text that there is no room for."""
        counts = self.counts
        weights = sparse.csr_array((line, counts.indices, counts.indptr), counts.shape, copy=True)
        worth = weights.power(2).sum(axis=1) * self.sums[1]
        n_text = self.text.stop - self.text.start
        spare = min(len(worth) - MOST_WEIGHTS // counts.shape[1], n_text // 100 * 99)
        if spare > 0:
            kept = np.ones(len(worth), bool)
            kept[self.text.start + np.argsort(worth[self.text], kind="stable")[:spare]] = False
            weights.data *= np.repeat(kept, np.diff(weights.indptr))
            weights.eliminate_zeros()
        return weights.T


def supported_scores(X: Features, weights: sparse.csc_array) -> np.ndarray:
    return (X @ weights.T[:-1]).toarray() + weights.T[-1:].toarray()


def narrowed(
    encoder: Encoder, weights: sparse.csc_array, sums: np.ndarray
) -> tuple[Encoder, sparse.csc_array, np.ndarray]:
    """The encoder, weights and column sums, without the text that has no weight."""
    text, kept = encoder.transforms[Text.name], np.ones(encoder.width + 1, bool)
    assert isinstance(text, Text)
    own = encoder.features_of(Text.name)
    kept[own] = np.diff(weights.indptr)[own] > 0
    check_weight_count(weights.shape[0], int(kept.sum()))
    transforms = encoder.transforms | {Text.name: Text(encoder.layout, text.buckets[kept[own]])}
    return Encoder(encoder.layout, [*transforms.values()]), weights[:, kept], sums[:, kept]


def _presence(block: Block, n_classes: int) -> sparse.csr_array:
    """For each feature, the weight of each class's rows that have it."""
    X, rows = block.X, block.rows
    assert not isinstance(X, np.ndarray)
    weights = block.row_weights[rows] if len(block.row_weights) else np.ones(len(rows))
    members = sparse.csr_array((weights, (block.targets[rows], rows)), (n_classes, X.shape[0]))
    return (members @ sparse.csr_array((X.data != 0, X.indices, X.indptr), X.shape)).T.tocsr()
