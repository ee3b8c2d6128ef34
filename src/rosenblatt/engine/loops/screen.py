"""Scores on rounded copies of the rows and weights, which show that most rows need no update.

A vector v is kept as whole numbers ṽ and a step s, with |v/s - ṽ| <= ½ in each of its d places and
‖v/s‖ <= LENGTH. So x·w lies within s s' √d (LENGTH + √d/4) of s s' x̃·w̃, and x̃·w̃ fits an int32.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.intrinsics import prefetch, span, whole_dot
from rosenblatt.engine.loops.rows import Array, Call, Index, fetch, index, norm_of, target_of

LENGTH = 32_767
# A sum of squares below this may have underflowed.
LEAST_NORM = 1e-200
# A unit keeps its step while its length in steps stays within this share of `LENGTH`.
SLACK = 0.1
# With several units most rows are needed whole, so those up to this many bytes are all fetched.
SHORT_ROW = 1_024


class Screen(NamedTuple):
    """The rounded rows and units, each with its steps; the bound, in whole numbers; and how many
    rows ahead to fetch. `doubts` counts each unit's rows in doubt, and `cleared` says which units
    the row in hand surely leaves alone."""

    rows: Array
    row_steps: Array
    units: Array
    unit_steps: Array
    bound: float
    ahead: int
    doubts: Array
    cleared: Array


@inlined(fastmath={"reassoc", "contract"})
def _round(values: Array, step: float, rounded: Array) -> float:
    """Returns the sum of the values' squares."""
    scale, norm = 1 / step, LEAST_NORM
    for j in range(index(len(values))):
        value = np.float64(values[j])
        rounded[j] = np.int32(np.rint(value * scale))
        norm += value * value
    return norm


@compiled()
def round_rows(X: Array, start: int, stop: int, rounded: Array, steps: Array) -> None:
    """A row's step is not finite if one of its values is not."""
    for i in range(index(start), index(stop)):
        steps[i] = np.sqrt(norm_of((X[i],)) + LEAST_NORM) / LENGTH
        _round(X[i], steps[i], rounded[i])


@inlined()
def round_unit(screen: Screen, weights: Array, k: Index) -> None:
    values = span(weights[k], index(0), index(weights.shape[1] - 1))
    for _ in range(2):
        norm = _round(values, screen.unit_steps[k], screen.units[k])
        most = (LENGTH * screen.unit_steps[k]) ** 2
        if (1 - SLACK) ** 2 * most < norm <= most:
            return
        screen.unit_steps[k] = np.sqrt(norm) / (LENGTH * (1 - SLACK / 2))


@inlined()
def next_in_doubt(call: Call, screen: Screen, order: Array, place: int, n_units: int | None) -> int:
    """The first place from this one on whose row may cause an update, or the end."""
    (X, targets, _), weights = call.block, call.weights
    while place < len(order):
        if place + screen.ahead < len(order):
            soon = index(order[index(place + screen.ahead)])
            fetch(screen.rows[soon], 4_096)
            prefetch(screen.row_steps, soon * 8)
            prefetch(targets, soon * targets.itemsize)
            if n_units is not None and X.strides[0] <= SHORT_ROW:
                fetch(X[soon], SHORT_ROW)
        i, clear = index(order[index(place)]), True
        row, step, code = screen.rows[i], screen.row_steps[i], targets[i] - call.first
        for k in range(index(1 if n_units is None else n_units)):
            y = target_of(code, k)
            least = (y * whole_dot(row, screen.units[k]) - screen.bound) * step
            passes = least * screen.unit_steps[k] + y * weights[k, -1] > call.settings.margin
            clear &= passes
            if n_units is not None:
                screen.cleared[k] = passes
        if not clear:
            fetch(X[i], 2_048)
            break
        place += 1
    return place
