"""A dataset that is read once, and kept on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rosenblatt.columns.inputs import Input
from rosenblatt.engine.block import Block
from rosenblatt.engine.source import Source
from rosenblatt.io.reader import joined
from rosenblatt.streaming.buckets import Buckets
from rosenblatt.streaming.cache import DiskCache, Extents
from rosenblatt.streaming.files import Blocks, labelled
from rosenblatt.table import Table
from rosenblatt.threads import in_order
from rosenblatt.training.dataset import Dataset, Item, Part, Progress, Result, itself, part_of_table

# Parts in the works at once.
AHEAD = 2


class CachedPart(NamedTuple):
    """`origins` are the rows' names and places."""

    part: Extents
    origins: Extents
    n_rows: int


@dataclass
class DiskDataset(Dataset[Item]):
    """The first pass reads `blocks`, and caches them for the others. Each item is a cached part
    after `change`. `notice` hears of each block as it is read. The labels may be `numeric`."""

    blocks: Blocks
    block_bytes: int
    notice: Callable[[Table], None]
    progress: Progress
    numeric: bool = False
    change: Callable[[Any], Any] = itself
    cache: DiskCache = field(default_factory=DiskCache)
    parts: list[CachedPart] = field(default_factory=list)

    def each(self, function: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        def apply(part: Part[Input]) -> Result:
            return function(self.change(part), *arguments)

        return self._from_cache(apply) if self.parts else self._from_files(apply)

    def map(self, function: Callable[..., Result], *arguments: object) -> Dataset[Result]:
        return replace(self, change=lambda part: function(self.change(part), *arguments))  # type: ignore[return-value]

    def source(self: DiskDataset[Block]) -> Source:
        return Buckets.dealt(self.each(itself), len(self.parts), self.block_bytes, self.progress)

    def tagged_rows(self, source: Source) -> Source:
        assert isinstance(source, Buckets)
        return source.tagged()

    def take(self, rows: np.ndarray) -> Table:
        """Some of the labelled rows, by their rising numbers."""
        tables, first = [], 0
        for cached in self.parts:
            if len(own := rows[(rows >= first) & (rows < first + cached.n_rows)] - first):
                part, (names, places) = self.cache.get(cached.part), self.cache.get(cached.origins)
                y = pl.Series(part.label, part.labels.tolist())[part.codes]
                y = y if part.values is None else pl.Series(part.label, part.values)
                tables.append(Table(part.X, y, row_names=names, places=places).take(own))
            first += cached.n_rows
        return joined(tables)

    def _from_cache(self, apply: Callable[[Part[Input]], Result]) -> Iterator[Result]:
        results = in_order(lambda cached: apply(self.cache.get(cached.part)), self.parts, AHEAD)
        rows = 0
        for n, (cached, result) in enumerate(zip(self.parts, results, strict=True), 1):
            yield result
            self.progress("Encoding", rows := rows + cached.n_rows, n / len(self.parts))

    def _from_files(self, apply: Callable[[Part[Input]], Result]) -> Iterator[Result]:
        def store(numbered: tuple[int, Table]) -> tuple[CachedPart, Result]:
            index, table = numbered
            part, origins = (
                part_of_table(table, index, self.numeric),
                (table.row_names, table.places),
            )
            return CachedPart(self.cache.put(part), self.cache.put(origins), len(table)), apply(
                part
            )

        for cached, result in in_order(store, enumerate(self._labelled_tables()), AHEAD):
            self.parts.append(cached)
            yield result

    def _labelled_tables(self) -> Iterator[Table]:
        rows = 0
        for table, share in self.blocks:
            self.notice(table)
            self.progress("Reading", rows := rows + len(table), share)
            if len(table := labelled(table)):
                yield table
