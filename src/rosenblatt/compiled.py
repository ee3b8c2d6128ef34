"""How every hot loop is compiled, and how loops share the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import joblib
import numba
from numba.core.registry import cpu_target

Item = TypeVar("Item")
Result = TypeVar("Result")

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "fastmath": False}
INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile with Numba: cached on disk, without the GIL, and without reference counting.

    A loop that allocates arrays needs `_nrt=True`. The disk cache misses edits to a callee in
    another file, so a compiled function lives in the same file as those it calls.
    """
    options = {**_OPTIONS, "no_cfunc_wrapper": True, **options}

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # No folder is writable, so compile in each process.
            return numba.njit(**options)(function)

    return decorate


def inlined(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a helper that only other compiled functions call."""
    return numba.njit(**{**INLINED, **options})


def start_numba() -> None:
    """Do now the set-up that the first compiled call would."""
    cpu_target.target_context.refresh()


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None = -1) -> int:
    """Threads for scikit-learn's `n_jobs`: None is one, -1 all cores, -2 all but one."""
    return max(1, _cores() + 1 + n_jobs) if n_jobs and n_jobs < 0 else n_jobs or 1


def in_order(work: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Map lazily, with threads at work on the next `ahead` items, so that memory stays bounded."""
    with ThreadPoolExecutor(ahead) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Map `work` over `items`, in order. Threads end with the call, so forking stays safe."""
    items = list(items)
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(threads, len(items)))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
