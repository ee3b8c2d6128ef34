"""From a regression's fits without each fold, to a slope and errors that new rows bear out."""

from __future__ import annotations

import numpy as np

from rosenblatt.model.encoded import HeldOut
from rosenblatt.model.log_odds import Calibration
from rosenblatt.regression_errors import Errors
from rosenblatt.training.calibration import ROWS_TO_MOVE
from rosenblatt.training.folds import Sample
from rosenblatt.training.losses import SquaredError
from rosenblatt.training.validation import Measured, Validation

# How far the slope of the truth on the predictions is expected to lie from 1.
SLOPE_SPREAD = 0.5


class NumberValidation(Validation[Errors]):
    """Fits see the targets less their `centre`, over their `spread`."""

    def __init__(self, sample: Sample, centre: float, spread: float) -> None:
        self.centre, self.spread = centre, spread
        super().__init__(sample, (sample.targets - centre) / spread, sample.weights, SquaredError())

    def finish(
        self, folds: list[Measured], final: Measured
    ) -> tuple[Calibration, np.ndarray, Errors, HeldOut]:
        sample, held, scores = self.sample, self.held, self.out_of_fold(folds)[:, 0]
        calibration, judged = self._calibration(scores, held), np.zeros(len(held))
        for fold in sample.held:  # The slope is learned too, so each fold gets the others'.
            own = sample.folds == fold
            theirs = self._calibration(scores, held & ~own) if len(folds) > 1 else calibration
            judged[own] = theirs(scores[own])
        predicted, true = self.centre + self.spread * judged[held], sample.targets[held]
        errors = Errors.of(true, predicted, self.centre, None, sample.method)
        found = HeldOut(sample.rows[held], sample.folds[held], predicted, np.empty(0), true)
        return calibration, np.zeros(1), errors, found

    def _calibration(self, scores: np.ndarray, rows: np.ndarray) -> Calibration:
        """Stretches scores that stopped short, and draws those that are noise to the mean."""
        # The latest rows would be a look at the future, and a few would be noise.
        if self.sample.split.by_time or rows.sum() < ROWS_TO_MOVE:
            return Calibration(1.0, np.zeros(1))
        truth, weights = self.truth[rows], self.weights[rows] / self.weights[rows].mean()
        # One row far out must not set the slope for all.
        scores = scores[rows].clip(truth.min(), truth.max())
        middle = np.average(scores, weights=weights)
        across, errors = scores - middle, truth - scores
        ridge = np.average(errors**2, weights=weights) / SLOPE_SPREAD**2
        extra = (weights * across * errors).sum() / ((weights * across**2).sum() + ridge or 1)
        slope = max(0.01, 1 + float(extra))
        return Calibration(slope, np.array([middle * (1 - slope)]))
