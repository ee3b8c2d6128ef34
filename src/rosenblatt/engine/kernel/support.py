"""The support vectors, and the scores, votes and errors that follow from weights on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.engine.blas import one_blas_thread
from rosenblatt.engine.block import Block
from rosenblatt.engine.kernel import loops
from rosenblatt.engine.kernel.functions import Kernel, Points
from rosenblatt.threads import CALL_WORK, in_threads

# Kernel values that one thread holds at a time, and the rows that they may be for.
BLOCK_CELLS = 2**22
FEWEST_ROWS, MOST_ROWS = 16, 512
RUNS_HELD = 16
VISIT, EPOCH, ROW, UNIT, STEP, BIAS_STEP = range(6)
NO_UPDATES = np.empty((0, 6))


@dataclass(eq=False)
class Support:
    """The rows that have caused an update, out of `n_rows` seen, in the order of their `ids`.

    Weights on them have a line for each unit, with the bias last. `updates`, if kept, has a line
    for each change of a unit, in order, under the columns named above.
    """

    kernel: Kernel
    vectors: Any
    ids: np.ndarray
    n_rows: int
    updates: np.ndarray | None = None

    @cached_property
    def points(self) -> Points:
        return self.kernel.points(self.vectors, self.ids)

    def after(self, n_rows: int) -> Support:
        """A copy that has seen at least this many rows."""
        later = replace(self, n_rows=max(self.n_rows, n_rows))
        later.points = self.points
        return later

    def came_from(self, X: Any) -> bool:
        """Whether X is, as far as the support vectors show, the rows that were seen."""
        if X.shape[0] != self.n_rows:
            return False
        return not (self.vectors.shape[1] and (X[self.ids] != self.vectors).sum())

    def scores(self, X: Any, weights: np.ndarray, threads: int) -> np.ndarray:
        """Σ a k(x_i, x) + b, a line for each unit and a column for each row of X."""
        by_source = np.ascontiguousarray(weights[:, :-1].T)

        def score(lines: np.ndarray, _: slice) -> np.ndarray:
            scores = np.zeros((len(weights), lines.shape[1]))
            loops.add_scores(by_source, lines, scores, 0)
            return scores

        return finite(np.hstack([*self._over_rows(score, X, threads)]) + weights[:, -1:])

    def votes(self, X: Any, units: int, visits: int, threads: int) -> np.ndarray:
        """Freund and Schapire's vote: each set of weights counts once for each visit it lasted.

        Returns each class's share of the vote or, for a lone unit, the positive class's lead.
        """
        history, unlabelled = self._history(units, visits), (np.empty(0, np.int16), np.empty(0))

        def vote(lines: np.ndarray, _: slice) -> np.ndarray:
            return loops.replay(history, finite(lines), unlabelled)[0]

        votes = np.hstack([*self._over_rows(vote, X, threads, len(history[0]) * units)])
        votes /= max(history[4].sum(), 1)
        return votes[1:] - votes[:1] if units == 1 else votes

    def pocket(self, block: Block, units: int, visits: int, threads: int) -> np.ndarray:
        """The first weights that training held with the fewest errors on `block`."""
        history = self._history(units, visits)
        sources, changed, steps, bias_steps, lives, _ = history
        row_weights = block.row_weights if len(block.row_weights) else np.ones(len(block.targets))

        def count(lines: np.ndarray, rows: slice) -> np.ndarray:
            return loops.replay(history, lines, (block.targets[rows], row_weights[rows]))[1]

        weights = np.zeros((units, len(self.ids) + 1))
        counts = self._over_rows(count, block.X, threads, len(steps) * units)
        errors = np.where(lives > 0, sum(counts), np.inf)
        # Training began from zero weights, which give every row the class that wins ties.
        if errors.min(initial=np.inf) < row_weights[block.targets != (units == 1)].sum():
            taken = slice(errors.argmin() + 1)
            np.add.at(weights, (changed[taken], sources[taken]), steps[taken])
            np.add.at(weights[:, -1], changed[taken], bias_steps[taken])
        return weights

    def check(self, n_features: int, units: int, visits: int) -> None:
        """Refuse parts that do not fit together, since the compiled loops trust them."""
        kernel, ids = self.kernel, self.ids
        updates = NO_UPDATES if self.updates is None else self.updates
        width = 0 if kernel.function == "precomputed" else n_features
        if not (
            ids.ndim == 1
            and ids.dtype == np.int64
            and (np.r_[-1, ids] < np.r_[ids, self.n_rows]).all()
            and (width or self.n_rows == n_features)
            and self.vectors.shape == (len(ids), width)
            and (kernel.centre is None or kernel.centre.shape == (width,))
            and (kernel.centre is None or np.isfinite(kernel.centre).all())
            and (kernel.function == "rbf" or not kernel.single)
            and updates.shape[1:] == (6,)
            and updates.dtype == np.float64
            and np.isfinite(updates).all()
            and np.isin(updates[:, ROW], ids).all()
            and np.isin(updates[:, UNIT], np.arange(units)).all()
            and (np.diff(updates[:, VISIT], prepend=0, append=visits) >= 0).all()
        ):
            raise ValueError("The support vectors do not fit the weights and features.")

    def _history(self, units: int, visits: int) -> tuple[Any, ...]:
        """The updates as `replay` takes them."""
        assert self.updates is not None
        columns = np.array(self.updates.T, order="C")
        sources, lives = self.ids.searchsorted(columns[ROW]), np.diff(columns[VISIT], append=visits)
        return sources, columns[UNIT].astype(int), columns[STEP], columns[BIAS_STEP], lives, units

    def _over_rows(
        self, use: Callable[[np.ndarray, slice], Any], X: Any, threads: int, row_work: int = 0
    ) -> Iterator[Any]:
        """`use(kernel values, rows)` for each run of X's rows. The runs ignore `threads`."""
        kernel, sources = self.kernel, self.points
        size = min(BLOCK_CELLS // max(len(sources), 1), 4 * CALL_WORK // max(row_work, 1))
        size = min(max(size, FEWEST_ROWS), MOST_ROWS)

        def run(start: int) -> Any:
            rows = slice(start, start + size)
            return use(kernel.between(sources, kernel.points(X[rows])), rows)

        if X.shape[0] == 1:
            yield run(0)
            return
        starts = range(0, X.shape[0], size)
        with one_blas_thread():
            for first in range(0, len(starts), RUNS_HELD * threads):
                yield from in_threads(run, starts[first : first + RUNS_HELD * threads], threads)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "points"}


def finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise ValueError("The kernel's values overflowed. Scale X down, or use a smaller degree.")
    return values
