"""Rows in memory, in the form that the compiled loops take."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.compiled import in_threads
from rosenblatt.engine import loops
from rosenblatt.engine.order import RUNS_FROM_ROWS, is_mixed, shuffled, shuffled_runs

# Multiply-adds in one compiled call: about a tenth of a second, so that Ctrl-C works.
CALL_WORK = 50_000_000
# With fewer multiply-adds than this, starting a thread costs more than it saves.
THREAD_WORK = 1_000_000
# What a row costs apart from its cells.
ROW_WORK = 8
PIECE_CELLS = 2**18


def raw(X: Any) -> loops.Matrix:
    return X if isinstance(X, np.ndarray) else (X.data, X.indices, X.indptr)


def work_of(X: Any) -> int:
    """Multiply-adds for one unit to score every row."""
    return int(X.size + ROW_WORK * X.shape[0])


def over_rows(run: Callable[[int, int], Any], n_rows: int, work: int, threads: int) -> list[Any]:
    """Call `run(start, stop)` on short runs of rows that do not depend on `threads`."""
    if work < THREAD_WORK:
        return [run(0, n_rows)]
    pieces = min(n_rows, max(4, 4 * work // CALL_WORK))
    edges = [n_rows * piece // pieces for piece in range(pieces + 1)]
    return in_threads(lambda piece: run(edges[piece], edges[piece + 1]), range(pieces), threads)


def scores_of(X: Any, weights: np.ndarray, threads: int) -> tuple[np.ndarray, bool]:
    """Each unit's score for each row, and whether all are finite. A dense X may have any layout."""
    n_rows, matrix = X.shape[0], raw(X)
    scores = np.empty((n_rows, len(weights)))
    if len(weights) == 1:
        finite = over_rows(
            lambda start, stop: loops.score_rows(matrix, start, stop, weights[0], scores),
            n_rows,
            work_of(X),
            threads,
        )
        return scores, all(finite)
    coef = weights[:, :-1].T
    longest = float(np.sqrt(np.einsum("jk,jk->k", coef, coef).max()))
    dense = isinstance(X, np.ndarray)
    coef = coef if dense else np.ascontiguousarray(coef)
    # In pieces, which stay in the cache and bound the copy that a product with float32 makes.
    step, finite = max(256, PIECE_CELLS * n_rows // work_of(X)), []
    for start in range(0, n_rows, step):
        rows, found = X if step >= n_rows else X[start : start + step], scores[start : start + step]
        with np.errstate(invalid="ignore", over="ignore"):
            found[:] = np.matmul(rows, coef, out=found) if dense else rows @ coef
        finite.append(loops.settle_ties(raw(rows), weights, found, longest))
    return scores, all(finite)


def squared_norms(X: Any, threads: int) -> np.ndarray:
    norms, matrix = np.empty(X.shape[0]), raw(X)
    over_rows(
        lambda start, stop: loops.squared_norms(matrix, start, stop, norms),
        X.shape[0],
        work_of(X),
        threads,
    )
    return norms


@dataclass(eq=False)
class Block:
    """Checked rows: a C-ordered array or CSR matrix, int16 class codes, and weights, if any.

    Training sees only `rows`, so a row of weight zero changes nothing.
    """

    X: Any
    codes: np.ndarray
    row_weights: np.ndarray = field(default_factory=lambda: np.empty(0))

    @cached_property
    def rows(self) -> np.ndarray:
        if len(self.row_weights):
            return np.flatnonzero(self.row_weights).astype(np.uint32)
        return np.arange(len(self.codes), dtype=np.uint32)

    @cached_property
    def shuffles_in_runs(self) -> bool:
        codes = self.codes[self.rows] if len(self.rows) < len(self.codes) else self.codes
        return len(codes) >= RUNS_FROM_ROWS and is_mixed(codes)

    def orders(self, seed: int, first_epoch: int, epochs: int = 1) -> np.ndarray:
        """A shuffled line of `rows` for each epoch."""
        if not self.shuffles_in_runs:
            return shuffled(self.rows, seed, first_epoch, epochs)
        lines = [shuffled_runs(self.rows, seed, first_epoch + n) for n in range(epochs)]
        return lines[0] if epochs == 1 else np.vstack(lines)

    @property
    def arrays(self) -> tuple[loops.Matrix, np.ndarray, np.ndarray]:
        return raw(self.X), self.codes, self.row_weights

    @property
    def row_work(self) -> int:
        return work_of(self.X) // len(self.codes)
