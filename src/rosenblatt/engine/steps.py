"""The two row-by-row rules as the driver sees them: a loop to call, and when to give up."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine import loops

# Each unit of patience is an epoch or this much work, whichever is longer.
PATIENT_UPDATES = 500


class Call(NamedTuple):
    """The arguments that both compiled loops begin with."""

    block: Any
    orders: np.ndarray
    planes: tuple[np.ndarray, np.ndarray]
    first: int
    visits: int
    settings: loops.Settings
    tallies: np.ndarray
    progress: np.ndarray


@dataclass(frozen=True)
class Steps(ABC):
    """An epoch improves if its measure is below the best by the share `tolerance`."""

    settings: loops.Settings
    shuffle: bool
    threads: int
    n_iter_no_change: int | None
    tolerance: float
    batch_size: int = 1

    @property
    def joint(self) -> bool:
        return self.settings[4]

    @abstractmethod
    def run(self, call: Call, log: loops.Log) -> tuple[int, int]:
        """Run the compiled loop. Returns the epochs run and the updates logged."""

    @abstractmethod
    def measure(self, tallies: np.ndarray) -> np.ndarray:
        """What should fall from epoch to epoch."""

    @abstractmethod
    def is_final(self, tally: np.ndarray) -> bool:
        """Whether more epochs after this one would be pointless."""

    def patience(self, updates: float) -> float:
        """Epochs to wait for an improvement, when one epoch makes this many updates.

        Counting updates lets small or nearly separated data, where epochs are cheap or mistakes
        few, run on to convergence, while large noisy data stops after a few epochs.
        """
        if self.n_iter_no_change is None:
            return np.inf
        return ceil(self.n_iter_no_change * max(1, PATIENT_UPDATES / max(updates, 1)))


@dataclass(frozen=True)
class PerceptronSteps(Steps):
    def run(self, call: Call, log: loops.Log) -> tuple[int, int]:
        units = call.tallies.shape[1]
        return loops.perceptron_epochs(
            *call, None if units == 1 else units, self.joint or None, log
        )

    def measure(self, tallies: np.ndarray) -> np.ndarray:
        return tallies[:, 1]

    def is_final(self, tally: np.ndarray) -> bool:
        return not tally[1]


@dataclass(frozen=True)
class LmsSteps(Steps):
    def run(self, call: Call, log: loops.Log) -> tuple[int, int]:
        weights = call.planes[0]
        errors = np.empty((min(self.batch_size, call.orders.shape[1]), len(weights)))
        return loops.lms_epochs(*call, errors, weights, 1.0, log)

    def measure(self, tallies: np.ndarray) -> np.ndarray:
        return tallies[:, 0]

    def is_final(self, tally: np.ndarray) -> bool:
        return bool(tally[1])
