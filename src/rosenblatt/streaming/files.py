"""Files read whole if they fit in a memory budget, and otherwise block by block."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from rosenblatt.columns.schema import Schema
from rosenblatt.errors import DataError
from rosenblatt.io.reader import expansion, files_in, joined, read, read_blocks, unpacked_size
from rosenblatt.io.sources import is_pipe
from rosenblatt.streaming.memory import free_memory
from rosenblatt.table import Table

# Training in memory holds the table, its numbers, and the features of two fits.
COPIES = 4
# Parsing and hashing take many times a block's size.
BLOCKS_IN_BUDGET = 24
# If the budget has room, enough to go on reading while the compiled loops are loaded.
BLOCKS_AHEAD = 8
# From 32 MiB, the C library takes fresh pages for each block in place of reusing the last one's.
SMALLEST_BLOCK, LARGEST_BLOCK = 2**14, 24 * 2**20

Blocks = Iterator[tuple[Table, float]]


@dataclass
class Files:
    """A source with its reading options. `memory` is in bytes: by default, half of what is free."""

    source: str
    label: str | int | None = None
    like: Schema | None = None
    memory: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    placed: bool = False

    @cached_property
    def budget(self) -> int:
        return self.memory or free_memory() // 2

    @property
    def block_bytes(self) -> int:
        return _bounded(self.budget / BLOCKS_IN_BUDGET)

    def whole(self) -> Table:
        return read(self.source, self.label, like=self.like, placed=self.placed, **self.options)

    def blocks(self) -> Blocks:
        return read_blocks(
            self.source,
            self.label,
            like=self.like,
            placed=self.placed,
            block_bytes=_bounded(self.budget / BLOCKS_IN_BUDGET / expansion(self.source)),
            **self.options,
        )

    def blocks_ahead(self) -> Blocks:
        """`blocks`, read on another thread while the caller works. A pipe might keep that thread
        waiting for ever, so it is read on this one."""
        blocks = self.blocks()
        if is_pipe(self.source):
            yield from blocks
            return
        room = self.budget // (BLOCKS_IN_BUDGET * self.block_bytes)
        pool, ahead = ThreadPoolExecutor(1), min(max(room, 1), BLOCKS_AHEAD)
        try:
            pending = deque(pool.submit(next, blocks, None) for _ in range(ahead))
            while block := pending.popleft().result():
                pending.append(pool.submit(next, blocks, None))
                yield block
        finally:
            pool.shutdown(cancel_futures=True)

    def whole_if_it_fits(self) -> Table | Blocks:
        room = self.budget // COPIES
        if (size := unpacked_size(self.source)) is not None:
            return self.whole() if size <= room else self.blocks()
        blocks, seen = self.blocks(), []
        for block in blocks:
            seen.append(block)
            if len(seen) > max(1, room // self.block_bytes):
                return chain((seen.pop(0) for _ in range(len(seen))), blocks)
        return joined([table for table, _ in seen])

    def identity(self) -> str | None:
        """What changes if the rows might. None for standard input, which cannot be read twice."""
        found = [
            (str(p.resolve()), p.stat().st_size, p.stat().st_mtime_ns)
            for p in files_in(self.source)
        ]
        return repr((found, self.label, self.memory, self.options)) if found else None


def _bounded(size: float) -> int:
    return min(max(int(size), SMALLEST_BLOCK), LARGEST_BLOCK)


def labelled(table: Table) -> Table:
    if table.y is None:
        raise DataError("The data has no labels. Name their column with --label.")
    return table.labelled()
