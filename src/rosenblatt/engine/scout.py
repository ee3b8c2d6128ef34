"""A second core that reads rows just before training needs them.

One unit's updates cannot be shared out, but its wait for memory can. The scout writes nothing that
training reads, so it cannot change the result.
"""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import numpy as np

from rosenblatt.compiled import compiled
from rosenblatt.engine.block import Block
from rosenblatt.engine.loops.intrinsics import latest, span
from rosenblatt.engine.loops.rows import Call, index, row_of, visit
from rosenblatt.engine.loops.screen import Screen, next_in_doubt, round_unit

# In cells of X: data that outgrows the cache, rows long enough, and how far ahead to read.
LEAST_CELLS = 4_000_000
LEAST_ROW = 64
NEAR = 2**14
FAR = 2**20
REST_SECONDS = 1e-4


def worth_scouting(block: Block) -> bool:
    dense = isinstance(block.X, np.ndarray)  # Sparse rows wait on their weights instead.
    return dense and bool(block.X.size >= max(LEAST_CELLS, LEAST_ROW * len(block.targets)))


class Scout:
    """Between cores that share no cache it slows training down, so calls are timed with it and
    without, and it is used while it gains."""

    def __init__(self, block: Block) -> None:
        self.block, self.trials = block, iter([True, False, True])
        self.pace = {True: 0.0, False: 0.0}

    @contextmanager
    def ahead_of(self, call: Call, pool: Executor) -> Iterator[None]:
        sent, end = next(self.trials, self.pace[True] < self.pace[False]), call.orders.shape[1]
        start = time.perf_counter()
        if sent:
            pool.submit(self._follow, call)
        try:
            yield
        finally:
            call.progress[0] = end
        self.pace[sent] = (time.perf_counter() - start) / end

    def _follow(self, call: Call) -> None:
        block, place = self.block, 0
        near = 8 + NEAR // block.row_work
        far = near + FAR // block.row_work
        screen = call.screen and block.rounded and block.rounded.against(call.weights)
        while (place := _read_ahead(call, screen, place, near, far)[0]) < call.orders.shape[1]:
            time.sleep(REST_SECONDS)


@compiled()
def _read_ahead(
    call: Call, screen: Screen | None, place: int, near: int, far: int
) -> tuple[int, float]:
    """Read rows into the shared cache, `near` to `far` places ahead of the thread that trains.
    With a `screen` of its own, it reads whole only those that the latest weights leave in doubt.

    Returns the place reached, once too far ahead or at the end. The sum only makes the reads
    real: a line that is prefetched and never read does not reach the other core.
    """
    order, total, rounded_at = call.orders[0], 0.0, 0
    while True:
        reached = latest(call.progress)
        place = max(place, reached + near)
        if place > reached + far or place >= len(order):
            return place, total
        stop = min(place + near // 2, len(order))
        if screen is not None and place > rounded_at + call.weights.shape[1] // 8:
            round_unit(screen, call.weights, index(0))
            rounded_at = place
        while place < stop:
            if screen is None:
                values = visit(call.block, order, place)[0][0]
            else:
                place = next_in_doubt(call, screen, span(order, index(0), index(stop)), place, None)
                if place == stop:
                    break
                values = row_of(call.block[0], index(order[place]))[0]
            for entry in range(index(0), index(len(values)), index(64 // values.itemsize)):
                total += values[entry]
            place += 1
