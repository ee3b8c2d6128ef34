"""Rows on disk in numbered buckets, each of which has a slice of every block."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.block import Block
from rosenblatt.streaming.cache import DiskCache

# A block, and its edges: bucket k has the rows from edge k to the next.
Sliced = tuple[Block, np.ndarray]


class Segment(NamedTuple):
    """Where an array is in the cache, and the edges of its buckets."""

    start: int
    dtype: np.dtype
    edges: list[int]


class BucketFile:
    def __init__(self, count: int, n_features: int) -> None:
        self.count, self.n_features = count, n_features
        self._disk = DiskCache()
        self._segments: dict[str, list[Segment]] = {}

    def write(self, blocks: Sequence[Sliced]) -> None:
        """Several blocks at once, bucket by bucket, so that a bucket is read in fewer pieces."""
        arrays = [_arrays_of(*sliced) for sliced in blocks]
        for name in arrays[0]:
            own = [each[name] for each in arrays]
            pieces = [array[at[k] : at[k + 1]] for k in range(self.count) for array, at in own]
            edges = np.sum([at * bool(len(array)) for array, at in own], axis=0).tolist()
            start = self._disk.put_bytes(np.concatenate(pieces).data)
            self._segments.setdefault(name, []).append(Segment(start, pieces[0].dtype, edges))

    def read(self, bucket: int) -> Block | None:
        read = {name: self._read_array(name, bucket) for name in self._segments}
        values, shape = read["values"], (len(read["targets"]), self.n_features)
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


def _arrays_of(block: Block, edges: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each flat array, with the edges of the buckets in it."""
    X = block.X
    arrays = {name: (getattr(block, name), edges) for name in ("targets", "row_weights", "tags")}
    if isinstance(X, np.ndarray):
        return arrays | {"values": (X.ravel(), edges * X.shape[1])}
    return arrays | {
        "sizes": (np.diff(X.indptr).astype(np.int32), edges),
        "values": (X.data, X.indptr[edges]),
        "indices": (X.indices.astype(np.int32, copy=False), X.indptr[edges]),
    }
