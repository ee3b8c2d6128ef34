"""The report's section on what the model goes by: whole columns, then their values, then words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from rosenblatt.columns.cells import as_written
from rosenblatt.columns.layout import Layout
from rosenblatt.columns.names import position_of
from rosenblatt.features.units.wording import written
from rosenblatt.model import column_effects, explanation
from rosenblatt.model.column_effects import ValueEffects
from rosenblatt.model.encoded import EncodedModel
from rosenblatt.model.fitted import FittedModel
from rosenblatt.plot.style import class_name, number
from rosenblatt.report.bars import EffectBar, least_scale, scaled
from rosenblatt.report.curve import Curve
from rosenblatt.report.page import Section
from rosenblatt.table import Table

# How many are shown at first, and how many in all.
COLUMNS, MOST_COLUMNS = 15, 100
PANELS, MOST_PANELS = 6, 30
VALUES, MOST_VALUES = 8, 50
WORDS, MOST_WORDS = 12, 40
EXAMPLES = 3
# A word with less than this share of the strongest one's effect is not listed.
NEGLIGIBLE = 0.05


@dataclass
class Panel:
    title: str
    curve: Curve | None = None
    # The first `shown` are in view, and there are `count` in all.
    bars: list[EffectBar] = field(default_factory=list)
    shown: int = VALUES
    count: int = 0


def effects(model: EncodedModel, table: Table) -> Section | None:
    if isinstance(model, FittedModel) and model.weights is None:
        return None
    score = model.score_name()
    section, layout = Section("effects", "What it goes by"), model.layout
    texts = column_effects.some_texts(model, table.X) if layout.text_names else None
    columns = explanation.ranked_columns(model).rows()
    names = [name for name, strength in columns[:MOST_PANELS] if strength > 0]
    if columns:
        section.say(f"The columns, by how far each usually moves {score}.")
        bars = [
            EffectBar(name, x, None, _examples(name, table)) for name, x in columns[:MOST_COLUMNS]
        ]
        section.some("strengths", scaled(bars, model), COLUMNS, len(columns))
    if columns and texts is not None:
        # A model can learn rare words by heart, so text would head the list however useless it is.
        bar = EffectBar("", column_effects.text_strength(model, texts))
        section.say(
            f"The text of {' and '.join(layout.text_names)} has a strength of "
            f"{scaled([bar], model)[0].figure} on rows that the model has learned. On new rows it "
            "has less, and next to none if its words seldom repeat."
        )
    if names:
        section.add("heading", "Column by column")
        section.say(
            f"How each value moves {scores_named(model)}, against the average row. "
            "Grey marks under a curve show where the rows are. Few rows make an effect less sure."
        )
        section.some("panels", _column_panels(model, names, table), PANELS, noun="of the columns")
    if texts is not None:
        section.add("heading", "The strongest words")
        section.say(
            f"A word's mean effect on {score} where it appears, in {len(texts):,} of the rows."
            + " Each row counts towards the class that it is given." * (len(model.classes) > 2)
        )
        section.some(
            "panels", _class_panels(model, column_effects.word_effects(model, texts)), PANELS
        )
    if layout.is_sparse:
        section.say(f"The strongest features: each one's effect on {score} at its usual size.")
        section.some(
            "panels", _class_panels(model, column_effects.sparse_effects(model, table.X)), PANELS
        )
    return section


def scores_named(model: EncodedModel) -> str:
    if isinstance(model, FittedModel) and len(model.classes) == 2:
        return model.score_name(f"“{model.positive}”")
    return model.score_name("each class")


def _column_panels(model: EncodedModel, names: list[str], table: Table) -> list[Panel]:
    layout = model.layout
    numbers = column_effects.number_effects(
        model, [n for n in names if n in layout.number_names], table.X
    )
    categories, panels = column_effects.category_effects(model), []
    for name in names:
        if name in numbers:
            panels.append(_number_panel(model, name, _towards_positive(model, numbers[name])))
        for (column, part), found in categories.items():
            if column == name and len(found.values) > 1:
                values = [value or "(missing)" for value in found.values]
                bars = _value_bars(model, values, _towards_positive(model, found))
                title = f"{name}, {part}" if part else name
                panels.append(Panel(title, bars=bars, count=len(values)))
    return panels


def _towards_positive(model: EncodedModel, found: ValueEffects) -> ValueEffects:
    flipped = isinstance(model, FittedModel) and len(model.classes) == 2 and not model.positive_code
    return ValueEffects(found.values, found.shares, -found.effects) if flipped else found


def _number_panel(model: EncodedModel, name: str, found: ValueEffects) -> Panel:
    panel, given = Panel(name), ~np.isnan(found.values)
    write = partial(_written, model.layout, name)
    if given.sum() > 2:
        classes = [str(label) for label in model.classes.tolist() or model.score_labels]
        panel.curve = Curve.of(found.only(given), classes, write, least_scale(model))
        found = found.only(~given)
    panel.bars = _value_bars(model, [*map(write, found.values)], found)
    return panel


def _written(layout: Layout, name: str, value: float) -> str:
    if np.isnan(value):
        return "(missing)"
    if layout.kinds[name] == "boolean":
        return "true" if value > 0.5 else "false"
    return written(layout, name, value)[:10] if layout.roles[name] == "date" else number(value)


def _value_bars(model: EncodedModel, values: Sequence[str], found: ValueEffects) -> list[EffectBar]:
    """Those that move most rows furthest. With many classes, each is for the one it favours."""
    n_rows, bars = model.linear("explain").counts[-1], []
    heaviest = np.argsort(-found.shares * (found.effects**2).sum(axis=1), kind="stable")
    for n in heaviest[:MOST_VALUES]:
        code = found.effects[n].argmax()
        remark = f"for {class_name(str(model.score_labels[code]))}" * (len(model.classes) > 2)
        rows = round(found.shares[n] * n_rows)
        bars.append(EffectBar(values[n], float(found.effects[n, code]), rows, remark))
    pages = (sorted(page, key=lambda bar: -bar.effect) for page in (bars[:VALUES], bars[VALUES:]))
    return scaled([bar for page in pages for bar in page], model)


def _class_panels(model: EncodedModel, found: pl.DataFrame) -> list[Panel]:
    """For each class, the features that speak for it. Two classes share one weight."""
    panels, weight = [], pl.col("weight")
    sides = [("For less", found.with_columns(-weight)), ("For more", found)]
    if isinstance(model, FittedModel):
        codes = np.argsort(-model.class_rows, kind="stable")[:MOST_PANELS].tolist()
        sides = [
            (
                f"For {class_name(str(label))}",
                sides[code][1]
                if len(model.classes) == 2
                else found.filter(pl.col("class") == label),
            )
            for code, label in zip(codes, model.classes[codes].tolist(), strict=True)
        ]
    least = NEGLIGIBLE * np.abs(found["weight"].to_numpy()).max(initial=0)
    for title, own in sides:
        own = own.filter(weight > least).sort(weight, descending=True, maintain_order=True)
        bars = [
            EffectBar(*line)
            for line in own.select("feature", "weight", "rows").head(MOST_WORDS).rows()
        ]
        if bars:
            panels.append(Panel(title, bars=scaled(bars, model), shown=WORDS))
    return panels


def _examples(name: str, table: Table) -> str:
    """What a reader can know a column by, if it has no name."""
    if position_of(name) is None or not isinstance(table.X, pl.DataFrame):
        return ""
    cells = as_written(table.X[name].head(1_000)).drop_nulls().unique(maintain_order=True)
    return f"such as {', '.join(cells.head(EXAMPLES).str.slice(0, 40))}" if len(cells) else ""
