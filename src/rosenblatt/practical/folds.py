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
from rosenblatt.practical.repeats import lots_from, row_keys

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
    whole, buckets, keys = layout, None, row_keys(layout, columns, [recipe.seed])
    if layout.text_names and recipe.is_linear:
        layout, columns, buckets = layout.compacted(columns)
    folds = _assign(keys, codes, recipe.seed)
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
        if not (recipe.is_linear or np.ptp(codes[rows])):
            return held, np.zeros((len(held), unit_count(n_classes)))
        encoder, learner = fit_on(rows)
        return held, raw_scores(learner, encoder.encode(columns, held), n_classes, 1)

    scored = [0] if len(codes) >= LARGE_ROWS else range(folds.max() + 1)
    (encoder, learner), *results = in_threads(run, [None, *scored], threads)
    held, raw = (np.concatenate(parts) for parts in zip(*results, strict=True))
    return encoder, learner, raw, held, folds[held]


def _assign(keys: np.ndarray, codes: np.ndarray, seed: int) -> np.ndarray:
    """Each row's fold. Equal keys share one, and on small data the classes are in proportion."""
    if len(codes) >= LARGE_ROWS:
        folds = (lots_from(keys) >= held_out_share(len(codes))).astype(np.int16)
        if 0 < folds.sum() < len(folds):
            return folds
    _, first, group_of_row = np.unique(keys, return_index=True, return_inverse=True)
    if len(first) < 2:
        first = group_of_row = np.arange(len(codes))
    order = shuffled(np.sort(first).astype(np.uint32), seed, 0)[0]
    folds = np.empty(len(codes), np.int16)
    folds[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(order)) % FOLDS
    return folds[first[group_of_row]]


def held_out_share(n_rows: int) -> float:
    return min(1 / FOLDS, MOST_HELD_OUT / n_rows)
