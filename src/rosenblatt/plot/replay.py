"""A traced run on two features as a list of steps, for the animation and the pages' player."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.plot.data import Columns, Judge, labels_of
from rosenblatt.plot.geometry import UNIT_SQUARE, Box, Regions, linear_regions
from rosenblatt.plot.style import short


@dataclass(frozen=True)
class Step:
    """One update. Weights have a line for each unit, bias last. `row` is None for a whole batch."""

    number: int
    epoch: int
    row: int | None
    before: np.ndarray | None
    after: np.ndarray


class Replay:
    """The `trace_` of a linear rule, with the rows that it was fitted on."""

    def __init__(self, model: Any, X: Any, y: Any, feature_names: Sequence[str] | None) -> None:
        judge, columns = Judge(model), Columns(X, feature_names)
        if "coef" not in getattr(model, "trace_", ()):
            raise ValueError("Fit a Perceptron, Adaline or AdalineSGD with trace=True first.")
        if len(columns.keys) != 2 or columns.width != 2 or model.n_features_in_ != 2:
            raise ValueError("Updates can be drawn only for a model and data of two features.")
        distinct, codes = labels_of(X, y)
        self.trace = model.trace_
        self.points, self.codes = columns.numbers, judge.encode(distinct)[codes]
        self.features, self.classes = [short(name, 48) for name in columns.names], judge.names
        if not len(self):
            raise ValueError("The model made no updates.")
        if self.trace["row"].max() >= len(self.points) or len(judge.codes) > judge.n_known:
            raise ValueError("X and y must be the rows that the model was fitted on.")
        # Early lines pass close to the origin, so it is in the picture if that costs little.
        box, wide = Box.around(self.points), Box.around(np.vstack([self.points, [0, 0]]))
        self.box = wide if (wide.high - wide.low <= 3 * (box.high - box.low)).all() else box

    def __len__(self) -> int:
        return len(self.trace["row"])

    def step(self, index: int) -> Step:
        """Numbers and epochs count from 1. The trace does not hold the weights before the first."""
        row = int(self.trace["row"][index])
        return Step(
            index + 1,
            int(self.trace["epoch"][index]) + 1,
            None if row < 0 else row,
            self._weights(index - 1) if index else None,
            self._weights(index),
        )

    def regions(self, weights: np.ndarray) -> Regions:
        scores = self.box.at(UNIT_SQUARE) @ weights[:, :2].T + weights[:, 2]
        return linear_regions(self.box, scores)

    def _weights(self, index: int) -> np.ndarray:
        coef, intercept = self.trace["coef"][index], self.trace["intercept"][index]
        return np.column_stack([coef.reshape(-1, 2), np.ravel(intercept)])
