"""One kind of model, fitted without each fold and with all the rows, and judged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic

import numpy as np

from rosenblatt.engine.source import Source
from rosenblatt.model.encoded import HeldOut
from rosenblatt.model.log_odds import Calibration
from rosenblatt.threads import in_threads
from rosenblatt.training.folds import keeping
from rosenblatt.training.learners import Learned, Trainer
from rosenblatt.training.units.fitted import FittedUnits
from rosenblatt.training.validation import Figures, Measured, Validation

# On sparse data, leaving out this share of the rows costs about a tenth of a point. With fewer
# held out, the measured fit only goes on through them.
WORTH_REFITTING = 0.05


@dataclass(frozen=True)
class Judged(Generic[Figures]):
    """`learned` has the fit without each fold, and under None, the one with all the rows."""

    learned: dict[int | None, Learned]
    folds: list[Measured]
    calibration: Calibration
    thresholds: np.ndarray
    evaluation: Figures
    held_out: HeldOut


@dataclass(frozen=True)
class Fits(Generic[Figures]):
    """`sampled` has at least the rows of the validation's sample. `n_jobs` is how many fits may run
    side by side. If they are `only_measured`, no model is kept, so the first fold's fit stands in
    for the one with all the rows."""

    source: Source
    sampled: Source
    trainer: Trainer
    validation: Validation[Figures]
    n_jobs: int | None
    only_measured: bool = False

    def run(self, units: dict[int | None, FittedUnits] | None = None) -> Judged[Figures]:
        source, sample, held = self.source, self.validation.sample, self.validation.held
        goes_on = (
            self.trainer.options.learner is None
            and len(sample.held) == 1
            and held.sum() < WORTH_REFITTING * source.n_rows
        )
        # The fit on all rows comes first: it is longest, and its errors are the ones to hear of.
        jobs = [*[None] * (not (goes_on or self.only_measured)), *sample.held]
        fits = in_threads(lambda fold: self._without(fold, units), jobs, self.n_jobs)
        if self.only_measured:
            fits.insert(0, fits[0])
        elif goes_on and (go_on := fits[0][0].go_on):
            rest = self.sampled.mapped(keeping, np.append(held, False), n_rows=int(held.sum()))
            fits.insert(0, self._measure(go_on(rest), None))
        learned = dict(zip([None, *sample.held], (each for each, _ in fits), strict=True))
        final, *folds = (each for _, each in fits)
        return Judged(learned, folds, *self.validation.finish(folds, final))

    def _without(
        self, fold: int | None, units: dict[int | None, FittedUnits] | None
    ) -> tuple[Learned, Measured]:
        source, name = self.source, "all" if fold is None else f"fold {fold}"
        if fold is not None:
            kept = np.append(self.validation.sample.folds != fold, True)
            source = source.mapped(keeping, kept, n_rows=source.n_rows - int((~kept).sum()))
        if units:
            return self._measure(self.trainer.fit(source, f"{name} with units", units[fold]), fold)
        return self._measure(self.trainer.fit(source, name), fold)

    def _measure(self, learned: Learned, fold: int | None) -> tuple[Learned, Measured]:
        seen = self.validation.seen_rows(fold)
        scores = self.trainer.scores(
            learned, self.sampled, seen | (self.validation.sample.folds == fold)
        )
        return learned, self.validation.measured(scores, seen)
