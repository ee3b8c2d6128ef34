"""The operations on one row that every rule is made of."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from rosenblatt.compiled import INLINED, compiled, inlined
from rosenblatt.engine.loops.intrinsics import LANES, prefetch, span, vector_dot

Array = np.ndarray
# Numba tells these apart while it compiles, which a type checker cannot follow.
Matrix = Any
Row = tuple[Array, ...]
Index = Any
# X, the targets and the rows' weights, which are empty if all are 1.
Rows = tuple[Matrix, Array, Array]
# (epoch, row) and the weights after it, for each update
Log = tuple[Array, Array] | None


class Settings(NamedTuple):
    rate: float
    bias_rate: float
    margin: float = 0.0
    # The y that a score exactly on the margin is right for, or 0 for neither.
    tie: float = 0.0
    joint: bool = False
    averages: bool = False


class Call(NamedTuple):
    """What every epoch loop is given. It runs an epoch for each line of `tallies`, which gets each
    unit's loss and mistakes, and notes its place in `progress` for the scout. Only the perceptron
    uses a `screen`."""

    block: Rows
    orders: Array
    weights: Array
    timed: Array
    first: int
    visits: int
    settings: Settings
    tallies: Array
    progress: Array
    screen: Any = None


index = np.uintp  # Unsigned, so that Numba leaves out the test for negative indices.
OVERLOAD: Any = {"jit_options": INLINED, "strict": False}

ROUNDING = 1e-11  # Far above a sum's relative error, far below most scores.
AHEAD = 16
ROW_START = 1_024  # In bytes. From there, the processor follows a long row by itself.
# The logistic loss's greatest curvature. The squared error is scaled to it, so one rate suits both.
BEND = 0.25
SIGNS = np.array([-1.0, 1.0])  # A table, since a branch on the label is a coin toss.
# An average is dropped once it has made this many more mistakes than the last weights, beyond an
# allowance for each row. One row in a few is enough to tell.
STALE_MISTAKES = 20.0
ALLOWANCE = 0.01
COMPARED_EVERY = 4


# The only code that knows dense from sparse, and classes from numbers.


def row_of(X: Matrix, i: Index) -> Row: ...  # type: ignore[empty-body]
def column_of(row: Row, place: Index) -> Index: ...
def fetch_row(X: Matrix, soon: Index, later: Index) -> None: ...
def target_of(target: float, unit: Index) -> float: ...  # type: ignore[empty-body]


@overload(target_of, **OVERLOAD)
def _target_of(target: float, unit: Index) -> Any:
    """A number as it is, or ±1 for whether a class is the one that `unit` learns."""
    if isinstance(target, types.Integer):
        return lambda target, unit: SIGNS[index(target == np.intp(unit))]
    return lambda target, unit: target


@overload(row_of, **OVERLOAD)
def _row_of(X: Matrix, i: Index) -> Any:
    def sparse(X: Matrix, i: Index) -> Row:
        start, stop = index(X[2][i]), index(X[2][i + index(1)])
        return span(X[0], start, stop), span(X[1], start, stop)

    def dense(X: Matrix, i: Index) -> Row:
        return (span(X[i], index(0), index(X.shape[1])),)

    return dense if isinstance(X, types.Array) else sparse


@overload(column_of, **OVERLOAD)
def _column_of(row: Row, place: Index) -> Any:
    if len(row) == 1:
        return lambda row, place: place
    return lambda row, place: index(row[1][place])


@overload(fetch_row, **OVERLOAD)
def _fetch_row(X: Matrix, soon: Index, later: Index) -> Any:
    def sparse(X: Matrix, soon: Index, later: Index) -> None:
        prefetch(X[2], later * X[2].itemsize)
        values, indices = row_of(X, soon)
        fetch(values, ROW_START)
        fetch(indices, ROW_START)

    def dense(X: Matrix, soon: Index, later: Index) -> None:
        fetch(X[soon], ROW_START)

    return dense if isinstance(X, types.Array) else sparse


@inlined()
def fetch(array: Array, most_bytes: int) -> None:
    size, offset = min(len(array) * array.itemsize, most_bytes), 0
    while offset < size:
        prefetch(array, offset)
        offset += 64
    prefetch(array, size - 1)


@inlined()
def fetch_share(values: Array, share: Index, shares: int) -> None:
    """Ask for one share of a long row, so that its wait is spread over the work of many units."""
    lines = len(values) * values.itemsize // 64
    for line in range(np.intp(share) * lines // shares, (np.intp(share) + 1) * lines // shares):
        prefetch(values, line * 64)


@inlined()
def fetch_weights(row: Row, unit: Array) -> None:
    for place in range(index(len(row[0]))):
        prefetch(unit, column_of(row, place) * index(8))


@inlined()
def row_at(block: Rows, i: Index) -> tuple[Row, Any, Any]:
    """A row with its target and weight."""
    X, targets, row_weights = block
    return row_of(X, i), targets[i], row_weights[i] if len(row_weights) else 1.0


@inlined()
def visit(block: Rows, order: Array, place: int) -> tuple[Row, Any, float]:
    """The row at `place`. Shuffled training waits on memory, so this also asks for the rows to
    come."""
    X, targets, row_weights = block
    if place + 2 * AHEAD < len(order):
        soon = index(order[index(place + AHEAD)])
        fetch_row(X, soon, index(order[index(place + 2 * AHEAD)]))
        prefetch(targets, soon * targets.itemsize)
        if len(row_weights):
            prefetch(row_weights, soon * 8)
    return row_at(block, index(order[index(place)]))


@inlined()
def ordered_dot(row: Row, unit: Array) -> float:
    """The textbook's sum, left to right. Zeros change nothing, so dense equals sparse."""
    values, total = row[0], 0.0
    for place in range(index(len(values))):
        total += values[place] * unit[column_of(row, place)]
    return total


@inlined(fastmath={"reassoc", "contract"})
def quick_dot(row: Row, unit: Array) -> float:
    """w·x, summed in any order."""
    values, total = row[0], 0.0
    if len(row) == 1 and len(values) >= LANES:
        return vector_dot(values, unit)[0]
    for place in range(index(len(values))):
        total += values[place] * unit[column_of(row, place)]
    return total


@inlined()
def quick_score(row: Row, unit: Array) -> float:
    return quick_dot(row, unit) + unit[-1]


@inlined()
def rough_score(row: Row, unit: Array) -> tuple[float, float]:
    """w·x + b summed in any order, and how far that may be from the ordered sum."""
    if len(row) == 2 or len(row[0]) < LANES:
        return ordered_dot(row, unit) + unit[-1], -1.0
    total, size = vector_dot(row[0], unit)
    return total + unit[-1], size * ROUNDING


@inlined()
def score_of(row: Row, unit: Array, level: float) -> float:
    """w·x + b, on the same side of `level` as the ordered sum, on every path and processor."""
    score, doubt = rough_score(row, unit)
    return ordered_dot(row, unit) + unit[-1] if abs(score - level) <= doubt else score


@inlined()
def add_row(row: Row, unit: Array, step: float, bias_step: float) -> None:
    values = row[0]
    for place in range(index(len(values))):
        unit[column_of(row, place)] += step * values[place]
    unit[-1] += bias_step


@inlined(fastmath={"reassoc", "contract"})
def norm_of(row: Row) -> float:
    values, total = row[0], 0.0
    for place in range(index(len(values))):
        total += np.float64(values[place]) ** 2
    return total


@inlined()
def update(
    row: Row, weights: Array, timed: Array, k: Index, push: float, visits: int, settings: Settings
) -> None:
    step, bias_step = settings.rate * push, settings.bias_rate * push
    add_row(row, weights[k], step, bias_step)
    if settings.averages:
        add_row(row, timed[k], visits * step, visits * bias_step)


@inlined()
def best_unit(row: Row, weights: Array, skip: int) -> tuple[int, float]:
    """The first unit with the highest score, other than `skip`, and that score."""
    best, top, top_doubt = -1, 0.0, 0.0
    for k in range(len(weights)):
        if k != skip:
            score, doubt = rough_score(row, weights[k])
            if best >= 0 and abs(score - top) <= doubt + top_doubt:
                score, top = exact_score(row, weights[k]), exact_score(row, weights[best])
            if best < 0 or score > top:
                best, top, top_doubt = k, score, doubt
    return best, top


@compiled()
def exact_score(row: Row, unit: Array) -> float:
    return ordered_dot(row, unit) + unit[-1]


@inlined()
def record(log: Log, logged: int, epoch: int, i: int, weights: Array) -> int:
    if log is not None:
        log[0][logged, 0], log[0][logged, 1] = epoch, i
        for k in range(len(weights)):
            for j in range(weights.shape[1]):
                log[1][logged, k, j] = weights[k, j]
    return logged + 1


@inlined(fastmath={"contract"})
def _decay(x: float) -> float:
    """exp(x) for x <= 0, to within 1e-6: several times as fast as the library's, since it is
    inlined, and the same on every platform."""
    t = max(x, -30.0) / 64
    power = 1 + t + t * t * (1 / 2 + t * (1 / 6) + t * t * (1 / 24))
    for _ in range(6):
        power *= power
    return power


@inlined()
def logistic_errors(row: Row, code: int, weights: Array, errors: Array) -> float:
    """Fill in y - p for each unit. Returns the probability of the true class."""
    if len(weights) == 1:
        score = quick_score(row, weights[0])
        odds = _decay(-abs(score))
        errors[0] = code - (1.0 if score >= 0 else odds) / (1 + odds)
        return 1 - abs(errors[0])
    for k in range(index(len(weights))):
        errors[k] = quick_score(row, weights[k])
    return softmax_errors(errors, code)


@inlined()
def softmax_errors(errors: Array, code: int) -> float:
    """Turn each class's score into y - p. Returns the probability of the true class."""
    top, total = -np.inf, 0.0
    for k in range(index(len(errors))):
        top = max(top, errors[k])
    for k in range(index(len(errors))):
        errors[k] = _decay(errors[k] - top)
        total += errors[k]
    share = -1 / total
    for k in range(index(len(errors))):
        errors[k] *= share
    errors[code] += 1
    return 1 - errors[code]


@inlined()
def kept_score(row: Row, unit: Array, behind: Array, share: float) -> float:
    """The ordered score under unit - share * behind."""
    if share == 0.0:
        return ordered_dot(row, unit) + unit[-1]
    values, score = row[0], 0.0
    for place in range(index(len(values))):
        j = column_of(row, place)
        score += values[place] * (unit[j] - share * behind[j])
    return score + (unit[-1] - share * behind[-1])


@compiled()
def predicted(row: Row, weights: Array, timed: Array, share: float) -> int:
    """The class under weights - share * timed, or -1 if a score is not finite."""
    best, top = -1, -np.inf
    for k in range(len(weights)):
        score = kept_score(row, weights[k], timed[k], share)
        if not np.isfinite(score):
            return -1
        if score > top:
            best, top = k, score
    return int(top >= 0) if len(weights) == 1 else best


def _advantage(row: Row, target: float, weights: Array, timed: Array, share: float) -> Any: ...


@overload(_advantage, **OVERLOAD)
def _advantage_for(row: Row, target: float, weights: Array, timed: Array, share: float) -> Any:
    """How much better the last weights do on a row than their average, from -1 to 1."""

    def for_class(row: Row, target: float, weights: Array, timed: Array, share: float) -> float:
        last_is_right = predicted(row, weights, timed, 0.0) == target
        return 1.0 * last_is_right - (predicted(row, weights, timed, share) == target)

    def for_number(row: Row, target: float, weights: Array, timed: Array, share: float) -> float:
        last = (target - kept_score(row, weights[0], timed[0], 0.0)) ** 2
        average = (target - kept_score(row, weights[0], timed[0], share)) ** 2
        return (average - last) / (average + last) if average + last else 0.0

    return for_class if isinstance(target, types.Integer) else for_number


@compiled()
def follow(row: Row, target: float, weights: Array, timed: Array, visits: int, lead: Array) -> int:
    """Begin the average afresh if the last weights keep beating it, as they do after a change
    (Page's cumulative sum, 1954). `lead[0]` holds that sum. Returns the visits in the average."""
    if visits and not visits % COMPARED_EVERY:
        advantage = _advantage(row, target, weights, timed, 1 / visits)
        lead[0] = max(0.0, lead[0] + advantage - ALLOWANCE)
        if lead[0] > STALE_MISTAKES:
            for k in range(len(timed)):
                for j in range(timed.shape[1]):
                    timed[k, j] = 0.0
            lead[0], visits = 0.0, 0
    return visits
