"""The compiled loops of the kernel perceptron.

    score:   f(x) = Σ a_i k(x_i, x) + b
    update:  a_i += η y and b += η y      when y f(x_i) <= margin

Every training row's score is kept up to date, so a visit costs a look-up and an update costs one
line of the kernel matrix. Nothing here checks bounds: callers have.
"""

from typing import Any

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.rows import Array, Settings, index


@inlined()
def _add(total: Array, step: float, line: Array) -> None:
    for j in range(index(len(total))):
        total[j] += step * line[j]


@inlined()
def _shortfall(own: Array, code: int, k: int, settings: Settings) -> tuple[float, int, int]:
    """How far a row is short of the margin (or -1), the unit to raise, and the one to lower."""
    margin, tie_is_positive, joint = settings.margin, settings.tie > 0, settings.joint
    if joint:
        rival = -1
        for other in range(len(own)):
            if other != code and (rival < 0 or own[other] > own[rival]):
                rival = other
        shortfall, wins_tie, up, down = margin - (own[code] - own[rival]), code < rival, code, rival
    elif code == k + (len(own) == 1):
        shortfall, wins_tie, up, down = margin - own[k], True, k, -1
    else:
        shortfall, wins_tie, up, down = margin + own[k], False, -1, k
    clear = shortfall < 0 or (shortfall == 0 and tie_is_positive and wins_tie)
    return -1.0 if clear else shortfall, up, down


@compiled()
def visit_rows(
    order: Array,
    span: tuple[int, int, int],
    labels: tuple[Array, Array],
    scoring: tuple[Array, Array, Array],
    cached: tuple[Array, Array],
    window: tuple[Array, Array],
    settings: Settings,
    tallies: Array,
    log: Array,
) -> tuple[int, int, int]:
    """Visit `order[start:stop]`, a stretch of whole epochs laid end to end.

    An update by a row whose kernel line is cached goes straight into `scores`. Any other reaches
    only the rows of the `window`, through their `gram` matrix and `extra` scores; with no window,
    the loop stops before that row. It also stops at `end`, which each update puts off until a
    clean epoch could follow, and when the `log` of (place, unit, step) is full.

    Returns the place reached, the new `end`, and the length of the log.
    """
    start, stop, end = span
    codes, row_weights = labels
    scores, bias, own = scoring
    lines, slots = cached
    gram, extra = window
    units, n_rows = scores.shape
    place, logged = start, 0
    while place < min(stop, end) and logged + units <= len(log):
        i = index(order[place])
        for k in range(units):
            score = scores[k, i] + extra[k, place - start] if len(gram) else scores[k, i]
            own[k] = score + bias[k]
        for k in range(1 if settings.joint else units):
            shortfall, up, down = _shortfall(own, codes[i], k, settings)
            if shortfall == -1.0:
                continue
            if slots[i] < 0 and not len(gram):
                return place, end, logged
            weight, epoch = row_weights[i] if len(row_weights) else 1.0, place // n_rows
            tallies[epoch, 0] += weight * shortfall
            tallies[epoch, 1] += 1
            end = (epoch + 2) * n_rows
            for unit, push in ((up, weight), (down, -weight)):
                if unit < 0:
                    continue
                step = settings.rate * push
                bias[unit] += settings.bias_rate * push
                if slots[i] >= 0:
                    _add(scores[unit], step, lines[slots[i]])
                else:
                    _add(extra[unit], step, gram[place - start])
                log[logged, 0], log[logged, 1], log[logged, 2] = place, unit, step
                logged += 1
        place += 1
    return place, end, logged


@compiled(fastmath={"contract"})
def add_scores(weights: Array, lines: Array, scores: Array, start: int) -> None:
    """`scores[:, start:] += weights.T @ lines`, in double precision. Most weights are zero."""
    for i in range(len(lines)):
        for k in range(len(scores)):
            if weights[i, k]:
                _add(scores[k, start : start + lines.shape[1]], weights[i, k], lines[i])


@compiled()
def to_exponents(products: Array, norms: Array, other_norms: Array, bounds: Array) -> None:
    """Turn x·z into -‖x - z‖², held within `bounds`."""
    low, high = bounds[0], bounds[1]
    for i in range(len(norms)):
        line, norm = products[i], norms[i]
        for j in range(index(len(other_norms))):
            line[j] = min(max(line[j] + line[j] - norm - other_norms[j], low), high)


@compiled()
def add_sparse_products(rows: Any, columns: Array, postings: Any, products: Array) -> None:
    """Each CSR row times each row of a matrix that is stored by its non-empty `columns`."""
    values, indices, starts = rows
    other_values, others, other_starts = postings
    for i in range(len(products)):
        line, low = products[i], 0
        for place in range(starts[i], starts[i + 1]):
            high = len(columns)
            while low < high:  # A row's indices ascend, so each search starts from the last.
                middle = (low + high) >> 1
                low, high = (
                    (middle + 1, high) if columns[middle] < indices[place] else (low, middle)
                )
            if low < len(columns) and columns[low] == indices[place]:
                for other in range(index(other_starts[low]), index(other_starts[low + 1])):
                    line[index(others[other])] += values[place] * other_values[other]


@compiled(_nrt=True)
def replay(updates: Any, lines: Array, labels: tuple[Array, Array]) -> tuple[Array, Array]:
    """Go through every set of weights that training held, on the rows that `lines` is for.

    An update is a line of `lines`, a unit, a step, a bias step, and how many visits the weights
    after it lasted. Returns each class's votes for each row and, if there are `labels`, the weight
    of the rows that each set gets wrong.
    """
    sources, units, steps, bias_steps, lives, n_units = updates
    codes, row_weights = labels
    n_rows = lines.shape[1]
    # Two classes share one unit. Class 0 then scores just under zero, so a tie is positive.
    first = int(n_units == 1)
    scores, bias = np.zeros((first + n_units, n_rows)), np.zeros(first + n_units)
    bias[0] = -np.finfo(np.float64).tiny * first
    votes, errors = np.zeros(scores.shape), np.zeros(len(steps))
    top, winners = np.empty(n_rows), np.empty(n_rows, np.int64)
    for update in range(len(steps)):
        _add(scores[first + units[update]], steps[update], lines[sources[update]])
        bias[first + units[update]] += bias_steps[update]
        if not lives[update]:
            continue
        top[:], winners[:] = -np.inf, 0
        for k in range(len(scores)):
            line, shift = scores[k], bias[k]
            for j in range(index(n_rows)):
                score = line[j] + shift
                winners[j] = k if score > top[j] else winners[j]
                top[j] = max(score, top[j])
        if len(codes):
            for j in range(index(n_rows)):
                errors[update] += row_weights[j] * (winners[j] != codes[j])
        else:
            for j in range(index(n_rows)):
                votes[winners[j], j] += lives[update]
    return votes, errors
