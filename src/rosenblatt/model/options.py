"""What a user may ask of a fit. These are `Classifier`'s parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import log
from typing import Any, ClassVar

import numpy as np

from rosenblatt import parameters as allow
from rosenblatt.columns.labels import ClassWeight, Label, class_factors, positive_code
from rosenblatt.columns.roles import Role
from rosenblatt.errors import DataError

_COLUMNS = allow.Allowed("a list of columns", lambda value: isinstance(value, list | tuple))
_COLUMN = allow.Allowed("a column", lambda value: isinstance(value, str) or allow.is_whole(value))
_COSTS = allow.Allowed(
    "the positive costs of a false positive and of a false negative, such as (1, 5)",
    lambda x: isinstance(x, list | tuple) and len(x) == 2 and all(map(allow.POSITIVE.test, x)),
)

# The others are about classes.
REGRESSION_OPTIONS = (
    *("linear", "max_iter", "group", "time", "text", "categorical", "ignore", "use"),
    *("random_state", "n_jobs"),
)


@dataclass(frozen=True)
class Options:
    # Any classifier that has a decision_function.
    learner: Any = None
    linear: bool = False
    max_iter: int | None = None
    class_weight: ClassWeight = None
    false_positive_rate: float | None = None
    threshold: float | None = None
    costs: Sequence[float] | None = None
    positive: Label | None = None
    group: str | int | None = None
    time: str | int | None = None
    text: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    random_state: allow.RandomState = 0
    n_jobs: int | None = -1

    allowed: ClassVar = {
        "learner": allow.NONE
        | allow.Allowed("a classifier", lambda value: hasattr(value, "decision_function")),
        "linear": allow.FLAG,
        "max_iter": allow.COUNT | allow.NONE,
        **dict.fromkeys(["false_positive_rate", "threshold"], allow.NONE | allow.SHARE),
        "costs": allow.NONE | _COSTS,
        **dict.fromkeys(["group", "time"], allow.NONE | _COLUMN),
        **dict.fromkeys(["text", "categorical", "ignore", "use"], _COLUMNS),
        **{name: allow.SHARED[name] for name in ("class_weight", "random_state", "n_jobs")},
    }

    def __post_init__(self) -> None:
        allow.check_parameters(self, self.allowed, "A model")
        allow.check_parameters(self.learner, getattr(self.learner, "allowed", {}))
        if sum(x is not None for x in (self.false_positive_rate, self.threshold, self.costs)) > 1:
            raise DataError("Give only one of a false-positive rate, a threshold and costs.")
        if self.group is not None and self.time is not None:
            raise DataError("Rows can be held out by group or by time, but not by both.")

    @property
    def decision(self) -> tuple[object, ...]:
        """What can change after a fit, with no new one."""
        return self.threshold, self.costs and tuple(self.costs), self.positive

    def cutoff(self, classes: np.ndarray, totals: np.ndarray) -> float:
        """The positive class's log-odds from which a row is called that, unless a false-positive
        rate decides. `totals` is how much there is of each class."""
        if self.threshold is not None:
            return log(self.threshold / (1 - self.threshold))
        return (
            log(self.costs[0] / self.costs[1] * self.tilt(classes, totals)) if self.costs else 0.0
        )

    def tilt(self, classes: np.ndarray, totals: np.ndarray) -> float:
        """What the classes' weights multiply the positive class's true odds by."""
        factors = class_factors(self.weighting, classes, totals)
        code = positive_code(self.positive, classes)
        return float(factors[code] / factors[1 - code]) if len(factors) and factors.all() else 1.0

    def check_classes(self, classes: np.ndarray) -> None:
        asked = {
            "A false-positive rate needs": self.false_positive_rate,
            "A threshold needs": self.threshold,
            "Costs need": self.costs,
        }
        for what, value in asked.items():
            if value is not None and len(classes) != 2:
                raise DataError(f"{what} two classes, and there are {len(classes)}.")

    @property
    def chosen_roles(self) -> list[tuple[str | int, Role | None]]:
        chosen: list[tuple[Sequence[str | int], Role | None]] = [
            ([] if self.group is None else [self.group], "ignored"),
            (self.use, None),
            (self.text, "text"),
            (self.categorical, "category"),
            (self.ignore, "ignored"),
        ]
        return [(name, role) for names, role in chosen for name in names]

    @property
    def weighting(self) -> ClassWeight:
        """The learner sees only codes, so its own `class_weight` is applied as ours is."""
        return self.class_weight or getattr(self.learner, "class_weight", None)
