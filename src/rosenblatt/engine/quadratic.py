"""ADALINE's loss ½Σ(y - w·x - b)² as a function of the weights.

Tall data needs XᵀX once and no more passes. Wide data takes a pass for each gradient.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rosenblatt.engine.blas import one_blas_thread
from rosenblatt.engine.block import Block, column_sums, target_sums
from rosenblatt.engine.cache_lines import zeros_apart
from rosenblatt.engine.loops import lms
from rosenblatt.engine.loops.rows import Call, Settings
from rosenblatt.engine.source import Source
from rosenblatt.limits import BLOWN_UP
from rosenblatt.threads import over_rows

MAX_GRAM_FEATURES = 2_048
# BLAS does about this many multiply-adds while the passes of a usual fit do one.
GRAM_ADVANTAGE = 1_000
GRAM_CELLS = 2**18
# On products this narrow, BLAS's threads spend their time waiting for each other.
NARROW_GRAM = 128
BATCH_CELLS = 1_024


class Quadratic:
    def __init__(self, source: Source, units: int, fit_intercept: bool, threads: int) -> None:
        self.source, self.units, self.threads = source, units, threads
        self.fit_intercept = fit_intercept
        width = source.n_features
        sums = source.total(column_sums, threads)
        self.total_weight = sums[0, -1]
        self.centre = sums[0] / self.total_weight * fit_intercept
        self.centre[-1] = 0.0
        # A numeric target is centred too, or a large mean would drown the rest in rounding.
        weight, total, _ = source.total(target_sums)
        self.level = total / weight if weight and fit_intercept else 0.0
        self.gram: np.ndarray | None = None
        gram_work = source.n_rows * width**2
        if width <= MAX_GRAM_FEATURES and gram_work <= max(1e8, GRAM_ADVANTAGE * source.work):
            products = source.total(_products, self.centre[:-1], self.level, units, threads)
            self.gram, self.pull = (
                products[: width + 1, : width + 1],
                products[width + 1 :, : width + 1],
            )
            self.target_squares = np.trace(products[width + 1 :, width + 1 :])
            spread, noise = np.diag(self.gram), 1e-26
        else:
            spread, noise = sums[1] - self.total_weight * self.centre**2, 1e-13
        # A constant column has only rounding noise left once it is centred.
        varies = spread > noise * sums[1]
        varies[-1] = fit_intercept
        self.scale = varies / np.sqrt(np.where(varies, spread, 1.0))

    def downhill(self, weights: np.ndarray, scale: float = 1.0) -> tuple[np.ndarray, float]:
        """Xᵀ(y - Xw - b) and the loss, with the targets y times `scale`."""
        if scale == 1 and np.array_equal(weights, self.baseline):
            return self._at_baseline
        return self._downhill(weights, scale)

    @cached_property
    def _at_baseline(self) -> tuple[np.ndarray, float]:
        return self._downhill(self.baseline, 1.0)

    def _downhill(self, weights: np.ndarray, scale: float) -> tuple[np.ndarray, float]:
        if self.gram is None:
            both = self.source.total(_gradient, weights, scale, self.threads)
            slope, loss = both[:, :-1], both[:, -1].sum()
        else:
            centred = weights.copy()
            centred[:, -1] += weights @ self.centre - scale * self.level
            slope = scale * self.pull - centred @ self.gram
            explained = np.vdot(centred, slope + scale * self.pull)
            loss = max(0.0, 0.5 * (self.target_squares * scale - explained))
            slope += slope[:, -1:] * self.centre
        if not self.fit_intercept:
            slope[:, -1] = 0.0
        return slope, float(loss)

    @cached_property
    def baseline(self) -> np.ndarray:
        """The weights that know nothing of X: zeros, with a numeric target's mean as the bias."""
        weights = np.zeros((self.units, len(self.centre)))
        weights[:, -1] = self.level
        return weights

    @cached_property
    def noise(self) -> float:
        """A squared slope below this is rounding, and following it would undo the answer."""
        spread = 2 * self._at_baseline[1] / self.units
        return float(1e-26 * spread + 1e-31 * self.level**2 * self.total_weight)

    def curve(self, direction: np.ndarray) -> np.ndarray:
        """XᵀX times `direction`."""
        return -self.downhill(direction, scale=0.0)[0]

    def precondition(self, slope: np.ndarray) -> np.ndarray:
        """The step that `slope` would be on standardised, and if possible whitened, features."""
        step = (slope - slope[:, -1:] * self.centre) * self.scale
        if self.gram is not None:
            step = step @ self._whitener
        step *= self.scale
        step[:, -1] -= step @ self.centre
        return step

    @cached_property
    def _whitener(self) -> np.ndarray:
        correlation = self.scale * self.gram * self.scale[:, None]
        return np.linalg.pinv(correlation, 1e-13, hermitian=True)

    def stable_rate(self) -> float:
        """2 / λmax, by power iteration."""
        direction = np.random.default_rng(0).random((self.units, len(self.centre)))
        largest = 0.0
        for _ in range(200):
            direction = self.curve(direction / np.linalg.norm(direction))
            largest, before = float(np.linalg.norm(direction)), largest
            if largest <= before * (1 + 1e-7):
                break
        return 2 / largest


def _products(
    block: Block, centre: np.ndarray, level: float, units: int, threads: int
) -> np.ndarray:
    """[Z Y]ᵀ[Z Y] for Z = [X - centre, 1] and Y less its `level`, in small pieces, so that X is
    never copied whole."""
    width, n_rows = len(centre) + 1, len(block.targets)
    step = max(512, GRAM_CELLS // width)
    classes = np.arange(units) + (units == 1)

    def run(first: int, last: int) -> np.ndarray:
        buffer = np.empty((min(step, last - first), width + units))
        products = np.zeros((width + units, width + units))
        for start in range(first, last, step):
            rows = slice(start, min(start + step, last))
            X, y, piece = block.X[rows], block.targets[rows, None], buffer[: rows.stop - start]
            np.subtract(
                X if isinstance(X, np.ndarray) else X.toarray(), centre, piece[:, : width - 1]
            )
            piece[:, width - 1] = 1.0
            piece[:, width:] = (
                y - level if y.dtype.kind == "f" else np.where(y == classes, 1.0, -1.0)
            )
            if len(block.row_weights):
                piece *= np.sqrt(block.row_weights[rows, None])
            products += piece.T @ piece
        return products

    if width + units > NARROW_GRAM or n_rows <= step:
        return run(0, n_rows)
    with one_blas_thread():
        return np.sum(over_rows(run, n_rows, n_rows * width, threads), axis=0)


def _gradient(block: Block, weights: np.ndarray, scale: float, threads: int) -> np.ndarray:
    """For each unit, Xᵀe and then ½Σe²: the LMS loop at rate 1, stepping into a separate sum."""
    # The errors of a few short rows need not wait for one another.
    units, batch = len(weights), max(1, BATCH_CELLS // block.row_work)

    def run(start: int, stop: int) -> np.ndarray:
        slope, tallies = zeros_apart(weights.shape), zeros_apart((1, units, 2))
        call = Call(
            block.arrays, block.rows[None, start:stop], slope, slope, int(units == 1), 0,
            Settings(1.0, 1.0), tallies, zeros_apart((1,), np.int64),
        )  # fmt: skip
        lms.epochs(call, zeros_apart((batch, units)), weights, scale, None, None)
        loss = np.where(tallies[0, :, 1], BLOWN_UP**2, tallies[0, :, 0])
        return np.column_stack([slope, loss])

    return np.sum(over_rows(run, len(block.rows), block.X.size * units, threads), axis=0)
