"""The default rule's epochs, and its rate for each feature, from the size and scale of the data."""

import numpy as np

from rosenblatt.engine.source import Source
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.text import Text

# Enough epochs for this many row visits, or this many multiply-adds, within these bounds.
VISITS = 35_000
WORK = 4_000_000
FEWEST_EPOCHS, MOST_EPOCHS = 5, 100
# A text's features are many and mostly its own, so a few visits fit it. Other columns take more.
TEXT_EPOCHS, MIXED_EPOCHS = 3, 12
FEW_TEXTS = 300
# With this many visits the average has settled, however few the epochs.
AMPLE_VISITS = 5_000_000
# The rate times the epochs for a rare feature, which acts as a prior's variance does.
PRIOR_VARIANCE, TEXT_PRIOR_VARIANCE = 8.0, 32.0
FEW_ROWS = 30
# The most that a step moves its own row's log-odds, for an error of 1. Texts share few of their
# features, so a long step on one does little to the rest, until there are many. The more
# features a text has, the less of it any other text shares.
STEP, TEXT_STEP = 1.0, 12.0
MANY_TEXTS, USUAL_FEATURES = 1_000, 300
# Common features are slowed until they fit in one step; in text, in this many.
TEXT_SLACK = 10.0
# Units start from their trees' values, and were chosen to fit these rows, so they move little.
UNIT_PRIOR_VARIANCE, UNIT_STEP = 0.02, 2.0


def epochs_for(source: Source, encoder: Encoder) -> int:
    if list(encoder.transforms) == [Text.name] and source.n_rows >= FEW_TEXTS:
        return TEXT_EPOCHS
    most = MIXED_EPOCHS if Text.name in encoder.transforms else MOST_EPOCHS
    epochs = max(FEWEST_EPOCHS, min(VISITS // source.n_rows, WORK // source.work, most))
    return min(epochs, max(2, -(-AMPLE_VISITS // source.n_rows)))


def rates_for(
    sums: np.ndarray, encoder: Encoder, epochs: int, stretch: np.ndarray | None
) -> np.ndarray:
    """Stopping early is the regularisation: a weight gets only so far in `epochs` at its rate.

    Common features share out one step, and rare ones keep the full rate. `sums` are the column
    sums of all the rows, and `stretch` is from `log_count_ratios`.
    """
    n_rows, squares = sums[2, -1], sums[1] / sums[1, -1]
    scale = max(1, FEW_ROWS / n_rows) / epochs  # A handful of rows is taken at its word.
    rates, table = np.full(len(squares), PRIOR_VARIANCE * scale), np.ones(len(squares), bool)
    if stretch is not None:
        text = encoder.features_of(Text.name)
        length = sums[2, text].sum() / n_rows / USUAL_FEATURES
        step = TEXT_STEP * min(1, MANY_TEXTS / n_rows) ** 0.5 * length**0.4
        own = squares[text].astype(np.float32)  # Features are many, and their rates are rough.
        wanted = stretch[text] ** 2 * np.float32(TEXT_PRIOR_VARIANCE * scale)
        slowed = _slowed(wanted, own, float(TEXT_SLACK * step))
        rates[text], table[text] = slowed / max(1, float((slowed * own).sum() / step)), False
    rates[table] = _slowed(rates[table], squares[table], STEP)
    return rates * (n_rows / sums[1, -1])


def with_unit_rates(
    rates: np.ndarray, sums: np.ndarray, shares: np.ndarray, epochs: int
) -> np.ndarray:
    """`rates`, with those of units that have these `shares` of the rows before the bias's."""
    own = _slowed(np.full(len(shares), UNIT_PRIOR_VARIANCE / epochs), shares, UNIT_STEP)
    return np.insert(rates, -1, own * (sums[2, -1] / sums[1, -1]))


def _slowed(rates: np.ndarray, squares: np.ndarray, step: float) -> np.ndarray:
    """Each the more, the larger its feature, so that Σ rate × mean square is under `step`."""
    sizes = np.sqrt(rates * squares)
    return rates / (1 + sizes * (sizes.sum() / step))
