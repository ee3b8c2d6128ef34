"""Rows in memory, in the form that the compiled loops take."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from rosenblatt.compiled import read_only
from rosenblatt.engine.loops import scoring
from rosenblatt.engine.loops.rows import Matrix, Rows
from rosenblatt.engine.order import RUNS_FROM_ROWS, is_mixed, quarters, shuffled, shuffled_runs
from rosenblatt.engine.rounded import Rounded
from rosenblatt.threads import over_rows

Features: TypeAlias = np.ndarray | sparse.csr_array

# What a row costs apart from its cells.
ROW_WORK = 8


def raw(X: Features) -> Matrix:
    if isinstance(X, np.ndarray):
        return read_only(X)
    return read_only(X.data), read_only(X.indices), read_only(X.indptr)


def work_of(X: Features) -> int:
    """Multiply-adds for one unit to score every row."""
    return int(X.size + ROW_WORK * X.shape[0])


def without_repeats(X: Features) -> Features:
    """A row's length is wrong unless entries in one column are added before they are squared."""
    if not (isinstance(X, np.ndarray) or X.has_canonical_format):
        (X := X.copy()).sum_duplicates()
    return X


def squared_norms(X: Features, threads: int | None) -> np.ndarray:
    norms, matrix = np.empty(X.shape[0]), raw(X)
    over_rows(
        lambda start, stop: scoring.squared_norms(matrix, start, stop, norms),
        X.shape[0],
        work_of(X),
        threads,
    )
    return norms


def column_sums(block: Block, threads: int | None) -> np.ndarray:
    """Σwx, Σwx², and the rows that have each feature, with a last column of ones."""

    def run(start: int, stop: int) -> np.ndarray:
        sums = np.zeros((3, block.X.shape[1] + 1))
        scoring.add_column_sums(block.arrays, block.rows[start:stop], sums)
        return sums

    sums = np.sum(over_rows(run, len(block.rows), block.X.size, threads), axis=0)
    sums[:, -1] = len(block.rows)
    if len(block.row_weights):
        sums[:2, -1] = block.row_weights.sum()
    return sums


def target_sums(block: Block) -> np.ndarray:
    """Σw, Σwy and Σwy² of numeric targets, and zeros for classes."""
    y, weights = block.targets, block.row_weights
    if y.dtype.kind != "f":
        return np.zeros(3)
    weighed = y * weights if len(weights) else y
    total = weights.sum() if len(weights) else len(y)
    return np.array([total, weighed.sum(), np.einsum("i,i", weighed, y)])


@dataclass(eq=False)
class Block:
    """Checked rows: a C-ordered array or CSR matrix; int16 class codes or float64 numbers; and
    weights, if any. Training sees only `rows`, so a row of weight zero changes nothing.

    `tags`, if any, are the caller's own numbers for the rows, and stay with them. `rounded` is a
    smaller copy of X.
    """

    X: Features
    targets: np.ndarray
    row_weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    tags: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    rounded: Rounded | None = field(default=None, kw_only=True)

    @cached_property
    def rows(self) -> np.ndarray:
        if len(self.row_weights):
            return np.flatnonzero(self.row_weights > 0).astype(np.uint32)
        return np.arange(len(self.targets), dtype=np.uint32)

    @cached_property
    def shuffles_in_runs(self) -> bool:
        if len(self.rows) < RUNS_FROM_ROWS:
            return False
        targets = self.targets[self.rows] if len(self.row_weights) else self.targets
        return is_mixed(quarters(targets) if targets.dtype.kind == "f" else targets)

    def take(self, rows: np.ndarray) -> Block:
        X = self.X.take(rows, axis=0) if isinstance(self.X, np.ndarray) else self.X[rows]
        others = self.targets, self.row_weights, self.tags
        return Block(X, *(values.take(rows) if len(values) else values for values in others))

    def orders(self, seed: int, first_epoch: int, epochs: int = 1) -> np.ndarray:
        """A shuffled line of `rows` for each epoch."""
        if not self.shuffles_in_runs:
            return shuffled(self.rows, seed, first_epoch, epochs)
        lines = [shuffled_runs(self.rows, seed, first_epoch + n) for n in range(epochs)]
        return lines[0] if epochs == 1 else np.vstack(lines)

    @property
    def arrays(self) -> Rows:
        return raw(self.X), read_only(self.targets), read_only(self.row_weights)

    @property
    def row_work(self) -> int:
        return work_of(self.X) // len(self.targets)


def joined(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    matrices = [block.X for block in blocks]
    dense = all(isinstance(X, np.ndarray) for X in matrices)
    others = zip(*((block.targets, block.row_weights, block.tags) for block in blocks), strict=True)
    X = np.concatenate(matrices) if dense else sparse.vstack(matrices, "csr")
    return Block(X, *map(np.concatenate, others))
