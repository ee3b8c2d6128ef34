"""The answer that `separability` gives, and how it reads."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

_ROWS_SHOWN = 8
# Margins that agree to this share read as the same number.
_SAME_MARGIN = 1e-3


@dataclass(frozen=True, eq=False)
class Witness:
    """Rows of each side whose convex hulls meet, so that no plane can pass between them.

    `positive_weights @ X[positive_rows]` and `negative_weights @ X[negative_rows]` both equal
    `point`, to rounding. Each side's weights are positive and add up to one.
    """

    positive_rows: np.ndarray
    positive_weights: np.ndarray
    negative_rows: np.ndarray
    negative_weights: np.ndarray
    point: np.ndarray


@dataclass(frozen=True, eq=False)
class Separability:
    """A verdict and its certificate: a plane if `separable`, a witness if not.

    Attributes:
        separable: True, False, or None when rounding leaves the question open.
        positive, negative: The two sides' labels. `negative` is None for "the rest".
        coef, intercept: The plane; `X @ coef + intercept` is above zero on the positive side.
        margin: The plane's γ = min y(w·x + b) / ‖(w, b)‖, the largest that was found.
        margin_limit: No plane has a larger margin. It equals `margin` when that is the largest.
        mistake_bound: Novikoff's (R/γ)², where R = max ‖(x, 1)‖.
        witness: Rows whose hulls meet.
        per_class: With more than two classes, each label's answer against the rest. The whole
            then has a plane for each class, the least margin, the sum of the bounds, and the
            first witness.
    """

    separable: bool | None
    positive: Hashable = None
    negative: Hashable = None
    coef: np.ndarray | None = None
    intercept: float | np.ndarray | None = None
    margin: float | None = None
    margin_limit: float | None = None
    mistake_bound: float | None = None
    witness: Witness | None = None
    per_class: dict[Hashable, "Separability"] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.separable is True

    def __str__(self) -> str:
        if self.per_class:
            return "\n".join(str(answer) for answer in self.per_class.values())
        negative = "the rest" if self.negative is None else repr(self.negative)
        sides = f"{self.positive!r} against {negative}"
        if self.witness is not None:
            return (
                f"{sides}: not separable. The hull of {_listed(self.witness.positive_rows)} "
                f"meets the hull of {_listed(self.witness.negative_rows)}, counting from 0."
            )
        if self.margin is None or self.margin_limit is None or self.mistake_bound is None:
            return f"{sides}: undecided. Any gap between them is too thin to tell from rounding."
        margin = f"The largest margin is {self.margin:.4g}"
        if self.margin_limit > self.margin * (1 + _SAME_MARGIN):
            margin = f"The largest margin is between {self.margin:.4g} and {self.margin_limit:.4g}"
        # Mistakes are whole, and a bound of 117 may be computed as 116.99999999.
        bound = np.floor(self.mistake_bound * (1 + 1e-9))
        mistakes = f"{bound:,.0f}" if bound < 1e12 else f"{bound:.3g}"
        radius = self.margin * self.mistake_bound**0.5
        return (
            f"{sides}: separable. {margin}, so a perceptron makes at most {mistakes} mistakes. "
            f"That is (R / margin)², with R = {radius:.4g}."
        )


def _listed(rows: np.ndarray) -> str:
    shown = ", ".join(map(str, rows[:_ROWS_SHOWN]))
    more = f" and {len(rows) - _ROWS_SHOWN:,} more" if len(rows) > _ROWS_SHOWN else ""
    return f"row{'s' * (len(rows) > 1)} {shown}{more}"
