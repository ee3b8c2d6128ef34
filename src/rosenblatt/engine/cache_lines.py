"""Arrays that begin on a cache line and share none, since two threads that write to one stall."""

from math import prod

import numpy as np

LINE_BYTES = 64


def zeros_apart(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    room: np.ndarray = np.zeros(prod(shape) + 2 * LINE_BYTES, dtype)
    return room[-room.ctypes.data % LINE_BYTES // room.itemsize :][: prod(shape)].reshape(shape)
