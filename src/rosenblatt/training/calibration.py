"""Scores to true log-odds, by Newton's method on the scores of labelled rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rosenblatt.model.log_odds import Calibration

MOST_SCORES = 30_000
FEWEST_ROWS = 2_000
# With fewer rows than this, moving a boundary would follow noise.
ROWS_TO_MOVE = 30
# With more classes than this, each has too few rows for an offset of its own.
MOST_OFFSETS = 30
# How far a class's offset is expected to lie from the one that its share of the rows gives it.
OFFSET_SPREAD = 0.4
LONGEST_STEP = 2.0


@dataclass(frozen=True)
class Scored:
    """Rows' scores, classes and weights. `independent` is how many distinct rows they are worth,
    and `shares` are the classes' shares of all the rows' weight."""

    scores: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    independent: float
    shares: np.ndarray

    def take(self, rows: np.ndarray) -> Scored:
        codes = self.codes[rows]
        independent = self.independent * len(codes) / len(self.codes)
        return Scored(self.scores[rows], codes, self.weights[rows], independent, self.shares)


def calibrate(
    rows: Scored, are_log_odds: bool, moves: bool = True, near: Calibration | None = None
) -> Calibration:
    """A scale for the evidence that the scores add to the classes' shares, and an offset for each
    class. Scores that say nothing thus leave the shares. Unless it `moves` the boundaries, there is
    only a scale. `near` is the answer on nearly the same rows, if there is one.

    The targets are softened, as by Platt (1999), so the scale is finite even if no row is wrong.
    """
    if len(rows.codes) > (most := max(FEWEST_ROWS, MOST_SCORES // rows.scores.shape[1])):
        rows = rows.take(_spread_over_classes(rows.codes, most))
    n_classes, lone = len(rows.shares), rows.scores.shape[1] == 1
    moves &= rows.independent >= ROWS_TO_MOVE
    prior = np.log(rows.shares)[:, None] * moves
    # A line for each class, so that sums over classes are sums of long lines.
    evidence = np.vstack([np.zeros((int(lone), len(rows.codes))), rows.scores.T])
    evidence -= prior * are_log_odds
    evidence -= evidence.mean(axis=0)
    unit = float(np.abs(evidence).mean()) or 1.0
    # The rows stand for all the data, so each class weighs here what it does there.
    totals = np.bincount(rows.codes, rows.weights, n_classes)
    weights = rows.weights * (rows.shares / np.where(totals > 0, totals, 1))[rows.codes]
    weights *= rows.independent / weights.sum()
    smoothing = 1 / (rows.independent + 2)
    targets = np.where(
        np.arange(n_classes)[:, None] == rows.codes, 1 - smoothing, smoothing / (n_classes - 1)
    )
    precision = OFFSET_SPREAD**-2 if are_log_odds else 1e-3
    loss = _Loss(evidence / unit, prior, targets, weights, precision)
    start = np.zeros(1 + n_classes * (moves and n_classes <= MOST_OFFSETS))
    start[0] = near.scale * unit if near else min(unit, 2.0) * are_log_odds
    found, curvature = loss.least(start)
    # Scores are taken to point the right way, so noise in the scale cannot take it to zero.
    if found[0] < (least := min(0.5 * np.sqrt(np.linalg.inv(curvature)[0, 0]), 0.5)):
        found[0] = least
        found, _ = loss.least(found, fixed=1)
    scale = float(found[0] / unit)
    offsets = prior[:, 0] * (1 - scale * are_log_odds) + (found[1:] if len(found) > 1 else 0)
    return Calibration(scale, np.diff(offsets) if lone else offsets - offsets.mean())


def _spread_over_classes(codes: np.ndarray, most: int) -> np.ndarray:
    """About `most` rows. Rare classes keep theirs, and weights restore the proportions."""
    counts = np.bincount(codes)
    chances = most / np.count_nonzero(counts) / np.maximum(counts, 1)
    return np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chances[codes])


@dataclass
class _Loss:
    """Log loss as a function of the scale, and then of the offsets, if there are any."""

    evidence: np.ndarray
    prior: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    precision: float

    def least(self, point: np.ndarray, fixed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The best point that keeps the first `fixed` numbers, and the curvature near it."""
        loss, slope, curvature = self._at(point)
        for _ in range(50):
            step = np.zeros(len(point))
            step[fixed:] = np.linalg.solve(curvature[fixed:, fixed:], -slope[fixed:])
            if -slope @ step < 1e-2:  # Within a tenth of a standard error.
                return point + step * (np.abs(step).max() < 1), curvature
            step /= max(1, np.abs(step).max() / max(LONGEST_STEP, abs(point[0])))
            while (there := self._at(point + step))[0] > loss and np.abs(step).max() > 1e-6:
                step /= 2
            point, (loss, slope, curvature) = point + step, there
        return point, curvature

    def _at(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        evidence, weights, offsets = self.evidence, self.weights, point[1:]
        logits = point[0] * evidence + (
            self.prior + offsets[:, None] if len(offsets) else self.prior
        )
        logits -= logits.max(axis=0)
        chances = np.exp(logits)
        chances /= (sums := chances.sum(axis=0))
        loss = weights @ (np.log(sums) - np.einsum("kn,kn->n", self.targets, logits))
        errors = chances - self.targets
        spread = evidence - np.einsum("kn,kn->n", chances, evidence)
        slope, curvature = np.empty(len(point)), 1e-9 * np.eye(len(point))
        slope[0] = np.einsum("kn,kn->n", errors, evidence) @ weights
        curvature[0, 0] += np.einsum("kn,kn,kn->n", chances, spread, spread) @ weights
        if len(offsets):
            slope[1:] = errors @ weights + self.precision * offsets
            curvature[0, 1:] = curvature[1:, 0] = (chances * spread) @ weights
            curvature[1:, 1:] = (
                np.diag(chances @ weights + self.precision) - (chances * weights) @ chances.T
            )
        return float(loss + self.precision * (offsets @ offsets) / 2), slope, curvature
