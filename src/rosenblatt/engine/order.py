"""The order in which an epoch visits the rows. It depends on the seed and the epoch alone."""

import numpy as np

from rosenblatt.compiled import compiled, inlined

u64 = np.uint64
_GOLDEN = u64(0x9E3779B97F4A7C15)
_LCG = u64(6364136223846793005)


@inlined()
def _mix(value: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser (Steele, Lea and Flood, 2014)."""
    value = (value ^ (value >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> u64(27))) * u64(0x94D049BB133111EB)
    return value ^ (value >> u64(31))


@compiled()
def _shuffle(rows: np.ndarray, seed: int, first_epoch: int, orders: np.ndarray) -> None:
    """Fisher and Yates' shuffle, inside out, driven by the top half of a 64-bit LCG."""
    for epoch in range(len(orders)):
        order = orders[epoch]
        state = _mix(_mix(u64(seed) + _GOLDEN) + u64(first_epoch + epoch) * _GOLDEN)
        for place in range(u64(len(rows))):
            state = state * _LCG + _GOLDEN
            other = ((state >> u64(32)) * (place + u64(1))) >> u64(32)
            order[place] = order[other]
            order[other] = rows[place]


def shuffled(rows: np.ndarray, seed: int, first_epoch: int, epochs: int = 1) -> np.ndarray:
    """A line of `rows` (uint32) in a fresh order for each epoch."""
    orders = np.empty((epochs, len(rows)), np.uint32)
    _shuffle(rows, seed, first_epoch, orders)
    return orders
