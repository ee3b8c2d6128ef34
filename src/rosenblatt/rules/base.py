"""What every rule shares as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from rosenblatt.compiled import thread_count
from rosenblatt.rules.matrices import as_matrix
from rosenblatt.rules.parameters import Allowed


@contextmanager
def unchanged_on_error(model: object) -> Iterator[None]:
    """Put the model's attributes back if the body raises, Ctrl-C included."""
    before = dict(vars(model))
    try:
        yield
    except BaseException:
        vars(model).clear()
        vars(model).update(before)
        raise


def winners(scores: np.ndarray) -> np.ndarray:
    """The class codes for `decision_function`'s scores. A lone score of zero is positive."""
    return (scores >= 0).view(np.int8) if scores.ndim == 1 else scores.argmax(axis=1)


class Model(ClassifierMixin, BaseEstimator):
    """A classifier whose prediction follows from its `decision_function`."""

    classes_: np.ndarray
    n_features_in_: int

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row: the positive one when the score is 0 or more."""
        codes = winners(self.decision_function(X))
        return self.classes_.take(codes)

    def _require_fitted(self) -> None:
        if "classes_" not in vars(self):
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit or partial_fit first."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Rule(Model):
    """A model over numeric arrays."""

    n_jobs: int | None
    _allowed: ClassVar[dict[str, Allowed]]

    def _matrix(self, X: Any, reset: bool) -> Any:
        """X for the loops. Its width and column names are recorded if `reset`, else checked."""
        matrix = as_matrix(X, thread_count(self.n_jobs))
        plain = (matrix is X or type(X) is np.ndarray) and "feature_names_in_" not in vars(self)
        if plain and reset:
            self.n_features_in_ = matrix.shape[1]
        elif not plain or matrix.shape[1] != self.n_features_in_:
            named = X if hasattr(X, "columns") else matrix
            validate_data(self, named, reset=reset, skip_check_array=True)
        return matrix
