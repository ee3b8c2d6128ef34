"""Strings and columns of them, through the tokeniser, to sparse rows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from rosenblatt.columns.layout import NEWEST_FEATURE_SET
from rosenblatt.features.text import TEXT_LENGTH, TEXT_WIDTHS
from rosenblatt.features.tokeniser import Row, Rows, hash_many, hash_one
from rosenblatt.threads import in_threads

_BLOCK_SIZE = 2**17  # of text, for one task


def hash_text(text: str, length: float = 1.0, feature_set: int = NEWEST_FEATURE_SET) -> Row:
    """The indices and values of one row of `hash_texts`."""
    return hash_one(text.encode("utf-8", "replace"), length, feature_set)


def hash_texts(
    texts: pl.Series | Sequence[str | None],
    n_jobs: int | None = -1,
    length: float = 1.0,
    feature_set: int = NEWEST_FEATURE_SET,
) -> csr_array:
    """One row for each text: of this Euclidean `length`. Its indices are not sorted."""
    if isinstance(texts, pl.Series):
        texts = texts.cast(pl.String).fill_null("")
        sizes = texts.str.len_bytes().to_numpy()
    else:
        texts = [text or "" for text in texts]
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    width = TEXT_WIDTHS[feature_set]
    if len(texts) == 0:
        return csr_array((0, width), dtype=np.float32)
    block_of_row = np.cumsum(sizes, dtype=np.int64) // _BLOCK_SIZE
    cuts = [0, *(np.flatnonzero(np.diff(block_of_row)) + 1).tolist(), len(texts)]
    blocks = [texts[first:last] for first, last in pairwise(cuts)]
    parts = in_threads(lambda block: _hash_block(block, length, feature_set), blocks, n_jobs)
    counts, indices, values = map(np.concatenate, zip(*parts, strict=True))
    indptr = np.zeros(len(texts) + 1, np.int32 if len(indices) < 2**31 else np.int64)
    np.cumsum(counts, out=indptr[1:])
    return csr_array((values, indices, indptr), shape=(len(texts), width))


def hash_columns(columns: list[pl.Series], n_jobs: int | None, feature_set: int) -> csr_array:
    """Columns of text side by side, each in buckets of its own."""
    texts = [hash_texts(column, n_jobs, TEXT_LENGTH, feature_set) for column in columns]
    return hstack(texts, "csr") if len(texts) > 1 else texts[0]


def _hash_block(texts: pl.Series | Sequence[str], length: float, feature_set: int) -> Rows:
    if isinstance(texts, pl.Series):
        encoded = texts.cast(pl.Binary).to_list()
    else:
        encoded = [text.encode("utf-8", "replace") for text in texts]
    sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return hash_many(b"".join(encoded), sizes, length, feature_set)
