"""Number columns to features of a common scale.

Each column is standardised. One with heavy tails also gets a logarithmic feature, and one with
gaps a feature that marks them.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from rosenblatt.columns.layout import Layout
from rosenblatt.document import Node
from rosenblatt.errors import DataError, DataWarning
from rosenblatt.features import number_loops as loops
from rosenblatt.features.columns import Columns
from rosenblatt.features.number_loops import (
    CENTRE,
    COUNT,
    FAR_ABOVE,
    FAR_BELOW,
    GAIN,
    HIGH,
    LOG_GAIN,
    LOG_SLOPE,
    LOW,
    MEAN,
    MEDIAN,
    SQUARES,
)
from rosenblatt.features.number_summary import NumberSummary, merged
from rosenblatt.features.transform import Contribution, Effects, SparseRow, Transform
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.threads import over_rows

# Standard deviation over mean absolute deviation: 1.25 if normal, and 1.44 if exponential.
HEAVY_TAIL = 1.4
FEW_VALUES = 5
# A model that starts from a few rows goes on standardising until it has seen this many.
SETTLED_ROWS = 1_000
_PLAIN_NUMBERS = {float, int, bool, type(None), np.float64, np.float32, np.int64}


class Numbers(Transform[NumberSummary]):
    """Feature j is column j. The logarithmic features come next, and then the marks of gaps."""

    name = "numbers"

    def __init__(
        self,
        layout: Layout,
        moments: np.ndarray,
        scales: np.ndarray,
        has_gaps: np.ndarray,
        unsettled: int,
    ) -> None:
        self.layout, self.moments, self.scales = layout, moments, scales
        self.has_gaps, self.unsettled = has_gaps, unsettled
        extras = np.array([scales[LOG_GAIN] > 0, has_gaps], dtype=bool)
        # Where each column's logarithm and gap mark go, or -1.
        self.slots = np.where(extras, len(has_gaps) - 1 + extras.cumsum().reshape(extras.shape), -1)
        self.size = len(has_gaps) + int(extras.sum())
        self._dormant = np.flatnonzero(scales[GAIN] == 0)
        self._places = np.arange(self.size, dtype=np.int32)
        self._has_dates = bool(layout.named("date"))

    @staticmethod
    def summarise(layout: Layout, columns: Columns) -> NumberSummary | None:
        if not layout.number_names:
            return None
        summary = NumberSummary.of(columns.numbers, columns.n_jobs)
        _refuse_huge(layout, np.maximum(-summary.moments[LOW], summary.moments[HIGH]))
        return summary

    @classmethod
    def fit(cls, layout: Layout, summary: NumberSummary, online: bool) -> Self:
        scales = np.zeros((9, summary.moments.shape[1]))
        _standardise(summary.moments, scales)
        sketch = summary.sketch
        filled = np.isfinite(sketch).sum(axis=0)
        median = sketch[filled // 2 * (filled > 0), np.arange(len(filled))]
        distance = np.abs(sketch - median)
        deviation = np.nansum(distance, axis=0) / np.maximum(filled, 1)
        varied = (np.diff(sketch, axis=0) > 0).sum(axis=0) >= FEW_VALUES
        heavy = varied & (deviation * scales[GAIN] * HEAVY_TAIL < 1)
        if heavy.any():
            # The logarithm sets in well inside the usual distance from the median, zeros aside.
            ordered = np.sort(np.where(distance[:, heavy] > 0, distance[:, heavy], np.nan), axis=0)
            squeeze = 8 / ordered[np.isfinite(ordered).sum(axis=0) // 2, np.arange(heavy.sum())]
            offset = (sketch[:, heavy] - median[heavy]) * squeeze
            logs = np.copysign(np.log1p(np.abs(offset)), offset)
            centre, gain = np.nanmean(logs, axis=0), 1 / np.nanstd(logs, axis=0)
            # How far this feature moves, on the whole, when the plain one moves by one.
            slope = np.nanmean((logs - centre) * gain * offset, axis=0) / np.nanstd(offset, axis=0)
            scales[MEDIAN:FAR_BELOW, heavy] = median[heavy], squeeze, centre, gain, slope
        # A stream of dicts may drop any key, as word counts do.
        has_gaps = (summary.moments[COUNT] < summary.n_rows) | (online and layout.from_dicts)
        unsettled = max(0, SETTLED_ROWS - summary.n_rows) * online
        return cls(layout, summary.moments, scales, has_gaps, unsettled)

    def most_new(self, summary: NumberSummary) -> int:
        return 0

    def grow(self, summary: NumberSummary) -> None:
        """Once settled, only a column that had one value, or none, is scaled by new rows."""
        if self.unsettled:
            self.moments = merged(self.moments, summary.moments)
            self.unsettled = max(0, self.unsettled - summary.n_rows)
            _standardise(self.moments, self.scales)
        elif len(self._dormant):
            # The old value counts once, or its long run would make any new one look wild.
            old, centre = self.moments.copy(), self.scales[CENTRE].copy()
            old[COUNT] = old[COUNT].clip(max=1)
            self.moments[:, self._dormant] = merged(old, summary.moments)[:, self._dormant]
            _standardise(self.moments, self.scales)
            self.scales[CENTRE] = np.where(old[COUNT] > 0, centre, self.scales[CENTRE])
        self._dormant = np.flatnonzero(self.scales[GAIN] == 0)

    def encode(self, columns: Columns, n_jobs: int | None, warn: bool) -> np.ndarray:
        values, features = columns.numbers, np.empty((len(columns), self.size), np.float32)

        def run(start: int, stop: int) -> np.ndarray:
            far, rows = np.zeros(values.shape[1]), slice(start, stop)
            loops.run(loops.encode, values[rows], self.scales, self.slots, features[rows], far)
            return far

        far = np.max(over_rows(run, len(values), 4 * features.size, n_jobs), axis=0)
        if far.any():
            _refuse_huge(self.layout, far)
            if warn:
                self._mention(far)
        return features

    def row(
        self, cells: Mapping[str, Any], others: dict[str, Any], learning: bool
    ) -> SparseRow | None:
        values = [*map(cells.get, self.layout.number_names)]
        if self._has_dates or not _PLAIN_NUMBERS.issuperset(map(type, values)):
            return None
        features = self.dense_row(values, learning)
        return None if features is None else (features, self._places)

    def dense_row(self, values: np.ndarray | list[Any], learning: bool) -> np.ndarray | None:
        """None if a value is far outside its range."""
        matrix, features = np.array([values], np.float64), np.empty((1, self.size), np.float32)
        if loops.run(
            loops.encode, matrix, self.scales, self.slots, features, np.zeros(len(values))
        ):
            return None
        if learning and (self.unsettled or (len(self._dormant) and self._wakes(matrix[0]))):
            self.grow(NumberSummary.of(matrix))
            return self.dense_row(values, learning=False)
        return features[0]

    @property
    def finest(self) -> np.ndarray:
        """For each column, the feature that best keeps its values apart, and in their order."""
        return np.where(self.slots[0] >= 0, self.slots[0], np.arange(len(self.has_gaps)))

    def features_of(self, values: np.ndarray) -> np.ndarray:
        """Made-up rows, encoded with no checks."""
        features, far = np.empty((len(values), self.size), np.float32), np.zeros(values.shape[1])
        loops.run(loops.encode, values, self.scales, self.slots, features, far)
        return features

    def values_of(self, finest: np.ndarray) -> np.ndarray:
        """Rows of the `finest` features, back in the columns' own units."""
        scales = self.scales
        with np.errstate(all="ignore"):
            logs = finest / scales[LOG_GAIN] + scales[loops.LOG_CENTRE]
            offsets = np.copysign(np.expm1(np.abs(logs)), logs) / scales[loops.SQUEEZE]
            plain = finest / scales[GAIN] + scales[CENTRE]
        return np.where(self.slots[0] >= 0, offsets + scales[MEDIAN], plain)

    def _wakes(self, values: np.ndarray) -> bool:
        values, (low, high) = values[self._dormant], self.moments[LOW:, self._dormant]
        return bool(((values < low) | (values > high)).any())

    def _mention(self, far: np.ndarray) -> None:
        moments, names = self.moments, self.layout.number_names
        columns = [
            f"{names[j]!r}"
            + f" (trained on {moments[LOW, j]:g} to {moments[HIGH, j]:g})"
            * (self.layout.roles[names[j]] != "date")
            for j in np.flatnonzero(far)
        ]
        more = f" and {len(columns) - 5} more columns" if len(columns) > 5 else ""
        message = f"Values lie far outside the training range in {', '.join(columns[:5])}{more}."
        warnings.warn(message, DataWarning, stacklevel=2)

    def effects(self, weights: np.ndarray) -> Effects:
        """A step is a standard deviation. A curved effect is given as its best line."""
        gain, (logs, gaps), names = self.scales[GAIN], self.slots, self.layout.number_names
        marks = [f"{name} is missing" for name, slot in zip(names, gaps, strict=True) if slot >= 0]
        slopes = weights[:, : len(gain)] * (gain > 0) + weights[:, logs] * self.scales[LOG_SLOPE]
        spread = np.divide(1, gain, out=np.zeros_like(gain), where=gain > 0)
        table = np.hstack([slopes, weights[:, gaps[gaps >= 0]]])
        return Effects(names + marks, table, np.append(spread, np.ones(len(marks))))

    def contributions(
        self, cells: Mapping[str, str | None], row: SparseRow, weights: np.ndarray
    ) -> Iterator[Contribution]:
        terms, names = np.append(row[0] * weights, 0.0), self.layout.number_names
        sums = terms[: len(names)] + terms[self.slots].sum(axis=0)
        return zip(names, map(cells.get, names), sums.tolist(), strict=True)

    def document(self) -> dict[str, object]:
        # A column with no value yet has an empty range, from infinity down to its negative.
        moments = np.where(self.moments[COUNT] > 0, self.moments, 0.0)
        arrays = {"moments": moments, "scales": self.scales, "has_gaps": self.has_gaps}
        return {**arrays, "unsettled": self.unsettled}

    @classmethod
    def from_document(cls, layout: Layout, node: Node) -> Self:
        width = len(layout.number_names)
        moments = node.array("moments", np.float64, 5, width)
        moments[LOW:, moments[COUNT] == 0] = [[np.inf], [-np.inf]]
        scales, has_gaps = (
            node.array("scales", np.float64, 9, width),
            node.array("has_gaps", bool, width),
        )
        return cls(layout, moments, scales, has_gaps, node.get("unsettled", int))


def _refuse_huge(layout: Layout, sizes: np.ndarray) -> None:
    for j in np.flatnonzero(sizes > MAX_MAGNITUDE):
        raise DataError(
            f"Column {layout.number_names[j]!r} holds infinity or a value past ±{MAX_MAGNITUDE:g}."
        )


def _standardise(moments: np.ndarray, scales: np.ndarray) -> None:
    varies = moments[HIGH] > moments[LOW]
    spread = np.sqrt(moments[SQUARES] / np.maximum(moments[COUNT], 1))
    scales[CENTRE] = moments[MEAN]
    scales[GAIN] = np.divide(1, spread, out=np.zeros_like(spread), where=varies & (spread > 0))
    # A constant column has no say, so only a value past the limit is far for it.
    low, high = np.where(varies, moments[LOW], -1e98), np.where(varies, moments[HIGH], 1e98)
    # A range of many standard deviations is a long tail, and the tail goes on.
    beyond = (high - low) * np.clip((high - low) * scales[GAIN] / 2, 2, 20)
    scales[FAR_BELOW], scales[FAR_ABOVE] = low - beyond, high + beyond
