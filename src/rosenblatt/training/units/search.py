"""Growing each fit's trees on a bounded sample, for as long as the held-out rows gain."""

from __future__ import annotations

from functools import partial

import numpy as np

from rosenblatt.columns.layout import Layout
from rosenblatt.engine.block import Block, joined
from rosenblatt.engine.scores import scores_of
from rosenblatt.engine.source import Source
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.numbers import Numbers
from rosenblatt.features.units.bins import Bins
from rosenblatt.features.units.transform import Units
from rosenblatt.model.options import Options
from rosenblatt.threads import in_threads
from rosenblatt.training.folds import FOLDS
from rosenblatt.training.units.binning import Binner, choose_bins
from rosenblatt.training.units.boosting import MOST_LEAVES, Booster, plan_trees
from rosenblatt.training.units.fitted import FittedUnits
from rosenblatt.training.units.growing import Rows
from rosenblatt.training.units.ordering import with_ordered_categories
from rosenblatt.training.validation import Figures, Validation

# Outside these bounds, the model is a line.
FEWEST_ROWS, MOST_CLASSES, MOST_COLUMNS = 50, 100, 2_000
# The sample has at most this many rows, or cells, or scores.
SAMPLED_ROWS, SAMPLED_CELLS, SAMPLED_SCORES = 150_000, 2**23, 2**21
# Past the usual number of trees, the search goes on only while it makes QUICK_PROGRESS.
USUAL_TREES, MOST_TREES, MOST_WEIGHTS = 100, 200, 2**22
# A tree sees only part of the errors in many classes, so up to this many times more are needed.
SLOWEST = 3
# Trees start from a share of the line's evidence, since all of it would leave them too few errors.
# The more rows, the less of the line is luck.
LINE_SHARES, LINE_ROWS = (0.3, 0.6), (5_000, 20_000)
# Held-out rows are consulted after each round of trees. The search ends after PATIENCE rounds that
# each take less than PROGRESS off their loss, or if it would need more than CATCHING_UP to pass
# the line.
ROUND, PATIENCE, CATCHING_UP = 4, 2, 3
PROGRESS, QUICK_PROGRESS = 0.001, 0.02
# Trees may fall short of the line at its best by this share of what that gains on the plain line.
LEEWAY = 1 / 3
# This many held-out rows are enough to show that the trees are getting nowhere.
SCOUTING_ROWS = 2_000
# Rare features matter if the rows have more than this many each.
RARE_FEATURES = 0.05
# With fewer cells than this, a tree's time is Python's, and threads only contend for it.
THREAD_CELLS = 25_000

Fold = int | None


def seeks_units(options: Options, layout: Layout, n_rows: int, n_classes: int) -> bool:
    columns = len(layout.number_names) + len(layout.category_names)
    suits = n_rows >= FEWEST_ROWS and n_classes <= MOST_CLASSES and 0 < columns <= MOST_COLUMNS
    return suits and options.learner is None and not options.linear


class Search:
    """`counts` are the rows that have each feature."""

    def __init__(
        self,
        source: Source,
        encoder: Encoder,
        validation: Validation[Figures],
        counts: np.ndarray,
        seed: int,
    ) -> None:
        self.seed, self.loss, self.n_scores = seed, validation.loss, len(validation.loss.prior)
        rows = min(SAMPLED_ROWS, SAMPLED_SCORES / self.n_scores)
        self.share = min(1, rows / source.n_rows, SAMPLED_CELLS / source.work)
        chances = np.full(len(validation.held) + 1, self.share, np.float32)
        if len(validation.sample.held) == 1:  # Of a great many rows, too few are held out.
            enough = self.share * source.n_rows / FOLDS / validation.held.sum()
            chances[:-1][validation.held] = max(self.share, enough)
        self.block = block = joined([*source.each(_some_rows, chances, seed)])
        self.bins, self.binner, binned = choose_bins(encoder, block.X, counts)
        self.binned = np.ascontiguousarray(binned.T)
        self.folds = np.append(validation.sample.folds, -1).take(block.tags)
        self.held = {fold: np.flatnonzero(self.folds == fold) for fold in validation.sample.held}
        self.weights = block.row_weights if len(block.row_weights) else np.ones(len(block.targets))
        self.weights = self.weights / self.weights.mean()
        # Words and rare categories learn their own rows by heart, and would hide their errors.
        self.is_common = np.zeros(encoder.width + 1, bool)
        self.is_common[: len(self.binner.columns)], self.is_common[-1] = (
            self.binner.columns >= 0,
            True,
        )
        if Numbers.name in encoder.transforms:
            self.is_common[encoder.features_of(Numbers.name)] = True
        self.has_rare = bool(counts[~self.is_common].sum() > RARE_FEATURES * counts[-1])

    def run(self, lines: dict[Fold, np.ndarray], n_jobs: int | None) -> dict[Fold, FittedUnits]:
        """`lines` has the final weights of the fit without each fold, and under None, with all.
        Returns the same fits' units, or none if they show no gain."""
        if not ((self.bins.sizes > 1).any() and all(map(len, self.held.values()))):
            return {}
        self.lines = {fold: line * self.is_common for fold, line in lines.items()}
        most = MOST_TREES, MOST_WEIGHTS // (self.n_scores * MOST_LEAVES)
        self.plan = plan_trees(min(most), self.bins, max(2, self.n_scores), self.seed)
        self.boosters: dict[Fold, Booster] = {}
        self.ordered: dict[Fold, tuple[Bins, Binner]] = {}
        # If the rows are a sample anyway, trees from the rest of it would be no better.
        last = 0 if self.share < 1 and len(self.held) == 1 else None
        if not (
            count := self._trees_that_gain(last, n_jobs if self.binned.size > THREAD_CELLS else 1)
        ):
            return {}
        found: dict[Fold, FittedUnits] = {
            fold: self._found(fold, count) for fold in {last, *self.held}
        }
        return {None: found[last], **found}

    def _trees_that_gain(self, last: Fold, n_jobs: int | None) -> int:
        """All the folds share one count, so no fold's rows choose much for themselves. Until they
        have passed the line, only the first few grow, which keeps a fruitless search short."""
        lines = self._line_losses()
        slowness = min(self.n_scores, SLOWEST)
        most, usual = len(self.plan.seeds), USUAL_TREES * slowness
        every: list[Fold] = [*self.held]
        first = every[: -(-SCOUTING_ROWS // len(self.held[0]))]
        folds, least, count, stale, passed = first, np.inf, 0, 0, False
        for grown in range(ROUND, most + 1, ROUND):
            loss = sum(in_threads(partial(self._loss_with, grown), folds, n_jobs))
            gap = loss - sum(lines[fold] for fold in folds if fold is not None)
            if gap < 0 and not passed:
                folds, passed, least = [*dict.fromkeys([last, *self.held])], True, np.inf
                loss = sum(in_threads(partial(self._loss_with, grown), folds, n_jobs))
            wanted = PROGRESS if grown <= usual - PATIENCE * ROUND else QUICK_PROGRESS
            small = self.loss.small * sum(
                len(self.held[fold]) for fold in folds if fold is not None
            )
            stale = 0 if least - loss > wanted * max(loss, small) else stale + 1
            hopeless = not passed and gap > slowness * CATCHING_UP * max(least - loss, 0)
            if loss < least:
                least, count = loss, grown
            if stale >= PATIENCE or hopeless:
                break
        return count if passed and least < sum(lines.values()) else 0

    def _line_losses(self) -> dict[int, float]:
        """For each fold."""
        rows = np.concatenate([*self.held.values()])
        scores = [
            scores_of(self.block.X[own], self.lines[fold], 1)[0] for fold, own in self.held.items()
        ]
        line, targets = np.vstack(scores), self.block.targets[rows]
        losses = self.loss.of_line(line, targets, self.weights[rows])
        losses += LEEWAY * (self.loss.of_scores(line, targets) - losses)
        return dict(enumerate(np.bincount(self.folds[rows], losses * self.weights[rows]).tolist()))

    def _loss_with(self, count: int, fold: Fold) -> float:
        responses = self._grown(fold, count).rows.responses
        if fold is None:
            return 0.0
        rows = self.held[fold]
        losses = self.loss.of_responses(responses[rows], self.block.targets[rows])
        return float((losses * self.weights[rows]).sum())

    def _start(self, fold: Fold) -> np.ndarray:
        share = np.interp(len(self.weights), LINE_ROWS, LINE_SHARES)
        start = share * self.lines[fold]
        start[:, -1] += (1 - share) * self.loss.prior
        return start

    def _grown(self, fold: Fold, count: int) -> Booster:
        if fold not in self.boosters:
            weights = self.weights.astype(np.float32)
            if fold is not None:
                weights[self.held[fold]] = 0
            scores, targets = scores_of(self.block.X, self._start(fold), 1)[0], self.block.targets
            responses = self.loss.responses(scores, targets).astype(np.float32)
            codes = np.zeros(len(targets), np.int16) if targets.dtype.kind == "f" else targets
            rows = Rows(self.binned, codes, weights, responses)
            rows, plan, bins, binner = with_ordered_categories(
                rows, self.plan, self.bins, self.binner
            )
            self.boosters[fold], self.ordered[fold] = Booster(rows, plan), (bins, binner)
        self.boosters[fold].grow_to(count)
        return self.boosters[fold]

    def _found(self, fold: Fold, count: int) -> FittedUnits:
        (forest, values), start = self._grown(fold, count).forest(count), self._start(fold)
        weights = np.hstack([start[:, :-1], values, start[:, -1:]])
        bins, binner = self.ordered[fold]
        return FittedUnits(Units(bins, forest), binner, weights, self.has_rare)


def _some_rows(block: Block, chances: np.ndarray, seed: int) -> Block:
    """`chances` are those of each row of the validation's sample, and last, of all the others."""
    if chances[-1] == 1:
        return block
    random = np.random.default_rng([seed, len(block.rows)])
    draws = random.random(len(block.tags), np.float32)
    return block.take(np.flatnonzero(draws < chances.take(block.tags)))
