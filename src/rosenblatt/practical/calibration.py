"""Raw scores to log-odds and decisions, fitted on scores of rows that the weights never saw."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.errors import DataWarning

# With fewer held-out rows, moving the boundary would follow noise.
ROWS_TO_CENTRE = 500
MOST_ROWS = 20_000
# In log-odds for a score of usual size. Scores that say less must not move the boundary.
TELLING_SLOPE = 0.25
LONGEST_STEP = 2.0


@dataclass(frozen=True)
class Calibration:
    """Log-odds are `scale` * (raw - `centre`). Two classes part at the raw score `threshold`."""

    scale: float
    centre: float = 0.0
    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not (self.scale > 0 and np.isfinite([self.scale, self.centre, self.threshold]).all()):
            raise ValueError("The calibration is not finite.")

    def decisions(self, raw: np.ndarray) -> np.ndarray:
        return self.scale * (raw[:, 0] - self.threshold if raw.shape[1] == 1 else raw)

    def probabilities(self, raw: np.ndarray) -> np.ndarray:
        logits = self.scale * (raw - self.centre)
        if raw.shape[1] > 1:
            return _softmax(logits)
        with np.errstate(over="ignore", divide="ignore"):
            odds = np.exp(logits[:, 0])
            return np.column_stack([1 / (1 + odds), 1 / (1 + 1 / odds)])


def calibrate(
    raw: np.ndarray, codes: np.ndarray, evidence: float, near: Calibration | None = None
) -> Calibration:
    """Platt's sigmoid (1999) for two classes, and a temperature for more, by Newton's method.

    Platt's softened targets keep the scale finite when no held-out row is wrong. `near` is the
    answer on nearly the same rows, if there is one. The boundary moves off zero only if the rows
    ask for that by `evidence` standard errors.
    """
    step = 1 + len(raw) // MOST_ROWS
    raw, codes = raw[::step], codes[::step]
    unit, lone = float(np.abs(raw).mean()) or 1.0, raw.shape[1] == 1
    # A line for each class, so that sums over classes are sums of long lines.
    scores = np.vstack([np.zeros((int(lone), len(raw))), raw.T]) / unit
    n_classes = len(scores)
    doubt = 1 / (np.bincount(codes, minlength=n_classes)[codes] + 2)
    targets = np.where(np.arange(n_classes)[:, None] == codes, 1 - doubt, doubt / (n_classes - 1))
    start = [near.scale * unit, -near.scale * near.centre] if near else [0.0, 0.0]
    if lone and evidence < np.inf and len(raw) >= ROWS_TO_CENTRE:
        ones = np.broadcast_to([[0.0], [1.0]], scores.shape)
        (slope, lift), curve = _newton(np.array([scores, ones]), targets, start)
        if slope > TELLING_SLOPE and lift**2 >= evidence**2 * np.linalg.inv(curve)[1, 1]:
            return Calibration(slope / unit, -lift / slope * unit, -lift / slope * unit)
    (slope,), _ = _newton(scores[None], targets, [0.0])
    return Calibration(max(slope, 1e-3) / unit)


def _newton(
    terms: np.ndarray, targets: np.ndarray, start: list[float]
) -> tuple[list[float], np.ndarray]:
    """The weights of `terms` whose softmax best fits `targets`, and the loss's curvature there."""
    weights, flat = np.array(start), terms.reshape(len(terms), -1)
    wanted, ridge = flat @ targets.ravel(), 1e-6 * np.eye(len(terms))
    for _ in range(50):
        weighted = terms * _softmax((weights @ flat).reshape(targets.shape), axis=0)
        means = weighted.sum(axis=1)
        curve = weighted.reshape(flat.shape) @ flat.T - means @ means.T
        step = np.linalg.solve(curve + ridge, wanted - means.sum(axis=1))
        size = np.abs(step).max()
        weights += step / max(1, size / LONGEST_STEP)
        if size < 1e-2:
            break
    return weights.tolist(), curve + ridge


def _softmax(logits: np.ndarray, axis: int = 1) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def limit_false_positives(
    calibration: Calibration, negatives: np.ndarray, positive: int, rate: float
) -> Calibration:
    """Move the threshold to where at most `rate` of rows like `negatives` are expected past it."""
    sign = 2 * positive - 1
    if not len(negatives):
        return calibration
    # A new score passes the k-th highest of n with probability k / (n + 1).
    rank = max(1, int(rate * (len(negatives) + 1)))
    edge = np.sort(sign * negatives)[-rank]
    return replace(calibration, threshold=float(sign * np.nextafter(edge, np.inf)))


def warn_if_too_few(n_negatives: int, rate: float) -> None:
    if rate * (n_negatives + 1) < 1:
        warnings.warn(
            f"{n_negatives:,} held-out negative rows can vouch for a false-positive rate of "
            f"{1 / (n_negatives + 1):.2%}, not {rate:.2%}. The threshold clears them all.",
            DataWarning,
            stacklevel=2,
        )
