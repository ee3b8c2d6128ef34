"""The strongest features, by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rosenblatt.plot import style
from rosenblatt.plot.regions import key

# A feature's name, the code of the class that it speaks for, and its bar's length.
Bar = tuple[str, int, float]


def weights(
    model: Any,
    ax: Axes | None = None,
    *,
    top: int = 15,
    feature_names: Sequence[str] | None = None,
) -> Axes:
    """Draw the `top` strongest features of a linear model, a pipeline or a `Classifier`.

    With two classes, a bar points towards the class that a larger value favours. With more, the
    bars are shared out among the classes, and a bar to the left counts against its class.
    """
    if top < 1:
        raise ValueError("top must be at least 1.")
    bars = _from_coefficients(model, top, feature_names)
    classes = [style.class_name(style.short(label)) for label in model.classes_]
    ax = style.axes(ax)
    for height, (_, code, length) in enumerate(bars):
        ax.barh(height, length, 0.66, color=style.colour(code), alpha=0.55)
        ax.plot(length, height, **style.look(code))
        side = 1 if length >= 0 else -1
        text, align = style.number(float(f"{length:.3g}")), "left" if side > 0 else "right"
        place = {"xytext": (7 * side, 0), "textcoords": "offset points", "ha": align}
        ax.annotate(text, (length, height), va="center", fontsize="x-small", **place)  # type: ignore[arg-type]
    ax.axvline(0, color=style.INK, linewidth=0.9)
    ax.use_sticky_edges = False
    ax.margins(x=0.22)
    ax.set_ylim(max(len(bars), 1) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=5)
    ax.set_axisbelow(True)
    ax.grid(axis="x", alpha=0.25)
    ax.spines[["top", "right", "left"]].set_visible(False)
    style.label_rows(ax, [style.short(name, 30) for name, _, _ in bars])
    ax.set_xlabel("weight")
    entries: list[tuple[Artist, str]] = [
        (key(style.marker(code), style.colour(code)), "for " * (len(classes) == 2) + classes[code])
        for code in sorted({code for _, code, _ in bars})
    ]
    if entries:
        style.legend(ax, entries)
    return ax


def _from_coefficients(model: Any, top: int, names: Any) -> list[Bar]:
    final = model[-1] if hasattr(model, "steps") else model
    if not hasattr(final, "coef_"):
        raise ValueError(f"This {type(final).__name__} has no coef_. Is it fitted, and linear?")
    coef = np.atleast_2d(final.coef_.toarray() if hasattr(final.coef_, "toarray") else final.coef_)
    if len(coef) not in (1, len(final.classes_)):
        raise ValueError("This model's weights belong to pairs of classes, not to classes.")
    names = _input_names(model) if names is None else list(names)
    if names is not None and len(names) != coef.shape[1]:
        raise ValueError(f"There are {len(names)} feature names for {coef.shape[1]} features.")
    bars = []
    for unit in sorted(np.argsort(-abs(coef).max(axis=1), kind="stable")[:top]):
        strongest = np.argsort(-abs(coef[unit]), kind="stable")[: max(1, top // len(coef))]
        for place in sorted(strongest, key=lambda place: -coef[unit, place]):
            name = f"feature {place}" if names is None else str(names[place])
            weight = float(coef[unit, place])
            bars.append((name, int(unit if len(coef) > 1 else weight >= 0), weight))
    return bars


def _input_names(model: Any) -> Any:
    """The names of the features that reach the model's last step, if it knows them."""
    if len(getattr(model, "steps", ())) > 1:
        try:
            return model[:-1].get_feature_names_out()
        except AttributeError:  # A step does not name its output.
            return None
    return getattr(model, "feature_names_in_", None)
