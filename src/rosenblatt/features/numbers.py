"""Number columns to features of a common scale.

Each column is standardised. One with heavy tails also gets a logarithmic feature, and one with
gaps a feature that marks them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rosenblatt.compiled import compiled, inlined
from rosenblatt.engine.block import over_rows

SKETCH_POINTS = 2_048
SKETCH_CELLS = 2**20
# Standard deviation over mean absolute deviation: 1.25 if normal, and 1.44 if exponential.
HEAVY_TAIL = 1.4
FEW_VALUES = 5
# One wild value may count for no more than this many standard deviations.
CLIP = 8.0
TILE = 256
_FIRST = np.zeros(1, np.uint32)

# The lines of `moments`, and of `scales`.
COUNT, MEAN, SQUARES, LOW, HIGH = range(5)
CENTRE, GAIN, MEDIAN, SQUEEZE, LOG_CENTRE, LOG_GAIN, LOG_SLOPE, FAR_BELOW, FAR_ABOVE = range(9)


@dataclass
class NumberSummary:
    """Exact moments, and a sorted sketch of each column. Summaries of parts add up."""

    n_rows: int
    moments: np.ndarray
    sketch: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, rows: np.ndarray) -> NumberSummary:
        moments = np.zeros((5, values.shape[1]))
        if values.shape[1]:
            _measure(values, rows, moments)
        points = np.clip(SKETCH_CELLS // max(1, values.shape[1]), 64, SKETCH_POINTS)
        sampled = rows
        if len(rows) > points:
            sampled = np.sort(np.random.default_rng(0).choice(rows, points, replace=False))
        return cls(len(rows), moments, np.sort(values[sampled].astype(np.float64), axis=0))

    def __add__(self, other: NumberSummary) -> NumberSummary:
        n_rows = self.n_rows + other.n_rows
        points = min(len(self.sketch) + len(other.sketch), SKETCH_POINTS)
        sketches = [_thinned(part.sketch, points * part.n_rows / n_rows) for part in (self, other)]
        sketch = np.sort(np.vstack(sketches), axis=0)
        return NumberSummary(n_rows, merged(self.moments, other.moments), sketch)


def merged(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The moments of two parts together (Chan, Golub and LeVeque, 1979)."""
    count, gap = left[COUNT] + right[COUNT], right[MEAN] - left[MEAN]
    share = right[COUNT] / np.maximum(count, 1)
    squares = left[SQUARES] + right[SQUARES] + gap**2 * left[COUNT] * share
    low, high = np.minimum(left[LOW], right[LOW]), np.maximum(left[HIGH], right[HIGH])
    return np.array([count, left[MEAN] + gap * share, squares, low, high])


def _thinned(sketch: np.ndarray, points: float) -> np.ndarray:
    count = round(points)
    return sketch[((np.arange(count) + 0.5) * len(sketch) / max(count, 1)).astype(int)]


@dataclass(eq=False)
class Numbers:
    """Feature j is column j. The logarithmic features come next, and then the marks of gaps."""

    moments: np.ndarray
    scales: np.ndarray
    has_gaps: np.ndarray

    def __post_init__(self) -> None:
        n_columns = len(self.has_gaps)
        if self.scales.shape != (9, n_columns) or self.moments.shape != (5, n_columns):
            raise ValueError("The scales do not fit the columns.")
        extras = np.array([self.scales[LOG_GAIN] > 0, self.has_gaps], dtype=bool)
        # Where each column's logarithm and gap mark go, or -1.
        self.slots = np.where(extras, n_columns - 1 + extras.cumsum().reshape(extras.shape), -1)
        self.width = n_columns + int(extras.sum())

    @classmethod
    def fit(cls, summary: NumberSummary) -> Numbers:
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
        return cls(summary.moments, scales, summary.moments[COUNT] < summary.n_rows)

    def absorbing(self, summary: NumberSummary) -> Numbers:
        """The same features, standardised over these rows too."""
        moments, scales = merged(self.moments, summary.moments), self.scales.copy()
        _standardise(moments, scales)
        return Numbers(moments, scales, self.has_gaps)

    def awakened(self, summary: NumberSummary) -> Numbers:
        """The same, but a column that had one value, or none, takes its scale from these rows."""
        dormant = self.scales[GAIN] == 0
        if not dormant.any():
            return self
        # The old value counts once, or its long run would make any new one look wild.
        old = self.moments.copy()
        old[COUNT] = old[COUNT].clip(max=1)
        moments = np.where(dormant, merged(old, summary.moments), self.moments)
        scales = self.scales.copy()
        _standardise(moments, scales)
        scales[CENTRE] = np.where(old[COUNT] > 0, self.scales[CENTRE], scales[CENTRE])
        return Numbers(moments, scales, self.has_gaps)

    def encode(
        self, values: np.ndarray, rows: np.ndarray, threads: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features, and each column's largest value far outside the training range, or 0."""
        features = np.empty((len(rows), self.width), np.float32)

        def run(start: int, stop: int) -> np.ndarray:
            far = np.zeros(values.shape[1])
            _encode(values, rows[start:stop], self.scales, self.slots, features[start:stop], far)
            return far

        found = over_rows(run, len(rows), 4 * features.size, threads)
        return features, found[0] if len(found) == 1 else np.max(found, axis=0)

    def encode_one(self, values: np.ndarray) -> np.ndarray | None:
        """The features of a matrix of one row, or None if a value is far outside the range."""
        features = np.empty((1, self.width), np.float32)
        is_far = _encode(values, _FIRST, self.scales, self.slots, features, np.zeros(values.size))
        return None if is_far else features[0]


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


@compiled()
def _measure(values: np.ndarray, rows: np.ndarray, moments: np.ndarray) -> None:
    """In tiles of rows, which suits either memory order. Sums are taken about the first value."""
    for j in range(values.shape[1]):
        moments[LOW, j], moments[HIGH, j] = np.inf, -np.inf
    for start in range(0, len(rows), TILE):
        for j in range(values.shape[1]):
            count, origin, total, squares = 0, 0.0, 0.0, 0.0
            low, high = moments[LOW, j], moments[HIGH, j]
            for place in range(start, min(start + TILE, len(rows))):
                value = np.float64(values[rows[np.uintp(place)], j])
                if value == value:
                    origin = origin if count else value
                    count, total = count + 1, total + (value - origin)
                    squares += (value - origin) ** 2
                    low, high = min(low, value), max(high, value)
            if count:
                before, gap = moments[COUNT, j], origin + total / count - moments[MEAN, j]
                share = count / (before + count)
                moments[COUNT, j] += count
                moments[MEAN, j] += gap * share
                moments[SQUARES, j] += squares - total**2 / count + gap**2 * before * share
                moments[LOW, j], moments[HIGH, j] = low, high


@inlined()
def _clipped(value: float) -> float:
    return min(CLIP, max(-CLIP, value)) if value == value else 0.0


@compiled()
def _encode(
    values: np.ndarray,
    rows: np.ndarray,
    scales: np.ndarray,
    slots: np.ndarray,
    features: np.ndarray,
    far: np.ndarray,
) -> bool:
    tile, is_far = 64, False
    for start in range(0, len(rows), tile):
        places = range(np.uintp(start), np.uintp(min(start + tile, len(rows))))
        for j in range(np.uintp(values.shape[1])):
            centre, gain = scales[CENTRE, j], scales[GAIN, j]
            below, above = scales[FAR_BELOW, j], scales[FAR_ABOVE, j]
            for place in places:
                value = values[rows[place], j]
                features[place, j] = _clipped((value - centre) * gain)
                if value < below or value > above:
                    far[j], is_far = max(far[j], abs(value), 1e-300), True
            if slots[0, j] >= 0:
                for place in places:
                    offset = (values[rows[place], j] - scales[MEDIAN, j]) * scales[SQUEEZE, j]
                    log = np.copysign(np.log(1 + abs(offset)), offset) - scales[LOG_CENTRE, j]
                    features[place, slots[0, j]] = _clipped(log * scales[LOG_GAIN, j])
            if slots[1, j] >= 0:
                for place in places:
                    features[place, slots[1, j]] = np.isnan(values[rows[place], j])
    return is_far
