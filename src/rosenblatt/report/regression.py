"""The page that `rosenblatt train --report` writes for a regression."""

from __future__ import annotations

from collections.abc import Sequence

from rosenblatt import plot
from rosenblatt.model.regression import FittedRegression
from rosenblatt.plot.style import short
from rosenblatt.regression_errors import Errors, figure
from rosenblatt.report.effects import effects
from rosenblatt.report.mistakes import largest_errors
from rosenblatt.report.page import Section, render
from rosenblatt.report.reading import reading
from rosenblatt.report.sample import some_rows
from rosenblatt.report.units import beyond_a_line
from rosenblatt.table import RowStore


def regression_page(
    model: FittedRegression,
    rows: RowStore,
    *,
    title: str,
    notes: Sequence[str],
    test: Errors | None,
) -> str:
    """The whole HTML for a model and the labelled rows that `model.held_out` points into."""
    sections = [
        _errors("errors", "Errors", model.evaluation),
        _errors("test", "On the test set", test),
        _pictures(model),
        effects(model, some_rows(rows, model.n_rows)),
        beyond_a_line(model),
        largest_errors(model, rows),
        reading(model, notes),
    ]
    name = f"“{short(model.layout.label, 60)}”" if model.layout.label else "a number"
    subtitle = f"Predicts {name}. Trained on {model.n_rows:,} rows."
    return render(title, subtitle, sections)


def _errors(anchor: str, title: str, errors: Errors | None) -> Section | None:
    if errors is None:
        return None
    section = Section(anchor, title)
    if new := errors.new_keys:
        section.add(
            "warning",
            f"The model owes some of its fit to knowing the “{short(errors.key, 60)}”. The figures "
            f"here are for values that training has seen. On new ones, R² is {new.r2:.3f} and RMSE "
            f"is {figure(new.rmse)}.",
        )
    cards = [
        ("R²", f"{errors.r2:.3f}", "the share of the variance explained: 1 is perfect"),
        ("Mean error (MAE)", figure(errors.mae), f"always the mean: {figure(errors.baseline_mae)}"),
        ("RMSE", figure(errors.rmse), f"always the mean: {figure(errors.baseline_rmse)}"),
    ]
    if errors.coverage is not None:
        cards.append(("Inside the interval", f"{errors.coverage:.1%}", "it aims at 90%"))
    section.add("headline", cards)
    section.say(f"Measured {errors.method}.")
    return section


def _pictures(model: FittedRegression) -> Section | None:
    if model.held_out is None:
        return None
    section = Section("fit", "Predicted against actual")
    caption = "Each dot is a held-out row. On the dashed line, the prediction was exact."
    plot.predictions(model, section.axes("predictions", caption))
    caption = "The same rows' errors. Nine rows in ten should fall in the band."
    plot.residuals(model, section.axes("residuals", caption))
    return section
