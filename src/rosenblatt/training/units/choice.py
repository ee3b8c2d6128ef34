"""Whether held-out rows show that units are worth having."""

import numpy as np

from rosenblatt.training.losses import Loss

# A gain counts if it is this many standard errors, which is strict because the same rows chose the
# number of trees. One that is a LARGE share of the loss is worth more risk.
SURE, LIKELY, LARGE = 2.0, 1.5, 0.12


def beats_line(
    loss: Loss,
    scores: np.ndarray,
    line: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
) -> bool:
    """Whether the loss falls beyond chance, and a line on a straight boundary does not show that
    units only imitate it. Rows that share a key are copies, and count once."""
    groups, after = np.unique(keys, return_inverse=True)[1], loss.of_scores(scores, targets)

    def fall_from(before: np.ndarray) -> tuple[float, float]:
        """The mean, and its standard error."""
        mean = np.average(falls := before - after, weights=weights)
        spread = np.bincount(groups, weights * (falls - mean)) / weights.sum()
        return float(mean), float(np.sqrt((spread**2).sum()))

    fall, error = fall_from(plain := loss.of_scores(line, targets))
    if fall <= error * (LIKELY if fall > LARGE * np.average(plain, weights=weights) else SURE):
        return False
    fall, error = fall_from(loss.of_line(line, targets, weights))
    return fall >= -SURE * error
