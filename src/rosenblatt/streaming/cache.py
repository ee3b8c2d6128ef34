"""Parsed parts and encoded blocks in a temporary folder."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.compiled import in_order
from rosenblatt.engine.block import Block, work_of
from rosenblatt.engine.order import shuffled
from rosenblatt.engine.source import Source
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import Steps
from rosenblatt.engine.sweep import Sweep
from rosenblatt.features.categories import Coded
from rosenblatt.features.layout import Columns
from rosenblatt.practical.parts import Part, Parts, count_labels

# A bucket this size trains from the processor's cache. More buckets make dealing slow.
BUCKET_BYTES = 2**24
MOST_BUCKETS = 256
# Parts in the works at once.
AHEAD = 2

# A stage's name, the rows done, and the share of the stage done.
Progress = Callable[[str, int, float], None]


class CachedParts(Parts):
    """`before_epoch` is given the state at the start of each epoch, to make checkpoints."""

    def __init__(self, folder: Path, block_bytes: int, progress: Progress) -> None:
        self.folder, self.block_bytes, self.progress = folder, block_bytes, progress
        self.before_epoch: Callable[[State], None] = lambda state: None
        self.size = 0
        self.counts: Counter[Any] = Counter()

    def append(self, part: Part) -> None:
        columns, wide = part.columns, part.columns.wide
        arrays = [columns.numbers, part.codes, part.lots]
        arrays += [category.codes for category in columns.categories]
        arrays += [] if wide is None else [wide.data, wide.indices, wide.indptr]
        for n, array in enumerate(arrays):
            np.save(self.folder / f"part-{self.size}-{n}.npy", array)
        values = [category.values for category in columns.categories]
        about = [len(arrays), part.labels, values, None if wide is None else wide.shape]
        (self.folder / f"part-{self.size}.json").write_text(json.dumps(about))
        self.size += 1
        self.counts += count_labels(part)

    def _load(self, index: int) -> Part:
        count, labels, values, shape = json.loads((self.folder / f"part-{index}.json").read_text())
        paths = (self.folder / f"part-{index}-{n}.npy" for n in range(count))
        numbers, codes, lots, *rest = (np.asarray(np.load(path, mmap_mode="r")) for path in paths)
        wide = sparse.csr_array(tuple(rest[-3:]), tuple(shape)) if shape else None
        return Part(Columns(numbers, list(map(Coded, rest, values)), wide), labels, codes, lots)

    def each(self, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        def apply(index: int) -> tuple[Any, int]:
            part = self._load(index)
            return function(part, *arguments), len(part.codes)

        done = 0
        for index, (result, rows) in enumerate(in_order(apply, range(self.size), AHEAD)):
            yield result
            done += rows
            self.progress("Encoding", done, (index + 1) / self.size)

    def label_counts(self) -> Counter[Any]:
        return self.counts

    def deal(self, encode: Callable[..., Block | None], *arguments: Any) -> Source:
        """Each row goes to a random bucket, so a file sorted by class trains as a shuffled one."""
        buckets, random = None, np.random.default_rng(0)
        for block in filter(None, self.each(encode, *arguments)):
            if buckets is None:
                total = 8 * block.X.size * self.size
                size = min(max(BUCKET_BYTES, total // MOST_BUCKETS), 4 * self.block_bytes)
                folder = Path(mkdtemp(dir=self.folder))
                buckets = Buckets(self, folder, -(-total // size) or 1, block.X.shape[1])
            order = shuffled(block.rows, int(random.integers(2**62)), 0)[0]
            first = int(random.integers(buckets.count))
            for n, rows in enumerate(np.array_split(order, buckets.count)):
                buckets.append((first + n) % buckets.count, block, np.sort(rows))
        assert buckets is not None  # The caller has summarised these rows.
        return buckets


@dataclass(eq=False)
class Buckets(Source):
    """Encoded rows in files of raw arrays. `change` is applied to each block as it is read."""

    parts: CachedParts
    folder: Path
    count: int
    n_features: int
    n_rows: int = 0
    work: int = 0
    change: Callable[[Block], Block] | None = None

    def append(self, bucket: int, block: Block, rows: np.ndarray) -> None:
        if not len(rows):
            return
        X: Any = block.X.take(rows, axis=0) if isinstance(block.X, np.ndarray) else block.X[rows]
        arrays = {"codes": block.codes[rows], "values": X if isinstance(X, np.ndarray) else X.data}
        if len(block.row_weights):
            arrays["weights"] = block.row_weights[rows]
        if sparse.issparse(X):
            arrays |= {
                "indices": X.indices.astype(np.int32),
                "sizes": np.diff(X.indptr).astype("i4"),
            }
        for name, array in arrays.items():
            with open(self.folder / f"{bucket}.{name}", "ab") as file:
                file.write(array.data)
        self.n_rows, self.work = self.n_rows + len(rows), self.work + work_of(X)

    def _load(self, bucket: int) -> Block | None:
        def read(name: str, dtype: Any) -> np.ndarray:
            path = self.folder / f"{bucket}.{name}"
            return np.fromfile(path, dtype) if path.exists() else np.empty(0, dtype)

        codes, values, sizes = read("codes", "i2"), read("values", "f4"), read("sizes", "i4")
        if not len(codes):
            return None
        shape = len(codes), self.n_features
        if len(sizes):
            starts = np.cumsum(np.append(0, sizes)).astype("i4" if len(values) < 2**31 else "i8")
            X = sparse.csr_array((values, read("indices", "i4"), starts), shape)
        else:
            X = values.reshape(shape)
        block = Block(X, codes, read("weights", "f8"))
        return self.change(block) if self.change else block

    def each(self, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        for _, block in self._blocks(range(self.count)):
            yield function(block, *arguments)

    def _blocks(self, buckets: Sequence[int]) -> Iterator[tuple[int, Block]]:
        loaded = zip(buckets, in_order(self._load, buckets, 1), strict=True)
        return ((bucket, block) for bucket, block in loaded if block)

    def mapped(self, function: Callable[..., Block], *arguments: Any) -> Source:
        return replace(self, change=lambda block: function(block, *arguments))

    def epochs(self, steps: Steps, state: State, count: int) -> Iterator[np.ndarray]:
        for epoch in range(state.epochs, state.epochs + count):
            self.parts.before_epoch(state)
            tally, rows = np.zeros((1, 2)), 0
            order = shuffled(np.arange(self.count, dtype="u4"), state.seed, epoch)[0]
            for bucket, block in self._blocks(order.tolist()):
                (result,) = Sweep(block, steps, state).epochs(epoch, 1, state.seed ^ bucket)
                tally, rows = tally + result, rows + len(block.rows)
                self.parts.progress(f"Epoch {epoch + 1}", rows, rows / self.n_rows)
            yield tally
            if steps.is_final(tally[0]):
                return
