"""A traced run on two features as a list of steps, for the animation and the pages' player."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rosenblatt.plot.data import CodedClassifier
from rosenblatt.plot.geometry import UNIT_SQUARE, Box, Regions, linear_regions
from rosenblatt.plot.numeric_columns import NumericColumns
from rosenblatt.plot.protocols import FittedClassifier, Rows
from rosenblatt.plot.style import short


@dataclass(frozen=True)
class TracedUpdate:
    """One update. Weights have a line for each unit, bias last. `row` is None for a whole batch."""

    number: int
    epoch: int
    row: int | None
    before: np.ndarray | None
    after: np.ndarray


class Replay:
    """The `trace_` of a linear rule, with the rows that it was fitted on."""

    def __init__(
        self, model: FittedClassifier, X: Rows, y: ArrayLike, feature_names: Sequence[str] | None
    ) -> None:
        predictor, columns = CodedClassifier(model), NumericColumns(X, feature_names)
        self.trace: Mapping[str, np.ndarray] = getattr(model, "trace_", {})
        if "coef" not in self.trace:
            raise ValueError("Fit a Perceptron, Adaline or AdalineSGD with trace=True first.")
        if len(columns.keys) != 2 or columns.width != 2 or self.trace["coef"].shape[-1] != 2:
            raise ValueError("Updates can be drawn only for a model and data of two features.")
        self.points, self.codes = columns.numbers, predictor.encode(X, y)
        self.features, self.classes = [short(name, 48) for name in columns.names], predictor.names
        if not len(self):
            raise ValueError("The model made no updates.")
        if self.trace["row"].max() >= len(self.points) or len(predictor.codes) > predictor.n_known:
            raise ValueError("X and y must be the rows that the model was fitted on.")
        # Early lines pass close to the origin, so it is in the picture if that costs little.
        box = Box.around_most(self.points, self.codes)
        self.drawn = box.holds(self.points)
        wide = Box.around(np.vstack([self.points[self.drawn], [0, 0]]))
        self.box = wide if (wide.high - wide.low <= 3 * (box.high - box.low)).all() else box

    def __len__(self) -> int:
        return len(self.trace["row"])

    def step(self, index: int) -> TracedUpdate:
        """Numbers and epochs count from 1, and `row` is an index.

        The trace does not hold the weights before the first update.
        """
        row = int(self.trace["row"][index])
        return TracedUpdate(
            index + 1,
            int(self.trace["epoch"][index]) + 1,
            None if row < 0 else row,
            self._weights(index - 1) if index else None,
            self._weights(index),
        )

    def spot(self, row: int) -> np.ndarray:
        """Where to mark a row: on it, or at the nearest edge if it is outside the picture."""
        return self.points[row].clip(self.box.low, self.box.high)

    def regions(self, weights: np.ndarray) -> Regions:
        scores = self.box.at(UNIT_SQUARE) @ weights[:, :2].T + weights[:, 2]
        return linear_regions(self.box, scores)

    def _weights(self, index: int) -> np.ndarray:
        coef, intercept = self.trace["coef"][index], self.trace["intercept"][index]
        return np.column_stack([coef.reshape(-1, 2), np.ravel(intercept)])
