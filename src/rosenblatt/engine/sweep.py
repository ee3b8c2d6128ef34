"""Epochs over one block in memory, cut into short compiled calls."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rosenblatt.engine.block import Block
from rosenblatt.engine.cache_lines import zeros_apart
from rosenblatt.engine.loops.rows import Call, Log
from rosenblatt.engine.scout import Scout, worth_scouting
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import Steps
from rosenblatt.engine.watchers import Pocket, Trace
from rosenblatt.threads import CALL_WORK, THREAD_WORK

LOG_BYTES = 2**25
FIRST_EPOCHS = 16
# From this many rows on, another thread draws the next epoch's order.
THREAD_ROWS = 50_000
# A rounded copy that leaves more than this share of the rows in doubt costs more than it saves.
MOST_DOUBT = 0.4
# A thread works on its own copy of this few weights, away from the cache lines of the others.
FEW_WEIGHTS = 2**14


@dataclass
class Sweep:
    """Trains `state` on `block`. How the work is cut never depends on the number of threads."""

    block: Block
    steps: Steps
    state: State
    trace: Trace | None = None
    pocket: Pocket | None = None

    def __post_init__(self) -> None:
        block, weights = self.block, self.state.weights
        row_work = block.row_work * self.steps.units_a_feature(len(weights))
        self.logs = self.trace is not None or (self.pocket is not None and self.pocket.sees_all)
        rows = CALL_WORK * (4 if block.rounded else 1) // row_work
        if self.logs:
            rows = min(rows, LOG_BYTES // weights.nbytes)
        if self.pocket is not None:
            rows = min(rows, self.pocket.rows_between_looks)
        self.rows_a_call = max(1, rows // self.steps.batch_size) * self.steps.batch_size
        self.large = len(block.rows) * row_work >= THREAD_WORK or len(block.rows) >= THREAD_ROWS
        apart = self.large and not (self.logs or self.steps.settings.joint or self.steps.follows)
        groups = min(self.steps.threads, len(weights)) if apart else 1
        edges = [-(-len(weights) * group // groups) for group in range(groups + 1)]
        self.groups = list(map(slice, edges, edges[1:]))
        self.scout = Scout(block) if groups == 1 and worth_scouting(block) else None
        self.rounded = block.rounded
        self.pool: ThreadPoolExecutor | None = None

    def epochs(self, first_epoch: int, count: int, seed: int) -> Iterator[np.ndarray]:
        """Run `count` epochs, or up to a final one. Yields lines of (loss, mistakes)."""
        if not self.large or self.steps.threads == 1:
            yield from self._epochs(first_epoch, first_epoch + count, seed)
            return
        with ThreadPoolExecutor(self.steps.threads) as self.pool:
            yield from self._epochs(first_epoch, first_epoch + count, seed)

    def _epochs(self, epoch: int, last: int, seed: int) -> Iterator[np.ndarray]:
        rows = self.block.rows
        most = 1 if self.large else max(1, min(self.rows_a_call, 2**20) // len(rows))
        count = FIRST_EPOCHS // 2
        ahead: Future[np.ndarray] | None = None
        while epoch < last:
            # Growing runs of epochs: few calls, and few orders drawn for nothing.
            count = min(2 * count, most, last - epoch)
            if not self.steps.shuffle:
                orders = rows[None]
            else:
                orders = ahead.result() if ahead else self.block.orders(seed, epoch, count)
                if self.pool and epoch + 1 < last:
                    ahead = self.pool.submit(self.block.orders, seed, epoch + 1)
            tallies = self._run(orders[:, : self.rows_a_call], epoch, count)
            for start in range(self.rows_a_call, len(rows), self.rows_a_call):
                tallies += self._run(orders[:, start : start + self.rows_a_call], epoch, 1)
            epoch += len(tallies)
            yield tallies
            if self.steps.is_final(tallies[-1]):
                return

    def _run(self, orders: np.ndarray, epoch: int, count: int) -> np.ndarray:
        state, log = self.state, None
        if self.logs:
            room = count * orders.shape[1]
            log = np.empty((room, 2), np.int64), np.empty((room, *state.weights.shape))
        run = partial(self._run_units, orders, count, log)
        others = self.pool.map(run, self.groups[1:]) if self.pool else ()
        tallies, logged, visits = run(self.groups[0])
        if len(self.groups) > 1:
            tallies = np.hstack([tallies, *(part[0] for part in others)])
        state.visits = visits
        if log and self.trace:
            self.trace.add(log[0][:logged] + np.array([epoch, 0]), log[1][:logged])
        if self.pocket:
            sees_all = log and self.pocket.sees_all
            self.pocket.offer(log[1][:logged] if log and sees_all else state.weights[None])
        return tallies.sum(axis=1)

    def _run_units(
        self, orders: np.ndarray, count: int, log: Log, units: slice
    ) -> tuple[np.ndarray, int, int]:
        """One thread's call. Returns its tallies, the updates logged, and the visits."""
        state, settings = self.state, self.steps.settings
        zeros: Any = zeros_apart if self.large else np.zeros
        stack = shared = state.stack[:, units]
        if len(self.groups) > 1 and shared.size <= FEW_WEIGHTS:
            (stack := zeros(shared.shape))[:] = shared
        tallies = zeros((count, 1 if settings.joint else len(stack[0]), 2))
        screen = (rounded := self.rounded) and rounded.against(stack[0])
        first = 1 if len(state.weights) == 1 else units.start
        call = Call(
            self.block.arrays, orders, stack[0], stack[1], first, state.visits, settings, tallies,
            zeros((1,), np.int64), screen,
        )  # fmt: skip
        with self.scout.ahead_of(call, self.pool) if self.scout and self.pool else nullcontext():
            done, logged, visits = self.steps.run(
                call, log, state.lead if self.steps.follows else None
            )
        if stack is not shared:
            shared[:] = stack
        if screen and screen.doubts.mean() > MOST_DOUBT * done * orders.shape[1]:
            self.rounded = None
        return tallies[:done], logged, visits
