"""Least mean squares (Widrow and Hoff, 1960): w += η Σ (y - w·x - b) x, over a batch."""

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.rows import (
    Array,
    Call,
    Log,
    Row,
    Settings,
    column_of,
    follow,
    index,
    norm_of,
    record,
    row_of,
    target_of,
    update,
    visit,
)
from rosenblatt.limits import BLOWN_UP

_LANES = np.eye(4)


@inlined()
def _error(row: Row, unit: Array, y: float) -> float:
    """y - w·x - b. Every bit of it reaches the weights, so dense and sparse rows add their terms
    in the same order: four running sums, by column modulo four."""
    values, a, b, c, d = row[0], 0.0, 0.0, 0.0, 0.0
    whole = index(len(values) & -4 if len(row) == 1 else 0)
    for group in range(whole >> index(2)):
        j = group << index(2)
        a += values[j] * unit[j]
        b += values[j + index(1)] * unit[j + index(1)]
        c += values[j + index(2)] * unit[j + index(2)]
        d += values[j + index(3)] * unit[j + index(3)]
    for place in range(whole, index(len(values))):
        j = column_of(row, place)
        term, lane = values[place] * unit[j], _LANES[j & index(3)]
        a, b, c, d = a + term * lane[0], b + term * lane[1], c + term * lane[2], d + term * lane[3]
    return y - ((a + b) + (c + d) + unit[-1])


@compiled()
def epochs(
    call: Call, errors: Array, read: Array, scale: float, log: Log, lead: Array | None
) -> tuple[int, int, int]:
    """In batches of `len(errors)` rows. Returns the epochs run, the updates made, and the visits.

    Errors come from the weights `read`, against `scale` times the targets. If those are not the
    weights that step, this sums a gradient. A unit's tally is ½Σe², and 1 if it blew up.
    """
    block, orders, weights, timed, first, visits, settings, tallies, progress, _ = call
    logged = 0
    for epoch in range(len(tallies)):
        order, tally = orders[epoch % len(orders)], tallies[epoch]
        start, blown = 0, False
        while start < len(order):
            size = min(len(errors), len(order) - start)
            for place in range(size):
                row, target, weight = visit(block, order, start + place)
                progress[0] = start + place
                if lead is not None:
                    seen = follow(row, target, weights, timed, visits + place, lead)
                    visits = visits if seen else 0
                for k in range(index(len(weights))):
                    error = _error(row, read[k], scale * target_of(target, first + np.intp(k)))
                    if scale and not abs(error) < BLOWN_UP:
                        tally[k, 1], error, blown = 1.0, 0.0, True
                    tally[k, 0] += 0.5 * weight * error * error
                    errors[index(place), k] = weight * error
            for place in range(size):
                row = row_of(block[0], index(order[index(start + place)]))
                for k in range(index(len(weights))):
                    update(row, weights, timed, k, errors[index(place), k], visits, settings)
            start, visits = start + size, visits + size
            logged = record(log, logged, epoch, order[start - 1], weights)
        if blown:
            return epoch + 1, logged, visits
    return len(tallies), logged, visits


@compiled()
def learn_one(
    row: Row,
    target: float,
    stack: Array,
    visits: int,
    values: Settings,
    limit: float,
    lead: Array | None,
) -> tuple[float, int, int]:
    """Returns ½e²; 1 if it blew up, or -1 if the row is refused; and the visits."""
    if not norm_of(row) < limit:
        return 0.0, -1, visits
    weights, timed, loss = stack[0], stack[1], 0.0
    if lead is not None:
        visits = follow(row, target, weights, timed, visits, lead)
    for k in range(len(weights)):
        error = _error(row, weights[k], target_of(target, k + (len(weights) == 1)))
        if not abs(error) < BLOWN_UP:
            return BLOWN_UP**2, 1, visits + 1
        update(row, weights, timed, k, error, visits, Settings(*values))
        loss += 0.5 * error * error
    return loss, 0, visits + 1
