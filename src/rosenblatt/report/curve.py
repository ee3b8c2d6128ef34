"""A number's curve, laid out in percentages, so that its lettering is the page's at any width."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from rosenblatt.model.column_effects import ValueEffects
from rosenblatt.plot import style

MOST_LINES = 6
# Four longer labels, such as dates, would run together on a phone.
LONGEST_TICK = 7
# If nine rows in ten lie in less than this share of the range, a true scale would hide them.
CROWDED = 0.2


@dataclass
class Curve:
    """Each of the `lines` has a class's name, a colour and SVG points. Ticks, and the marks of
    the `rug` that shows where the rows are, start with their place."""

    lines: list[tuple[str, str, str]]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    rug: list[tuple[float, float]]
    is_uneven: bool

    @classmethod
    def of(
        cls, found: ValueEffects, classes: list[str], write: Callable[[float], str], least: float
    ) -> Curve:
        """It takes two values or more, and no gap. The scale covers at least ±`least`."""
        values, shares, effects = found.values, found.shares, found.effects
        low, high = values[(shares.cumsum() / shares.sum()).searchsorted([0.05, 0.95])]
        is_uneven = bool(len(values) > 3 and high - low < CROWDED * np.ptp(values))
        along = np.arange(len(values)) if is_uneven else values
        xs = 100 * (along - along[0]) / np.ptp(along)
        span = min(effects.min(), -least), max(effects.max(), least)
        levels = np.array(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*span))

        def heights(effect: np.ndarray) -> np.ndarray:
            return (100 * (levels[-1] - effect) / np.ptp(levels)).round(1)

        def points(code: int) -> str:
            return " ".join(
                f"{x:.1f},{y}" for x, y in zip(xs, heights(effects[:, code]), strict=True)
            )

        ticks = [(round(xs[n], 1), write(values[n])) for n in _labelled(xs)]
        codes = np.sort(np.argsort(-shares @ effects**2, kind="stable")[:MOST_LINES]).tolist()
        up = map(style.brief, levels * (abs(levels) > 1e-9 * np.ptp(levels)))
        marks = (20 * shares / shares.max()).round(1).tolist()
        return cls(
            [(classes[code], style.colour(code), points(code)) for code in codes],
            ticks if max(len(text) for _, text in ticks) <= LONGEST_TICK else [ticks[0], ticks[-1]],
            [*zip(heights(levels).tolist(), up, strict=True)],
            [*zip(xs.round(1).tolist(), marks, strict=True)],
            is_uneven,
        )


def _labelled(xs: np.ndarray) -> list[int]:
    """The ends, and the points that are near a third and two thirds of the way, if any is."""
    near = {int(gaps.argmin()) for x in (100 / 3, 200 / 3) if (gaps := abs(xs - x)).min() < 5}
    return sorted({0, len(xs) - 1} | near)
