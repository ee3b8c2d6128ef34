"""How well two classes' probabilities rank the rows, and whether they mean what they say."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from rosenblatt.evaluation import Evaluation, wilson_interval
from rosenblatt.plot import style
from rosenblatt.ranking import Ranking

Results: TypeAlias = Evaluation | Mapping[str, Evaluation]


def roc(results: Results, ax: Axes | None = None) -> Axes:
    """Draw the ROC curve of an evaluation, or of a dict of them by name.

    A dot marks the decisions as they were made.
    """

    def draw(ax: Axes, result: Evaluation, ranking: Ranking, code: int) -> str:
        false, true = ranking.flagged / ranking.flagged[:, -1:]
        style.line(ax, false, true, code, marker="", clip_on=False)
        yes, no = ranking.positive, 1 - ranking.positive
        false_rate = result.confusion[no, yes] / result.support[no]
        style.line(ax, false_rate, result.recall[yes], code, clip_on=False)
        return f"AUC {ranking.auc:.3f}"

    ax, positive = _each(results, ax, draw)
    style.line(ax, [0, 1], [0, 1], 0, **style.GUIDE)
    style.label_axes(ax, f"other rows taken for {positive}", f"{positive} found (recall)")
    return ax


def precision_recall(results: Results, ax: Axes | None = None) -> Axes:
    """Draw precision against recall, as `roc` draws its curve."""

    def draw(ax: Axes, result: Evaluation, ranking: Ranking, code: int) -> str:
        (others, positives), yes = ranking.flagged[:, -1], ranking.positive
        precisions = np.append(ranking.precisions[0], ranking.precisions)
        recalls = ranking.flagged[1] / positives
        style.line(ax, recalls, precisions, code, marker="", drawstyle="steps-pre", clip_on=False)
        if not code:
            style.line(ax, [0, 1], [positives / (others + positives)] * 2, 0, **style.GUIDE)
        if result.confusion[:, yes].any():
            style.line(ax, result.recall[yes], result.precision[yes], code, clip_on=False)
        return f"average precision {ranking.average_precision:.3f}"

    ax, positive = _each(results, ax, draw)
    style.label_axes(ax, f"{positive} found (recall)", "right when it says so (precision)")
    return ax


def calibration(results: Results, ax: Axes | None = None) -> Axes:
    """Draw how often rows are positive against their probability, with 95% intervals."""

    def draw(ax: Axes, result: Evaluation, ranking: Ranking, code: int) -> str:
        predicted, observed, rows = ranking.calibration()
        independent = rows * (result.independent_rows or result.rows) / result.rows
        low, high = np.transpose([*map(wilson_interval, observed, independent)])
        ax.vlines(predicted, low, high, color=style.colour(code), alpha=0.45)
        style.line(ax, predicted, observed, code, markersize=4, clip_on=False)
        return f"log loss {result.log_loss:.3f}"

    ax, positive = _each(results, ax, draw)
    style.line(ax, [0, 1], [0, 1], 0, **style.GUIDE)
    # A rare class would leave all the points in one corner.
    top = min(1, 1.1 * max(np.max(bars.get_segments()) for bars in ax.collections))  # type: ignore[attr-defined]
    ax.set(xlim=(0, top), ylim=(0, top))
    style.label_axes(ax, f"probability given to {positive}", "share that were")
    return ax


def _each(
    results: Results, ax: Axes | None, draw: Callable[[Axes, Evaluation, Ranking, int], str]
) -> tuple[Axes, str]:
    """The axes and the positive class's name. `draw` gives a curve's figure for the legend."""
    named = dict(results) if isinstance(results, Mapping) else {"": results}
    if not named or any(getattr(result, "auc", None) is None for result in named.values()):
        raise ValueError("That takes an evaluation with probabilities, and rows of two classes.")
    ax = style.axes(ax)
    entries: list[tuple[Artist, str]] = []
    for code, (name, result) in enumerate(named.items()):
        assert result.ranking is not None
        figure = draw(ax, result, result.ranking, code)
        key = style.key(style.marker(code), style.colour(code))
        entries.append((key, f"{style.short(name)}: {figure}" if name else figure))
    ax.set(xlim=(0, 1), ylim=(0, 1))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    style.open_grid(ax)
    style.legend(ax, entries)
    return ax, style.class_name(style.short(result.positive, 20))
