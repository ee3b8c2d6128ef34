"""The logistic delta rule where a feature has weights for only some of the classes."""

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.rows import (
    Array,
    Call,
    Row,
    column_of,
    index,
    softmax_errors,
    visit,
)

# Where each feature's weights start, with the bias as the last feature, and each weight's class.
Lists = tuple[Array, Array]

# A row with a smaller error waits until such errors make one step of this size.
LEAST_ERROR = 0.01


@inlined()
def _entry(row: Row, place: int, bias: int) -> tuple[np.uintp, float]:
    """A row's feature and its value, or just past the row's end, the bias."""
    if place == len(row[0]):
        return index(bias), 1.0
    return column_of(row, index(place)), float(row[0][index(place)])


@compiled(fastmath={"contract"})
def epochs(call: Call, lists: Lists, rates: Array, errors: Array) -> tuple[int, int, int]:
    """The weights are in one line. Returns the epochs run, no updates to log, and the visits."""
    block, orders, lines, timed_lines, _, visits, _, tallies, _, _ = call
    (starts, classes), weights, timed, saved = lists, lines[0], timed_lines[0], 0.0
    for epoch in range(len(tallies)):
        order = orders[epoch % len(orders)]
        for visited in range(len(order)):
            row, code, push = visit(block, order, visited)
            errors[:] = 0.0
            for place in range(len(row[0]) + 1):
                j, value = _entry(row, place, len(rates) - 1)
                for at in range(index(starts[j]), index(starts[j + index(1)])):
                    errors[classes[at]] += value * weights[at]
            tallies[epoch, 0, 0] -= np.log(max(softmax_errors(errors, code), 1e-15))
            visits += 1
            if errors[code] < LEAST_ERROR:
                saved += errors[code]
                if saved < LEAST_ERROR:
                    continue
                saved, push = saved - LEAST_ERROR, push * LEAST_ERROR / errors[code]
            for place in range(len(row[0]) + 1):
                j, value = _entry(row, place, len(rates) - 1)
                value *= push * rates[j]
                for at in range(index(starts[j]), index(starts[j + index(1)])):
                    step = value * errors[classes[at]]
                    weights[at] += step
                    timed[at] += (visits - 1) * step
    return len(tallies), 0, visits
