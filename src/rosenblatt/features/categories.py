"""Categories to one feature for each value. A value never seen has none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rosenblatt.columns import raw_cells
from rosenblatt.columns.coding import MISSING
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.names import fold
from rosenblatt.document import Node, require
from rosenblatt.features.columns import Columns
from rosenblatt.features.transform import Contribution, Effects, Indicators, SparseRow, Transform

# A column's commonest values in a fit, and the most that it may gather afterwards.
FITTED_VALUES = 50_000
MOST_VALUES = 100_000


@dataclass
class CategorySummary:
    """For each column, the rows that have each value."""

    counts: list[Counter[str]]

    def __add__(self, other: CategorySummary) -> CategorySummary:
        sums = (left + right for left, right in zip(self.counts, other.counts, strict=True))
        return CategorySummary([*map(_commonest, sums)])


def _commonest(counts: Counter[str]) -> Counter[str]:
    return counts if len(counts) <= MOST_VALUES else Counter(dict(counts.most_common(MOST_VALUES)))


class Categories(Transform[CategorySummary]):
    """`features` lists (column, value)."""

    name = "categories"

    def __init__(self, layout: Layout) -> None:
        self.layout, self.size = layout, 0
        self.features: list[tuple[int, str]] = []
        # For each column, the place of each folded value, and of each spelling that is a feature.
        self._spelled: list[dict[str, int]] = [{} for _ in layout.category_names]
        self._places: list[dict[str, int]] = [{} for _ in layout.category_names]

    @staticmethod
    def summarise(layout: Layout, columns: Columns) -> CategorySummary | None:
        counts = [
            Counter(dict(zip(values, np.bincount(codes).tolist(), strict=True)))
            for codes, values in columns.categories
        ]
        return CategorySummary(counts) if counts else None

    @classmethod
    def fit(cls, layout: Layout, summary: CategorySummary, online: bool) -> Self:
        """Spellings of one value share a feature, unless the source states that they differ."""
        (categories := cls(layout)).grow(summary)
        for column, (name, _) in enumerate(layout.category_names):
            for value in sorted(summary.counts[column]) if name in layout.stated else ():
                if (
                    value not in categories._spelled[column]
                    and fold(value) in categories._places[column]
                ):
                    categories._append(column, value)
        return categories

    def most_new(self, summary: CategorySummary) -> int:
        return sum(map(len, summary.counts))

    def grow(self, summary: CategorySummary) -> None:
        """Each new value goes by its commonest spelling."""
        for column, found in enumerate(summary.counts):
            commonest = reversed(found.most_common(FITTED_VALUES))
            for _, value in sorted({fold(value): value for value, _ in commonest}.items()):
                self._place(column, value, learning=True)

    def place_of(self, column: int, value: str) -> int:
        """-1 for a value that has no feature."""
        return self._place(column, value)

    def _place(self, column: int, value: str, learning: bool = False) -> int:
        if (place := self._spelled[column].get(value)) is not None:
            return place
        places, key = self._places[column], fold(value)
        if learning and key not in places and len(places) < MOST_VALUES:
            self._append(column, value)
        return places.get(key, -1)

    def _append(self, column: int, value: str) -> None:
        self._places[column].setdefault(fold(value), self.size)
        self._spelled[column][value], self.size = self.size, self.size + 1
        self.features.append((column, value))

    def only(self, places: list[int]) -> Categories:
        """Some of the values, in this order."""
        some = Categories(self.layout)
        for place in places:
            some._append(*self.features[place])
        return some

    def encode(self, columns: Columns, n_jobs: int | None, warn: bool) -> Indicators:
        places = np.empty((len(self._places), len(columns)), np.int32)
        for column, (codes, values) in enumerate(columns.categories):
            places[column] = np.array([self._place(column, value) for value in values], np.int32)[
                codes
            ]
        return Indicators(places.T)

    def row(
        self, cells: Mapping[str, Any], others: dict[str, Any], learning: bool
    ) -> SparseRow | None:
        found = []
        for column, (name, part) in enumerate(self.layout.category_names):
            cell = cells.get(name)
            if part or not (cell is None or type(cell) in (str, int)):
                return None
            value = MISSING if cell is None else str(cell).strip()
            value = MISSING if value in raw_cells.MISSING else value
            if value.isdecimal() and (written := self.layout.conventions.get(name)):
                value = value.zfill(written.digits or 0)
            if (place := self._place(column, value, learning)) >= 0:
                found.append(place)
        return np.ones(len(found), np.float32), np.array(found, np.int32)

    def effects(self, weights: np.ndarray) -> Effects:
        columns = [f"{name} {part}" if part else name for name, part in self.layout.category_names]
        names = [f"{columns[column]} = {value or '(missing)'}" for column, value in self.features]
        return Effects(names, weights, np.ones(self.size))

    def contributions(
        self, cells: Mapping[str, str | None], row: SparseRow, weights: np.ndarray
    ) -> Iterator[Contribution]:
        terms = {self.features[j][0]: x * weights[j] for x, j in zip(*row, strict=True) if x}
        for column, (name, _) in enumerate(self.layout.category_names):
            yield name, cells[name], terms.get(column, 0.0)

    def document(self) -> dict[str, object]:
        columns = np.array([column for column, _ in self.features], np.int64)
        return {"columns": columns, "values": [value for _, value in self.features]}

    @classmethod
    def from_document(cls, layout: Layout, node: Node) -> Self:
        categories, values = cls(layout), node.items("values", str)
        columns = node.array("columns", np.int64, len(values), least=0)
        require((columns < len(layout.category_names)).all(), "a category has no column")
        for column, value in zip(columns.tolist(), values, strict=True):
            categories._append(column, value)
        return categories
