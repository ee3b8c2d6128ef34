"""Scores on rounded copies of the rows and weights, which show that most rows need no update.

A vector v is kept as whole numbers ṽ and a step s, with |v/s - ṽ| <= ½ in each of its d places and
‖v/s‖ <= LENGTH. So x·w lies within s s' √d (LENGTH + √d/4) of s s' x̃·w̃, which fits an int32.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.intrinsics import prefetch, span, whole_dot
from rosenblatt.engine.loops.rows import Array, Index, Rows, fetch, index, norm_of, target_of

LENGTH = 32_767
# A square below this may have underflowed.
LEAST_NORM = 1e-200
# Rows up to this many bytes are asked for before they are needed.
SHORT = 2_048
AHEAD_BYTES = 2_048


class Screen(NamedTuple):
    """The rounded rows and units, each with its steps, and the bound in whole numbers. `cleared`
    says which units the row in hand surely leaves alone."""

    rows: Array
    row_steps: Array
    units: Array
    unit_steps: Array
    doubt: float
    cleared: Array


@inlined()
def _round(values: Array, rounded: Array) -> float:
    """Returns the step, which is not finite if a value is not."""
    step = np.sqrt(norm_of((values,)) + LEAST_NORM) / LENGTH
    scale = 1 / step
    for j in range(index(len(values))):
        rounded[j] = np.int32(np.rint(values[j] * scale))
    return step


@compiled()
def round_rows(X: Array, start: int, stop: int, rounded: Array, steps: Array) -> None:
    for i in range(index(start), index(stop)):
        steps[i] = _round(X[i], rounded[i])


@inlined()
def round_unit(screen: Screen, weights: Array, k: Index) -> None:
    screen.unit_steps[k] = _round(span(weights[k], index(0), index(weights.shape[1] - 1)), screen.units[k])


@inlined()
def _clears(screen: Screen, i: Index, code: int, weights: Array, margin: float) -> bool:
    """Whether row `i` surely passes the margin for every unit."""
    row, step, every = screen.rows[i], screen.row_steps[i], True
    for k in range(index(len(weights))):
        y = target_of(code, k)
        least = (y * whole_dot(row, screen.units[k]) - screen.doubt) * (step * screen.unit_steps[k])
        screen.cleared[k] = clear = least + y * weights[k, -1] > margin
        every &= clear
    return every


@inlined()
def next_in_doubt(
    screen: Screen, block: Rows, order: Array, place: int, weights: Array, first: int, margin: float
) -> int:
    """The first place from this one on whose row may cause an update, or the end."""
    X, targets, _ = block
    ahead = 2 + AHEAD_BYTES // screen.rows.strides[0]
    while place < len(order):
        if place + ahead < len(order):
            soon = index(order[index(place + ahead)])
            fetch(screen.rows[soon])
            prefetch(screen.row_steps, soon * 8)
            prefetch(targets, soon * targets.itemsize)
        i = index(order[index(place)])
        if not _clears(screen, i, targets[i] - first, weights, margin):
            fetch(X[i])
            break
        place += 1
    return place
