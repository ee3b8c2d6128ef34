"""Check a solver's guess against the data as it was given."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from rosenblatt.separation.matrices import (
    Matrix,
    dense,
    scale_columns,
    scale_rows,
    subtract_row,
    used_columns,
    with_bias,
)
from rosenblatt.separation.result import Witness

EPSILON = np.finfo(float).eps
_REFINEMENTS = 3
_REPAIRABLE = 1e-3


class Guess(NamedTuple):
    """A plane's normal, bias last, and a weight for each row. One of them may be a certificate."""

    normal: np.ndarray
    weights: np.ndarray


def least_score(Z: Matrix, normal: np.ndarray, lengths: np.ndarray) -> float:
    """The least of `Z @ normal`, or zero unless each is above the most that rounding could add."""
    scores = Z @ normal
    if not (np.isfinite(scores).all() and scores.min() > 0):
        return 0.0
    rounding = EPSILON * (np.diff(Z.indptr).max() if sparse.issparse(Z) else Z.shape[1])
    # A cheap bound clears nearly every row, and the rest get the tight one.
    close = np.flatnonzero(scores <= rounding * lengths * np.linalg.norm(normal))
    clear = (scores[close] > rounding * (abs(Z[close]) @ abs(normal))).all()
    return float(scores.min()) if clear else 0.0


def meeting_rows(
    X: Matrix, signs: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> Witness | None:
    """A witness, if each side's weighted mean of `rows` is the same point.

    The gap in each feature must be within the rounding of a sum over these rows, measured from
    the heaviest of them. So neither units, offsets nor far-off rows can hide a real gap.
    """
    signs = signs[rows]
    if len(set(signs)) < 2:
        return None
    block = used_columns(X[rows])[0]
    terms = with_bias(subtract_row(block, dense(block[[weights.argmax()]])[0]))
    scale_rows(terms, signs)
    for _ in range(_REFINEMENTS):
        gap, size = weights @ terms, weights @ abs(terms)
        if (abs(gap) <= 4 * len(rows) * EPSILON * size).all():
            return _witness(X, signs, rows, weights)
        if not (abs(gap) <= _REPAIRABLE * size).all():
            break
        relative = terms.copy()
        scale_rows(relative, weights)
        scale_columns(relative, 1 / np.where(size > 0, size, 1))
        excess = lsmr(relative.T, relative.sum(axis=0), atol=0, btol=0, maxiter=4 * len(rows))[0]
        if abs(excess).max() > 0.5:
            break
        weights = weights * (1 - excess)
    return None


def _witness(X: Matrix, signs: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Witness:
    up, down = signs > 0, signs < 0
    above, below = weights[up] / weights[up].sum(), weights[down] / weights[down].sum()
    return Witness(rows[up], above, rows[down], below, above @ X[rows[up]])
