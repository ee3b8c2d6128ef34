"""Encoded rows on disk, dealt at random, so that a sorted file trains as a shuffled one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.block import Block, work_of
from rosenblatt.engine.order import shuffled
from rosenblatt.engine.source import Result, Source
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import Steps
from rosenblatt.engine.sweep import Sweep
from rosenblatt.streaming.cache import DiskCache
from rosenblatt.threads import in_order
from rosenblatt.training.dataset import Progress, itself

# A bucket this size trains from the processor's cache. More buckets make reading them slow.
BUCKET_BYTES = 2**24
MOST_BUCKETS = 256
# The memory, in blocks of input, for one bucket, or for the rows that wait to be written.
BLOCKS_HELD = 4

# An array of some rows, and its edges: bucket k has the items from edge k to the next.
Cut = tuple[np.ndarray, np.ndarray]


class Segment(NamedTuple):
    """Where a `Cut` is in the cache."""

    start: int
    dtype: np.dtype
    edges: list[int]


@dataclass(eq=False)
class Buckets(Source):
    """`change` is applied to each bucket as it is read."""

    count: int
    n_features: int
    progress: Progress
    n_rows: int = 0
    work: int = 0
    change: Callable[[Block], Block] = itself
    before_epoch: Callable[[State], None] = lambda state: None
    cache: DiskCache = field(default_factory=DiskCache)
    segments: dict[str, list[Segment]] = field(default_factory=dict)

    @classmethod
    def dealt(
        cls, blocks: Iterator[Block], n_blocks: int, block_bytes: int, progress: Progress
    ) -> Buckets:
        buckets, random, room = None, np.random.default_rng(0), BLOCKS_HELD * block_bytes
        held: list[dict[str, Cut]] = []
        for block in blocks:
            if buckets is None:
                total = 8 * block.X.size * n_blocks
                size = min(max(BUCKET_BYTES, total // MOST_BUCKETS), room)
                buckets = cls(-(-total // size) or 1, block.X.shape[1], progress)
            held.append(buckets._deal(block, random))
            if sum(array.nbytes for cuts in held for array, _ in cuts.values()) > room / 2:
                buckets._write(held)
        assert buckets is not None  # The caller has counted these rows.
        buckets._write(held)
        return buckets

    def _deal(self, block: Block, random: np.random.Generator) -> dict[str, Cut]:
        block = block.take(shuffled(block.rows, int(random.integers(2**62)), 0)[0])
        X, n_rows = block.X, len(block.targets)
        self.n_rows, self.work = self.n_rows + n_rows, self.work + work_of(X)
        edges = (np.arange(self.count + 1) * n_rows + random.integers(self.count)) // self.count
        cuts = {name: (getattr(block, name), edges) for name in ("targets", "row_weights", "tags")}
        if isinstance(X, np.ndarray):
            return cuts | {"values": (X.ravel(), edges * X.shape[1])}
        return cuts | {
            "sizes": (np.diff(X.indptr).astype(np.int32), edges),
            "values": (X.data, X.indptr[edges]),
            "indices": (X.indices.astype(np.int32, copy=False), X.indptr[edges]),
        }

    def _write(self, held: list[dict[str, Cut]]) -> None:
        """Several blocks at once, bucket by bucket, so that each is read in fewer pieces."""
        for name in held[0] if held else ():
            cuts = [each[name] for each in held]
            array = np.concatenate(
                [part[at[k] : at[k + 1]] for k in range(self.count) for part, at in cuts]
            )
            edges = np.sum([at * bool(len(part)) for part, at in cuts], axis=0).tolist()
            segment = Segment(self.cache.put_bytes(array.data), array.dtype, edges)
            self.segments.setdefault(name, []).append(segment)
        held.clear()

    def _read(self, name: str, bucket: int) -> np.ndarray:
        segments = self.segments[name]
        sizes = [edges[bucket + 1] - edges[bucket] for _, _, edges in segments]
        array, filled = np.empty(sum(sizes), segments[0].dtype), 0
        for (start, _, edges), size in zip(segments, sizes, strict=True):
            if size:
                place = start + edges[bucket] * array.itemsize
                self.cache.read_into(array[filled : filled + size], place)
                filled += size
        return array

    def _load(self, bucket: int) -> Block | None:
        read = {name: self._read(name, bucket) for name in self.segments}
        values, shape = read["values"], (len(read["targets"]), self.n_features)
        if not shape[0]:
            return None
        if "sizes" in read:
            starts = np.cumsum(np.append(0, read["sizes"])).astype(
                "i4" if len(values) < 2**31 else "i8"
            )
            X = sparse.csr_array((values, read["indices"], starts), shape)
        else:
            X = values.reshape(shape)
        block = self.change(Block(X, read["targets"], read["row_weights"], read["tags"]))
        return block if len(block.rows) else None

    def each(self, function: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        def apply(bucket: int) -> list[Result]:
            return [function(block, *arguments)] if (block := self._load(bucket)) else []

        return chain.from_iterable(in_order(apply, range(self.count), 2))

    def mapped(self, function: Callable[..., Block], *arguments: object, n_rows: int = 0) -> Source:
        def change(block: Block) -> Block:
            return function(self.change(block), *arguments)

        return replace(self, change=change, n_rows=n_rows or self.n_rows)

    def watched(self, before_epoch: Callable[[State], None]) -> Source:
        return replace(self, before_epoch=before_epoch)

    def epochs(self, steps: Steps, state: State, count: int) -> Iterator[np.ndarray]:
        for epoch in range(state.epochs, state.epochs + count):
            self.before_epoch(state)
            tally, rows = np.zeros((1, 2)), 0
            order = shuffled(np.arange(self.count, dtype="u4"), state.seed, epoch)[0].tolist()
            for bucket, block in zip(order, in_order(self._load, order, 1), strict=True):
                if block is None:
                    continue
                (result,) = Sweep(block, steps, state).epochs(epoch, 1, state.seed ^ bucket)
                tally, rows = tally + result, rows + len(block.rows)
                self.progress(f"Epoch {epoch + 1}", rows, rows / self.n_rows)
            yield tally
            if steps.is_final(tally[0]):
                return
