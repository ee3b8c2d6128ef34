"""From fits without each fold, and one with all, to a calibration, a threshold and an honest
evaluation that hold for the weights which are saved."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from rosenblatt.columns.labels import positive_code
from rosenblatt.errors import DataWarning
from rosenblatt.evaluation import Evaluation
from rosenblatt.model.encoded import HeldOut
from rosenblatt.model.log_odds import Calibration, decisions, probabilities
from rosenblatt.model.options import Options
from rosenblatt.training.calibration import MOST_OFFSETS, Scored, calibrate
from rosenblatt.training.effective_size import independent_rows, independent_rows_of_groups
from rosenblatt.training.folds import Sample
from rosenblatt.training.learners import is_linear
from rosenblatt.training.losses import LogLoss
from rosenblatt.training.validation import Measured, Validation

# A kernel scores rows slowly, so it is shown only about this many of those that it has seen.
SLOWLY_SCORED_ROWS = 2_000
# Folds train on one another's rows, so their accuracy has about this many times the variance of one
# on fresh rows. Without it, a 95% interval holds the truth some 93 times in 100.
SHARED_TRAINING = 1.2


class ClassValidation(Validation[Evaluation]):
    """`factors` are the classes' weights, and `totals` the weight of all rows of each."""

    def __init__(
        self,
        options: Options,
        sample: Sample,
        classes: np.ndarray,
        factors: np.ndarray,
        totals: np.ndarray,
    ) -> None:
        self.options, self.classes = options, classes
        self.positive = positive_code(options.positive, classes)
        self.cutoff = options.cutoff(classes, totals)
        factors = factors if len(factors) else np.ones(len(classes))
        self.shares = totals * factors / (totals @ factors)
        super().__init__(
            sample, sample.targets, sample.weights * factors[sample.targets], LogLoss(self.shares)
        )
        self.independent = independent_rows(sample.keys[self.held])
        self._warn_if_too_few(sample.targets[self.held])

    def seen_rows(self, fold: int | None) -> np.ndarray:
        if self.options.learner is None and self.options.false_positive_rate is None:
            return super().seen_rows(fold)
        seen = self.sample.folds != fold
        if not is_linear(self.options.learner) and len(seen) > SLOWLY_SCORED_ROWS:
            seen &= np.random.default_rng(0).random(len(seen)) < SLOWLY_SCORED_ROWS / len(seen)
        return seen

    def measured(self, scores: np.ndarray, seen: np.ndarray) -> Measured:
        """A chosen rule's scores have a size, and a noise, of their own in every fit. So each fit
        is first put on one footing by its own rows, and held-out rows then correct the optimism."""
        if self.options.learner is None:
            return super().measured(scores, seen)
        rows = self._scored(scores, seen)
        all_right = (decisions(rows.scores, np.zeros(scores.shape[1])) == rows.codes).all()
        calibration = calibrate(rows, are_log_odds=False, moves=not all_right)
        return Measured(calibration, calibration(scores), seen)

    def finish(
        self, folds: list[Measured], final: Measured
    ) -> tuple[Calibration, np.ndarray, Evaluation, HeldOut]:
        sample, held = self.sample, self.held
        log_odds = self.out_of_fold(folds)
        if sample.grouped:
            right = decisions(log_odds[held], np.zeros(log_odds.shape[1])) == sample.targets[held]
            self.independent = independent_rows_of_groups(sample.keys[held], right)
        # Moving the boundary to suit the latest rows would be a look at the future.
        calibration = calibrate(self._scored(log_odds, held), True, moves=not sample.split.by_time)
        judged, predicted = log_odds.copy(), np.zeros(len(held), np.intp)
        for fold, measured in enumerate(folds):
            # These are learned too, so each fold is judged by what the others chose.
            own, theirs = sample.folds == fold, calibration
            others = held & ~own if len(folds) > 1 else held
            if len(folds) > 1 and len(self.classes) <= MOST_OFFSETS:
                theirs = calibrate(self._scored(log_odds, others), True, near=calibration)
            judged[own] = theirs(log_odds[own])
            predicted[own] = decisions(
                judged[own], self._thresholds(theirs, log_odds, others, measured)
            )
        codes, predicted, chances = (
            sample.targets[held],
            predicted[held],
            probabilities(judged[held]),
        )
        evaluation = Evaluation.of(
            self.classes.tolist(),
            codes,
            predicted,
            sample.method,
            chances,
            self.positive,
            self.options.costs,
        )
        evaluation.independent_rows = self.independent
        if sample.grouped:
            self._allow_for_groups(evaluation, predicted)
        elif len(folds) > 1:
            evaluation.independent_rows /= SHARED_TRAINING
        probability = chances[np.arange(len(codes)), predicted]
        return (
            calibration.after(final.calibration),
            self._thresholds(calibration, log_odds, held, final),
            evaluation,
            HeldOut(
                sample.rows[held],
                sample.folds[held],
                self.classes[predicted],
                probability,
                self.classes[codes],
            ),
        )

    def _allow_for_groups(self, evaluation: Evaluation, predicted: np.ndarray) -> None:
        """Decisions that rest on noise scatter within a group, and so look independent. But the
        least shift would make them all one class, right or wrong as the group's labels are."""
        keys, codes = self.sample.keys[self.held], self.sample.targets[self.held]
        by_labels = independent_rows_of_groups(keys, codes == evaluation.support.argmax())
        by_decisions = independent_rows_of_groups(keys, codes == predicted)
        is_noise = not replace(evaluation, independent_rows=by_labels).has_information
        evaluation.independent_rows = min(by_labels, by_decisions) if is_noise else by_decisions
        evaluation.independent_labels = by_labels

    def _scored(self, scores: np.ndarray, rows: np.ndarray) -> Scored:
        codes = self.sample.targets[rows]
        independent = self.independent * len(codes) / self.held.sum()
        return Scored(scores[rows], codes, self.weights[rows], independent, self.shares)

    def _thresholds(
        self, calibration: Calibration, log_odds: np.ndarray, rows: np.ndarray, fit: Measured
    ) -> np.ndarray:
        """Where at most the false-positive rate of new negatives is expected to lie past it.

        Held-out `rows` show that. But rows with equal scores cross together, and only the fit's own
        scores show just where they lie, so the threshold also keeps the rate on those.
        """
        if (rate := self.options.false_positive_rate) is None:
            return np.full(log_odds.shape[1], self.cutoff if self.positive else -self.cutoff + 0.0)
        sign, negative, edges = 2 * self.positive - 1, self.sample.targets != self.positive, []
        for scores in log_odds[rows & negative], fit.scores[fit.seen & negative]:
            if len(scores):
                # A new score passes the k-th highest of n with probability k / (n + 1).
                rank = max(1, int(rate * (len(scores) + 1)))
                edges.append(np.sort(sign * calibration(scores)[:, 0])[-rank])
        return np.array([sign * (max(edges) + 1e-9) if edges else 0.0])

    def _warn_if_too_few(self, codes: np.ndarray) -> None:
        rate = self.options.false_positive_rate
        negatives = round(self.independent * (codes != self.positive).mean())
        if rate is not None and rate * (negatives + 1) < 1:
            warnings.warn(
                f"{negatives:,} held-out negative rows can vouch for a false-positive rate of "
                f"{1 / (negatives + 1):.2%}, not {rate:.2%}. The threshold clears them all.",
                DataWarning,
                stacklevel=2,
            )
