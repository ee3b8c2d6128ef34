"""What differs between fitting classes and fitting numbers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import log
from typing import Generic

import numpy as np

from rosenblatt.columns.labels import check_classes, class_factors
from rosenblatt.engine.block import Block
from rosenblatt.errors import DataError
from rosenblatt.evaluation import Evaluation
from rosenblatt.features.columns import Columns
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.number_loops import COUNT, HIGH, LOW, MEAN, SQUARES
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.model.options import Options
from rosenblatt.regression_errors import Errors
from rosenblatt.training.census import Census
from rosenblatt.training.class_validation import ClassValidation
from rosenblatt.training.dataset import Part, encode, encode_values
from rosenblatt.training.folds import Sample
from rosenblatt.training.number_validation import NumberValidation
from rosenblatt.training.validation import Figures, Validation

# The figure on new keys is worth giving if the accuracy, or R², is this much lower.
ACCURACY_GAP, R2_GAP = 0.02, 0.05


class Task(ABC, Generic[Figures]):
    classes: np.ndarray

    @abstractmethod
    def block(self, part: Part[Columns], encoder: Encoder, n_jobs: int | None) -> Block: ...

    @abstractmethod
    def validation(self, options: Options, sample: Sample) -> Validation[Figures]: ...

    @abstractmethod
    def surprise(self, figures: Figures) -> float:
        """A held-out row's negative log-likelihood, but for a constant."""

    @abstractmethod
    def note_new_keys(self, known: Figures, key: str, new: Figures) -> None:
        """Keep the figures for `new` values of a key, if they are much worse."""


class Classification(Task[Evaluation]):
    def __init__(self, census: Census, options: Options) -> None:
        self.classes, self.totals = census.labels, census.totals
        check_classes(self.classes, census.counts, census.label)
        options.check_classes(self.classes)
        self.factors = class_factors(options.weighting, self.classes, self.totals)
        if not self.factors.all():
            raise DataError(
                "A class_weight of 0 leaves nothing to learn of a class. Drop its rows."
            )

    def block(self, part: Part[Columns], encoder: Encoder, n_jobs: int | None) -> Block:
        return encode(part, encoder, self.classes, self.factors, n_jobs)

    def validation(self, options: Options, sample: Sample) -> ClassValidation:
        return ClassValidation(options, sample, self.classes, self.factors, self.totals)

    def surprise(self, figures: Evaluation) -> float:
        return figures.log_loss or 0.0

    def note_new_keys(self, known: Evaluation, key: str, new: Evaluation) -> None:
        if new.accuracy < min(known.interval[0], known.accuracy - ACCURACY_GAP):
            known.key, known.new_keys = key, new


class Regression(Task[Errors]):
    """Fits see standardised targets. The `classes` are low and high, which share one unit."""

    classes = np.array([False, True])

    def __init__(self, census: Census) -> None:
        assert census.moments is not None
        count, mean, squares = census.moments[[COUNT, MEAN, SQUARES], 0].tolist()
        if count < 2:
            raise DataError("There is 1 sample, and training needs at least two rows.")
        if 0 < np.ptp(census.moments[[LOW, HIGH], 0]) < 1 / MAX_MAGNITUDE:
            raise DataError("The targets differ by too little to square. Scale them up.")
        self.centre, self.spread = mean, (squares / count) ** 0.5 or 1.0

    def block(self, part: Part[Columns], encoder: Encoder, n_jobs: int | None) -> Block:
        return encode_values(part, encoder, self.centre, self.spread, n_jobs)

    def validation(self, options: Options, sample: Sample) -> NumberValidation:
        return NumberValidation(sample, self.centre, self.spread)

    def surprise(self, figures: Errors) -> float:
        return log(figures.rmse / self.spread + 1e-9)

    def note_new_keys(self, known: Errors, key: str, new: Errors) -> None:
        if new.r2 < known.r2 - R2_GAP:
            known.key, known.new_keys = key, new
