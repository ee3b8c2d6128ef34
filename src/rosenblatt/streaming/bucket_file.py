"""Rows on disk in numbered buckets, each of which has a slice of every block."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.block import Block
from rosenblatt.streaming.cache import DiskCache

# A flat array, and the edges of the buckets in it.
Sliced = tuple[np.ndarray, np.ndarray]
# The arrays that have one item a row, which together wait for no more than one other.
NARROW_ARRAYS = 4


class Segment(NamedTuple):
    """Where an array is in the cache, and the edges of its buckets."""

    start: int
    dtype: np.dtype
    edges: list[int]


class BucketFile:
    """Each array waits until it has `segment_bytes` of several blocks, and is then written bucket
    by bucket, so that a bucket is read in few pieces. Call `flush` before reading."""

    def __init__(self, count: int, n_features: int, segment_bytes: int) -> None:
        self.count, self._n_features, self._segment_bytes = count, n_features, segment_bytes
        self._disk = DiskCache()
        self._waiting: dict[str, list[Sliced]] = {}
        self._segments: dict[str, list[Segment]] = {}

    def append(self, block: Block, edges: np.ndarray) -> None:
        """Bucket k gets the rows from edge k to the next."""
        for name, sliced in _arrays_of(block, edges).items():
            (waiting := self._waiting.setdefault(name, [])).append(sliced)
            size = self._segment_bytes // (1 if name in ("values", "indices") else NARROW_ARRAYS)
            if sum(array.nbytes for array, _ in waiting) > size:
                self._write(name)

    def flush(self) -> None:
        for name in [*self._waiting]:
            self._write(name)

    def _write(self, name: str) -> None:
        waiting = [(array, edges.tolist()) for array, edges in self._waiting.pop(name)]
        pieces = [array[at[k] : at[k + 1]] for k in range(self.count) for array, at in waiting]
        edges = np.sum([at for _, at in waiting], axis=0) * any(map(len, pieces))
        start = self._disk.put_bytes(np.concatenate(pieces).data)
        self._segments.setdefault(name, []).append(Segment(start, pieces[0].dtype, edges.tolist()))

    def read(self, bucket: int) -> Block | None:
        read = {name: self._read_array(name, bucket) for name in self._segments}
        values, shape = read["values"], (len(read["targets"]), self._n_features)
        if not shape[0]:
            return None
        if "sizes" in read:
            starts = np.append(0, read["sizes"]).cumsum(dtype="i4" if len(values) < 2**31 else "i8")
            X = sparse.csr_array((values, read["indices"], starts), shape)
        else:
            X = values.reshape(shape)
        return Block(X, read["targets"], read["row_weights"], read["tags"])

    def _read_array(self, name: str, bucket: int) -> np.ndarray:
        segments = self._segments[name]
        sizes = [edges[bucket + 1] - edges[bucket] for _, _, edges in segments]
        array, filled = np.empty(sum(sizes), segments[0].dtype), 0
        for (start, _, edges), size in zip(segments, sizes, strict=True):
            if size:
                place = start + edges[bucket] * array.itemsize
                self._disk.read_into(array[filled : filled + size], place)
                filled += size
        return array


def _arrays_of(block: Block, edges: np.ndarray) -> dict[str, Sliced]:
    X = block.X
    arrays = {name: (getattr(block, name), edges) for name in ("targets", "row_weights", "tags")}
    if isinstance(X, np.ndarray):
        return arrays | {"values": (X.ravel(), edges * X.shape[1])}
    return arrays | {
        "sizes": (np.diff(X.indptr).astype(np.int32), edges),
        "values": (X.data, X.indptr[edges]),
        "indices": (X.indices.astype(np.int32, copy=False), X.indptr[edges]),
    }
