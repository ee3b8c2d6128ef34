"""Encoded rows on disk, dealt at random, so that a sorted file trains as a shuffled one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rosenblatt.engine.block import Block, work_of
from rosenblatt.engine.order import shuffled
from rosenblatt.engine.source import Result, Source
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import Steps
from rosenblatt.engine.sweep import Sweep
from rosenblatt.streaming.bucket_file import BucketFile
from rosenblatt.threads import in_order
from rosenblatt.training.dataset import Progress, itself

# A bucket this size trains from the processor's cache. More buckets make reading them slow.
BUCKET_BYTES = 2**24
MOST_BUCKETS = 256
# The most memory for one bucket, in blocks of input.
BUCKET_BLOCKS = 4
BYTES_A_VALUE = 8
# If fewer rows than this share have tags, they are also kept by themselves.
FEW_TAGGED = 0.1


@dataclass(eq=False)
class Buckets(Source):
    """`change` is applied to each bucket as it is read."""

    file: BucketFile
    tagged_file: BucketFile | None
    n_features: int
    progress: Progress
    n_rows: int = 0
    work: int = 0
    change: Callable[[Block], Block] = itself
    before_epoch: Callable[[State], None] = lambda state: None

    @classmethod
    def dealt(
        cls, blocks: Iterator[Block], n_blocks: int, block_bytes: int, progress: Progress
    ) -> Buckets:
        first = next(blocks)
        total, width = BYTES_A_VALUE * first.X.size * n_blocks, first.X.shape[1]
        size = min(max(BUCKET_BYTES, total // MOST_BUCKETS), BUCKET_BLOCKS * block_bytes)
        count = -(-total // size) or 1
        file, tagged_file = BucketFile(count, width, block_bytes), None
        if len(first.tags) and (first.tags >= 0).mean() < FEW_TAGGED:
            tagged_file = BucketFile(count, width, block_bytes // 4)
        buckets = cls(file, tagged_file, width, progress)
        for _ in in_order(buckets._append, _sliced(chain([first], blocks), count), 1):
            pass
        for each in filter(None, (file, tagged_file)):
            each.flush()
        return buckets

    def _append(self, sliced: tuple[Block, np.ndarray]) -> None:
        block, edges = sliced
        self.file.append(block, edges)
        self.n_rows, self.work = self.n_rows + len(block.targets), self.work + work_of(block.X)
        if self.tagged_file:
            rows = np.flatnonzero(block.tags >= 0)
            self.tagged_file.append(block.take(rows), rows.searchsorted(edges))

    def tagged(self) -> Buckets:
        """At least the rows that have tags, each in the same bucket and order."""
        return replace(self, file=self.tagged_file or self.file)

    def _load(self, bucket: int) -> Block | None:
        if (block := self.file.read(bucket)) is None:
            return None
        block = self.change(block)
        return block if len(block.rows) else None

    def each(self, function: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        def apply(bucket: int) -> list[Result]:
            return [function(block, *arguments)] if (block := self._load(bucket)) else []

        return chain.from_iterable(in_order(apply, range(self.file.count), 2))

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
            order = shuffled(np.arange(self.file.count, dtype="u4"), state.seed, epoch)[0].tolist()
            for bucket, block in zip(order, in_order(self._load, order, 1), strict=True):
                if block is None:
                    continue
                (result,) = Sweep(block, steps, state).epochs(epoch, 1, state.seed ^ bucket)
                tally, rows = tally + result, rows + len(block.rows)
                self.progress(f"Epoch {epoch + 1}", rows, rows / self.n_rows)
            yield tally
            if steps.is_final(tally[0]):
                return


def _sliced(blocks: Iterator[Block], count: int) -> Iterator[tuple[Block, np.ndarray]]:
    """Each block shuffled, with the edges of `count` even slices."""
    random = np.random.default_rng(0)
    for block in blocks:
        block = block.take(shuffled(block.rows, int(random.integers(2**62)), 0)[0])
        yield block, (np.arange(count + 1) * len(block.targets) + random.integers(count)) // count
