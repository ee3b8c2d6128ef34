"""A regression's held-out rows: what was predicted, and how far off it was."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from rosenblatt.model.regression import FittedRegression
from rosenblatt.plot import style

MOST_DOTS = 5_000


def predictions(model: object, ax: Axes | None = None) -> Axes:
    """Draw a freshly fitted `Regressor`'s held-out rows, actual against predicted."""
    fitted, predicted, true = _held_out(model)
    ax, name = _dots(ax, predicted, true), style.short(fitted.score_name())
    ends = [min(predicted.min(), true.min()), max(predicted.max(), true.max())]
    style.line(ax, ends, ends, 0, **style.GUIDE)
    style.label_axes(ax, f"predicted {name}", f"actual {name}")
    return ax


def residuals(model: object, ax: Axes | None = None) -> Axes:
    """Draw the same rows' errors against their predictions, with the 90% interval."""
    fitted, predicted, true = _held_out(model)
    ax = _dots(ax, predicted, true - predicted)
    across = np.linspace(predicted.min(), predicted.max(), 200)
    low, high = fitted.interval.around(across)
    ax.fill_between(across, low - across, high - across, color=style.colour(1), alpha=0.2, lw=0)
    style.line(ax, across[[0, -1]], [0, 0], 0, **style.GUIDE)
    style.label_axes(ax, f"predicted {style.short(fitted.score_name())}", "actual − predicted")
    return ax


def _held_out(model: object) -> tuple[FittedRegression, np.ndarray, np.ndarray]:
    fitted = getattr(model, "model_", model)
    if not isinstance(fitted, FittedRegression) or (held := fitted.held_out) is None:
        raise ValueError("That takes a Regressor straight from fit, which has its held-out rows.")
    some = slice(None, None, -(-len(held.true) // MOST_DOTS))
    return fitted, held.predicted[some], held.true[some]


def _dots(ax: Axes | None, across: np.ndarray, up: np.ndarray) -> Axes:
    ax, alpha = style.axes(ax), float(np.clip(20 / np.sqrt(len(up)), 0.25, 0.8))
    ax.scatter(across, up, s=9, color=style.colour(0), alpha=alpha, linewidths=0)
    ax.locator_params(nbins=5)
    for axis, values in (ax.xaxis, across), (ax.yaxis, up):
        if np.ptp(values) > max(1e4, np.abs(values).max() / 10):  # Three digits tell ticks apart.
            axis.set_major_formatter(style.brief)
    style.open_grid(ax)
    return ax
