"""How work shares the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Multiply-adds in one compiled call: about a tenth of a second, so that Ctrl-C works.
CALL_WORK = 50_000_000
# With fewer multiply-adds than this, starting a thread costs more than it saves.
THREAD_WORK = 1_000_000


@cache
def _cores() -> int:
    import joblib  # Slow to load, and small jobs never ask.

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


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """Map `work` over `items`, in order. Threads end with the call, so forking stays safe."""
    items = list(items)
    if len(items) < 2 or (threads := thread_count(n_jobs)) == 1:
        return [work(item) for item in items]
    results: list[Future[Result]] = [Future() for _ in items]
    waiting = iter(list(zip(items, results, strict=True)))

    def take_turns() -> None:
        try:
            for item, result in waiting:
                try:
                    result.set_result(work(item))
                except BaseException as error:
                    return result.set_exception(error)
        finally:
            deque(waiting, maxlen=0)  # After an error or Ctrl-C, no thread takes another.

    # This thread works too, and so a short job never waits for another to start.
    with ThreadPoolExecutor(others := min(threads, len(items)) - 1) as pool:
        for _ in range(others):
            pool.submit(take_turns)
        take_turns()
    return [result.result() for result in results]


def over_rows(
    run: Callable[[int, int], Result], n_rows: int, work: int, n_jobs: int | None
) -> list[Result]:
    """Call `run(start, stop)` on short runs of rows that do not depend on `n_jobs`."""
    if work < THREAD_WORK:
        return [run(0, n_rows)]
    pieces = min(n_rows, max(4, 4 * work // CALL_WORK))
    edges = [n_rows * piece // pieces for piece in range(pieces + 1)]
    return in_threads(lambda piece: run(edges[piece], edges[piece + 1]), range(pieces), n_jobs)


@cache
def _first_user_of_polars() -> int:
    return os.getpid()


def claim_polars() -> None:
    """Call before using Polars, which would wait for ever on threads that a fork left behind."""
    if _first_user_of_polars() != os.getpid():
        raise RuntimeError(
            "This process was forked after Polars had started its threads, so frames, dicts and "
            'text cannot be read here. Use multiprocessing.get_context("spawn") or "forkserver".'
        )
