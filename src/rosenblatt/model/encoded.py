"""What models of classes and of numbers share: an encoder, and weights on its features."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from rosenblatt.columns.inputs import Input, Records, standard_input
from rosenblatt.columns.labels import Label
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.names import listed
from rosenblatt.columns.schema import Schema
from rosenblatt.errors import DataError, DataWarning
from rosenblatt.features.columns import Columns
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.keys import Keys
from rosenblatt.features.sparse import Sparse
from rosenblatt.model.options import Options
from rosenblatt.model.weights import Weights


@dataclass
class HeldOut:
    """The held-out `rows` and their `folds`, and for each what was `predicted` without it, with
    its `probability` if that is a class, and what was `true`."""

    rows: np.ndarray
    folds: np.ndarray
    predicted: np.ndarray
    probability: np.ndarray
    true: np.ndarray


class EncodedModel(ABC):
    """A regression has no `classes`, and its one threshold is 0."""

    options: Options
    encoder: Encoder
    classes: np.ndarray
    thresholds: np.ndarray

    @abstractmethod
    def linear(self, job: str) -> Weights:
        """The weights, or a refusal of the `job`."""

    @abstractmethod
    def adopt(self, options: Options) -> None: ...

    @abstractmethod
    def answers(self, X: object) -> dict[str, np.ndarray]:
        """Each row's `prediction`, and then how sure that is."""

    @property
    @abstractmethod
    def n_rows(self) -> int: ...

    @property
    @abstractmethod
    def was_measured(self) -> bool:
        """Whether it came from a fit, and not from a stream."""

    @property
    @abstractmethod
    def score_labels(self) -> list[Label]:
        """What each line of the weights speaks for."""

    def score_name(self, label: object = None) -> str:
        """What the weights add up to, in words."""
        if not len(self.classes):
            return str(self.score_labels[0])
        return "the log-odds" if label is None else f"the log-odds of {label}"

    @property
    def layout(self) -> Layout:
        return self.encoder.layout

    @property
    def n_columns(self) -> int:
        sparse = self.encoder.transforms.get(Sparse.name)
        return sparse.size if sparse else len(self.layout.roles)

    @property
    def schema(self) -> Schema:
        return self.layout.schema(self.n_columns, tuple(self.classes.tolist()))

    def sorted_columns(self, X: object) -> Columns:
        columns = Columns.of_pandas(self.layout, X, self.options.n_jobs)
        return columns or self.columns_of(standard_input(X))

    def columns_of(self, X: Input) -> Columns:
        absent, unknown = self._odd_keys(X)
        if absent and unknown:
            message = f"No row has {listed(absent)}, and the model does not know {listed(unknown)}."
            warnings.warn(message, DataWarning, stacklevel=2)
        return Columns.of(self.layout, X, self.options.n_jobs)

    def refuse_misspelt_keys(self, X: Input) -> None:
        """Once learned, a misspelling would be a key like any other."""
        absent, unknown = self._odd_keys(X)
        for name in absent:
            if like := get_close_matches(name, unknown, 1):
                raise DataError(
                    f"The key {like[0]!r} looks like a misspelling of {name!r}, which no row has. "
                    f"If it is a new key, give {name!r} too, as None."
                )

    def _odd_keys(self, X: Input) -> tuple[list[str], list[str]]:
        """The model's keys that no dict has, and the dicts' keys that the model does not know."""
        if not (isinstance(X, Records) and self.has_fixed_keys):
            return [], []
        known, unknown = self.layout.split(dict.fromkeys(key for row in X.rows for key in row))
        return [name for name in self.layout.used if name not in known], [*unknown]

    @property
    def has_fixed_keys(self) -> bool:
        """If so, a dict that lacks one key and has another has most likely misspelled it."""
        return self.was_measured and Keys.name not in self.encoder.transforms

    def make_room(self) -> None:
        """Call after the encoder has grown."""
        if (places := self.encoder.make_room()) is not None:
            self.linear("learn online").move_features(places)
