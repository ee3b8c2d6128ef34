"""Hashed text to a feature for each bucket that has occurred. Most never do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rosenblatt.columns.layout import Layout
from rosenblatt.document import Node, require
from rosenblatt.features.columns import Columns
from rosenblatt.features.transform import Contribution, SparseRow, Transform

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The buckets of one column, in each feature set.
TEXT_WIDTHS = {1: 2**18, 2: 2**20}
# The length of a text's features: it weighs as much as nine standardised columns, or biases.
TEXT_LENGTH = 3.0
# Among this many texts with this many features each, most buckets occur once, and add nothing.
ENOUGH_TEXTS, MANY_FEATURES = 200, 800


@dataclass
class TextSummary:
    """For each bucket, whether it `occurs` in no text, in one, or in two or more."""

    occurs: np.ndarray
    n_texts: int
    n_values: int

    def __add__(self, other: TextSummary) -> TextSummary:
        occurs = np.minimum(self.occurs + other.occurs, 2)
        return TextSummary(occurs, self.n_texts + other.n_texts, self.n_values + other.n_values)

    def buckets(self, least: int = 1) -> np.ndarray:
        return np.flatnonzero(self.occurs >= least)


class Text(Transform[TextSummary]):
    name = "text"

    def __init__(self, layout: Layout, buckets: np.ndarray) -> None:
        # Only now, so that a model of a table loads no compiler.
        from rosenblatt.features import hashing, text_loops

        self.layout, self.size = layout, len(buckets)
        self._hash_text, self._renumber = hashing.hash_text, text_loops.renumber
        self._width = TEXT_WIDTHS[layout.text_feature_set]
        self._places = np.full(self._width * len(layout.text_names), -1, np.int32)
        self._places[buckets] = np.arange(len(buckets))

    def __reduce__(self) -> tuple[object, ...]:
        return Text, (self.layout, self.buckets)

    @property
    def buckets(self) -> np.ndarray:
        """Each feature's bucket."""
        known = np.flatnonzero(self._places >= 0)
        buckets = np.empty_like(known)
        buckets[self._places[known]] = known
        return buckets

    @staticmethod
    def summarise(layout: Layout, columns: Columns) -> TextSummary | None:
        if columns.texts is None:
            return None
        from rosenblatt.features.text_loops import count_to_two

        count_to_two(columns.texts.indices, occurs := np.zeros(columns.texts.shape[1], np.uint8))
        return TextSummary(occurs, len(columns) * len(layout.text_names), columns.texts.nnz)

    @classmethod
    def fit(cls, layout: Layout, summary: TextSummary, online: bool) -> Self:
        ample = ENOUGH_TEXTS <= summary.n_texts <= summary.n_values / MANY_FEATURES
        return cls(layout, summary.buckets(2 if ample and not online else 1))

    def most_new(self, summary: TextSummary) -> int:
        return int((self._places[summary.buckets()] < 0).sum())

    def grow(self, summary: TextSummary) -> None:
        buckets = summary.buckets().astype(np.int32)
        values = np.empty(len(buckets), np.float32)
        self.size = self._renumber(buckets, values, self._places, self.size)

    def encode(self, columns: Columns, n_jobs: int | None, warn: bool) -> csr_array:
        from rosenblatt.features.text_loops import known_features

        texts = columns.texts
        assert texts is not None
        known = known_features(texts.data, texts.indices, texts.indptr, self._places)
        return type(texts)(known, (len(columns), self.size))

    def row(
        self, cells: Mapping[str, Any], others: dict[str, Any], learning: bool
    ) -> SparseRow | None:
        texts = [cells.get(name) for name in self.layout.text_names]
        if not all(isinstance(text, str | None) for text in texts):
            return None
        rows = [self.row_of_text(text or "", learning, n) for n, text in enumerate(texts)]
        values, places = map(np.concatenate, zip(*rows, strict=True))
        return values, places

    def row_of_text(self, text: str, learning: bool, column: int = 0) -> SparseRow:
        places, values = self._hash_text(text, TEXT_LENGTH, self.layout.text_feature_set)
        if column:
            places += column * self._width
        size = self._renumber(places, values, self._places, self.size if learning else -1)
        if learning:
            self.size = size
        return values, places

    def contributions(
        self, cells: Mapping[str, str | None], row: SparseRow, weights: np.ndarray
    ) -> Iterator[Contribution]:
        from rosenblatt.features.text_fragments import fragments

        for n, name in enumerate(self.layout.text_names):
            found = fragments(cells[name] or "", self.layout.text_feature_set)
            for fragment, buckets, values in found:
                places = self._places[buckets + n * self._width]
                yield name, fragment, TEXT_LENGTH * float(values * (places >= 0) @ weights[places])

    @property
    def takes_corrections(self) -> bool:
        return True

    def document(self) -> dict[str, object]:
        return {"buckets": self.buckets.astype(np.int32)}

    @classmethod
    def from_document(cls, layout: Layout, node: Node) -> Self:
        buckets = node.array("buckets", np.int32, None, least=0)
        width = TEXT_WIDTHS[layout.text_feature_set] * len(layout.text_names)
        fits = len(buckets) and buckets.max() < width and np.diff(np.sort(buckets)).all()
        require(fits, "the buckets do not fit the text")
        return cls(layout, buckets)
