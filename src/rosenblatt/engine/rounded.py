"""A copy of dense rows in two bytes a number, so that an epoch reads a quarter as much.

It only tells the perceptron which rows it can pass over, so it cannot change the result.
"""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import read_only
from rosenblatt.engine.cache_lines import zeros_apart
from rosenblatt.engine.loops import screen
from rosenblatt.engine.loops.intrinsics import WHOLE_LANES
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.threads import over_rows

AHEAD_BYTES = 2_048
# The copy pays for itself from this many epochs, multiply-adds an epoch, and of those a row.
LEAST_EPOCHS = 4
LEAST_WORK = 4_000_000
LEAST_ROW = 64
# Past this width, the bound on its error leaves too many rows in doubt.
MOST_FEATURES = 10_000


def worth_rounding(X: object, n_units: int, epochs: int) -> bool:
    if not isinstance(X, np.ndarray) or epochs < LEAST_EPOCHS or X.shape[1] > MOST_FEATURES:
        return False
    return n_units * X.size >= LEAST_WORK and n_units * X.shape[1] >= LEAST_ROW


class Rounded(NamedTuple):
    """Each line of a matrix, as whole numbers times its step."""

    lines: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, threads: int = 1) -> Rounded:
        width = -(-X.shape[1] // WHOLE_LANES) * WHOLE_LANES
        lines = zeros_apart((len(X), width), np.int16)
        steps = zeros_apart((len(X),))

        def run(start: int, stop: int) -> None:
            screen.round_rows(read_only(X), start, stop, lines, steps)

        over_rows(run, len(X), X.size, threads)
        return cls(lines, steps)

    @property
    def in_range(self) -> bool:
        """True only if every value is finite and within the limit."""
        return bool(self.steps.max() * screen.LENGTH < MAX_MAGNITUDE / 2)

    def against(self, weights: np.ndarray) -> screen.Screen:
        """For one thread's units."""
        root = sqrt(weights.shape[1])  # Counting the bias covers the floats' own rounding.
        bound, ahead = root * (screen.LENGTH + root / 4), 2 + AHEAD_BYTES // self.lines.strides[0]
        units, count = Rounded.of(weights[:, :-1].copy()), len(weights)
        notes = zeros_apart((count,), np.int64), zeros_apart((count,), bool)
        return screen.Screen(*self, *units, bound, ahead, *notes)
