"""A classifier's regions, with the rows on top."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rosenblatt.errors import DataWarning
from rosenblatt.plot import style
from rosenblatt.plot.data import CodedClassifier, DrawnRows, labels_of
from rosenblatt.plot.geometry import Box
from rosenblatt.plot.layers import Backdrop, annotate, draw_rings, draw_rows, left_out, point_size
from rosenblatt.plot.numeric_columns import NumericColumns
from rosenblatt.plot.protocols import FittedClassifier, Rows
from rosenblatt.plot.views import choose_view


def decision_regions(
    model: FittedClassifier,
    X: Rows | Mapping | pl.LazyFrame,
    y: ArrayLike | None,
    ax: Axes | None = None,
    *,
    X_test: Rows | Mapping | pl.LazyFrame | None = None,
    y_test: ArrayLike | None = None,
    features: Sequence[str | int] | None = None,
    feature_names: Sequence[str] | None = None,
    max_points: int = 2_000,
) -> Axes:
    """Draw where a fitted classifier or pipeline predicts each class, and ring its mistakes.

    Test rows are hollow. `features` names one or two to put on the axes; without it the view is
    chosen, and described on the picture. About `max_points` rows of each set are drawn.
    """
    if y is None or (X_test is None) != (y_test is None):
        raise ValueError("Give X and y together, and X_test and y_test together.")
    if max_points < 1:
        raise ValueError("max_points must be at least 1.")
    predictor = CodedClassifier(model)
    sets = [(X, y)] if X_test is None or y_test is None else [(X, y), (X_test, y_test)]
    samples = [DrawnRows.of(predictor, rows, labels, max_points) for rows, labels in sets]
    features = [features] if isinstance(features, str) else features
    # The model is asked about made-up rows, and its remarks on those are not about the user's data.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        view = choose_view(predictor, samples, features, feature_names)
    actual = np.concatenate([sample.actual for sample in samples])
    wrong = actual != np.concatenate([sample.predicted for sample in samples])
    tested = np.arange(len(actual)) >= len(samples[0].actual)
    seen = view.box.holds(view.points)

    ax = style.axes(ax)
    Backdrop(ax, view.box).show(view.regions)
    points, size = view.points[seen], point_size(len(actual))
    entries = draw_rows(ax, points, actual[seen], predictor.names, tested[seen])
    if view.bands:
        style.label_rows(ax, [style.short(name, 20) for name in predictor.names])
        entries = []
    if tested.any():
        entries.append((style.key("o", "#777777"), "training row"))
        entries.append((style.key("o", "white", "#777777"), "test row"))
    if (wrong & seen).any():
        draw_rings(ax, view.points[wrong & seen], size)
        entries.append((style.key("o", "none", style.INK, 10), "mistake"))
    style.label_axes(ax, view.across, view.up)
    if entries:
        style.legend(ax, entries, _emptiest_corner(view.box.shares(points)))
    total = sum(sample.total for sample in samples)
    annotate(ax, [*view.notes, *left_out(view.points, seen, total)])
    return ax


def scatter(
    X: Rows, y: ArrayLike, ax: Axes | None = None, *, feature_names: Sequence[str] | None = None
) -> Axes:
    """Draw rows of two features with no model, in the colours and markers of the other plots."""
    columns, (labels, codes) = NumericColumns(X, feature_names), labels_of(X, y)
    if len(columns.keys) != 2:
        raise ValueError(f"A scatter needs two numeric features, not {len(columns.keys)}.")
    seen = Box.around_most(columns.numbers, codes).holds(columns.numbers)
    ax = style.axes(ax)
    style.legend(ax, draw_rows(ax, columns.numbers[seen], codes[seen], [*map(style.short, labels)]))
    style.label_axes(ax, *map(style.short, columns.names))
    ax.update_datalim(columns.numbers[seen])
    ax.autoscale_view()
    annotate(ax, left_out(columns.numbers, seen, len(codes)))
    return ax


def _emptiest_corner(shares: np.ndarray) -> str:
    """Matplotlib's own search for a legend's place takes longer than finding the regions."""
    corners = {
        "upper left": (0, 1),
        "lower right": (1, 0),
        "upper right": (1, 1),
        "lower left": (0, 0),
    }
    return min(corners, key=lambda name: (abs(shares - corners[name]) < 0.3).all(axis=1).sum())
