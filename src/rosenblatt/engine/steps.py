"""The row-by-row rules as the driver sees them: a loop to call, and when to stop."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from rosenblatt.engine.loops import lms, logistic, perceptron
from rosenblatt.engine.loops.rows import BEND, Call, Log, Settings
from rosenblatt.engine.penalty import Penalty
from rosenblatt.engine.state import State, StopReason

# Each unit of patience is an epoch or this much work, whichever is longer.
PATIENT_UPDATES = 500
# A weight has settled once its feature's squares, times the rate, add up to this many margins.
SETTLING = 5.0
# Short dense rows would wait on each other's steps. A few at once are as stable, and faster.
DENSE_BATCH = 4


@dataclass(frozen=True, eq=False)
class Steps(ABC):
    """An epoch improves if its measure is below the best by the share `tolerance`. An average that
    `follows` begins afresh when the rows change, and one that `averages_tail` whenever the epochs
    have doubled, unless the end is near."""

    settings: Settings
    shuffle: bool
    threads: int
    n_iter_no_change: int | None = None
    tolerance: float = 0.0
    batch_size: int = 1
    follows: bool = False
    averages_tail: bool = False

    @abstractmethod
    def run(self, call: Call, log: Log, lead: np.ndarray | None) -> tuple[int, int, int]:
        """Run the compiled loop. Returns the epochs run, the updates logged, and the visits."""

    @abstractmethod
    def record(self, state: State, tallies: np.ndarray, n_rows: int) -> None:
        """Add these epochs' lines of (loss, mistakes) to the history."""

    def verdict(self, tally: np.ndarray, average_fits: Callable[[], bool]) -> StopReason | None:
        """Why training should stop after this epoch, patience aside."""
        return None

    def is_final(self, tally: np.ndarray) -> bool:
        """Whether a run of epochs must end with this one, for a `verdict`."""
        return False

    def patience(self, state: State, n_rows: int) -> float:
        """Epochs to wait for an improvement."""
        return self._patience(n_rows)

    def units_a_feature(self, state_lines: int) -> int:
        """About how many weights each value of a row meets."""
        return state_lines

    def settling_rates(self) -> np.ndarray | float | None:
        """A weight settles as 1 - exp(-this times its feature's squares), if the rule knows."""
        return None

    def _patience(self, updates: float) -> float:
        """Counting updates lets small or nearly separated data, where epochs are cheap or mistakes
        few, run on to convergence, while large noisy data stops after a few epochs."""
        if self.n_iter_no_change is None:
            return np.inf
        return ceil(self.n_iter_no_change * max(1, PATIENT_UPDATES / max(updates, 1)))

    def _watch(self, state: State, measures: np.ndarray) -> None:
        for measure in measures.tolist():
            state.stale += 1
            if measure < state.best * (1 - self.tolerance):
                state.best, state.stale = measure, 0


@dataclass(frozen=True, eq=False)
class PerceptronSteps(Steps):
    """With `average_must_fit`, a clean epoch is not enough: the average trails the last weights,
    and must get every row right too. The loop counts `budget[0]` down with each update."""

    average_must_fit: bool = False
    aggressive: bool = False
    penalty: Penalty | None = None
    budget: np.ndarray | None = None

    def run(self, call: Call, log: Log, lead: np.ndarray | None) -> tuple[int, int, int]:
        units, joint = call.tallies.shape[1], self.settings.joint or None
        penalty = self.penalty and self.penalty.shrinkage(call.first, call.weights.shape)
        extras = self.aggressive or None, penalty, self.budget, call.screen
        return perceptron.epochs(call, None if units == 1 else units, joint, log, lead, *extras)

    def record(self, state: State, tallies: np.ndarray, n_rows: int) -> None:
        state.losses += tallies[:, 0].tolist()
        state.mistakes += tallies[:, 1].astype(int).tolist()
        state.updates += int(tallies[:, 1].sum())
        self._watch(state, tallies[:, 1])

    def verdict(self, tally: np.ndarray, average_fits: Callable[[], bool]) -> StopReason | None:
        if self._is_spent():
            return "max_updates"
        done = self.is_final(tally) and (not self.average_must_fit or average_fits())
        return "converged" if done else None

    def is_final(self, tally: np.ndarray) -> bool:
        return self._is_spent() or not (tally[1] or self.penalty)

    def _is_spent(self) -> bool:
        return self.budget is not None and not self.budget[0]

    def patience(self, state: State, n_rows: int) -> float:
        # A penalty never lets training converge, so few mistakes are no reason to wait.
        return self._patience(n_rows if self.penalty else state.best)

    def settling_rates(self) -> float | None:
        settings = self.settings
        return settings.rate / (SETTLING * settings.margin) if settings.margin else None


class LmsSteps(Steps):
    def run(self, call: Call, log: Log, lead: np.ndarray | None) -> tuple[int, int, int]:
        errors = np.empty((min(self.batch_size, call.orders.shape[1]), len(call.weights)))
        return lms.epochs(call, errors, call.weights, 1.0, log, lead)

    def record(self, state: State, tallies: np.ndarray, n_rows: int) -> None:
        state.losses += (tallies[:, 0] / n_rows).tolist()
        self._watch(state, tallies[:, 0])

    def verdict(self, tally: np.ndarray, average_fits: Callable[[], bool]) -> StopReason | None:
        return "diverged" if self.is_final(tally) else None

    def is_final(self, tally: np.ndarray) -> bool:
        return bool(tally[1])


@dataclass(frozen=True, eq=False)
class LogisticSteps(Steps):
    """`rates` has one for each feature, and the bias's last. It runs all its epochs."""

    rates: np.ndarray = field(kw_only=True)

    def run(self, call: Call, log: Log, lead: np.ndarray | None) -> tuple[int, int, int]:
        (X, targets, _), units = call.block, len(call.weights)
        # A number's error has no bound, so its steps are taken one at a time.
        batched = isinstance(X, np.ndarray) and targets.dtype.kind != "f"
        errors = np.empty((DENSE_BATCH if batched else 1, units))
        return logistic.epochs(call, self.rates, errors, np.zeros(units))

    def record(self, state: State, tallies: np.ndarray, n_rows: int) -> None:
        state.losses += (tallies[:, 0] / n_rows).tolist()

    def settling_rates(self) -> np.ndarray:
        return self.rates * BEND
