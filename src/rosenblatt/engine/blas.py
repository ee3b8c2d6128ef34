"""Keeps matrix products on the thread that asks for them.

Running each product and the work that follows it in threads of our own is quicker than the BLAS
library's threads, which spin between products, and it obeys `n_jobs`.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit is the whole process's, so the first caller in sets it and the last one out lifts it.
_lock, _limit, _callers = Lock(), ExitStack(), 0
_libraries = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _callers
    with _lock:
        if not _callers:
            _limit.enter_context(_limited())
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _limit.close()


@contextmanager
def _limited() -> Iterator[None]:
    """Only the thread that set a limit can lift it, and the last caller may not be the first."""
    limit = ExitStack()
    with ThreadPoolExecutor(1) as owner:
        owner.submit(
            lambda: limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        ).result()
        try:
            yield
        finally:
            owner.submit(limit.close).result()
