"""The one description of a model, from its columns to its answer, for every format to spell."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from rosenblatt.columns.names import listed
from rosenblatt.errors import DataError
from rosenblatt.export import formula as f
from rosenblatt.export.encoding import EncoderFormulas
from rosenblatt.export.formula import Formula, InputColumn
from rosenblatt.features.keys import Keys
from rosenblatt.limits import MAX_MAGNITUDE
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.predictor import AnyModel, AnyPredictor, BareRule
from rosenblatt.model.regression import FittedRegression

MAX_EXPORTED_COLUMNS = 10_000
_MISSING = np.nan


@dataclass(frozen=True)
class Pipeline:
    """The `answer` is a place in `classes`, or if there are none, the predicted number. It is
    missing for a row that `predict` would refuse."""

    sources: list[InputColumn]
    answer: Formula
    classes: np.ndarray
    probabilities: Formula | None = None


def pipeline_of(model: AnyPredictor) -> Pipeline:
    if model.schema.width > MAX_EXPORTED_COLUMNS:
        raise cannot(f"{model.schema.width:,} columns, past the limit of {MAX_EXPORTED_COLUMNS:,}")
    if isinstance(model, BareRule):
        return _of_bare_rule(model)
    sources, scores = _scores_of(model)
    if isinstance(model, FittedRegression):
        return Pipeline(sources, scores, model.classes)
    answer = _decision(scores - model.thresholds)
    return Pipeline(sources, answer, model.classes, _probabilities(scores))


def cannot(what: str) -> DataError:
    return DataError(f"Cannot export {what}. `rosenblatt serve` takes any model.")


def _of_bare_rule(model: BareRule) -> Pipeline:
    from rosenblatt.rules.linear import LinearModel

    if not isinstance(model.rule, LinearModel):
        raise cannot(f"a {type(model.rule).__name__}, which is not linear")
    sources = [InputColumn(name, "number") for name in model.schema.used]
    cells, weights = f.read(sources), model.rule.state_.kept()
    refused = f.total(
        f.if_above(np.nextafter(MAX_MAGNITUDE, np.inf), f.each("abs", cells), 0, _MISSING)
    )
    scores = cells @ weights[:, :-1].T + weights[:, -1] + refused
    if not len(model.classes):
        return Pipeline(sources, scores, model.classes)
    return Pipeline(sources, _decision(scores, model.rule.state_.tie_class), model.classes)


def _scores_of(model: AnyModel) -> tuple[list[InputColumn], Formula]:
    encoder = model.encoder
    if names := model.layout.text_names:
        columns = f"the text column{'s' * (len(names) > 1)} {listed(names)}"
        raise cannot(f"{columns}, which `train --ignore` leaves out")
    if isinstance(keys := encoder.transforms.get(Keys.name), Keys):
        raise cannot(f"the dict keys {listed(keys.names, 5)}, which are not columns")
    if isinstance(model, FittedModel) and model.weights is None:
        raise cannot(f"a {type(model.rule).__name__}, which is not linear")
    if len(model.classes) == 1:
        raise cannot("a model that has yet to see two classes")
    if not encoder.transforms:
        raise cannot("a model that has no columns")
    formulas, weights = EncoderFormulas(encoder), model.linear("be exported").values
    parts = [
        part
        for name, transform in encoder.transforms.items()
        for part in formulas.scores(transform, weights[:, encoder.features_of(name)].T)
    ]
    if formulas.cells.width:
        parts.append(f.total(f.if_above(f.each("abs", formulas.cells), MAX_MAGNITUDE, _MISSING, 0)))
    while len(parts) > 1:  # In pairs, since databases limit how deep an expression may be.
        parts = [reduce(add, parts[n : n + 2]) for n in range(0, len(parts), 2)]
    return [*formulas.sources.values()], parts[0] + weights[:, -1]


def _decision(margins: Formula, tie_class: int = 1) -> Formula:
    if margins.width == 1:
        code = f.if_above(0, margins, 0, 1) if tie_class else f.if_above(margins, 0, 1, 0)
        return f.if_missing(margins, _MISSING, code)
    return f.if_missing(margins[[0]], _MISSING, f.across("place_of_largest", margins))


def _probabilities(log_odds: Formula) -> Formula:
    if log_odds.width == 1:
        return f.constant(1) / (f.each("exp", log_odds * np.array([1.0, -1.0])) + 1)
    powers = f.each("exp", log_odds - f.across("largest", log_odds))
    return powers / f.total(powers)
