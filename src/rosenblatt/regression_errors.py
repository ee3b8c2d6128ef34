"""How far a model's numbers are from the truth."""

from __future__ import annotations

from dataclasses import dataclass, replace
from html import escape
from math import sqrt

import numpy as np

from rosenblatt.evaluation import html_table


@dataclass(eq=False)
class Errors:
    """Sums over some `rows`, whose targets have this `mean`, and this `scatter`: their squares
    about it. Errors of parts add up.

    `sizes` are Σ|error| and Σerror², and `baseline_sizes` the same for always predicting the
    training rows' mean. So many rows were `inside` their 90% interval. If the fit rests on knowing
    the values of a repeated `key`, `new_keys` has the errors on values that training did not see.
    """

    rows: int
    mean: float
    scatter: float
    sizes: np.ndarray
    baseline_sizes: np.ndarray
    inside: int | None
    method: str
    key: str | None = None
    new_keys: Errors | None = None

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        predicted: np.ndarray,
        usual: float,
        bounds: tuple[np.ndarray, np.ndarray] | None = None,
        method: str = "",
    ) -> Errors:
        """`usual` is the training rows' mean."""
        mean = float(truth.mean())
        inside = bounds and int(((bounds[0] <= truth) & (truth <= bounds[1])).sum())
        sizes = _sizes(truth - predicted), _sizes(truth - usual)
        return cls(len(truth), mean, float(_sizes(truth - mean)[1]), *sizes, inside, method)

    def __add__(self, other: Errors) -> Errors:
        rows, gap = self.rows + other.rows, other.mean - self.mean
        return replace(
            self,
            rows=rows,
            mean=self.mean + gap * other.rows / rows,
            scatter=self.scatter + other.scatter + gap**2 * self.rows * other.rows / rows,
            sizes=self.sizes + other.sizes,
            baseline_sizes=self.baseline_sizes + other.baseline_sizes,
            inside=None if self.inside is None else self.inside + (other.inside or 0),
        )

    @property
    def rmse(self) -> float:
        return sqrt(self.sizes[1] / self.rows)

    @property
    def mae(self) -> float:
        return float(self.sizes[0] / self.rows)

    @property
    def baseline_rmse(self) -> float:
        return sqrt(self.baseline_sizes[1] / self.rows)

    @property
    def baseline_mae(self) -> float:
        return float(self.baseline_sizes[0] / self.rows)

    @property
    def r2(self) -> float:
        """The share of the targets' variance that is explained. If they have none, 1 or 0."""
        return float(1 - self.sizes[1] / self.scatter if self.scatter else self.sizes[1] == 0)

    @property
    def coverage(self) -> float | None:
        """The share of the rows that were inside their 90% interval."""
        return None if self.inside is None else self.inside / self.rows

    def as_dict(self) -> dict[str, object]:
        names = "rmse", "mae", "r2", "baseline_rmse", "baseline_mae", "coverage", "rows", "method"
        new_keys = {"key": self.key, "new_keys": self.new_keys.as_dict()} if self.new_keys else {}
        return {name: getattr(self, name) for name in names} | new_keys

    def table(self) -> list[tuple[str, str, str, str]]:
        lines = [("the model", self.rmse, self.mae, self.r2)]
        if new := self.new_keys:
            lines = [(f"on known {self.key!r}", *lines[0][1:])]
            lines.append((f"on new {self.key!r}", new.rmse, new.mae, new.r2))
        baseline = replace(self, sizes=self.baseline_sizes)
        lines.append(("always the mean", baseline.rmse, baseline.mae, baseline.r2))
        cells = [
            (name, figure(a), figure(b), f"{round(c, 3) + 0.0:.3f}") for name, a, b, c in lines
        ]
        return [("", "RMSE", "MAE", "R²"), *cells]

    def __str__(self) -> str:
        known = f", for known values of {self.key!r}" * bool(self.new_keys)
        return f"R² {self.r2:.3f} and RMSE {figure(self.rmse)}, {self.method}{known}."

    def _repr_html_(self) -> str:
        return f"<p>{escape(str(self))}</p>{html_table(self.table())}"


def figure(value: float, sign: str = "") -> str:
    """Four digits, and no exponent for the sizes that people write out."""
    return f"{value:{sign},.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:{sign}.4g}"


def _sizes(errors: np.ndarray) -> np.ndarray:
    return np.array([np.abs(errors).sum(), np.einsum("i,i", errors, errors)])
