"""The page that `rosenblatt train --unscaled --report` writes: one run of a textbook rule."""

from typing import Any

import polars as pl

from rosenblatt import plot
from rosenblatt.evaluation import Evaluation
from rosenblatt.report.accuracy import accuracy
from rosenblatt.report.page import Section, render
from rosenblatt.report.training import training
from rosenblatt.rules.perceptron import Perceptron

MOST_WEIGHTS = 30


def exercise_page(
    rule: Any, X: Any, y: Any, title: str, fitted: Evaluation, test: Evaluation | None
) -> str:
    """The whole HTML for a rule, and the rows that it was fitted on."""
    sections = [
        _boundary(rule, X, y, fitted),
        _updates(rule, X, y),
        training(rule),
        accuracy("test", "On the test set", test),
    ]
    subtitle = f"{type(rule).__name__} on {fitted.rows:,} rows, with the numbers as they are."
    return render(title, subtitle, sections)


def _boundary(rule: Any, X: Any, y: Any, fitted: Evaluation) -> Section:
    section = Section("decisions", "How it decides")
    facts = {"training rows": f"{fitted.confusion.trace():,} of {fitted.rows:,} right"}
    if hasattr(rule, "coef_") and len(rule.coef_) == 1 and rule.coef_.size <= MOST_WEIGHTS:
        weights, bias = plot.style.vector(rule.coef_[0]), plot.style.number(rule.intercept_[0])
        facts |= {"weights": weights, "bias": bias}
    section.facts(facts)
    caption = "The training rows, and the class that is predicted in each region."
    plot.decision_regions(rule, X, y, section.axes("regions", caption, 4.4))
    return section


def _updates(rule: Any, X: Any, y: Any) -> Section | None:
    """The player works its sums for unweighted rows of two classes, and draws two features."""
    traced = isinstance(rule, Perceptron) and rule.trace and rule.class_weight is None
    if not (traced and isinstance(X, pl.DataFrame) and rule.coef_.shape == (1, 2)):
        return None
    section = Section("player", "Update by update")
    section.player(rule, X.cast(pl.Float64), y, X.columns)
    return section
