"""The report's section on what the association units add."""

from __future__ import annotations

from rosenblatt.model.explanation import conjunctions
from rosenblatt.model.predictor import AnyModel
from rosenblatt.model.regression import FittedRegression
from rosenblatt.plot.style import class_name
from rosenblatt.report.bars import EffectBar, scaled
from rosenblatt.report.effects import scores_named
from rosenblatt.report.page import Section

CONJUNCTIONS, MOST_CONJUNCTIONS = 6, 30


def beyond_a_line(model: AnyModel) -> Section | None:
    if not (units := model.encoder.units) or not model.line_evaluation:
        return None
    section, sign = Section("units", "Beyond a line"), 1
    if isinstance(model, FittedRegression):
        line = f"had an R² of {model.line_evaluation.r2:.3f}"
    else:
        line = f"got {model.line_evaluation.accuracy:.1%} of them right"
        sign = 2 * model.positive_code - 1 if len(model.classes) == 2 else 1
    section.say(
        f"The model has {units.size:,} association units, since held-out rows showed a gain: "
        f"a plain line {line}. They bend the curves above."
    )
    if len(found := conjunctions(model).head(MOST_CONJUNCTIONS)):
        many = len(model.classes) > 2
        moved = "the log-odds" if many else scores_named(model)
        section.say(f"These conjunctions move {moved} most, beyond what their columns do alone.")
        bars = [
            EffectBar(
                words,
                sign * effect,
                round(share * model.n_rows),
                f"for {class_name(str(label))}" * many,
            )
            for words, share, effect, label in found.rows()
        ]
        section.some("effects", scaled(bars, model), CONJUNCTIONS)
    return section
