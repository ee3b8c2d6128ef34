"""What columns of numbers are scaled by: their moments, and a sample of their values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from rosenblatt.features import number_loops as loops
from rosenblatt.features.number_loops import (
    COUNT,
    HIGH,
    LOW,
    MEAN,
    SQUARES,
)
from rosenblatt.threads import over_rows

SKETCH_POINTS = 2_048
SKETCH_CELLS = 2**20


@dataclass
class NumberSummary:
    """Exact moments, and a sorted sketch of each column. Summaries of parts add up."""

    n_rows: int
    moments: np.ndarray
    sketch: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, n_jobs: int | None = 1) -> NumberSummary:
        moments = moments_of(values, n_jobs)
        points, sampled = min(max(SKETCH_CELLS // values.shape[1], 64), SKETCH_POINTS), values
        if len(values) > points:
            sampled = values[np.sort(np.random.default_rng(0).choice(len(values), points, False))]
        return cls(len(values), moments, np.sort(sampled.astype(np.float64), axis=0))

    def __add__(self, other: NumberSummary) -> NumberSummary:
        n_rows = self.n_rows + other.n_rows
        points = min(len(self.sketch) + len(other.sketch), SKETCH_POINTS)
        sketches = [_thinned(part.sketch, points * part.n_rows / n_rows) for part in (self, other)]
        sketch = np.sort(np.vstack(sketches), axis=0)
        return NumberSummary(n_rows, merged(self.moments, other.moments), sketch)


def moments_of(values: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
    """Each column's count, mean, squares about the mean, lowest and highest."""

    def measure(start: int, stop: int) -> np.ndarray:
        loops.run(loops.measure, values[start:stop], moments := np.zeros((5, values.shape[1])))
        return moments

    with np.errstate(all="ignore"):  # Infinity is refused by the caller.
        return reduce(merged, over_rows(measure, len(values), values.size, n_jobs))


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
