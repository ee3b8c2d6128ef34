"""The smallest change to the predicting weights that makes given rows right."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rosenblatt.engine import loops
from rosenblatt.engine.state import State
from rosenblatt.practical.calibration import Calibration

# In log-odds: clear of rounding and of the next small update, and no more.
CUSHION = 0.25
MOST_SWEEPS = 200
# In a table this narrow every row shares the weights, so one noisy row's correction bends the
# model for all. There a correction fades as later rows are learned. With text it stays.
SHARED_WIDTH = 4_096


def correct(
    state: State,
    examples: Sequence[tuple[loops.Row, int]],
    calibration: Calibration,
    bias: bool,
    fading: np.ndarray | None,
) -> np.ndarray | None:
    """Project onto each wrong row's side in turn (Crammer et al., 2006) until all are right.

    Returns `fading` with this change added, where changes fade.
    """
    plane, unit = _lever(state)
    before = plane.copy() if plane.shape[1] <= SHARED_WIDTH else None
    for _ in range(MOST_SWEEPS * len(plane)):
        wrong = 0
        for row, code in examples:
            if is_right(state, row, code, calibration):
                continue
            wrong += 1
            rival, lead = loops.best_class(
                row, state.planes, state.share, calibration.threshold, code
            )
            moves = [(0, 2 * code - 1)] if len(plane) == 1 else [(code, 1), (rival, -1)]
            if length := len(moves) * (loops.squared_norm(row) + bias):
                step = unit * (CUSHION / calibration.scale - lead) / length
                for k, sign in moves:
                    loops.add_row(row, plane[k], sign * step, sign * step * bias)
        if not wrong:
            break
    state.changed(state.keep)
    return None if before is None else plane - before + (0 if fading is None else fading)


def is_right(state: State, row: loops.Row, code: int, calibration: Calibration) -> bool:
    return bool(loops.class_of(row, state.planes, state.share, calibration.threshold) == code)


def fade(state: State, fading: np.ndarray, rows: int) -> np.ndarray | None:
    """Take back half of the recent corrections for each row learned since. Returns the rest."""
    left = 0.5**rows if rows < 20 and np.abs(fading).max() > 1e-3 else 0.0
    plane, _ = _lever(state)
    plane -= (1 - left) * fading
    return fading * left if left else None


def _lever(state: State) -> tuple[np.ndarray, float]:
    """The array that moves the predicting weights, and the change that moves them by one."""
    return (state.planes[1], -state.visits) if state.keep == "average" else (state.planes[0], 1)
