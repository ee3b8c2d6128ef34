"""Compiled loops from the buckets of hashed text to a model's own features."""

import numpy as np
from numpy import uint64

from rosenblatt.compiled import compiled


@compiled()
def renumber(indices: np.ndarray, values: np.ndarray, places: np.ndarray, size: int) -> int:
    """Put each bucket's place for it. With a `size` of 0 or more, a new bucket takes the next
    place, and the new size is returned; otherwise it counts for nothing."""
    for i in range(len(indices)):
        bucket = uint64(indices[i])
        if places[bucket] < 0 <= size:
            places[bucket], size = size, size + 1
        indices[i] = max(places[bucket], 0)
        values[i] *= places[bucket] >= 0
    return size


@compiled(_nrt=True)
def known_features(
    values: np.ndarray, buckets: np.ndarray, starts: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A CSR matrix with each bucket's place for it, and without the buckets that have none."""
    kept, indices = np.empty(len(values), np.float32), np.empty(len(values), np.int32)
    new_starts, count = np.zeros_like(starts), uint64(0)
    for row in range(1, len(starts)):
        for i in range(uint64(starts[row - 1]), uint64(starts[row])):
            kept[count], indices[count] = values[i], places[uint64(buckets[i])]
            count += uint64(indices[count] >= 0)
        new_starts[row] = count
    return kept[:count], indices[:count], new_starts


@compiled()
def count_to_two(buckets: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(buckets)):
        counts[uint64(buckets[i])] = min(counts[uint64(buckets[i])] + 1, 2)
