"""A good model from data as people have it, with an honest accuracy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rosenblatt.columns.labels import ClassWeight, Label, encode_labels
from rosenblatt.evaluation import Evaluation
from rosenblatt.face import Face, as_batch
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.one_row import OneRow
from rosenblatt.parameters import RandomState
from rosenblatt.rules.base import Model
from rosenblatt.rules.logistic import LogisticDeltaRule
from rosenblatt.training.dataset import MemoryDataset, part_of
from rosenblatt.training.fit import fit
from rosenblatt.training.update import update

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Classifier(Model, Face[FittedModel]):
    """Encodes numbers, categories, dates and text, and fits the logistic delta rule.

    X is a pandas or Polars frame, an array, a sparse matrix, or a list of strings or dicts.
    `fit` also holds rows out, to calibrate `predict_proba` and to measure `evaluation_`.

    Parameters
    ----------
    learner : a rule to use in place of the default in `fit`.
    linear : keep to one weight for each number and category. By default `fit` adds association
        units, such as `age > 40 and plan = basic`, as far as held-out rows show a gain.
    max_iter : the default learner's epochs. None takes them from the size of the data.
    class_weight : "balanced", or a dict from label to weight.
    false_positive_rate : with two classes, the share of the other class that may be taken for
        the `positive` one. The threshold is chosen on held-out rows.
    threshold : or the probability from which a row is called positive.
    costs : or those of a false positive and a false negative, for the cheapest decisions. These
        two can be set after `fit`, and `evaluation_` follows.
    positive : that class. By default one called spam or junk, or else the second.
    group : a column whose rows, such as one person's, are held out together. It is no feature.
    time : a column of dates or numbers, whose latest rows are held out.
    text, categorical, ignore : columns to give that role, in place of the guess.
    use : columns to keep although they look like row ids.
    random_state, n_jobs : as in scikit-learn.

    Examples
    --------
    >>> texts = ["win cash now", "cash prize, call now", "see you at lunch", "lunch at noon?"]
    >>> Classifier().fit(texts, ["spam", "spam", "ham", "ham"]).predict_one("a cash prize")
    'spam'
    """

    def __init__(
        self,
        learner: Any = None,
        *,
        linear: bool = False,
        max_iter: int | None = None,
        class_weight: ClassWeight = None,
        false_positive_rate: float | None = None,
        threshold: float | None = None,
        costs: Sequence[float] | None = None,
        positive: Label | None = None,
        group: str | int | None = None,
        time: str | int | None = None,
        text: Sequence[str] = (),
        categorical: Sequence[str] = (),
        ignore: Sequence[str] = (),
        use: Sequence[str] = (),
        random_state: RandomState = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.learner = learner
        self.linear = linear
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.false_positive_rate = false_positive_rate
        self.threshold = threshold
        self.costs = costs
        self.positive = positive
        self.group = group
        self.time = time
        self.text = text
        self.categorical = categorical
        self.ignore = ignore
        self.use = use
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: object,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Measure on held-out rows, and fit on all. After an error the model is as it was.

        Rows with equal `groups` are held out together.
        """
        options = self.options()
        self.model_ = fit(self._dataset(part_of(X, y, sample_weight, groups=groups)), options)
        return self

    def partial_fit(
        self,
        X: object,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One pass over more rows. New classes, categories and keys are taken in as they come.

        Texts that the model nearly all had wrong are corrections, and are all right afterwards.
        """
        return self._update(
            X, y, sample_weight, [] if classes is None else encode_labels(classes)[0].tolist()
        )

    def correct(self, X: object, y: ArrayLike) -> Self:
        """`partial_fit`, after which each text is made right through its rare features."""
        return self._update(X, y, correcting=True)

    def learn_one(self, x: object, y: Label) -> Self:
        """`correct`, for one text, dict or row of numbers."""
        one_row = self._one_row()
        return self if one_row and one_row.learn(x, y) else self.correct(as_batch(x), [y])

    def predict_one(self, x: object) -> Label:
        """The class of one text, dict or row of numbers."""
        label = one_row.predict(x) if (one_row := self._one_row()) else None
        return self.predict(as_batch(x)).tolist()[0] if label is None else label

    def predict_proba_one(self, x: object) -> dict[Label, float]:
        """The probability of each class for one text, dict or row of numbers."""
        chances = one_row.probabilities(x) if (one_row := self._one_row()) else None
        chances = self.predict_proba(as_batch(x))[0] if chances is None else chances
        return dict(zip(self.classes_.tolist(), chances.tolist(), strict=True))

    def decision_function(self, X: object) -> np.ndarray:
        """Each row's log-odds from the boundary; with more than two classes, one for each."""
        return self._fitted.margins(X)

    def predict_proba(self, X: object) -> np.ndarray:
        """The probability of each class, calibrated on rows that the weights were not fitted to."""
        return self.predict_codes(X)[1]

    def predict_codes(self, X: object) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place in `classes_`, and `predict_proba`, for the work of one."""
        return self._fitted.predict_codes(X)

    @property
    def classes_(self) -> np.ndarray:  # type: ignore[override]
        return self._fitted.classes

    @property
    def evaluation_(self) -> Evaluation | None:
        return self._fitted.evaluation

    @property
    def positive_(self) -> Label:
        """The class that a false-positive rate, a threshold, costs and the lift are about."""
        return self._fitted.positive

    @property
    def learner_(self) -> Any:
        """A chosen rule as `fit` left it, or else the model's weights as they now are."""
        model = self._fitted
        if model.rule is not None or model.weights is None:
            return model.rule
        weights = model.weights.values[:, model.encoder.places]
        return LogisticDeltaRule.holding(weights, model.losses, self.n_jobs)

    @property
    def _fitted(self) -> FittedModel:
        self._require_fitted()
        decision = self.threshold, self.costs and tuple(self.costs), self.positive
        if decision != self.model_.options.decision:
            self.model_.adopt(self.options())
        return self.model_

    def _update(
        self,
        X: object,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        classes: Sequence[Label] = (),
        correcting: bool = False,
    ) -> Self:
        options, part = self.options(), part_of(X, y, sample_weight)
        if len(part.codes):
            self.__dict__.pop("_quick", None)
            dataset = MemoryDataset([part], self.n_jobs)
            self.model_, _ = update(vars(self).get("model_"), dataset, options, correcting, classes)
        return self

    def _one_row(self) -> OneRow | None:
        if (quick := self.__dict__.get("_quick")) is None:
            model = vars(self).get("model_")
            if model is not None and model.weights is not None and len(model.classes) > 1:
                model.adopt(self.options())
                quick = self.__dict__["_quick"] = OneRow(model)
        return quick
