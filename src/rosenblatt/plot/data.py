"""The rows to draw, taken from an array, a frame, a sparse matrix or a list of texts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rosenblatt.columns.inputs import standard_input
from rosenblatt.columns.labels import encode_labels
from rosenblatt.plot.geometry import for_each_class
from rosenblatt.plot.protocols import FittedClassifier, Rows
from rosenblatt.plot.style import short

if TYPE_CHECKING:
    pass

FEWEST_OF_A_CLASS = 10


def take(X: Rows, rows: np.ndarray) -> Rows:
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, Sequence):
        return [X[row] for row in rows]
    return X.tocsr()[rows] if hasattr(X, "tocsr") else X[rows]


def spread_sample(codes: np.ndarray, most: int) -> np.ndarray:
    """About `most` rows at random, in their order, with a few of even the rarest class."""
    if len(codes) <= most:
        return np.arange(len(codes))
    random = np.random.default_rng(0)
    rows = [random.choice(len(codes), most, replace=False)]
    drawn = np.bincount(codes[rows[0]], minlength=codes.max() + 1)
    fewest = min(FEWEST_OF_A_CLASS, 1 + most // len(drawn))
    for code in np.flatnonzero(drawn < fewest):
        rows.append(random.permutation(np.flatnonzero(codes == code))[:fewest])
    return np.unique(np.concatenate(rows))


def labels_of(X: Rows, y: ArrayLike) -> tuple[list[Hashable], np.ndarray]:
    """The distinct labels, and each row's place among them."""
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if not n_rows:
        raise ValueError("There are no rows to draw.")
    distinct, codes = encode_labels(y, n_rows)
    return distinct.tolist(), codes


class CodedClassifier:
    """A fitted classifier's answers as class codes. Labels that it never saw get later codes."""

    def __init__(self, model: FittedClassifier) -> None:
        if not hasattr(model, "classes_"):
            raise ValueError(f"This {type(model).__name__} is not a fitted classifier.")
        self.model = model
        self.codes = {label: code for code, label in enumerate(np.asarray(model.classes_).tolist())}
        self.n_known = len(self.codes)
        self.has_scores = hasattr(model, "decision_function")

    @property
    def names(self) -> list[str]:
        return [short(label) for label in self.codes]

    def encode(self, X: Rows, y: ArrayLike) -> np.ndarray:
        labels, places = labels_of(X, y)
        return np.array([self.codes.setdefault(label, len(self.codes)) for label in labels])[places]

    def predict(self, X: Rows) -> np.ndarray:
        return self.encode(X, np.asarray(self.model.predict(X)).ravel())

    def scores(self, X: Rows, predicted: np.ndarray) -> tuple[np.ndarray, str]:
        """A column for each class, greatest for the `predicted` one, and what the numbers are."""
        for method, noun in (("decision_function", "score"), ("predict_proba", "probability")):
            if hasattr(self.model, method):
                scores = for_each_class(np.asarray(getattr(self.model, method)(X), float))
                if scores.shape[1] == self.n_known and np.isfinite(scores).all():
                    chosen = scores[np.arange(len(scores)), predicted]
                    if (chosen == scores.max(axis=1)).all():
                        return scores, noun
        return np.eye(self.n_known)[predicted], "vote"


@dataclass
class DrawnRows:
    """The rows that are drawn, out of `total`, with their true and predicted class codes."""

    X: Rows
    actual: np.ndarray
    predicted: np.ndarray
    total: int

    @classmethod
    def of(
        cls, predictor: CodedClassifier, X: Rows | Mapping | pl.LazyFrame, y: ArrayLike, most: int
    ) -> DrawnRows:
        if isinstance(X, Mapping | pl.LazyFrame):
            X = standard_input(X)
        codes = predictor.encode(X, y)
        rows = spread_sample(codes, most)
        X = take(X, rows)
        return cls(X, codes[rows], predictor.predict(X), len(codes))
