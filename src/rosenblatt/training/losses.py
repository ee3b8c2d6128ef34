"""How wrong some scores are, for classes and for numbers."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from rosenblatt.model.log_odds import probabilities

SHARPENINGS = 1.0, 1.5, 3.0, 8.0, 30.0
RANDOM_SHARES = 0.0, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.4
TRIED_SCORES = 5_000


class Loss(ABC):
    """`prior` has the scores that know nothing of a row. Below a `small` loss, nobody is the better
    for less. Trees keep each row's `responses` in place of its scores."""

    prior: np.ndarray
    small: float

    @abstractmethod
    def responses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def of_responses(self, responses: np.ndarray, targets: np.ndarray) -> np.ndarray: ...

    def of_scores(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.of_responses(self.responses(scores, targets), targets)

    def of_line(self, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each row's loss under the best use that can be made of a line's scores."""
        return self.of_scores(scores, targets)


class SquaredError(Loss):
    """Of standardised targets. A response is the residual."""

    prior, small = np.zeros(1), 0.01

    def responses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return targets[:, None] - scores

    def of_responses(self, responses: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return responses[:, 0] ** 2


class LogLoss(Loss):
    """A response is the probability of each class."""

    small = 0.1

    def __init__(self, shares: np.ndarray) -> None:
        self.prior = np.diff(np.log(shares)) if len(shares) == 2 else np.log(shares)

    def responses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return probabilities(scores)

    def of_responses(self, responses: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return _surprise(responses[np.arange(len(targets)), targets])

    def of_line(self, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Once the line may be sharper, and allow for some labels being random.
        Units can imitate both, and would then seem to gain where the boundary is straight."""
        even = 1 / max(2, scores.shape[1])
        some = slice(None, None, -(-scores.size // max(TRIED_SCORES, 500 * scores.shape[1])))
        chances = np.array(
            [_true_chances(scores[some] * each, targets[some]) for each in SHARPENINGS]
        )
        shares = np.array(RANDOM_SHARES)[:, None, None]
        totals = (_surprise(chances + shares * (even - chances)) * weights[some]).sum(axis=2)
        share, sharpening = np.unravel_index(totals.argmin(), totals.shape)
        chances = _true_chances(scores * SHARPENINGS[sharpening], targets)
        found = _surprise(chances + RANDOM_SHARES[share] * (even - chances))
        plain = _surprise(_true_chances(scores, targets))
        return found if ((found - plain) * weights).sum() < 0 else plain


def _surprise(true_chances: np.ndarray) -> np.ndarray:
    return -np.log(true_chances.clip(1e-6))


def _true_chances(log_odds: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return probabilities(log_odds)[np.arange(len(codes)), codes]
