"""The columns that `predict` can give of its own, for classes and for numbers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from argparse import Namespace
from functools import cache
from math import floor, log10
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.cli.expected_cost import ExpectedCost
from rosenblatt.cli.spreadsheet import as_text
from rosenblatt.columns.names import listed
from rosenblatt.errors import DataError
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.predictor import AnyPredictor, BareRule, Predictor, with_probabilities
from rosenblatt.model.regression import FittedRegression

# A number is written to this many digits of its usual error.
ERROR_DIGITS = 4


class Answers(ABC):
    """Of all the `names`, the `usual` ones are written unless --columns chooses."""

    names: list[str]
    usual: list[str]

    @abstractmethod
    def of(self, X: Any, names: list[str]) -> tuple[dict[str, pl.Series], np.ndarray]:
        """These columns for the rows, and the figures that --top ranks them by."""

    def remark(self) -> str:
        """On all the rows together."""
        return ""


class NumberAnswers(Answers):
    def __init__(self, model: FittedRegression) -> None:
        self.model = model
        self.names = self.usual = ["prediction", "low", "high"]

    def of(self, X: Any, names: list[str]) -> tuple[dict[str, pl.Series], np.ndarray]:
        found = self.model.answers(X)
        return {name: self._written(found[name]) for name in names}, found["prediction"]

    def _written(self, values: np.ndarray) -> pl.Series:
        if width := self.model.interval.width[0]:
            values = values.round(max(1, ERROR_DIGITS - 1 - floor(log10(width))))
        return pl.Series(values + 0.0).cast(pl.String)


class BareNumberAnswers(Answers):
    """A bare rule has no interval."""

    def __init__(self, model: BareRule) -> None:
        self.model = model
        self.names = self.usual = ["prediction"]

    def of(self, X: Any, names: list[str]) -> tuple[dict[str, pl.Series], np.ndarray]:
        predicted = self.model.predict(X)
        return {"prediction": pl.Series(predicted + 0.0).cast(pl.String)}, predicted


class ClassAnswers(Answers):
    def __init__(self, model: Predictor, arguments: Namespace) -> None:
        self.model, labels = model, model.classes.tolist()
        self.labels = as_text(pl.Series(labels).cast(pl.String))
        self.chances = [f"p_{label}" for label in labels]
        self.usual = ["prediction", "probability"]
        self.names = self.usual + self.chances
        self.ranked = with_probabilities(model).positive_code if arguments.top else 0
        if arguments.top and len(labels) > 2 and with_probabilities(model).options.positive is None:
            raise DataError(f"Name the class to rank by with --positive: {listed(labels)}.")
        if arguments.probabilities:
            self.usual = self.names
        elif arguments.top:
            self.usual = [*self.usual, self.chances[self.ranked]]
        priced = isinstance(model, FittedModel) and model.options.costs and len(labels) == 2
        self.cost = ExpectedCost(with_probabilities(model)) if priced else None

    def of(self, X: Any, names: list[str]) -> tuple[dict[str, pl.Series], np.ndarray]:
        codes, chances = self.model.predict_codes(X)
        columns = {"prediction": self.labels.gather(codes)}
        if chances is None:
            if {*names} & {*self.chances}:
                with_probabilities(self.model)
            blank = pl.repeat(None, len(codes), dtype=pl.String, eager=True)
            return columns | {"probability": blank}, np.empty(0)
        if self.cost:
            self.cost.add(codes, chances)
        if "probability" in names:
            columns["probability"] = _spelled(np.take_along_axis(chances, codes[:, None], 1)[:, 0])
        for code, name in enumerate(self.chances):
            if name in names:
                columns[name] = pl.Series(chances[:, code])
        return columns, chances[:, self.ranked]

    def remark(self) -> str:
        return str(self.cost or "")


def answers_of(model: AnyPredictor, arguments: Namespace) -> Answers:
    if isinstance(model, FittedRegression):
        return NumberAnswers(model)
    if isinstance(model, BareRule) and not len(model.classes):
        return BareNumberAnswers(model)
    return ClassAnswers(model, arguments)


def _spelled(chances: np.ndarray) -> pl.Series:
    """Spelling each of the 10,001 values once is several times faster than formatting each row."""
    return _spellings().gather(np.rint(chances * 10_000).astype(np.uint32))


@cache
def _spellings() -> pl.Series:
    return pl.Series([f"{step / 10_000:.4f}" for step in range(10_001)])
