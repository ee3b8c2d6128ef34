"""The smallest change to the predicting weights that makes given rows right."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rosenblatt.engine import loops
from rosenblatt.engine.state import State
from rosenblatt.features.encoder import Encoder
from rosenblatt.practical.calibration import Calibration

# In log-odds: clear of rounding and of the next small update, and no more.
CUSHION = 0.25
MOST_SWEEPS = 200
# Sparse input this narrow is a table in which every row shares the weights.
SHARED_WIDTH = 4_096


def correct(
    state: State,
    examples: Sequence[tuple[loops.Row, int]],
    calibration: Calibration,
    encoder: Encoder,
    bias: bool,
) -> np.ndarray | None:
    """Project onto each wrong row's side in turn (Crammer et al., 2006) until all are right.

    A row with words is moved by those alone, which leaves unlike rows as they were. Returns the
    change to the shared weights, if any, which should `fade`.
    """
    (plane, unit), shared, own = _lever(state), shared_places(encoder), _own_places(encoder)
    before = plane[:, shared]
    for _ in range(MOST_SWEEPS * len(plane)):
        wrong = 0
        for row, code in examples:
            if is_right(state, row, code, calibration):
                continue
            wrong += 1
            rival, lead = loops.best_class(
                row, state.planes, state.share, calibration.threshold, code
            )
            handle, lift = row, float(bias)
            if len(row) == 2 and row[0][rare := (row[1] >= own.start) & (row[1] < own.stop)].any():
                handle, lift = (row[0][rare], row[1][rare]), 0.0
            moves = [(0, 2 * code - 1)] if len(plane) == 1 else [(code, 1), (rival, -1)]
            if length := len(moves) * (loops.squared_norm(handle) + lift):
                step = unit * (CUSHION / calibration.scale - lead) / length
                for k, sign in moves:
                    loops.add_row(handle, plane[k], sign * step, sign * step * lift)
        if not wrong:
            break
    state.changed(state.keep)
    change = plane[:, shared] - before
    return change if change.any() else None


def is_right(state: State, row: loops.Row, code: int, calibration: Calibration) -> bool:
    return bool(loops.class_of(row, state.planes, state.share, calibration.threshold) == code)


def fade(state: State, encoder: Encoder, fading: np.ndarray, rows: int) -> np.ndarray | None:
    """Take back half of the recent corrections for each row learned since. Returns the rest.

    One noisy row's correction to weights that all rows share would bend the model for good.
    """
    left = 0.5**rows if rows < 20 and np.abs(fading).max() > 1e-3 else 0.0
    plane, _ = _lever(state)
    plane[:, shared_places(encoder)] -= (1 - left) * fading
    state.changed(state.keep)
    return fading * left if left else None


def shared_places(encoder: Encoder) -> np.ndarray:
    """The weights of numbers and categories, and the bias."""
    own = _own_places(encoder)
    return np.concatenate([np.arange(own.start), np.arange(own.stop, encoder.width + 1)])


def _own_places(encoder: Encoder) -> slice:
    wide = encoder.wide
    return wide if wide.stop - wide.start > SHARED_WIDTH else slice(0, 0)


def _lever(state: State) -> tuple[np.ndarray, float]:
    """The array that moves the predicting weights, and the change that moves them by one."""
    return (state.planes[1], -state.visits) if state.keep == "average" else (state.planes[0], 1)
