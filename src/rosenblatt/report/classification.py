"""The page that `rosenblatt train --report` writes for classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rosenblatt import plot
from rosenblatt.plot.style import short
from rosenblatt.report.accuracy import accuracy
from rosenblatt.report.deciding import ranking, threshold
from rosenblatt.report.effects import effects
from rosenblatt.report.mistakes import worst_mistakes
from rosenblatt.report.page import Section, render
from rosenblatt.report.reading import reading
from rosenblatt.report.sample import some_rows
from rosenblatt.report.textbook_run import textbook_run
from rosenblatt.report.training import training
from rosenblatt.report.units import beyond_a_line
from rosenblatt.table import RowStore, Table

if TYPE_CHECKING:
    from rosenblatt.classifier import Classifier
    from rosenblatt.evaluation import Evaluation


def classification_page(
    model: Classifier,
    rows: RowStore,
    *,
    title: str,
    notes: Sequence[str],
    test: Evaluation | None = None,
) -> str:
    """The whole HTML for a model and the labelled rows that `model.held_out_` points into."""
    result, fitted = model.evaluation_, model.model_  # The first adopts any new threshold.
    table = some_rows(rows, fitted.n_rows)
    sections = [
        accuracy("accuracy", "Accuracy", result),
        accuracy("test", "On the test set", test),
        ranking(fitted, test),
        threshold(fitted),
        effects(fitted, table),
        beyond_a_line(fitted),
        _decisions(model, table),
        worst_mistakes(fitted, rows),
        reading(fitted, notes),
        training(model.learner_, is_default=model.learner is None),
        textbook_run(model, table),
    ]
    task = f"Predicts “{short(model.label_, 60)}”" if model.label_ else "Predicts"
    subtitle = (
        f"{task} as one of {len(model.classes_):,} classes. Trained on {model.n_rows_:,} rows."
    )
    return render(title, subtitle, sections)


def _decisions(model: Classifier, table: Table) -> Section:
    section = Section("decisions", "How it decides")
    caption = (
        "The finished model's decisions. It may have learned from these rows, so it can look "
        "better here than its accuracy above."
    )
    plot.decision_regions(model, table.X, table.y, section.axes("regions", caption, 4.4))
    return section
