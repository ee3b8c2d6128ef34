"""The strongest features, by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeGuard

import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from sklearn.pipeline import Pipeline

from rosenblatt.columns.names import positional_name
from rosenblatt.model.column_effects import some_texts, word_effects
from rosenblatt.model.explanation import strongest
from rosenblatt.plot import style
from rosenblatt.plot.protocols import FittedClassifier, Rows, final_step

if TYPE_CHECKING:
    from rosenblatt.classifier import Classifier

# A feature's name, the code of the class that it speaks for, and its bar's length.
Bar = tuple[str, int, float]
# The names and weights of one unit's strongest features, from the strongest.
Strongest = list[tuple[str, float]]
NEGLIGIBLE = 0.005


def weights(
    model: FittedClassifier,
    ax: Axes | None = None,
    *,
    top: int = 15,
    X: Rows | None = None,
    feature_names: Sequence[str] | None = None,
) -> Axes:
    """Draw the `top` strongest features of a linear model, a pipeline or a `Classifier`.

    With two classes, a bar points towards the class that a larger value favours. With more, the
    bars are shared out among the classes, and a bar to the left counts against its class.
    A `Classifier` keeps no words, so give it some rows `X` in which to find them.
    """
    if top < 1:
        raise ValueError("top must be at least 1.")
    units = (
        _explained(model, X, top) if _explains(model) else _coefficients(model, top, feature_names)
    )
    bars = _shared_out(units, top)
    labels = getattr(model, "classes_", ["a lower prediction", "a higher prediction"])
    classes = [style.class_name(style.short(label)) for label in labels]
    ax = style.axes(ax)
    for height, (_, code, length) in enumerate(bars):
        ax.barh(height, length, 0.66, color=style.colour(code), alpha=0.55)
        style.line(ax, length, height, code)
        if len(units) > 1 and height and code != bars[height - 1][1]:
            ax.axhline(height - 0.5, color="#cccccc", linewidth=0.8)
        side = 1 if length >= 0 else -1
        text, align = style.number(float(f"{length:.3g}")), "left" if side > 0 else "right"
        label = ax.annotate(text, (length, height), (7 * side, 0), textcoords="offset points")
        label.set(ha=align, va="center", fontsize="x-small")
    ax.axvline(0, color=style.INK, linewidth=0.9)
    ax.use_sticky_edges = False
    ax.margins(x=0.27)
    spare = max(0, 5 - len(bars)) / 2  # Or a few bars would swell into slabs.
    ax.set_ylim(len(bars) - 0.4 + spare, -0.6 - spare)
    ax.locator_params(axis="x", nbins=5)
    ax.set_axisbelow(True)
    ax.grid(axis="x", alpha=0.25)
    ax.spines[["top", "right", "left"]].set_visible(False)
    style.label_rows(ax, [style.short(name, 30) for name, _, _ in bars])
    ax.set_xlabel(
        f"effect on {style.short(model.model_.score_name())}" if _explains(model) else "weight"
    )
    entries: list[tuple[Artist, str]] = [
        (
            style.key(style.marker(code), style.colour(code)),
            "for " * (len(classes) == 2) + classes[code],
        )
        for code in sorted({code for _, code, _ in bars})
    ]
    if entries:
        style.legend(ax, entries)
    return ax


def _explains(model: FittedClassifier) -> TypeGuard[Classifier]:
    return hasattr(model, "encoder_")


def _shared_out(units: list[Strongest], top: int) -> list[Bar]:
    """Each unit's share of `top`. With more units than that, those with the largest weights."""
    sizes = [-abs(unit[0][1]) if unit else 0 for unit in units]
    bars = []
    for code in sorted(np.argsort(sizes, kind="stable")[:top].tolist()):
        share = units[code][: max(1, top // len(units))]
        for name, weight in sorted(share, key=lambda bar: -bar[1]):
            bars.append((name, code if len(units) > 1 else int(weight >= 0), weight))
    return bars


def _explained(model: Classifier, X: Rows | None, top: int) -> list[Strongest]:
    found = strongest(model.model_).select("class", "feature", "weight")
    if model.encoder_.layout.text_names:
        if X is not None:
            words = word_effects(model.model_, some_texts(model.model_, X)).drop("rows")
            found = pl.concat([found, words], how="vertical_relaxed")
        elif found.is_empty():
            raise ValueError("Text is hashed. Pass some rows as X, in which to find the words.")
    found = found.filter(pl.col("weight").abs() > NEGLIGIBLE * pl.col("weight").abs().max())
    found = found.sort(pl.col("weight").abs(), descending=True, maintain_order=True)
    groups = found.partition_by("class", as_dict=True, include_key=False)
    return [
        groups[label,].head(top).rows() if (label,) in groups else []
        for label in model.model_.score_labels
    ]


def _coefficients(
    model: FittedClassifier, top: int, names: Sequence[str] | None
) -> list[Strongest]:
    final = final_step(model)
    if not hasattr(final, "coef_"):
        raise ValueError(f"This {type(final).__name__} has no coef_. Is it fitted, and linear?")
    coef = np.atleast_2d(final.coef_.toarray() if hasattr(final.coef_, "toarray") else final.coef_)
    if len(coef) > 1 and len(coef) != len(final.classes_):
        raise ValueError("This model's weights belong to pairs of classes, not to classes.")
    names = _input_names(model) if names is None else list(names)
    if names is not None and len(names) != coef.shape[1]:
        raise ValueError(f"There are {len(names)} feature names for {coef.shape[1]} features.")
    return [
        [
            (positional_name(place) if names is None else str(names[place]), float(unit[place]))
            for place in np.argsort(-abs(unit), kind="stable")[:top]
        ]
        for unit in coef
    ]


def _input_names(model: FittedClassifier) -> Sequence[str] | None:
    """The names of the features that reach the model's last step, if it knows them."""
    if isinstance(model, Pipeline) and len(model) > 1:
        try:
            return model[:-1].get_feature_names_out()
        except AttributeError:  # A step does not name its output.
            return None
    return getattr(model, "feature_names_in_", None)
