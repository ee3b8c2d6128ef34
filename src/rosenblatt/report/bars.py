"""Effects as bars, on a scale where a slight one looks slight."""

from __future__ import annotations

from dataclasses import dataclass

from rosenblatt.model.encoded import EncodedModel
from rosenblatt.model.regression import FittedRegression
from rosenblatt.plot.style import brief

# In log-odds, or in half-widths of a regression's interval.
LEAST_SCALE = 0.5


@dataclass
class EffectBar:
    """`length` is a share of the longest bar beside it."""

    name: str
    effect: float
    rows: int | None = None
    remark: str = ""
    length: float = 0.0
    in_log_odds: bool = True

    @property
    def figure(self) -> str:
        sign = "" if self.rows is None else "+"
        if not self.in_log_odds:
            return sign * (self.effect > 0) + brief(self.effect)
        return f"{round(self.effect, 2) + 0.0:{sign}.2f}".replace("-", "−")


def scaled(bars: list[EffectBar], model: EncodedModel) -> list[EffectBar]:
    longest = max([least_scale(model), *(abs(bar.effect) for bar in bars)])
    for bar in bars:
        bar.length = round(abs(bar.effect) / longest, 3)
        bar.in_log_odds = bool(len(model.classes))
    return bars


def least_scale(model: EncodedModel) -> float:
    """So that an effect of nearly nothing looks flat."""
    size = model.interval.width.item() if isinstance(model, FittedRegression) else 1.0
    return LEAST_SCALE * (size or 1.0)
