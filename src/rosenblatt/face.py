"""What `Classifier` and `Regressor` share as scikit-learn faces of a plain fitted model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np
import polars as pl

from rosenblatt.columns.inputs import Input, is_sparse
from rosenblatt.columns.labels import NO_WEIGHT
from rosenblatt.columns.names import position_of
from rosenblatt.columns.schema import Schema
from rosenblatt.errors import DataError
from rosenblatt.features.encoder import Encoder
from rosenblatt.model import explanation
from rosenblatt.model.encoded import HeldOut
from rosenblatt.model.options import Options
from rosenblatt.model.predictor import AnyModel
from rosenblatt.rules.base import Estimator
from rosenblatt.training.dataset import MemoryDataset, Part

if TYPE_CHECKING:
    from sklearn.utils import Tags

Fitted = TypeVar("Fitted", bound=AnyModel)


class Face(Estimator, Generic[Fitted]):
    model_: Fitted
    group: str | int | None
    time: str | int | None
    n_jobs: int | None

    @classmethod
    def around(cls, model: Fitted) -> Self:
        """The face of a plain fitted model."""
        face = cls(**{name: getattr(model.options, name) for name in cls._get_param_names()})
        face.model_ = model
        return face

    def options(self) -> Options:
        given = {
            name: value
            for name, value in vars(self).items()
            if name in Options.__dataclass_fields__
        }
        return Options(**given)

    def explain(self, X: object = None) -> pl.DataFrame:
        """Without X, the strongest features. With X, each row's parts of its score.

        The parts of a row add up to a `Regressor`'s prediction, or to its `decision_function` for
        the class shown: the second of two classes, or else the predicted one.
        """
        model = self._fitted
        return self._tidy(
            explanation.strongest(model) if X is None else explanation.contributions(model, X)
        )

    def explain_columns(self) -> pl.DataFrame:
        """The columns, by how much they move the score."""
        return explanation.ranked_columns(self._fitted)

    def explain_curves(self) -> pl.DataFrame:
        """Each number's effect on the score, value by value. Empty if the model is a line."""
        return self._tidy(explanation.curves(self._fitted))

    def explain_conjunctions(self) -> pl.DataFrame:
        """The combinations of columns that matter most, in words. Empty if the model is a line."""
        return self._tidy(explanation.conjunctions(self._fitted))

    @property
    def n_units_(self) -> int:
        """The association units that were kept. With none, the model is a line."""
        return units.size if (units := self._fitted.encoder.units) else 0

    @property
    def n_features_in_(self) -> int:  # type: ignore[override]
        return self._fitted.n_columns

    @property
    def feature_names_in_(self) -> np.ndarray:
        layout = self._fitted.layout
        if layout.from_sparse or all(position_of(name) is not None for name in layout.roles):
            raise AttributeError("The model was fitted on columns that had no names.")
        return np.array(list(layout.roles), dtype=object)

    @property
    def schema_(self) -> Schema:
        """For `rosenblatt.read(path, like=model.schema_)`, which reads a file as training did."""
        return self._fitted.schema

    @property
    def encoder_(self) -> Encoder:
        return self._fitted.encoder

    @property
    def label_(self) -> str | None:
        return self._fitted.layout.label

    @property
    def n_rows_(self) -> int:
        return self._fitted.n_rows

    @property
    def held_out_(self) -> HeldOut | None:
        return self._fitted.held_out

    @property
    def _fitted(self) -> Fitted:
        self._require_fitted()
        return self.model_

    def _tidy(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame if len(self.model_.classes) else frame.drop("class")

    def _dataset(self, part: Part[Input]) -> MemoryDataset[Part[Input]]:
        """For `fit`."""
        if part.marks is not None and (self.group, self.time) != (None, None):
            raise DataError("Give only one of groups, group and time.")
        if not len(part.codes):
            raise DataError(NO_WEIGHT)
        return MemoryDataset([part], self.n_jobs)

    def __setattr__(self, name: str, value: object) -> None:
        self.__dict__.pop("_quick", None)
        self.__dict__[name] = value

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in super().__getstate__().items() if name != "_quick"}

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def as_batch(x: Any) -> object:
    if is_sparse(x):
        return x.reshape(1, -1)
    if hasattr(x, "columns"):
        return x
    return [dict(x) if hasattr(x, "keys") and not isinstance(x, Mapping) else x]
