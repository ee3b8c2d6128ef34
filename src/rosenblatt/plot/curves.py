"""Mistakes or loss, epoch by epoch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rosenblatt.plot import style
from rosenblatt.plot.protocols import FittedClassifier, FittedRule, final_step

LOSSES = {
    "Adaline": "½ sum of squared errors",
    "AdalineSGD": "mean of ½ error²",
    "AdalineRegressor": "½ sum of squared errors",
    "AdalineSGDRegressor": "mean of ½ error²",
    "LogisticDeltaRule": "mean log loss",
    "Perceptron": "perceptron criterion",
    "KernelPerceptron": "perceptron criterion",
}
MOST_MARKERS = 30


def history(
    models: FittedClassifier | Sequence[FittedClassifier] | Mapping[str, FittedClassifier],
    ax: Axes | None = None,
    *,
    metric: str | None = None,
) -> Axes:
    """Draw the `history_` of a model, a list of models, or a dict of them by name.

    `metric` is "mistakes" or "loss"; by default, mistakes if every model counts them. The scale
    is logarithmic if a run diverged, or if the models' losses are of different kinds.
    """
    if isinstance(models, Mapping):
        names, rules = [style.short(name, 60) for name in models], [*map(_rule, models.values())]
    else:
        rules = [_rule(model) for model in (models if isinstance(models, Sequence) else [models])]
        names = _names(rules)
    if not rules:
        raise ValueError("There are no models to draw.")
    shared = [key for key in ("mistakes", "loss") if all(key in rule.history_ for rule in rules)]
    metric = metric or shared[0]
    if metric not in shared:
        raise ValueError(f"metric must be one of {shared} for these models, not {metric!r}.")
    losses = [LOSSES.get(type(rule).__name__, "loss") for rule in rules]
    mixed = metric == "loss" and len(set(losses)) > 1
    diverged = [rule.stop_reason_ == "diverged" for rule in rules]

    ax = style.axes(ax)
    entries: list[tuple[Artist, str]] = []
    for place, rule in enumerate(rules):
        values = np.array(rule.history_[metric], float)
        line = style.line(
            ax,
            np.arange(1, len(values) + 1),
            values,
            place,
            marker=style.marker(place) if len(rules) > 1 or len(values) <= MOST_MARKERS else "",
            markersize=5,
            markevery=1 + (len(values) - 1) // MOST_MARKERS,
            linewidth=1.6 if len(values) < 200 else 0.8,
            clip_on=False,
        )
        remarks = [losses[place]] * mixed + ["diverged"] * diverged[place]
        entries.append((line, names[place] + (f" ({', '.join(remarks)})" if remarks else "")))
    if metric == "loss":
        up = "loss" if mixed else f"loss: {losses[0]}"
    else:
        up = "mistakes" + " and near misses" * any(getattr(rule, "margin", 0) for rule in rules)
    if any(diverged) or mixed:
        ax.set_yscale("log")
        up += " (log scale)"
    else:
        ax.set_ylim(0, 1.06 * ax.dataLim.y1 or 1)
        ax.yaxis.set_major_locator(_round_ticks(integer=metric == "mistakes"))
    across, lengths = "epoch", [len(rule.history_[metric]) for rule in rules]
    if max(lengths) > max(MOST_MARKERS, 20 * min(lengths)):  # Or the short runs are a smudge.
        ax.set_xscale("log")
        across += " (log scale)"
    else:
        ax.xaxis.set_major_locator(_round_ticks(integer=True))
    style.open_grid(ax)
    style.label_axes(ax, across, up)
    if len(rules) > 1 or any(diverged) or isinstance(models, Mapping):
        style.legend(ax, entries)
    return ax


def _round_ticks(integer: bool) -> MaxNLocator:
    return MaxNLocator("auto", integer=integer, steps=[1, 2, 5, 10], min_n_ticks=1)


def _rule(model: FittedClassifier) -> FittedRule:
    """The rule inside a pipeline or a `Classifier`."""
    final = final_step(model)
    rule: FittedRule = getattr(final, "learner_", final)
    if not hasattr(rule, "history_"):
        raise ValueError(f"This {type(rule).__name__} has no history_. Is it a fitted rule?")
    return rule


def _names(rules: list[FittedRule]) -> list[str]:
    """Each rule's class, with the settings in which it differs from others of that class."""
    names = []
    for rule in rules:
        peers = [peer.get_params() for peer in rules if type(peer) is type(rule)]
        settings = [
            f"{key}={value}"
            for key, value in rule.get_params().items()
            if key not in ("trace", "verbose", "n_jobs")
            and any(repr(peer[key]) != repr(value) for peer in peers)
        ]
        names.append(style.short(", ".join([type(rule).__name__, *settings]), 60))
    return names
