"""Text to hashed features, with no vocabulary and no state."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from rosenblatt.compiled import compiled, in_threads, thread_count

TEXT_WIDTH = 2**18
_MIX = np.uint64(0x9E3779B97F4A7C15)


@compiled(_nrt=True)
def _row(utf8: bytes) -> tuple[np.ndarray, np.ndarray]:
    seen = np.zeros(TEXT_WIDTH, np.bool_)
    indices = np.empty(4 * len(utf8), np.int32)
    count = 0
    window = np.uint64(0)
    for byte in utf8:
        window = window << np.uint64(8) | np.uint64(byte + 32 if 65 <= byte <= 90 else byte)
        for size in range(1, 5):
            bucket = (window & np.uint64((1 << 8 * size) - 1)) * _MIX >> np.uint64(46)
            if not seen[bucket]:
                seen[bucket] = True
                indices[count] = bucket
                count += 1
    return indices[:count], np.full(count, 1 / np.sqrt(count), np.float32)


def hash_text(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The indices and values of one row."""
    return _row(text.encode("utf-8", "replace"))


def hash_texts(texts: pl.Series | Sequence[str], n_jobs: int | None = -1) -> csr_array:
    """One row of unit length for each text."""
    rows = in_threads(lambda text: hash_text(text or ""), texts, min(1, thread_count(n_jobs)))
    indptr = np.cumsum([0, *(len(row[0]) for row in rows)], dtype=np.int32)
    indices, values = map(np.concatenate, zip(hash_text(""), *rows, strict=True))
    return csr_array((values, indices, indptr), shape=(len(rows), TEXT_WIDTH))


def fragments(text: str) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """The words of a text, each with its share of the row as indices and values."""
    return [(text, *hash_text(text))] if text else []
