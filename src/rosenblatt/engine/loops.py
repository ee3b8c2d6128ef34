"""The compiled loops of the linear rules, over a few row operations.

    perceptron (Rosenblatt, 1958):  w += η y x          when y(w·x + b) <= margin
    LMS (Widrow and Hoff, 1960):    w += η Σ (y - w·x - b) x   over a batch

A matrix is a 2-D array or CSR's (values, indices, indptr); a row is (values,) or (values,
indices). `weights` has a line for each unit, with the bias last. Unit k learns class `first + k`.
`lag` sums each change times the visits made before it, so the average is weights - lag / visits.
Nothing here checks bounds: callers have.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from rosenblatt.compiled import INLINED, compiled, inlined

Array = np.ndarray
Matrix = Any
Row = Any
# rate, bias rate, margin, a tie is positive, joint multiclass, keep the average
Settings = tuple[float, float, float, bool, bool, bool]
# (epoch, row) and the weights after it, for each update
Log = tuple[Array, Array] | None

_intrinsic: Any = intrinsic  # Numba's own types for it count the hidden first argument.
index = np.uintp  # Unsigned, so that Numba leaves out the test for negative indices.
_OVERLOAD: Any = {"jit_options": INLINED, "strict": False}

SHORT_ROW = 12  # Below this, a vectorised sum costs more to set up than it saves.
ROUNDING = 1e-11  # Far above a sum's relative error, far below most scores.
LONG_ROW = 256
MANY_WEIGHTS = 2**20
AHEAD = 16
BLOWN_UP = 1e50
_LANES = np.eye(4)
_SIGNS = np.array([-1.0, 1.0])  # A table, since a branch on the label is a coin toss.


# Row operations: the only code that knows dense from sparse.


def row_of(X: Matrix, i: Any) -> Row: ...
def column_of(row: Row, place: Any) -> Any: ...
def fetch_row(X: Matrix, soon: Any, later: Any) -> Any: ...


@overload(row_of, **_OVERLOAD)
def _row_of(X: Matrix, i: Any) -> Any:
    def sparse(X: Matrix, i: Any) -> Row:
        start, stop = index(X[2][i]), index(X[2][i + index(1)])
        return _span(X[0], start, stop), _span(X[1], start, stop)

    return (lambda X, i: (X[i],)) if isinstance(X, types.Array) else sparse


@overload(column_of, **_OVERLOAD)
def _column_of(row: Row, place: Any) -> Any:
    if len(row) == 1:
        return lambda row, place: place
    return lambda row, place: index(row[1][place])


@overload(fetch_row, **_OVERLOAD)
def _fetch_row(X: Matrix, soon: Any, later: Any) -> Any:
    def sparse(X: Matrix, soon: Any, later: Any) -> None:
        _prefetch(X[2], later * X[2].itemsize)
        values, indices = row_of(X, soon)
        _fetch(values)
        _fetch(indices)

    return (lambda X, soon, later: _fetch(X[soon])) if isinstance(X, types.Array) else sparse


@_intrinsic
def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask the processor for the cache line `offset` bytes into `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), generate


@_intrinsic
def _span(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """`array[start:stop]`, without the clamping that makes a slice cost as much as a short row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.data = builder.gep(view.data, [arguments[1]])
        view.nitems = builder.sub(arguments[2], arguments[1])
        view.shape = cgutils.pack_array(builder, [view.nitems])
        return view._getvalue()

    return array(array, types.uintp, types.uintp), generate


@_intrinsic
def _latest(_: Any, array: Any) -> Any:
    """`array[0]` as another thread last wrote it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        return builder.load_atomic(start, "monotonic", 8)

    return types.int64(array), generate


@inlined()
def _fetch(array: Array) -> None:
    size, offset = min(len(array) * array.itemsize, 1024), 0
    while offset < size:
        _prefetch(array, offset)
        offset += 64
    _prefetch(array, size - 1)


@inlined()
def _fetch_share(values: Array, share: Any, shares: int) -> None:
    """Ask for one share of a long row, so that its wait is spread over the work of many units."""
    lines = len(values) * values.itemsize // 64
    for line in range(np.intp(share) * lines // shares, (np.intp(share) + 1) * lines // shares):
        _prefetch(values, line * 64)


@inlined()
def _fetch_weights(row: Row, unit: Array) -> None:
    for place in range(index(len(row[0]))):
        _prefetch(unit, column_of(row, place) * index(8))


@inlined()
def _visit(X: Matrix, codes: Array, row_weights: Array, order: Array, place: int) -> Any:
    """The row at `place`, with its class and weight. Shuffled training waits on memory, so this
    also asks for the rows to come. The processor follows a long row by itself from its start."""
    if place + 2 * AHEAD < len(order):
        soon = index(order[index(place + AHEAD)])
        fetch_row(X, soon, index(order[index(place + 2 * AHEAD)]))
        _prefetch(codes, soon * 2)
        if len(row_weights):
            _prefetch(row_weights, soon * 8)
    i = index(order[index(place)])
    return row_of(X, i), codes[i], row_weights[i] if len(row_weights) else 1.0


@compiled()
def scout(block: Any, order: Array, progress: Array, place: int, near: int, far: int) -> Any:
    """Read rows into the shared cache, `near` to `far` places ahead of the thread that trains.

    Returns the place reached, once too far ahead or at the end. The sum only makes the reads
    real: a line that is prefetched and never read does not reach the other core.
    """
    X, codes, row_weights = block
    total = 0.0
    while True:
        reached = _latest(progress)
        start = max(place, reached + near)
        if start > reached + far or start >= len(order):
            return start, total
        place = min(start + 1 + near // 8, len(order))
        for ahead in range(start, place):
            row, _, _ = _visit(X, codes, row_weights, order, ahead)
            for entry in range(index(0), index(len(row[0])), index(64 // row[0].itemsize)):
                total += row[0][entry]


@inlined()
def _ordered_dot(row: Row, unit: Array) -> float:
    """The textbook's sum, left to right. Zeros change nothing, so dense equals sparse."""
    values, total = row[0], 0.0
    for place in range(index(len(values))):
        total += values[place] * unit[column_of(row, place)]
    return total


@inlined(fastmath={"reassoc", "contract"})
def _quick_dot(row: Row, unit: Array) -> tuple[float, float]:
    """The sum in any order, and how far that may be from the ordered sum."""
    values, total, size = row[0], 0.0, 0.0
    for place in range(index(len(values))):
        term = values[place] * unit[column_of(row, place)]
        total += term
        size += abs(term)
    return total, size * ROUNDING


@inlined()
def _rough_score(row: Row, unit: Array) -> tuple[float, float]:
    if len(row) == 2 or len(row[0]) < SHORT_ROW:
        return _ordered_dot(row, unit) + unit[-1], -1.0
    total, doubt = _quick_dot(row, unit)
    return total + unit[-1], doubt


@inlined()
def _score(row: Row, unit: Array, level: float) -> float:
    """w·x + b, on the same side of `level` as the ordered sum, on every path and processor."""
    score, doubt = _rough_score(row, unit)
    return _ordered_dot(row, unit) + unit[-1] if abs(score - level) <= doubt else score


@inlined()
def _add(row: Row, unit: Array, step: float, bias_step: float) -> None:
    values = row[0]
    for place in range(index(len(values))):
        unit[column_of(row, place)] += step * values[place]
    unit[-1] += bias_step


@inlined(fastmath={"reassoc", "contract"})
def _squared_norm(row: Row) -> float:
    values, total = row[0], 0.0
    for place in range(index(len(values))):
        total += np.float64(values[place]) ** 2
    return total


@inlined()
def _update(
    row: Row, weights: Array, lag: Array, k: Any, push: float, visits: int, settings: Settings
) -> None:
    step, bias_step = settings[0] * push, settings[1] * push
    _add(row, weights[k], step, bias_step)
    if settings[5]:
        _add(row, lag[k], visits * step, visits * bias_step)


@inlined()
def _best_unit(row: Row, weights: Array, skip: int) -> tuple[int, float]:
    """The first unit with the highest score, other than `skip`, and that score."""
    best, top, top_doubt = -1, 0.0, 0.0
    for k in range(len(weights)):
        if k != skip:
            score, doubt = _rough_score(row, weights[k])
            if best >= 0 and abs(score - top) <= doubt + top_doubt:
                score, top = _exact_score(row, weights[k]), _exact_score(row, weights[best])
            if best < 0 or score > top:
                best, top, top_doubt = k, score, doubt
    return best, top


@compiled()
def _exact_score(row: Row, unit: Array) -> float:
    return _ordered_dot(row, unit) + unit[-1]


@inlined()
def _record(log: Log, logged: int, epoch: int, i: int, weights: Array) -> int:
    if log is not None:
        log[0][logged, 0], log[0][logged, 1] = epoch, i
        for k in range(len(weights)):
            for j in range(weights.shape[1]):
                log[1][logged, k, j] = weights[k, j]
    return logged + 1


# The perceptron.


@inlined()
def _perceptron_step(
    row: Row, code: int, weight: float, planes: Any, k: Any, visits: int, settings: Settings
) -> float:
    """Show a row to unit `k`, whose class is `code == 0`. The shortfall, or -1 with no update."""
    margin, tie_is_positive = settings[2], settings[3]
    y = _SIGNS[index(code == 0)]
    shortfall = margin - y * _score(row, planes[0][k], y * margin)
    if shortfall < 0 or (shortfall == 0 and tie_is_positive and y > 0):
        return -1.0
    _update(row, planes[0], planes[1], k, y * weight, visits, settings)
    return shortfall


@compiled()
def joint_step(
    row: Row, code: int, weight: float, planes: Any, visits: int, settings: Settings
) -> float:
    """The true class up and its best rival down. The shortfall, or -1 with no update."""
    weights, lag = planes
    margin, tie_is_positive = settings[2], settings[3]
    rival, top = _best_unit(row, weights, code)
    own, doubt = _rough_score(row, weights[code])
    if abs(own - top - margin) <= doubt + abs(top) * ROUNDING:
        own, top = _exact_score(row, weights[code]), _exact_score(row, weights[rival])
    shortfall = margin - (own - top)
    if shortfall < 0 or (shortfall == 0 and tie_is_positive and code < rival):
        return -1.0
    _update(row, weights, lag, code, weight, visits, settings)
    _update(row, weights, lag, rival, -weight, visits, settings)
    return shortfall


@compiled()
def perceptron_epochs(
    block: Any,
    orders: Array,
    planes: Any,
    first: int,
    visits: int,
    settings: Settings,
    tallies: Array,
    progress: Array,
    units: int | None,
    joint: bool | None,
    log: Log,
) -> tuple[int, int]:
    """An epoch for each line of `tallies`, which gets each unit's loss and mistakes.

    Stops after a clean epoch. Returns the epochs run and the updates made. `units` (when there
    is one), `joint` and `log` are None when unused, so that they are not compiled.
    """
    X, codes, row_weights = block
    logged = 0
    for epoch in range(len(tallies)):
        order, tally, logged_before = orders[epoch % len(orders)], tallies[epoch], logged
        for place in range(len(order)):
            row, code, weight = _visit(X, codes, row_weights, order, place)
            progress[0], updated = place, False
            for k in range(index(1 if units is None else units)):
                if len(row) == 2 and planes[0].size > MANY_WEIGHTS and place + 1 < len(order):
                    _fetch_weights(row_of(X, index(order[place + 1])), planes[0][k])
                if units is not None and len(row[0]) > LONG_ROW and place + 2 < len(order):
                    _fetch_share(row_of(X, index(order[place + 2]))[0], k, units)
                if joint is None:
                    own = code - first - np.intp(k)
                    shortfall = _perceptron_step(row, own, weight, planes, k, visits, settings)
                else:
                    shortfall = joint_step(row, code, weight, planes, visits, settings)
                if shortfall != -1.0:
                    tally[k, 0] += weight * shortfall
                    tally[k, 1] += 1
                    updated = True
            if updated:
                logged = _record(log, logged, epoch, order[place], planes[0])
            visits += 1
        if logged == logged_before:
            return epoch + 1, logged
    return len(tallies), logged


@compiled()
def perceptron_one(
    row: Row, code: int, both: Array, visits: int, settings: Settings, limit: float
) -> tuple[float, int]:
    """Learn one row. Returns the loss and the mistakes, which are -1 if the row is refused."""
    if not _squared_norm(row) < limit:
        return 0.0, -1
    planes, joint = (both[0], both[1]), settings[4]
    loss, mistakes, first = 0.0, 0, both.shape[1] == 1
    for k in range(1 if joint else both.shape[1]):
        if joint:
            shortfall = joint_step(row, code, 1.0, planes, visits, settings)
        else:
            shortfall = _perceptron_step(row, code - first - k, 1.0, planes, k, visits, settings)
        if shortfall != -1.0:
            loss, mistakes = loss + shortfall, mistakes + 1
    return loss, mistakes


# Least mean squares.


@inlined()
def _error(row: Row, unit: Array, positive: bool, target: float) -> float:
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
    return target * _SIGNS[index(positive)] - ((a + b) + (c + d) + unit[-1])


@compiled()
def lms_epochs(
    block: Any,
    orders: Array,
    planes: Any,
    first: int,
    visits: int,
    settings: Settings,
    tallies: Array,
    progress: Array,
    errors: Array,
    read: Array,
    target: float,
    log: Log,
) -> tuple[int, int]:
    """An epoch for each line of `tallies`, in batches of `len(errors)` rows.

    Errors come from the weights `read`, against ±`target`; steps go to `planes`. Given two
    different arrays, that sums a gradient. A unit's tally is ½Σe², and 1 if it blew up.
    """
    X, codes, row_weights = block
    weights, lag = planes
    logged = 0
    for epoch in range(len(tallies)):
        order, tally = orders[epoch % len(orders)], tallies[epoch]
        start, blown = 0, False
        while start < len(order):
            size = min(len(errors), len(order) - start)
            for place in range(size):
                row, code, weight = _visit(X, codes, row_weights, order, start + place)
                progress[0] = start + place
                for k in range(index(len(weights))):
                    error = _error(row, read[k], code - first == np.intp(k), target)
                    if target and not abs(error) < BLOWN_UP:
                        tally[k, 1], error, blown = 1.0, 0.0, True
                    tally[k, 0] += 0.5 * weight * error * error
                    errors[index(place), k] = weight * error
            for place in range(size):
                row = row_of(X, index(order[index(start + place)]))
                for k in range(index(len(weights))):
                    _update(row, weights, lag, k, errors[index(place), k], visits, settings)
            start, visits = start + size, visits + size
            logged = _record(log, logged, epoch, order[start - 1], weights)
        if blown:
            return epoch + 1, logged
    return len(tallies), logged


@compiled()
def lms_one(
    row: Row, code: int, both: Array, visits: int, settings: Settings, limit: float
) -> tuple[float, int]:
    """Learn one row. Returns ½e², and 1 if it blew up, or -1 if the row is refused."""
    if not _squared_norm(row) < limit:
        return 0.0, -1
    loss, first = 0.0, both.shape[1] == 1
    for k in range(both.shape[1]):
        error = _error(row, both[0][k], code - first == k, 1.0)
        if not abs(error) < BLOWN_UP:
            return BLOWN_UP**2, 1
        _update(row, both[0], both[1], k, error, visits, settings)
        loss += 0.5 * error * error
    return loss, 0


# Scoring and measuring.


@compiled()
def score_rows(X: Matrix, start: int, stop: int, unit: Array, scores: Array) -> bool:
    """Fill the one column of `scores`. False if one is not finite, which is how NaN in X shows."""
    check = 0.0
    for i in range(index(start), index(stop)):
        scores[i, 0] = score = _score(row_of(X, i), unit, 0.0)
        check += score * 0.0
    return check == 0.0


@compiled()
def settle_ties(X: Matrix, weights: Array, scores: Array, longest: float) -> bool:
    """Where rounding could decide between a row's two best `scores`, put in the ordered sums.

    `longest` is the largest norm of a unit's weights. False if a score is not finite.
    """
    finite = True
    for i in range(index(len(scores))):
        row, line, top, near = row_of(X, i), scores[i], -np.inf, 0
        norm = _squared_norm(row)
        for k in range(index(len(line))):
            line[k] += weights[k, -1]
            top = line[k] if line[k] > top else top
        least = top - ROUNDING * (longest * np.sqrt(norm) + abs(top))
        for k in range(index(len(line))):
            near += line[k] >= least
        finite &= np.isfinite(norm + top)
        if near > 1:
            for k in range(index(len(line))):
                line[k] = _exact_score(row, weights[k])
    return finite


@inlined()
def _kept_score(row: Row, both: Array, k: int, share: float) -> float:
    """The ordered score under weights - share * lag, without building those weights."""
    unit, lag, values, total = both[0][k], both[1][k], row[0], 0.0
    if share == 0.0:
        return _ordered_dot(row, unit) + unit[-1]
    for place in range(index(len(values))):
        j = column_of(row, place)
        total += values[place] * (unit[j] - share * lag[j])
    return total + (unit[-1] - share * lag[-1])


@compiled()
def best_class(row: Row, both: Array, share: float, shift: float, skip: int) -> tuple[int, float]:
    """The class predicted for one row, or -1 if a score is not finite.

    With a class to `skip`: its best rival, and its lead over that rival. `shift` is taken off a
    lone unit's score.
    """
    if both.shape[1] == 1:
        score = _kept_score(row, both, 0, share) - shift
        if not np.isfinite(score):
            return -1, score
        return (int(score >= 0), score) if skip < 0 else (1 - skip, score * (2 * skip - 1))
    best, top, own = -1, -np.inf, 0.0
    for k in range(both.shape[1]):
        score = _kept_score(row, both, k, share)
        if not np.isfinite(score):
            return -1, score
        if k == skip:
            own = score
        elif score > top:
            best, top = k, score
    return best, own - top


@compiled()
def class_of(row: Row, both: Array, share: float, shift: float) -> int:
    return best_class(row, both, share, shift, -1)[0]


@compiled()
def fewest_errors(block: Any, order: Array, candidates: Array, record: float) -> tuple[int, float]:
    """The first candidate with the fewest errors, if it beats `record` (or -1), and its errors."""
    X, codes, row_weights = block
    winner = -1
    for candidate in range(len(candidates)):
        weights, errors = candidates[candidate], 0.0
        for place in range(len(order)):
            row, code, weight = _visit(X, codes, row_weights, order, place)
            if len(weights) == 1:
                errors += weight * ((_score(row, weights[0], 0.0) >= 0) != code)
            else:
                errors += weight * (_best_unit(row, weights, -1)[0] != code)
            if errors >= record:
                break
        if errors < record:
            winner, record = candidate, errors
    return winner, record


@compiled()
def squared_norms(X: Matrix, start: int, stop: int, norms: Array) -> None:
    for i in range(index(start), index(stop)):
        norms[i] = _squared_norm(row_of(X, i))


@compiled()
def squared_norm(row: Row) -> float:
    return _squared_norm(row)


@compiled()
def add_row(row: Row, unit: Array, step: float, bias_step: float) -> None:
    _add(row, unit, step, bias_step)


@compiled()
def add_column_sums(block: Any, order: Array, sums: Array) -> None:
    """Add Σwx to `sums[0]` and Σwx² to `sums[1]`."""
    X, codes, row_weights = block
    for place in range(len(order)):
        row, _, weight = _visit(X, codes, row_weights, order, place)
        values = row[0]
        for entry in range(index(len(values))):
            sums[0, column_of(row, entry)] += weight * values[entry]
            sums[1, column_of(row, entry)] += weight * values[entry] * values[entry]
