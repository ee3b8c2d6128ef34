"""Dealing rows out afresh, for shards that do not hold the classes in the same proportions."""

from __future__ import annotations

from collections.abc import Sequence
from operator import getitem

import numpy as np
from distributed import Client, Future

from rosenblatt.engine.block import Block, joined

# The share of a class that may lie in the wrong shards, beyond what chance puts there.
TOLERATED = 0.05
# One exchange among n shards takes n² tasks, so more than this many are dealt in stages.
WIDEST_EXCHANGE = 32


def is_lopsided(counts: np.ndarray) -> bool:
    """`counts` has a line for each shard, and a column for each class."""
    counts = counts[:, counts.any(axis=0)]
    sizes, totals = counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    misplaced = np.abs(counts / totals - sizes / sizes.sum()).sum(axis=0) / 2
    # In shuffled rows that share is about 0.4 sqrt(shards / rows of the class).
    return bool((misplaced > TOLERATED + 0.7 * np.sqrt(len(counts) / totals)).any())


def deal(client: Client, blocks: Sequence[Future], count: int) -> list[Future]:
    """About `count` blocks, each with an equal share of every class. An empty one is None."""
    if len(blocks) <= WIDEST_EXCHANGE:
        return _exchange(client, blocks, count)
    groups, shares = -(-len(blocks) // WIDEST_EXCHANGE), min(count, WIDEST_EXCHANGE)
    stage = [_exchange(client, blocks[group::groups], shares) for group in range(groups)]
    return [
        block
        for across in zip(*stage, strict=True)
        for block in deal(client, across, count // shares)
    ]


def _exchange(client: Client, blocks: Sequence[Future], count: int) -> list[Future]:
    cut = client.map(_cut, blocks, range(len(blocks)), count=count, pure=False)
    shares = [client.map(getitem, cut, [share] * len(cut), pure=False) for share in range(count)]
    return client.map(_joined, shares, pure=False)


def _cut(block: Block | None, first: int, count: int) -> list[Block | None]:
    if block is None:
        return [None] * count
    by_class = block.rows[np.argsort(block.targets[block.rows], kind="stable")]
    shares = (np.sort(by_class[(first + share) % count :: count]) for share in range(count))
    return [block.take(rows) if len(rows) else None for rows in shares]


def _joined(pieces: list[Block | None]) -> Block | None:
    return joined(blocks) if (blocks := list(filter(None, pieces))) else None
