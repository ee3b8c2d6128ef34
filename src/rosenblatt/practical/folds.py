"""Which rows are held out together."""

from typing import Any

import numpy as np

from rosenblatt.engine.order import shuffled
from rosenblatt.features.layout import Columns

FOLDS = 5
# From this many rows, one held-out part measures as well as anyone needs.
LARGE_ROWS = 20_000
MOST_HELD_OUT = 100_000


def assign_folds(columns: Columns, codes: np.ndarray, has_text: bool, seed: int) -> np.ndarray:
    """Each row's fold, with the classes in proportion and repeated rows in the same fold."""
    n_folds = max(FOLDS, len(codes) // MOST_HELD_OUT)
    groups = _groups(columns, has_text)
    if groups is None:
        return _deal(codes, n_folds, seed)
    first, group_of_row = groups
    return _deal(codes[first], n_folds, seed)[group_of_row]


def scored_folds(folds: np.ndarray) -> list[int]:
    return [0] if len(folds) >= LARGE_ROWS else list(range(folds.max() + 1))


def fingerprints(X: Any) -> np.ndarray:
    """A number for each row of a sparse matrix, equal for equal rows, and 0 for an empty one."""
    return X @ np.random.default_rng(0).random(X.shape[1])


def _deal(codes: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    order = shuffled(np.arange(len(codes), dtype=np.uint32), seed, 0)[0]
    folds = np.empty(len(codes), np.int16)
    cycle = np.resize(np.arange(n_folds, dtype=np.int16), len(codes))
    folds[order[np.argsort(codes[order], kind="stable")]] = cycle
    return folds


def _groups(columns: Columns, has_text: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """The first row of each set of repeats, and each row's set."""
    n_rows = len(columns)
    if has_text:
        keys = fingerprints(columns.wide)
        keys = np.where(keys == 0, -1.0 - np.arange(n_rows), keys)
    elif n_rows < LARGE_ROWS:
        cells = np.column_stack([columns.numbers, *(codes for codes, _ in columns.categories)])
        cells = np.nan_to_num(cells, nan=np.pi) * np.random.default_rng(0).random(cells.shape[1])
        keys = cells.sum(axis=1) if columns.wide is None else fingerprints(columns.wide)
    else:
        return None
    _, first, group_of_row = np.unique(keys, return_index=True, return_inverse=True)
    # A table with few possible rows repeats them by nature, and so will the rows to come.
    natural = not has_text and len(first) < max(50, n_rows // 10)
    return None if natural or len(first) < 2 else (first, group_of_row)
