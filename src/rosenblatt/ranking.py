"""How well probabilities put the rows of one class above those of the other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Log-odds are counted in steps this fine, so any number of rows takes bounded memory.
STEPS = 256
MOST_LOG_ODDS = 40
TOP_SHARE = 0.1
BINS, BIN_ROWS = 10, 20


@dataclass(frozen=True, eq=False)
class Ranking:
    """`counts` has a line for the other class and one for the `positive`, which is a class's code.
    Its columns are the rising `levels` of the positive class's log-odds, in steps."""

    positive: int
    levels: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, probabilities: np.ndarray, positive: int) -> Ranking:
        with np.errstate(divide="ignore", over="ignore"):
            log_odds = np.log(probabilities[:, positive] / probabilities[:, 1 - positive])
        log_odds = log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        places = np.floor((log_odds + MOST_LOG_ODDS) * STEPS).astype(np.intp)
        size = 2 * MOST_LOG_ODDS * STEPS + 1
        counts = np.bincount(places + size * (truth == positive), minlength=2 * size)
        filled = np.flatnonzero((counts := counts.reshape(2, size)).any(axis=0))
        return cls(positive, filled - MOST_LOG_ODDS * STEPS, counts[:, filled])

    def __add__(self, other: Ranking) -> Ranking:
        levels = np.union1d(self.levels, other.levels)
        counts = np.zeros((2, len(levels)), np.int64)
        for part in self, other:
            counts[:, np.searchsorted(levels, part.levels)] += part.counts
        return Ranking(self.positive, levels, counts)

    def about(self, positive: int) -> Ranking:
        if positive == self.positive:
            return self
        return Ranking(positive, -1 - self.levels[::-1], self.counts[::-1, ::-1])

    @cached_property
    def flagged(self) -> np.ndarray:
        """The false and the true positives, as the threshold falls from above all the rows."""
        return np.pad(self.counts[:, ::-1].cumsum(axis=1), [(0, 0), (1, 0)])

    @property
    def has_both(self) -> bool:
        return bool(self.flagged[:, -1].all())

    @property
    def probabilities(self) -> np.ndarray:
        return 1 / (1 + np.exp(-(self.levels + 0.5) / STEPS))

    @property
    def auc(self) -> float:
        """The chance that a positive row ranks above another. A tie counts as half."""
        false, true = self.flagged / self.flagged[:, -1:]
        return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)

    @property
    def precisions(self) -> np.ndarray:
        return self.flagged[1, 1:] / self.flagged[:, 1:].sum(axis=0)

    @property
    def average_precision(self) -> float:
        return float(self.counts[1, ::-1] @ self.precisions / self.flagged[1, -1])

    @property
    def lift(self) -> float:
        """How many times commoner positives are in the top tenth than in all the rows."""
        rows, true = self.flagged.sum(axis=0), self.flagged[1]
        return float(np.interp(TOP_SHARE * rows[-1], rows, true) / (TOP_SHARE * true[-1]))

    def calibration(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For bins of rows: their mean probability, the share that are positive, and their count.

        Bins are even in a blend of rank and probability, so neither a crowd of sure rows nor a
        thin tail takes them all.
        """
        rows, chances = self.counts.sum(axis=0), self.probabilities
        ranks = (rows.cumsum() - rows / 2) / rows.sum()
        along = (ranks + (chances - chances[0]) / (np.ptp(chances) or 1)) / 2
        count = np.clip(rows.sum() // BIN_ROWS, 2, BINS)
        bins = np.unique((along * count).astype(int), return_inverse=True)[1]
        predicted, true, total = (
            np.bincount(bins, x) for x in (rows * chances, self.counts[1], rows)
        )
        return predicted / total, true / total, total

    def confusion_at(self, log_odds: float) -> np.ndarray:
        """In the classes' order, if rows are positive from these log-odds up."""
        flagged = self.counts[:, self.levels >= round(log_odds * STEPS)].sum(axis=1)
        confusion = np.column_stack([self.flagged[:, -1] - flagged, flagged])
        return confusion if self.positive else confusion[::-1, ::-1]
