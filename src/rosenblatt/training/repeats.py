"""A key for each row, shared by rows that are copies, so that they are held out together."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import cache

import numpy as np

from rosenblatt.columns.layout import Layout
from rosenblatt.columns.names import fold
from rosenblatt.compiled import compiled, for_any_layout
from rosenblatt.engine.block import raw
from rosenblatt.engine.loops.rows import Matrix
from rosenblatt.features.categories import Categories
from rosenblatt.features.columns import Columns
from rosenblatt.features.encoder import Summary
from rosenblatt.features.numbers import Numbers
from rosenblatt.threads import over_rows

u64 = np.uint64
_ODD = u64(0x9E3779B97F4A7C15)
# A text with this many features, some five words, is a message rather than a tag.
LONG_TEXT = 40
# Beside other columns, a text that this share of the rows has is a stock phrase.
STOCK_SHARE = 0.05
# A sparse row with this many values does not repeat by chance.
MANY_VALUES = 8
# Equal rows are copies if a fresh row would match some other by chance less often than this.
# Otherwise repeats are the table's nature, and the rows to come will repeat them too.
CHANCE = 0.02
MOST_ROWS_TO_MATCH = 20_000
SAMPLED_COLUMNS = 200
MANY_LEVELS = 20
CACHED_KEYS = 2**15


def repeats_are_copies(summary: Summary, n_rows: int) -> bool:
    """Judged by the chance that two fresh rows are equal, if the columns were independent."""
    chance, levels, numbers = 1.0, 1.0, summary.parts.get(Numbers.name)
    for found in getattr(summary.parts.get(Categories.name), "counts", ()):
        chance *= sum(count**2 for count in found.values()) / found.total() ** 2
        levels = min(levels * len(found), n_rows)
    enough = CHANCE / min(n_rows, MOST_ROWS_TO_MATCH)
    for column in (
        numbers.sketch.T[:: 1 + numbers.sketch.shape[1] // SAMPLED_COLUMNS] if numbers else ()
    ):
        values, counts = np.unique(column, return_counts=True)
        equal = (counts**2).sum() / len(column) ** 2
        if len(counts) >= MANY_LEVELS and equal * len(counts) < 3:
            # Measurements, whose closest pair shows how finely they were taken.
            gaps = np.diff(values[np.isfinite(values)])
            equal = min(equal, gaps.min() / gaps.sum())
        chance, levels = chance * equal, min(levels * len(counts), n_rows)
        if chance < enough:
            break
    return chance * min(levels, MOST_ROWS_TO_MATCH) < CHANCE


def row_keys(
    layout: Layout, columns: Columns, copies: bool | None, seed: int, index: int
) -> np.ndarray:
    """Keys that are spread evenly over uint64. A row that is no copy may get a random one.

    A copy's key depends only on the row and the `seed`, whichever part it is in. `copies` is
    `repeats_are_copies`, or None to take no row for a copy.
    """
    n_rows = len(columns)
    wide = columns.sparse if columns.texts is None else columns.texts
    content, is_copy = np.zeros(n_rows, u64), np.zeros(n_rows, bool)
    if wide is not None and copies is not None:
        _add_sparse(raw(wide), content)
        only_text = len(layout.used) == len(layout.text_names) > 0
        least = 1 if only_text else LONG_TEXT if layout.text_names else MANY_VALUES
        is_copy = np.diff(wide.indptr) >= least
        if layout.text_names and not only_text:
            _, places, counts = np.unique(content, return_inverse=True, return_counts=True)
            is_copy &= counts[places] <= max(20, STOCK_SHARE * n_rows)
    elif columns.keys and copies is not None:
        content[:] = [zlib.crc32(repr(sorted(row.items())).encode()) for row in columns.keys]
        is_copy = np.array([len(row) >= MANY_VALUES for row in columns.keys])
    if copies:
        keys, values, add = content.copy(), columns.numbers, _dense_adder(columns.numbers.dtype)
        over_rows(lambda i, j: add(values[i:j], keys[i:j]), n_rows, values.size, columns.n_jobs)
        for codes, spellings in columns.categories:
            hashes = np.array([zlib.crc32(fold(value).encode()) for value in spellings], u64)
            keys = _stirred(keys ^ hashes[codes])
    else:
        keys = np.random.default_rng([seed, index]).integers(2**64, size=n_rows, dtype=u64)
    if is_copy.any():
        keys = np.where(is_copy, content, keys)
    return spread(keys, seed)


def spread(keys: np.ndarray, seed: int) -> np.ndarray:
    keys = keys ^ u64(seed)
    for start in range(0, len(keys), CACHED_KEYS):
        _stirred(_stirred(keys[start : start + CACHED_KEYS]))
    return keys


def _stirred(keys: np.ndarray) -> np.ndarray:
    """In place."""
    keys *= _ODD
    keys ^= keys >> u64(32)
    return keys


@cache
def _dense_adder(dtype: np.dtype) -> Callable[..., None]:
    return for_any_layout(_add_dense, np.empty((0, 0), dtype), np.empty(0, u64))


def _add_dense(values: np.ndarray, keys: np.ndarray) -> None:
    for start in range(0, len(keys), 256):
        for j in range(values.shape[1]):
            for i in range(u64(start), u64(min(start + 256, len(keys)))):
                key = (keys[i] ^ np.float64(values[i, j]).view(u64)) * _ODD
                keys[i] = key ^ (key >> u64(32))


@compiled()
def _add_sparse(X: Matrix, keys: np.ndarray) -> None:
    values, indices, starts = X
    for i in range(len(keys)):
        for place in range(u64(starts[i]), u64(starts[i + 1])):
            key = (np.float64(values[place]).view(u64) ^ u64(indices[place]) * _ODD) * _ODD
            keys[i] += (key ^ (key >> u64(32))) * _ODD
