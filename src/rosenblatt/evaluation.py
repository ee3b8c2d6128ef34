"""How good a model's predictions are, and how sure that figure is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np

from rosenblatt.columns.labels import Label, check_class_count, encode_labels
from rosenblatt.errors import DataError
from rosenblatt.ranking import Ranking

Z_95 = 1.959964
LEAST_PROBABILITY = 1e-15
# Held-out rows of pure noise are hardly ever this much likelier under a model than by their shares.
LEAST_LOG_LIKELIHOOD_RATIO = 5


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    pad = Z_95**2 / rows
    middle = (share + pad / 2) / (1 + pad)
    half = (pad * share * (1 - share) + pad**2 / 4) ** 0.5 / (1 + pad)
    return (middle - half if share > 0 else 0.0), (middle + half if share < 1 else 1.0)


@dataclass(eq=False)
class Evaluation:
    """`confusion[i, j]` counts rows of class i that were predicted as class j.

    `unknown` counts the rows of each label that the model never saw. They are wrong whatever it
    predicts, and `classes` lists their labels last. Where rows are copies of one another, they
    tell only as much as `independent_rows` would. Evaluations of parts add up.

    Two classes with probabilities have a `ranking`, and may have the `costs` of a false positive
    and of a false negative. If the accuracy rests on knowing the values of a repeated `key`,
    `new_keys` is the evaluation on values that training did not see.
    """

    classes: list[Label]
    confusion: np.ndarray
    method: str
    log_loss: float | None = None
    unknown: dict[Label, int] = field(default_factory=dict)
    independent_rows: float | None = None
    ranking: Ranking | None = field(default=None, repr=False)
    costs: Sequence[float] | None = None
    key: str | None = None
    new_keys: Evaluation | None = None
    # Of rows in groups: `independent_rows` if every row were given the same class.
    independent_labels: float | None = None

    @classmethod
    def of(
        cls,
        classes: list[Label],
        truth: np.ndarray,
        predicted: np.ndarray,
        method: str,
        probabilities: np.ndarray | None = None,
        positive: int = 1,
        costs: Sequence[float] | None = None,
    ) -> Evaluation:
        """From class codes. Codes past the columns of `probabilities` have no log loss."""
        size = len(classes)
        cells = np.bincount(truth.astype(np.intp) * size + predicted, minlength=size * size)
        result = cls(classes, cells.reshape(size, size), method)
        if probabilities is None:
            return result
        if len(known := np.flatnonzero(truth < probabilities.shape[1])):
            chances = probabilities[known, truth[known]].clip(LEAST_PROBABILITY)
            result.log_loss = float(-np.log(chances).mean())
            if probabilities.shape[1] == 2:
                rows = known if len(known) < len(truth) else slice(None)
                result.ranking = Ranking.of(truth[rows], probabilities[rows], positive)
                result.costs = costs
        return result

    def __add__(self, other: Evaluation) -> Evaluation:
        classes = list(dict.fromkeys(self.classes + other.classes))
        confusion, loss, scored = np.zeros((len(classes),) * 2, np.int64), 0.0, 0
        for part in (self, other):
            places = [classes.index(label) for label in part.classes]
            confusion[np.ix_(places, places)] += part.confusion
            if part.log_loss is not None:
                known = part.rows - sum(part.unknown.values())
                loss, scored = loss + part.log_loss * known, scored + known
        labels = self.unknown | other.unknown
        unknown = {key: self.unknown.get(key, 0) + other.unknown.get(key, 0) for key in labels}
        total = Evaluation(
            classes, confusion, self.method, loss / scored if scored else None, unknown
        )
        total.ranking, total.costs = self.ranking or other.ranking, self.costs or other.costs
        if self.ranking and other.ranking:
            total.ranking = self.ranking + other.ranking
        return total

    def at(
        self, log_odds: float, positive: int, costs: Sequence[float] | None
    ) -> Evaluation | None:
        """The same rows, had they been called `positive` from these log-odds of it up."""
        if self.ranking is None:
            return None
        ranking = self.ranking.about(positive)
        new_keys = self.new_keys and self.new_keys.at(log_odds, positive, costs)
        confusion = ranking.confusion_at(log_odds)
        moved = replace(self, confusion=confusion, ranking=ranking, costs=costs, new_keys=new_keys)
        if self.independent_labels and (confusion != self.confusion).any():
            # How far each group's rows are now wrong together is not known, so assume the worst.
            moved.independent_rows = min(self.independent_labels, self.independent_rows or np.inf)
        return moved

    @property
    def rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.rows)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        return wilson_interval(self.accuracy, self.independent_rows or self.rows)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return float(self.support.max() / self.rows)

    @property
    def baseline_log_loss(self) -> float:
        """That of giving every row the classes' shares."""
        shares = self.support[self.support > 0] / self.rows
        return float(shares @ np.log(1 / shares))

    @property
    def support(self) -> np.ndarray:
        return self.confusion.sum(axis=1)

    @property
    def recall(self) -> np.ndarray:
        return np.diag(self.confusion) / np.maximum(self.support, 1)

    @property
    def precision(self) -> np.ndarray:
        return np.diag(self.confusion) / np.maximum(self.confusion.sum(axis=0), 1)

    @property
    def balanced_accuracy(self) -> float:
        return float(self.recall[self.support > 0].mean())

    @property
    def mcc(self) -> float:
        """Matthews' correlation: 1 is perfect, and 0 no better than guessing."""
        true, predicted = self.support / self.rows, self.confusion.sum(axis=0) / self.rows
        spread = max(0.0, (1 - true @ true) * (1 - predicted @ predicted)) ** 0.5
        return float((self.accuracy - true @ predicted) / spread) if spread else 0.0

    def most_confused(self, count: int) -> list[tuple[Label, Label, int]]:
        """The commonest mistakes: the true class, what it was taken for, and the rows."""
        wrong = self.confusion - np.diag(np.diag(self.confusion))
        true, taken = np.nonzero(wrong)
        rows = wrong[true, taken]
        commonest = np.argsort(-rows, kind="stable")[:count]
        return [(self.classes[true[n]], self.classes[taken[n]], int(rows[n])) for n in commonest]

    @property
    def has_information(self) -> bool:
        """Whether the probabilities tell the classes apart by more than luck would."""
        rows = self.independent_rows or self.rows
        shares = self.support[self.support > 0] / self.rows
        if self.auc is not None:  # Weighted classes spoil the log loss, but not the ranking.
            return bool((self.auc - 0.5) * (12 * rows * shares.prod()) ** 0.5 > 3)
        gain = 0.0 if self.log_loss is None else self.baseline_log_loss - self.log_loss
        return bool(gain * rows > LEAST_LOG_LIKELIHOOD_RATIO)

    @property
    def positive(self) -> Label | None:
        """The class that `average_precision`, `lift` and the costs are about."""
        return self.classes[self.ranking.positive] if self.ranking else None

    @property
    def auc(self) -> float | None:
        return self.ranking.auc if self.ranking and self.ranking.has_both else None

    @property
    def average_precision(self) -> float | None:
        return self.ranking.average_precision if self.ranking and self.ranking.has_both else None

    @property
    def lift(self) -> float | None:
        """How many times commoner the positive class is in the top tenth than in all the rows."""
        return self.ranking.lift if self.ranking and self.ranking.has_both else None

    @property
    def cost(self) -> float | None:
        """The mean cost of a row's decision."""
        if not (self.ranking and self.costs):
            return None
        yes, no = self.ranking.positive, 1 - self.ranking.positive
        return float(self.confusion[[no, yes], [yes, no]] @ self.costs / self.rows)

    @property
    def cost_of_doing_nothing(self) -> float | None:
        """The mean cost if no row is called positive."""
        if not (self.ranking and self.costs):
            return None
        return float(self.support[self.ranking.positive] * self.costs[1] / self.rows)

    def as_dict(self) -> dict[str, Any]:
        """Every figure, in types that JSON can hold."""
        names = "method rows classes accuracy interval baseline balanced_accuracy mcc log_loss"
        names += " positive auc average_precision lift cost cost_of_doing_nothing key"
        labels = [str(label) for label in self.classes]
        return {
            **{name: getattr(self, name) for name in names.split()},
            "precision": dict(zip(labels, self.precision.tolist(), strict=True)),
            "recall": dict(zip(labels, self.recall.tolist(), strict=True)),
            "confusion": self.confusion.tolist(),
            "unknown_labels": {str(label): count for label, count in self.unknown.items()},
            "new_keys": self.new_keys and self.new_keys.as_dict(),
        }

    def __str__(self) -> str:
        low, high = self.interval
        text = (
            f"Accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), {self.method}. "
            f"Majority baseline {self.baseline:.1%}."
        )
        return f"{text}\n{self.caveat}" if self.caveat else text

    @property
    def caveat(self) -> str | None:
        if self.new_keys is None:
            return None
        low, high = self.new_keys.interval
        return (
            f"That is for values of {self.key!r} that training has seen. For new ones the accuracy "
            f"is {self.new_keys.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})."
        )

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        figures = [
            (name.replace("_", " "), f"{value:.4f}")
            for name, value in self.as_dict().items()
            if isinstance(value, float) and name != "positive"
        ]
        by_class = zip(self.classes, self.support, self.precision, self.recall, strict=True)
        tables: list[Sequence[Sequence[object]]] = [
            [("figure", "value"), *figures],
            [
                ("class", "rows", "precision", "recall"),
                *((label, n, f"{p:.1%}", f"{r:.1%}") for label, n, p, r in by_class),
            ],
        ]
        return f"<p>{escape(str(self))}</p>" + "".join(map(html_table, tables))


def html_table(lines: Sequence[Sequence[object]]) -> str:
    rows = (
        "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in line)
        for line, tag in zip(lines, ["th", *["td"] * len(lines)], strict=False)
    )
    return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"


def evaluate(model: Any, X: object, y: object) -> Evaluation:
    """Score any fitted classifier on labelled rows."""
    if hasattr(model, "predict_interval"):
        raise DataError("That is for classifiers. A Regressor has errors(X, y).")
    if hasattr(model, "predict_codes"):
        codes, chances = model.predict_codes(X)
        return evaluation_of(model.classes_, codes, chances, y, model.positive_, model.costs)
    return evaluation_of(model.classes_, np.searchsorted(model.classes_, model.predict(X)), None, y)


def evaluation_of(
    classes: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray | None,
    y: object,
    positive: Label | None = None,
    costs: Sequence[float] | None = None,
) -> Evaluation:
    if y is None:
        raise DataError("The data has no labels to score against. Name the column with --label.")
    known = classes.tolist()
    labels, codes = encode_labels(y, len(predicted))
    places = {label: n for n, label in enumerate(dict.fromkeys(known + labels.tolist()))}
    check_class_count(len(places) - len(known))
    truth = np.array([places[label] for label in labels.tolist()])[codes]
    result = Evaluation.of(
        list(places),
        truth,
        predicted,
        "on the rows given",
        probabilities,
        places.get(positive, 1),
        costs,
    )
    counts = result.support.tolist()
    result.unknown = {label: counts[n] for label, n in places.items() if n >= len(known)}
    return result
