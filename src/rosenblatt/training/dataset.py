"""Labelled rows in parts, wherever they are. Only summaries of parts ever meet."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from rosenblatt.columns.inputs import Input, standard_input
from rosenblatt.columns.labels import (
    SAMPLED_LABELS,
    as_sample_weights,
    codes_among,
    encode_labels,
    weighed,
)
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.targets import as_targets
from rosenblatt.engine.block import Block, joined
from rosenblatt.engine.source import InMemory, Source
from rosenblatt.errors import DataError
from rosenblatt.features.columns import Columns
from rosenblatt.features.encoder import Encoder, Summary
from rosenblatt.table import Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Item = TypeVar("Item")
Result = TypeVar("Result")
# A stage's name, the rows done, and the share of the stage done.
Progress = Callable[[str, int, float], None]


def no_progress(stage: str, rows: int, share: float) -> None:
    """For runs that nobody watches."""


@dataclass
class Part(Generic[Item]):
    """Rows `X`, each with its place among this part's own `labels`. No two share an `index`.

    `marks` are the rows' times, or their groups' hashes, if either decides what is held out. In a
    regression the rows have `values`, and the labels only say which are above the part's median.
    """

    X: Item
    labels: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    index: int
    label: str | None
    label_position: int | None
    marks: np.ndarray | None = None
    values: np.ndarray | None = None

    def codes_among(self, classes: np.ndarray) -> np.ndarray:
        return codes_among(self.labels, classes)[self.codes]

    def take(self: Part[Input], rows: np.ndarray) -> Part[Input]:
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        marks, values = (None if each is None else each[rows] for each in (self.marks, self.values))
        weights = self.weights[rows] if len(self.weights) else self.weights
        own: dict[str, Any] = {"codes": codes, "weights": weights, "marks": marks, "values": values}
        return replace(self, X=self.X[rows], labels=self.labels[present], **own)


def part_of(
    X: object,
    y: object,
    sample_weight: ArrayLike | None = None,
    index: int = 0,
    label_position: int | None = None,
    groups: ArrayLike | None = None,
    numeric: bool = False,
) -> Part[Input]:
    """Rows of weight zero are left out, so that they change nothing, not even the accuracy."""
    rows = standard_input(X)
    values = as_targets(y, rows.shape[0]) if numeric else None
    labels, codes = encode_labels(y if values is None else _is_high(values), rows.shape[0])
    weights, name = as_sample_weights(sample_weight, rows.shape[0]), getattr(y, "name", None)
    marks = None if groups is None else _group_marks(groups, len(codes))
    label = str(name) if name else None
    part = Part(rows, labels, codes, weights, index, label, label_position, marks, values)
    return part if weights.all() else part.take(np.flatnonzero(weights))


def part_of_table(table: Table, index: int, numeric: bool) -> Part[Input]:
    return part_of(table.X, table.y, None, index, table.label_position, numeric=numeric)


def _is_high(values: np.ndarray) -> np.ndarray:
    return values > np.median(values[:: 1 + len(values) // SAMPLED_LABELS])


def _group_marks(groups: ArrayLike, n_rows: int) -> np.ndarray:
    from sklearn.utils import column_or_1d

    if len(values := column_or_1d(groups)) != n_rows:
        raise DataError(f"groups has {len(values)} values, but X has {n_rows} rows.")
    marks: dict[object, int] = {None: 0}
    found = (marks.setdefault(value, len(marks)) for value in values.tolist())
    return np.fromiter(found, np.uint64, n_rows)


class Dataset(ABC, Generic[Item]):
    """Items in a fixed order: parts, or the blocks that they are encoded to."""

    # How many threads the work on one item may use.
    n_jobs: int | None = 1

    @abstractmethod
    def each(self, function: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        """`function(item, *arguments)` for each item."""

    @abstractmethod
    def map(self, function: Callable[..., Result], *arguments: object) -> Dataset[Result]:
        """The same results, left where the items are."""

    @abstractmethod
    def source(self: Dataset[Block]) -> Source:
        """The blocks' rows, ready for epochs that see all classes all the way through."""

    def tagged_rows(self, source: Source) -> Source:
        """Of the rows of `source()`, at least those that have tags. Fewer are quicker to read."""
        return source

    def nearby(self, n_rows: int) -> Dataset[Item]:
        """The same items, in this process if they are far away and too few for the journeys."""
        return self

    def total(self, function: Callable[..., Result], *arguments: object) -> Result:
        results = self.each(function, *arguments)
        if (first := next(results, None)) is None:
            raise DataError("No row has a label.")
        return reduce(add, results, first)


@dataclass
class MemoryDataset(Dataset[Item]):
    items: list[Item]
    n_jobs: int | None = -1

    def each(self, function: Callable[..., Result], *arguments: object) -> Iterator[Result]:
        return (function(item, *arguments) for item in self.items)

    def map(self, function: Callable[..., Result], *arguments: object) -> Dataset[Result]:
        return MemoryDataset([*self.each(function, *arguments)], self.n_jobs)

    def source(self: MemoryDataset[Block]) -> Source:
        return InMemory(joined(self.items))


def sort_columns(part: Part[Input], layout: Layout, n_jobs: int | None) -> Part[Columns]:
    return replace(part, X=Columns.of(layout, part.X, n_jobs))  # type: ignore[return-value]


def summarise(part: Part[Columns], layout: Layout) -> Summary:
    return Summary.of(layout, part.X)


def encode(
    part: Part[Columns],
    encoder: Encoder,
    classes: np.ndarray,
    factors: np.ndarray,
    n_jobs: int | None,
) -> Block:
    codes = part.codes_among(classes)
    return Block(encoder.encode(part.X, n_jobs), codes, weighed(part.weights, factors, codes))


def encode_values(
    part: Part[Columns], encoder: Encoder, centre: float, spread: float, n_jobs: int | None
) -> Block:
    assert part.values is not None
    return Block(encoder.encode(part.X, n_jobs), (part.values - centre) / spread, part.weights)


def itself(item: Item) -> Item:
    return item
