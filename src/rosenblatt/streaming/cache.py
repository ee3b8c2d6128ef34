"""A temporary file with no name, which even a kill cannot leave behind."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Callable
from io import BytesIO
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.streaming.packing import packed, unpacked

# The start and size of an object's pickle, and then of each of its arrays.
Extents = list[tuple[int, int]]


class DiskCache:
    """Only this process can reach the file, so its pickles are safe to load."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="rosenblatt-")  # noqa: SIM115
        self._size, self._lock = 0, Lock()

    def put_bytes(self, data: memoryview) -> int:
        with self._lock:
            start, self._size = self._size, self._size + data.nbytes
            self._file.seek(start)
            try:
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                error.filename = f"the cache in {tempfile.gettempdir()}"
                raise
        return start

    def read_into(self, array: np.ndarray, start: int) -> None:
        with self._lock:
            self._file.seek(start)
            self._file.readinto(array.data)

    def put(self, item: object) -> Extents:
        buffers: list[pickle.PickleBuffer] = []
        _Pickler(head := BytesIO(), 5, buffer_callback=buffers.append).dump(item)
        views = [head.getbuffer(), *(buffer.raw() for buffer in buffers)]
        return [(self.put_bytes(view), view.nbytes) for view in views]

    def get(self, extents: Extents) -> Any:
        head, *buffers = arrays = [np.empty(size, np.uint8) for _, size in extents]
        for array, (start, _) in zip(arrays, extents, strict=True):
            self.read_into(array, start)
        return pickle.loads(head.data, buffers=buffers)

    def __del__(self) -> None:
        self._file.close()


class _Pickler(pickle.Pickler):
    def reducer_override(self, item: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return (unpacked, (packed(item),)) if isinstance(item, pl.DataFrame) else NotImplemented
