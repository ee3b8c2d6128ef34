"""Each unit's score for many rows, or just the unit that wins."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import read_only
from rosenblatt.engine.blas import one_blas_thread
from rosenblatt.engine.block import Features, raw, work_of
from rosenblatt.engine.loops import scoring
from rosenblatt.threads import over_rows

PIECE_CELLS = 2**18


class ByColumn(NamedTuple):
    """A matrix as a frame or a Fortran-ordered array has it. Each part has a line for a column."""

    parts: list[np.ndarray]

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts[0].shape[1], sum(map(len, self.parts))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


def scores_of(
    X: Features | ByColumn, weights: np.ndarray, threads: int | None
) -> tuple[np.ndarray, bool]:
    """Each unit's score for each row, and whether all are finite. A dense X may have any layout."""
    scores, weights = np.empty((X.shape[0], len(weights))), read_only(weights)
    if len(weights) > 1:
        return scores, _best_units(X, weights, threads, scores).min() >= 0

    def run(start: int, stop: int) -> bool:
        if not isinstance(X, ByColumn):
            return bool(scoring.score_rows(raw(X), start, stop, weights[0], scores))
        found, first = scores[start:stop, 0], 0
        found[:] = 0.0
        for part in X.parts:
            scoring.add_columns(read_only(part), start, weights[0, first:], found.reshape(-1))
            first += len(part)
        found += weights[0, -1]
        return bool(np.isfinite(found).all())

    return scores, all(over_rows(run, len(scores), work_of(X), threads))


def classes_of(
    X: Features | ByColumn, weights: np.ndarray, tie_class: int, threads: int | None
) -> tuple[np.ndarray, bool]:
    """Each row's class, and whether all the scores were finite."""
    if len(weights) > 1:
        best = _best_units(X, weights, threads)
        return best, best.min() >= 0
    scores, finite = scores_of(X, weights, threads)
    return (scores[:, 0] >= 0 if tie_class else scores[:, 0] > 0).view(np.int8), finite


def _best_units(
    X: Features | ByColumn,
    weights: np.ndarray,
    threads: int | None,
    scores: np.ndarray | None = None,
) -> np.ndarray:
    """-1 for a row whose scores are not finite. Fills in `scores`, if they are wanted."""
    coef, biases = weights[:, :-1].T, weights[:, -1].copy()
    longest = float(np.sqrt(np.einsum("jk,jk->k", coef, coef).max()))
    coef = coef if isinstance(X, np.ndarray | ByColumn) else np.ascontiguousarray(coef)
    best = np.empty(X.shape[0], np.intp)
    work = work_of(X)
    # In pieces, which stay in the cache and bound the copy that a product with float32 makes.
    step = max(256, PIECE_CELLS // (work // len(best) + len(weights)))

    def run(start: int, stop: int) -> None:
        spare = np.empty((min(step, stop - start), len(weights)))
        for first in range(start, stop, step):
            rows = _rows(X, place := slice(first, min(first + step, stop)))
            found = spare[: rows.shape[0]] if scores is None else scores[place]
            with np.errstate(invalid="ignore", over="ignore"):
                if isinstance(rows, np.ndarray):
                    np.matmul(rows, coef, out=found)
                else:
                    found[:] = rows @ coef
            scoring.settle_ties(raw(rows), weights, biases, longest, found, best[place])

    if len(best) <= 2 * step:
        run(0, len(best))
        return best
    with one_blas_thread():
        over_rows(run, len(best), work * len(weights), threads)
    return best


def _rows(X: Features | ByColumn, place: slice) -> Features:
    if not isinstance(X, ByColumn):
        return X if place.stop - place.start == X.shape[0] else X[place]
    parts = [part[:, place] for part in X.parts]
    return (parts[0] if len(parts) == 1 else np.concatenate(parts, dtype=float)).T
