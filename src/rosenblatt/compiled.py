"""How every hot loop is compiled, and kept on disk."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "fastmath": False}
INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Numba's cache misses edits to a callee in another file, so only these may hold such callees.
_SHARED_SOURCES = (
    "engine/loops/intrinsics.py",
    "engine/loops/rows.py",
    "engine/loops/screen.py",
    "engine/loops/monitor.py",
    "engine/loops/penalty.py",
    "engine/loops/online_step.py",
    "features/text_folding.py",
    "features/units/loops.py",
    "training/units/histograms.py",
)
_STAMP = [zlib.crc32((Path(__file__).parent / name).read_bytes()) for name in _SHARED_SOURCES]
LOCK_SECONDS = 10

log = logging.getLogger(__name__)


class ForgivingCache(FunctionCache):
    """Numba's disk cache, but a damaged or full one only costs compiling again."""

    def _index_key(self, signature: object, codegen: object) -> tuple[object, ...]:
        return (*super()._index_key(signature, codegen), *_STAMP)

    def is_empty(self) -> bool:
        try:
            return not self._cache_file._load_index()
        except Exception:
            return True

    def load_overload(self, signature: object, context: object) -> object:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # A damaged pickle can fail in any way.
            found = None
            with suppress(OSError):
                self.flush()
        if found is None:
            log.info("compiling")
        return found

    def save_overload(self, signature: object, result: object) -> None:
        from filelock import FileLock  # Slow to load, and most runs compile nothing.

        try:
            # Numba notes a loop's file in its index before writing it, so no other process may
            # choose the same name, and no older loop may still be there.
            with FileLock(Path(self.cache_path, "numba.lock"), timeout=LOCK_SECONDS):
                if self.is_empty():
                    for older in Path(self.cache_path).glob(f"{self._impl.filename_base}.*.nbc"):
                        older.unlink()
                super().save_overload(signature, result)
        except Exception:
            log.info("not cached")


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile with Numba: cached on disk, without the GIL, and without reference counting.

    A loop that allocates arrays needs `_nrt=True`.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        loop = numba.njit(**{**_OPTIONS, "no_cfunc_wrapper": True, **options})(function)
        with suppress(RuntimeError):  # No folder is writable, so each process compiles.
            loop._cache = ForgivingCache(function)
        return loop

    return decorate


def for_any_layout(function: Callable[..., Any], *arguments: object) -> Callable[..., Any]:
    """`function` compiled for these arguments, whatever the first array's order and flags, which
    would otherwise each be compiled by themselves."""
    first, *rest = map(numba.typeof, arguments)
    loop = compiled()(function)
    loop.compile((first.copy(layout="A", readonly=True), *rest))
    loop.disable_compile()
    return loop


def read_only(array: np.ndarray) -> np.ndarray:
    """Loops are compiled once for arrays that can be written and again for those that cannot, such
    as a frame's. This makes the two alike."""
    view = array.view()
    view.setflags(write=False)
    return view


def inlined(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a helper that only other compiled functions call."""
    return numba.njit(**{**INLINED, **options})
