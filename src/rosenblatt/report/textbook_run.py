"""The report's player: the textbook perceptron, run afresh on a model's two features."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rosenblatt.columns.labels import encode_labels
from rosenblatt.plot import spread_sample
from rosenblatt.plot.geometry import Box
from rosenblatt.plot.style import short
from rosenblatt.report.page import Section
from rosenblatt.report.player import MOST_STEPS
from rosenblatt.rules.perceptron import Perceptron

if TYPE_CHECKING:
    from rosenblatt.classifier import Classifier
    from rosenblatt.table import Table

ROWS = 200
MOST_CLASSES = 8
VISITS, FEWEST_EPOCHS, MOST_EPOCHS = 1_000, 5, 50
# An exercise this small is worked by hand in the file's order.
HAND_WORKED_ROWS = 20


def textbook_run(model: Classifier, table: Table) -> Section | None:
    layout = model.encoder_.layout
    names = layout.used
    if len(names) != 2 or any(layout.kinds[name] not in ("number", "boolean") for name in names):
        return None
    assert table.y is not None
    X = np.column_stack([each.cast(float).to_numpy() for each in layout.typed(table.X).values()])
    labels, codes = encode_labels(table.y, len(table))
    labels = labels.astype(str) if labels.dtype.kind == "f" else labels  # Rules refuse fractions.
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_CLASSES]
    rows = np.flatnonzero(np.isfinite(X).all(axis=1) & np.isin(codes, commonest))
    rows = rows[spread_sample(codes[rows], ROWS)]
    if len(np.unique(codes[rows])) < 2:
        return None
    # An outlier would swamp the weights, and leave the rest no spread once standardised.
    near = Box.around_most(X[rows], codes[rows]).holds(X[rows])
    near |= ~np.isin(codes[rows], codes[rows[near]])  # No class is left out altogether.
    rows, outliers = rows[near], rows[~near] + 1
    X, y, n_classes = X[rows], labels[codes[rows]], len(np.unique(codes[rows]))
    rule = Perceptron(
        max_iter=int(np.clip(VISITS // len(rows), FEWEST_EPOCHS, MOST_EPOCHS)),
        keep="last",
        multiclass="joint",
        shuffle=len(rows) > HAND_WORKED_ROWS,
        trace=True,
    ).fit(X, y)
    facts = [
        "This is not the saved model. It is a separate run of the textbook perceptron, from zero "
        f"weights at a rate η of 1, on {len(rows):,} of the rows, "
        + ("shuffled." if rule.shuffle else "in order.")
    ]
    if len(outliers):
        which = f"row{'s' * (len(outliers) > 1)} {', '.join(map(str, outliers))}"
        facts.append(f"Left out for lying far from the rest: {which}.")
    if len(table) < model.n_rows_:
        facts.append("Rows are numbered within a sample of the data.")
    # The user's own units make the sums easiest to check, but on those the rule often crawls.
    if rule.stop_reason_ != "converged" or len(rule.trace_["row"]) > MOST_STEPS:
        X = ((X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0), X.std(axis=0), 1)).round(2)
        names = [f"{short(name, 30)} (standardised)" for name in names]
        rule.fit(X, y)
        facts.append("The features are standardised, and rounded to two decimals.")
    if len(labels) > MOST_CLASSES:
        facts.append(f"Only the {MOST_CLASSES} commonest classes take part.")
    if n_classes > 2:
        facts.append(
            "Each class has its own weights, and the highest score wins. A mistake raises the "
            "true class and lowers its best rival."
        )
    section = Section("player", "Watch a perceptron learn")
    section.say(" ".join(facts))
    section.player(rule, X, y, names, (rows + 1).tolist())
    return section
