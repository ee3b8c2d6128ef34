"""Scoring and measuring rows."""

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.loops.rows import (
    ROUNDING,
    Array,
    Matrix,
    Row,
    Rows,
    best_unit,
    column_of,
    exact_score,
    index,
    kept_score,
    norm_of,
    predicted,
    row_of,
    score_of,
    visit,
)

# The scores of this many rows stay in the cache while the columns go by.
TILE_ROWS = 2_048


@compiled()
def score_rows(X: Matrix, start: int, stop: int, unit: Array, scores: Array) -> bool:
    """Fill the one column of `scores`. False if one is not finite, which is how NaN in X shows."""
    check = 0.0
    for i in range(index(start), index(stop)):
        scores[i, 0] = score = score_of(row_of(X, i), unit, 0.0)
        check += score * 0.0
    return check == 0.0


@inlined()
def _column(columns: Array, unit: Array, j: int) -> tuple[Array, float]:
    """Past the last, one that adds nothing."""
    return columns[min(j, len(columns) - 1)], unit[j] if j < len(columns) else 0.0


@compiled()
def add_columns(columns: Array, start: int, unit: Array, scores: Array) -> None:
    """Add each column's term in turn, which is the ordered sum, for the rows from `start` on."""
    for first in range(index(0), index(len(scores)), index(TILE_ROWS)):
        stop = min(first + index(TILE_ROWS), index(len(scores)))
        for j in range(0, len(columns), 4):  # Memory is read faster in several places at once.
            (a, wa), (b, wb) = _column(columns, unit, j), _column(columns, unit, j + 1)
            (c, wc), (d, wd) = _column(columns, unit, j + 2), _column(columns, unit, j + 3)
            for i in range(first, stop):
                at = index(start) + i
                scores[i] = scores[i] + a[at] * wa + b[at] * wb + c[at] * wc + d[at] * wd


@inlined(fastmath={"nnan", "nsz"})
def _top(line: Array, biases: Array) -> float:
    top = -np.inf
    for k in range(index(len(line))):
        line[k] = score = line[k] + biases[k]
        top = max(top, score)
    return top


@compiled()
def settle_ties(
    X: Matrix, weights: Array, biases: Array, longest: float, scores: Array, best: Array
) -> None:
    """Add the biases to the products in `scores`, and note each row's `best` unit, or -1 if a score
    is not finite. Where rounding could decide between two, put in the ordered sums.

    `longest` is the largest norm of a unit's weights.
    """
    for i in range(index(len(scores))):
        row, line, near, found = row_of(X, i), scores[i], 0, 0
        reach = longest * np.sqrt(norm_of(row))
        if not reach < np.inf:
            best[i] = -1
            continue
        top = _top(line, biases)
        least = top - ROUNDING * (reach + abs(top))
        for k in range(len(line)):
            near += line[index(k)] >= least
            found += k if line[index(k)] >= least else 0
        if near != 1:
            found = 0
            for k in range(len(line)):
                line[k] = exact_score(row, weights[k])
                found = k if line[k] > line[found] else found
        best[i] = found


@compiled()
def class_of(row: Row, stack: Array, share: float) -> int:
    return predicted(row, stack[0], stack[1], share)


@compiled()
def value_of(row: Row, stack: Array, share: float) -> float:
    return kept_score(row, stack[0, 0], stack[1, 0], share)


@compiled()
def fewest_errors(
    block: Rows, order: Array, candidates: Array, fewest: float, tie_class: int
) -> tuple[int, float]:
    """The first candidate with the fewest errors, if it beats `fewest` (or -1), and its errors."""
    winner = -1
    for candidate in range(len(candidates)):
        weights, errors = candidates[candidate], 0.0
        for place in range(len(order)):
            row, code, weight = visit(block, order, place)
            if len(weights) == 1:
                score = score_of(row, weights[0], 0.0)
                errors += weight * ((tie_class if score == 0 else int(score > 0)) != code)
            else:
                errors += weight * (best_unit(row, weights, -1)[0] != code)
            if errors >= fewest:
                break
        if errors < fewest:
            winner, fewest = candidate, errors
    return winner, fewest


@compiled()
def squared_norms(X: Matrix, start: int, stop: int, norms: Array) -> None:
    for i in range(index(start), index(stop)):
        norms[i] = norm_of(row_of(X, i))


@compiled()
def squared_norm(row: Row) -> float:
    return norm_of(row)


@compiled()
def add_column_sums(block: Rows, order: Array, sums: Array) -> None:
    """Add to each line of `sums` in turn Σwx, Σwx², and the rows in which x is not zero."""
    for place in range(len(order)):
        row, _, weight = visit(block, order, place)
        values = row[0]
        for entry in range(index(len(values))):
            sums[0, column_of(row, entry)] += weight * values[entry]
            sums[1, column_of(row, entry)] += weight * values[entry] * values[entry]
            sums[2, column_of(row, entry)] += values[entry] != 0
