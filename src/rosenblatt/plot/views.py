"""Choose two axes on which to show a model, and work out its regions there.

Two features are best, since they are in the user's units. When no two give the rows the classes
that the model gives them, the model's own scores are the axes: those never mislead.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from matplotlib.path import Path

from rosenblatt.plot.data import CodedClassifier, DrawnRows
from rosenblatt.plot.geometry import (
    UNIT_SQUARE,
    Box,
    Regions,
    complete_rows,
    linear_regions,
    traced_regions,
)
from rosenblatt.plot.numeric_columns import NumericColumns
from rosenblatt.plot.protocols import Rows
from rosenblatt.plot.style import class_name, short

# The share of rows that a slice must classify as the model does.
LEAST_AGREEMENT = 0.96
CANDIDATE_FEATURES = 5
TRIAL_ROWS = 600
MOST_SLICED_FEATURES = 64
CELLS_A_CALL = 2**22


@dataclass
class View:
    """`points` holds the samples' rows in order. In `bands`, a row's height is its true class."""

    points: np.ndarray
    box: Box
    regions: Regions
    across: str
    up: str = "true class"
    bands: bool = False
    notes: list[str] = field(default_factory=list)


def choose_view(
    predictor: CodedClassifier,
    samples: list[DrawnRows],
    features: Sequence[str | int] | None,
    names: Sequence[str] | None,
) -> View:
    actual = np.concatenate([sample.actual for sample in samples])
    predicted = np.concatenate([sample.predicted for sample in samples])
    schema = getattr(predictor.model, "schema_", None)
    columns = [NumericColumns(sample.X, names, schema) for sample in samples]
    first = columns[0]

    def sliced(shown: Sequence[int]) -> Slice:
        return Slice(predictor, first, numbers, list(shown))

    numbers = np.concatenate([part.numbers for part in columns])
    if features is not None:
        shown = [first.place(feature) for feature in features]
        if len(shown) not in (1, 2) or len(set(shown)) < len(shown):
            raise ValueError("features must name one feature, or two different ones.")
        return sliced(shown).view(actual, predicted)
    if 0 < len(first.keys) <= MOST_SLICED_FEATURES:
        try:
            if first.width == len(first.keys) <= 2:
                return sliced(range(first.width)).view(actual, predicted)
            trial = np.arange(len(actual))[:: 1 + len(actual) // TRIAL_ROWS]
            pairs = combinations(sorted(_most_discriminating(numbers, predicted)), 2)
            tried = [(part.agreement(predicted, trial), part) for part in map(sliced, pairs)]
            agreement, best = max(tried, key=lambda pair: pair[0], default=(0.0, None))
            if best and agreement >= LEAST_AGREEMENT:
                return best.view(actual, predicted)
        except ValueError:  # The model refuses made-up rows, such as a category's code of 1.5.
            pass
    return _score_view(predictor, samples, actual)


def _most_discriminating(numbers: np.ndarray, predicted: np.ndarray) -> list[int]:
    """The columns whose variance the predicted class explains best."""
    centred = _filled(numbers)
    centred -= centred.mean(axis=0)
    groups = (centred[predicted == code] for code in np.unique(predicted))
    between = sum(len(group) * group.mean(axis=0) ** 2 for group in groups)
    total = (centred**2).sum(axis=0)
    order = np.argsort(-between / np.where(total > 0, total, 1))
    return [int(place) for place in order if total[place] > 0][:CANDIDATE_FEATURES]


def _filled(numbers: np.ndarray) -> np.ndarray:
    means = np.nansum(numbers, axis=0) / np.maximum(1, (~np.isnan(numbers)).sum(axis=0))
    return np.where(np.isnan(numbers), means, numbers)


class Slice:
    """The plane through the data along the `shown` features.

    Each other feature follows its least-squares fit to those. Holding it still instead would ask
    the model about rows unlike any real one, such as a tiny flower with average petals.
    """

    def __init__(
        self,
        predictor: CodedClassifier,
        columns: NumericColumns,
        numbers: np.ndarray,
        shown: list[int],
    ):
        self.predictor, self.columns, self.shown = predictor, columns, shown
        self.values = numbers[:, shown]
        self.complete = complete_rows(self.values)
        filled = _filled(numbers[self.complete])
        self.mean = filled.mean(axis=0)
        centred = filled - self.mean
        scale = np.where(centred[:, shown].any(axis=0), abs(centred[:, shown]).max(axis=0), 1)
        self.trend = np.linalg.lstsq(centred[:, shown] / scale, centred)[0] / scale[:, None]

    def rows_at(self, points: np.ndarray) -> Rows:
        values = points[:, : len(self.shown)]
        numbers = self.mean + (values - self.mean[self.shown]) @ self.trend
        numbers[:, self.shown] = values
        return self.columns.rebuild(numbers)

    def classify(self, points: np.ndarray) -> np.ndarray:
        pieces = np.array_split(points, 1 + len(points) * self.columns.width // CELLS_A_CALL)
        return np.concatenate([self.predictor.predict(self.rows_at(piece)) for piece in pieces])

    def agreement(self, predicted: np.ndarray, rows: np.ndarray) -> float:
        drawn = rows[self.complete[rows]]
        return float((self.classify(self.values[drawn]) == predicted[drawn]).sum() / len(rows))

    def view(self, actual: np.ndarray, predicted: np.ndarray) -> View:
        names = [short(self.columns.names[place], 48) for place in self.shown]
        if len(names) == 1:
            points, box = _in_bands(self.values[:, 0], actual, len(self.predictor.codes))
            view = View(points, box, self._regions(box, points), names[0], bands=True)
        else:
            box = Box.around_most(self.values, actual)
            view = View(self.values, box, self._regions(box, self.values), names[0], names[1])
        if self.columns.width > len(names):
            drawn = np.flatnonzero(self.complete)
            strays = round((1 - self.agreement(predicted, drawn)) * len(drawn))
            view.notes.append(
                f"{len(names)} of {self.columns.width} features, with the rest at typical values "
                "for each spot."
            )
            if strays:
                view.notes.append(f"Rows whose real prediction is not their region's: {strays:,}.")
        return view

    def _regions(self, box: Box, points: np.ndarray) -> Regions:
        """Exact if the scores prove linear here, as they are behind a scaler too."""
        points = points[self.complete]
        if self.predictor.has_scores:
            scattered = np.random.default_rng(0).random((200, 2))
            shares = np.vstack([UNIT_SQUARE, scattered, box.shares(points[:200])])
            rows = self.rows_at(box.at(shares))
            scores, noun = self.predictor.scores(rows, self.predictor.predict(rows))
            linear = scores[0] + shares @ (scores[[1, 3]] - scores[0])
            spread = np.ptp(scores, axis=0).max()
            if noun == "score" and abs(scores - linear).max() < 1e-5 * spread:
                return linear_regions(box, scores[:4])
        return traced_regions(box, self.classify, points)


def _in_bands(values: np.ndarray, actual: np.ndarray, n_classes: int) -> tuple[np.ndarray, Box]:
    heights = actual + np.random.default_rng(0).uniform(-0.3, 0.3, len(actual))
    box = Box.around_most(values[:, None], actual)
    low, high = np.append(box.low, -0.5), np.append(box.high, n_classes - 0.5)
    return np.column_stack([values, heights]), Box(low, high)


def _score_view(predictor: CodedClassifier, samples: list[DrawnRows], actual: np.ndarray) -> View:
    parts = [predictor.scores(sample.X, sample.predicted) for sample in samples]
    scores, noun = np.concatenate([part for part, _ in parts]), parts[0][1]
    names = [class_name(short(name, 18)) for name in predictor.names]
    notes = [f"Each row is placed by the model's {noun}, from all its features."]
    if predictor.n_known == 3:
        # Only differences decide, and three scores have two: this plane loses nothing.
        points = scores @ np.array([[-1, -0.5], [1, -0.5], [0, 1]])
        box = Box.around_most(points, actual)
        regions = linear_regions(box, box.at(UNIT_SQUARE) @ np.array([[-0.5, 0.5, 0], [0, 0, 1]]))
        across, up = f"{noun}: {names[1]} − {names[0]}", f"{noun}: {names[2]} − mean of the others"
        return View(points, box, regions, across, up, notes=notes)
    if predictor.n_known == 2:
        leads, across = scores[:, 1] - scores[:, 0], f"{noun}: {names[1]} over {names[0]}"
    else:
        own = actual[:, None] == np.arange(predictor.n_known)
        true = np.where(own, scores, scores.min(axis=1, keepdims=True)).max(axis=1)
        leads = true - np.where(own, -np.inf, scores).max(axis=1)
        across = f"{noun}: the true class over its best rival"
    points, box = _in_bands(leads, actual, len(names))
    room = 0.08 * (box.high[0] - box.low[0])
    box.low[0], box.high[0] = min(box.low[0], -room), max(box.high[0], room)
    regions = linear_regions(box, box.at(UNIT_SQUARE)[:, 0])
    if predictor.n_known > 2:
        band = UNIT_SQUARE[[0, 1, 2, 3, 0]] * [box.high[0], 1]
        regions.areas = {
            code: Path(band + np.array([0, code - 0.5]), closed=True)
            for code in range(predictor.n_known)
        }
    return View(points, box, regions, across, bands=True, notes=notes)
