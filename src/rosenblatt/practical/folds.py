"""Which rows are held out together, and the fits without them."""

from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.compiled import in_threads
from rosenblatt.engine.block import Block
from rosenblatt.engine.order import shuffled
from rosenblatt.engine.state import unit_count
from rosenblatt.features.encoder import Encoder, Summary, all_rows
from rosenblatt.features.layout import Columns, Layout
from rosenblatt.practical.fitting import Recipe, raw_scores, uncompacted

FOLDS = 5
# From this many rows, one held-out part measures as well as anyone needs.
LARGE_ROWS = 20_000
MOST_HELD_OUT = 100_000
# With fewer cells than this, the folds' time is Python's, and threads only contend for it.
THREAD_CELLS = 100_000


def fit_with_folds(
    recipe: Recipe,
    layout: Layout,
    columns: Columns,
    codes: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
) -> tuple[Encoder, Any, np.ndarray, np.ndarray, np.ndarray]:
    """The encoder and learner of all rows; then the held-out rows' scores, places and folds."""
    whole, buckets = layout, None
    if layout.text_names and recipe.is_linear:
        layout, columns, buckets = layout.compacted(columns)
    folds = _assign(columns, codes, bool(layout.text_names), recipe.seed)
    # The fits share the cores among themselves, unless a learner does that better.
    threads = recipe.threads if recipe.is_linear and columns.cells >= THREAD_CELLS else 1
    recipe = replace(recipe, threads=1) if threads > 1 else recipe

    def fit_on(rows: np.ndarray) -> tuple[Encoder, Any]:
        encoder = Encoder.fit(layout, Summary.of(layout, columns, rows))
        own_weights = weights[rows] if len(weights) else weights
        block = Block(encoder.encode(columns, rows), codes[rows], own_weights)
        return encoder, recipe.fit_block(block, encoder, n_classes)

    def run(fold: int | None) -> Any:
        if fold is None:
            encoder, learner = fit_on(all_rows(columns))
            if buckets is None:
                return encoder, learner
            return uncompacted(encoder, learner, whole, buckets)
        held, rows = (np.flatnonzero(mask).astype("u4") for mask in (folds == fold, folds != fold))
        counted = codes[rows] if not len(weights) else codes[rows[weights[rows] > 0]]
        if not len(counted) or not (recipe.is_linear or np.ptp(counted)):
            return held, np.zeros((len(held), unit_count(n_classes)))
        encoder, learner = fit_on(rows)
        return held, raw_scores(learner, encoder.encode(columns, held), n_classes, 1)

    scored = [0] if len(codes) >= LARGE_ROWS else range(folds.max() + 1)
    (encoder, learner), *results = in_threads(run, [None, *scored], threads)
    held, raw = (np.concatenate(parts) for parts in zip(*results, strict=True))
    return encoder, learner, raw, held, folds[held]


def _assign(columns: Columns, codes: np.ndarray, has_text: bool, seed: int) -> np.ndarray:
    """Each row's fold, with the classes in proportion and repeated rows in the same fold."""
    n_folds = max(FOLDS, len(codes) // MOST_HELD_OUT)
    groups = _groups(columns, has_text)
    if groups is None:
        return _deal(codes, n_folds, seed)
    first, group_of_row = groups
    return _deal(codes[first], n_folds, seed)[group_of_row]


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
