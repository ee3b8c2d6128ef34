"""What every rule shares as a scikit-learn estimator."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from operator import itemgetter
from typing import Any, ClassVar

import numba
import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from rosenblatt.columns.labels import as_sample_weights, encode_labels, training_labels, winners
from rosenblatt.columns.matrices import FLOATS, as_matrix, check_values
from rosenblatt.columns.names import listed
from rosenblatt.engine.block import Block
from rosenblatt.engine.loops.rows import Row
from rosenblatt.engine.state import State, StopReason
from rosenblatt.errors import DataError
from rosenblatt.parameters import Allowed, check_parameters
from rosenblatt.rules.trace_frame import frame_of_trace
from rosenblatt.threads import thread_count

FLOAT64 = FLOATS[0]
CACHED = ("_row_of_dict", "_online", "_labels", "_codes", "_predict_loop", "_learn_loop", "_extras")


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


def by_row_kind(loop: Any, *others: object) -> tuple[Any, ...]:
    """A one-row loop under the length of its row: 1 if dense, or 2. `_row` has checked a dense one,
    so it can skip Numba's look at the types, which is half the cost of a call."""
    return None, loop.compile(tuple(map(numba.typeof, [(np.empty(1),), *others]))), loop


class Estimator(BaseEstimator):
    n_features_in_: int

    def __sklearn_is_fitted__(self) -> bool:
        return "state_" in vars(self)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit or partial_fit first."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Model(ClassifierMixin, Estimator):
    """A classifier whose prediction follows from its `decision_function`."""

    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row: the positive one when the score is 0 or more."""
        codes = winners(self.decision_function(X))
        return self.classes_.take(codes)

    def score(self, X: object, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows that are predicted rightly."""
        predicted = self.predict(X)
        labels, codes = encode_labels(y, len(predicted))
        if isinstance(labels.item(0), str) != isinstance(self.classes_.item(0), str):
            raise DataError(
                f"y has {labels.item(0)!r}, but the classes are like {self.classes_.item(0)!r}."
            )
        weights = as_sample_weights(sample_weight, len(codes))
        return float(
            np.average(labels[codes] == predicted, weights=weights if len(weights) else None)
        )


class ArrayModel(Estimator):
    """A model over numeric arrays."""

    n_jobs: int | None
    warm_start: bool
    state_: State
    allowed: ClassVar[dict[str, Allowed]]

    @property
    def n_iter_(self) -> int:
        return self._fitted_state.epochs

    @property
    def stop_reason_(self) -> StopReason:
        return self._fitted_state.stop_reason

    @property
    def history_(self) -> dict[str, list[Any]]:
        return {"loss": list(self._fitted_state.losses)}

    def trace_frame(self) -> pl.DataFrame:
        """`trace_` as a Polars frame, with a column `w_NAME` for each feature's weight."""
        self._require_fitted()
        if (trace := getattr(self, "trace_", None)) is None:
            raise ValueError("Fit with trace=True to have a trace.")
        names = getattr(self, "feature_names_in_", range(1, self.n_features_in_ + 1))
        return frame_of_trace(trace, getattr(self, "classes_", None), [*map(str, names)])

    @property
    def _fitted_state(self) -> State:
        self._require_fitted()
        return self.state_

    def resumes(self) -> bool:
        return bool(self.warm_start) and "state_" in vars(self)

    def _matrix(self, X: Any, reset: bool, read_once: bool = False) -> Any:
        """X for the loops. Its width and column names are recorded if `reset`, else checked."""
        matrix = as_matrix(X, thread_count(self.n_jobs), read_once)
        ours, is_polars = vars(self).get("feature_names_in_"), isinstance(X, pl.DataFrame)
        plain = (matrix is X or type(X) is np.ndarray) and ours is None
        # scikit-learn's check is slow, and before 1.9 it does not see a Polars frame's names.
        if reset and (plain or is_polars):
            self.n_features_in_ = matrix.shape[1]
            if is_polars:
                self.feature_names_in_ = np.array(X.columns, object)
            return matrix
        named_alike = not reset and ours is not None and _names_of(X) == ours.tolist()
        if named_alike or (plain and matrix.shape[1] == self.n_features_in_):
            return matrix
        if is_polars and ours is not None:
            raise ValueError(
                "The feature names should match those that were passed during fit, in the same "
                f"order: {listed(ours.tolist())}. X has {listed(X.columns)}."
            )
        named = X if hasattr(X, "columns") else matrix
        validate_data(self, named, reset=reset, skip_check_array=True)
        return matrix

    # One row at a time. What these calls need is worked out once, and again after any change.

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = self.__dict__
        attributes[name] = value
        for cached in CACHED:
            attributes.pop(cached, None)

    def __getstate__(self) -> dict[str, Any]:
        # A copy's cached views would no longer be views of its own state.
        return {name: value for name, value in super().__getstate__().items() if name not in CACHED}

    def _row(self, x: Any) -> Row:
        if type(x) is np.ndarray and x.dtype is FLOAT64 and x.strides == (8,):
            try:
                if len(x) == self.n_features_in_:
                    return (x,)
            except AttributeError:
                pass
        elif type(x) is dict:
            try:
                return (self._row_of_dict(x),)
            except (AttributeError, KeyError, struct.error):
                pass  # The slow way names the fault.
        self._require_fitted()
        if isinstance(x, Mapping):
            x = self._in_order(x)
        elif hasattr(x, "tocsr"):
            matrix = self._matrix(x.reshape(1, -1), reset=False)
            return matrix.data[: matrix.nnz], matrix.indices[: matrix.nnz]
        elif hasattr(x, "keys") and "feature_names_in_" in vars(self):
            x = self._in_order(x)
        row = np.ascontiguousarray(x, FLOAT64)
        if row.shape not in ((self.n_features_in_,), (1, self.n_features_in_)):
            raise ValueError(f"x has shape {row.shape}, not {self.n_features_in_} features.")
        return (row.reshape(-1),)

    @cached_property
    def _row_of_dict(self) -> Callable[[dict[Any, Any]], np.ndarray]:
        width, empty = self.n_features_in_, np.empty
        values_of = itemgetter(*vars(self).get("feature_names_in_", range(width)))
        # Twice as fast as NumPy on a tuple.
        pack: Callable[..., None] = struct.Struct(f"{width}d").pack_into

        def row_of(x: dict[Any, Any]) -> np.ndarray:
            row, values = empty(width), values_of(x)
            pack(row, 0, *values) if width > 1 else pack(row, 0, values)
            return row

        return row_of

    def _in_order(self, named: Any, names: Iterable[object] | None = None) -> list[Any]:
        if names is None:
            names = vars(self).get("feature_names_in_", range(self.n_features_in_))
        try:
            return [named[name] for name in names]
        except KeyError as error:
            raise ValueError(f"x lacks the feature {error}.") from None

    def _as_batch(self, row: Row) -> Any:
        if len(row) == 2:
            return np.bincount(row[1], row[0], self.n_features_in_)[None]
        return row[0][None]


def _names_of(X: Any) -> object:
    names: Any = getattr(X, "columns", None)
    return names.tolist() if hasattr(names, "tolist") else names


class Rule(Model, ArrayModel):
    """A classifier over numeric arrays."""

    class_weight: Any

    def _block(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        classes: np.ndarray | None,
        reset: bool,
        online: bool = False,
    ) -> tuple[np.ndarray, Block]:
        check_parameters(self, self.allowed)
        X = self._matrix(X, reset)
        classes, codes, weights = training_labels(
            y, sample_weight, self.class_weight, X.shape[0], classes, online
        )
        return classes, self._checked(Block(X, codes, weights), len(classes), online)

    def _checked(self, block: Block, n_classes: int, online: bool) -> Block:
        check_values(block.X, thread_count(self.n_jobs))
        return block

    def _online_block(
        self, X: Any, y: Any, classes: Any, sample_weight: Any
    ) -> tuple[np.ndarray, Block]:
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs every row at once. Give partial_fit a dict."
            )
        first = "state_" not in vars(self)
        known = None if classes is None else encode_labels(classes)[0]
        if not first and known is not None and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes={known} differs from the first call's {self.classes_}.")
        return self._block(
            X, y, sample_weight, known if first else self.classes_, first, online=True
        )
