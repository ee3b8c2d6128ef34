"""One fit's trees, each grown on the errors that the line and the trees before it leave."""

from __future__ import annotations

import numpy as np

from rosenblatt.features.units.bins import Bins
from rosenblatt.features.units.forest import MOST_NODES, NO_BIN, NODE, Forest
from rosenblatt.limits import unit_count
from rosenblatt.training.units.growing import Grown, Plan, Room, Rows, grow_trees
from rosenblatt.training.units.histograms import LANES, Limits

LIMITS = Limits(
    depth=14, prior=3.0, rate=0.18, least_gain=0.2, least_curvature=0.2, shallow=5, deep_gain=6.0
)
MOST_LEAVES = (MOST_NODES + 1) // 2
# Each tree sees these shares of the rows and columns, within these bounds.
ROW_SHARE, MOST_ROWS = 0.7, 30_000
COLUMN_SHARE, FEWEST_COLUMNS, MOST_COLUMNS = 0.5, 16, 100
# This share of a tree's columns are those that have gained most. An effect of two columns together
# would otherwise seldom have both at hand.
FAVOURED_SHARE = 0.25
COARSE_BINS = 20


def plan_trees(count: int, bins: Bins, n_classes: int, seed: int) -> Plan:
    random, sizes, first_category = np.random.default_rng(seed), bins.sizes, len(bins.sources)
    width = min(max(int(COLUMN_SHARE * len(sizes)), FEWEST_COLUMNS), MOST_COLUMNS)
    columns = _column_samples(len(sizes), min(width, len(sizes)), count, random)
    is_number = np.arange(len(sizes)) < first_category
    strides = np.where(is_number, 1 + sizes // COARSE_BINS, 1)
    seeds, phases = random.integers(2**63, size=(2, count))
    projections = _projections(count, n_classes, random)
    return Plan(seeds, projections, columns, phases, strides, sizes, is_number, first_category)


def _column_samples(
    n_columns: int, width: int, count: int, random: np.random.Generator
) -> np.ndarray:
    """Each tree's columns. A few trees share one shuffle, so that no column waits long."""
    trees_a_shuffle = -(-n_columns // width)
    shuffles = random.permuted(
        np.tile(np.arange(n_columns), (-(-count // trees_a_shuffle), 1)), axis=1
    )
    drawn = shuffles[:, np.arange(trees_a_shuffle * width) % n_columns]
    return np.ascontiguousarray(drawn.reshape(-1, width)[:count])


def _projections(count: int, n_classes: int, random: np.random.Generator) -> np.ndarray:
    """For each tree, random directions at right angles, which on average keep an error's size.
    Errors sum to zero, so up to four classes lose nothing."""
    used = min(LANES - 1, n_classes - 1)
    drawn = random.normal(size=(count, n_classes, used))
    axes = np.linalg.qr(drawn - drawn.mean(axis=1, keepdims=True))[0]
    projections = np.zeros((count, LANES - 1, n_classes), np.float32)
    projections[:, :used] = axes.transpose(0, 2, 1) * np.sqrt((n_classes - 1) / used)
    return projections


class Booster:
    def __init__(self, rows: Rows, plan: Plan) -> None:
        self.rows, self.plan, self.count = rows, plan._replace(columns=plan.columns.copy()), 0
        self.wanted = float(min(ROW_SHARE * np.count_nonzero(rows.weights), MOST_ROWS))
        self.room, self.grown = _room_for(rows, plan), list[Grown]()

    def grow_to(self, count: int) -> None:
        if (more := count - self.count) <= 0:
            return
        shape, n_classes = (more, MOST_NODES), self.rows.responses.shape[1]
        values, weights = np.empty((*shape, n_classes), np.float32), np.empty(shape, np.float32)
        grown = Grown(np.empty(more, np.intp), np.zeros(shape, NODE), values, weights)
        self._favour(self.plan.columns[self.count : count])
        grow_trees(self.rows, self.plan, self.count, self.wanted, LIMITS, self.room, grown)
        self.grown.append(grown)
        self.count = count

    def _favour(self, columns: np.ndarray) -> None:
        """Put the best columns into each line, in place of its last others."""
        gains, width = self.room.gains, columns.shape[1]
        if self.count and width < len(gains):
            best = np.argsort(-gains, kind="stable")[: int(FAVOURED_SHARE * width)].tolist()
            columns[:] = [[*dict.fromkeys(best + line)][:width] for line in columns.tolist()]

    def forest(self, count: int) -> tuple[Forest, np.ndarray]:
        """The first `count` trees, and each class's values for their leaves."""
        trees, values, weights = [], [], []
        for grown in self.grown:
            for size, nodes, own, totals in zip(*grown, strict=True):
                trees.append(nodes[:size])
                values.append(own[leaves := np.flatnonzero(nodes["low"] == NO_BIN)])
                weights.append(totals[leaves])
        shares = np.concatenate(weights[:count]).astype(float) / weights[0].sum(dtype=float)
        table = np.concatenate(values[:count]).T
        return Forest.of(trees[:count], shares.clip(1e-9, 1)), table[-unit_count(len(table)) :]


def _room_for(rows: Rows, plan: Plan) -> Room:
    (n_rows, n_classes), width = rows.responses.shape, plan.columns.shape[1]
    most_cells = np.sort(plan.sizes // plan.strides + 3)[-width:].sum()
    return Room(
        drawn=np.empty(n_rows, np.int32),
        lanes=np.empty((n_rows, LANES), np.float32),
        cells=np.empty((n_rows, width), np.uint16),
        starts=np.zeros(width + 1, np.intp),
        cell_of=np.empty((width, NO_BIN), np.uint16),
        order=np.empty(n_rows, np.int32),
        spare=np.empty(n_rows, np.int32),
        found=np.empty(n_rows, np.uint8),
        waiting=np.empty((LIMITS.depth + 1, 5), np.intp),
        histograms=np.empty((LIMITS.depth + 1, most_cells, LANES), np.float32),
        fine=np.empty((max(NO_BIN, MOST_NODES), LANES), np.float32),
        sums=np.empty((2, MOST_NODES, n_classes), np.float32),
        gains=np.zeros(len(plan.sizes)),
    )
