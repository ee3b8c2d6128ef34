"""L1 and L2 penalties, which shrink every weight at every step, at a cost in the row's non-zeros.

The stored weights are the true ones over a scale, so L2 only changes the scale. L1 is the
cumulative penalty of Tsuruoka, Tsujii and Ananiadou (2009), and a weight takes the cuts of the
steps that it sat out when it next moves. `step` counts the visits since the last `fold`, which
puts the true weights back. In between, the average's clock runs at the pace of the scale.
"""

from math import copysign
from typing import NamedTuple

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.rows import (
    Array,
    Index,
    Row,
    Settings,
    add_row,
    column_of,
    index,
    quick_dot,
)

# The schedule's columns. After each step: the scale; the sum of the scales; the sum of the L1 cuts
# to a stored weight; and the sum of those cuts, each times the clock before it.
SCALE, CLOCK, CUTS, TIMED_CUTS = range(4)


class Shrinkage(NamedTuple):
    """`cut` is what L1 takes from a true weight in a step. The rest are like the weights in shape,
    and are empty without L1: what each weight has `received` of it, with all that was due at the
    last fold in the bias's place; and the step up to which it has, and `CUTS` at that step."""

    schedule: Array
    cut: float
    received: Array
    settled_step: Array
    settled_cuts: Array


@inlined(fastmath={"reassoc", "contract"})
def shrunk_score(row: Row, weights: Array, k: Index, step: int, penalty: Shrinkage) -> float:
    unit, now, values = weights[k], penalty.schedule[index(step)], row[0]
    if not penalty.cut:
        return now[SCALE] * quick_dot(row, unit) + unit[-1]
    total, cuts, settled = 0.0, now[CUTS], penalty.settled_cuts[k]
    for place in range(index(len(values))):
        j = column_of(row, place)
        size = abs(unit[j]) - (cuts - settled[j])
        total += values[place] * copysign(size if size > 0 else 0.0, unit[j])
    return now[SCALE] * total + unit[-1]


@inlined()
def _settle(
    unit: Array, timed: Array, k: Index, j: Index, step: int, start: int, penalty: Shrinkage
) -> None:
    """Give a weight the cuts of the steps that it sat out. `start` is the visits at the fold."""
    schedule, since, size = penalty.schedule, index(penalty.settled_step[k, j]), abs(unit[j])
    if not size:
        return
    then, last, rest = schedule[since], index(step), 0.0
    if schedule[last, CUTS] - then[CUTS] > size:  # Find the last step that it outlasted.
        last, beyond = since, index(step)
        while beyond - last > 1:
            middle = (last + beyond) >> index(1)
            if schedule[middle, CUTS] - then[CUTS] > size:
                beyond = middle
            else:
                last = middle
        rest = size - (schedule[last, CUTS] - then[CUTS])
    now, sign = schedule[last], copysign(1.0, unit[j])
    taken = size if rest else now[CUTS] - then[CUTS]
    unit[j] -= sign * taken
    timed[j] -= sign * (start * taken + now[TIMED_CUTS] - then[TIMED_CUTS] + now[CLOCK] * rest)
    partly = rest * schedule[last + index(1), SCALE] if rest else 0.0
    penalty.received[k, j] -= sign * (penalty.cut * (last - since) + partly)


@compiled()
def shrunk_update(
    row: Row,
    weights: Array,
    timed: Array,
    k: Index,
    push: float,
    visits: int,
    settings: Settings,
    step: int,
    penalty: Shrinkage,
) -> None:
    """Shrink by L2, add the row, and take what L1 is owed from the weights that moved."""
    unit, behind, start, after = weights[k], timed[k], visits - step, penalty.schedule[step + 1]
    entries = index(len(row[0]) if penalty.cut else 0)
    for place in range(entries):
        _settle(unit, behind, k, column_of(row, place), step, start, penalty)
    clock, scale = start + penalty.schedule[step, CLOCK], after[SCALE]
    move, bias_move = settings.rate * push / scale, settings.bias_rate * push
    add_row(row, unit, move, bias_move)
    if settings.averages:
        add_row(row, behind, clock * move, visits * bias_move)
    for place in range(entries):
        j, received = column_of(row, place), penalty.received[k]
        sign = copysign(1.0, unit[j])
        owed = received[-1] + penalty.cut * (step + 1) + sign * received[j]
        taken = sign * min(abs(unit[j]), owed * (1 / scale))
        unit[j] -= taken
        behind[j] -= clock * taken
        received[j] -= taken * scale
        penalty.settled_step[k, j], penalty.settled_cuts[k, j] = step + 1, after[CUTS]


@compiled()
def fold(weights: Array, timed: Array, visits: int, step: int, penalty: Shrinkage) -> None:
    """Put back the true weights, and timed sums by the plain clock. `step` then starts from 0."""
    scale, clock = penalty.schedule[step, SCALE], penalty.schedule[step, CLOCK]
    lag = visits * (scale - 1) + (step - clock)
    for k in range(index(len(weights))):
        unit, behind = weights[k], timed[k]
        if penalty.cut:
            for j in range(index(len(unit) - 1)):
                _settle(unit, behind, k, j, step, visits - step, penalty)
                penalty.settled_step[k, j], penalty.settled_cuts[k, j] = 0, 0.0
            penalty.received[k, -1] += penalty.cut * step
        for j in range(index(len(unit) - 1)):
            behind[j] += lag * unit[j]
            unit[j] *= scale
