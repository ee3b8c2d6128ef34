"""Scoring and measuring rows."""

import numpy as np

from rosenblatt.compiled import compiled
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


@compiled()
def score_rows(X: Matrix, start: int, stop: int, unit: Array, scores: Array) -> bool:
    """Fill the one column of `scores`. False if one is not finite, which is how NaN in X shows."""
    check = 0.0
    for i in range(index(start), index(stop)):
        scores[i, 0] = score = score_of(row_of(X, i), unit, 0.0)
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
        norm = norm_of(row)
        for k in range(index(len(line))):
            line[k] += weights[k, -1]
            top = line[k] if line[k] > top else top
        least = top - ROUNDING * (longest * np.sqrt(norm) + abs(top))
        for k in range(index(len(line))):
            near += line[k] >= least
        finite &= np.isfinite(norm + top)
        if near > 1:
            for k in range(index(len(line))):
                line[k] = exact_score(row, weights[k])
    return finite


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
