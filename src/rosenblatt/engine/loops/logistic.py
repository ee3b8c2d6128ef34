"""The delta rule on the logistic loss, whose scores are log-odds: w += η (y - p) x. For a
standardised number, p is the score itself, and the rule is ADALINE's.

Each feature has its own fixed rate η, and the weights are averaged.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.rows import (
    BEND,
    OVERLOAD,
    Array,
    Call,
    Row,
    column_of,
    index,
    logistic_errors,
    quick_score,
    row_of,
    visit,
)

# Smaller errors are saved up until they make one step of this size. On average that changes
# nothing, and with many classes it spares most of the steps.
LEAST_ERROR = 0.01


def _errors(
    row: Row, target: float, weight: float, weights: Array, rates: Array, errors: Array
) -> Any:
    """Fill in each unit's error. Returns the likelihood of the target."""


@overload(_errors, **OVERLOAD)
def _errors_for(
    row: Row, target: float, weight: float, weights: Array, rates: Array, errors: Array
) -> Any:
    def for_class(
        row: Row, target: float, weight: float, weights: Array, rates: Array, errors: Array
    ) -> float:
        return logistic_errors(row, target, weights, errors)

    def for_number(
        row: Row, target: float, weight: float, weights: Array, rates: Array, errors: Array
    ) -> float:
        error = target - quick_score(row, weights[0])
        # The error that is left after the step, so that no row, however far out, overshoots.
        errors[0] = BEND * error / (1 + BEND * weight * _reach(row, rates))
        return np.exp(-(error**2) / 2)

    return for_class if isinstance(target, types.Integer) else for_number


@inlined(fastmath={"reassoc", "contract"})
def _reach(row: Row, rates: Array) -> float:
    """How far a step for an error of 1 moves the row's own score."""
    total = rates[-1]
    for entry in range(index(len(row[0]))):
        total += rates[column_of(row, entry)] * np.float64(row[0][entry]) ** 2
    return total


@inlined(fastmath={"contract"})
def _step(row: Row, unit: Array, timed: Array, rates: Array, push: float, visits: float) -> None:
    values = row[0]
    for entry in range(index(len(values))):
        j = column_of(row, entry)
        step = push * rates[j] * values[entry]
        unit[j] += step
        timed[j] += visits * step
    unit[-1] += push * rates[-1]
    timed[-1] += visits * push * rates[-1]


@compiled()
def epochs(call: Call, rates: Array, errors: Array, saved: Array) -> tuple[int, int, int]:
    """In batches of `len(errors)` rows, whose scores need not wait for one another's steps.

    Returns the epochs run, no updates to log, and the visits.
    """
    block, orders, weights, timed, _, visits, _, tallies, progress, _ = call
    for epoch in range(len(tallies)):
        order, loss, likelihood, start = orders[epoch % len(orders)], 0.0, 1.0, 0
        while start < len(order):
            size = min(len(errors), len(order) - start)
            for place in range(size):
                row, target, weight = visit(block, order, start + place)
                chance = _errors(row, target, weight, weights, rates, errors[index(place)])
                likelihood *= max(chance, 1e-15)
            if likelihood < 1e-100:  # One logarithm serves hundreds of rows.
                loss, likelihood = loss - np.log(likelihood), 1.0
            for place in range(size):
                i = index(order[index(start + place)])
                row, weight = row_of(block[0], i), block[2][i] if len(block[2]) else 1.0
                for k in range(index(len(weights))):
                    error = errors[index(place), k]
                    if abs(error) < LEAST_ERROR:
                        saved[k] += abs(error)
                        if saved[k] < LEAST_ERROR:
                            continue
                        saved[k], error = saved[k] - LEAST_ERROR, np.copysign(LEAST_ERROR, error)
                    _step(row, weights[k], timed[k], rates, weight * error, visits)
            start, visits = start + size, visits + size
            progress[0] = start
        tallies[epoch, 0, 0] = loss - np.log(likelihood)
    return len(tallies), 0, visits
